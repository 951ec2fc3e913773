/* Tensors that know their core, and the device policy: what an op does with an input that lives on
 * another core than the one that runs it. The names and their meanings are TensorFlow's. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <podsim/api.h>
#include <podsim/dtype.h>
#include <podsim/error.h>

PODSIM_BEGIN_DECLS

typedef enum {
    PODSIM_DEVICE_SILENT,          /* Copies the input. */
    PODSIM_DEVICE_WARN,            /* Copies it, and warns once for each tensor. */
    PODSIM_DEVICE_EXPLICIT,        /* Refuses it. */
    PODSIM_DEVICE_SILENT_FOR_INT32 /* Copies int32, and refuses every other type. */
} podsim_device_policy;

/* silent, warn, explicit or silent_for_int32. */
PODSIM_API const char *podsim_device_policy_name(podsim_device_policy policy);
PODSIM_API podsim_status podsim_device_policy_parse(const char *name, podsim_device_policy *policy,
                                                    podsim_error *err);

/* The calling thread's policy. Every thread starts at silent, and NULL goes back to it. */
PODSIM_API podsim_device_policy podsim_device_policy_get(void);
PODSIM_API podsim_status podsim_device_policy_set(const char *name, podsim_error *err);

/* The rows of some consecutive replicas, one share after another. Zero is the default for every
 * field after `data`. */
typedef struct {
    podsim_dtype dtype;
    int64_t rows, columns;
    const void *data; /* [rows][columns], dense. float16 and bfloat16 take two bytes a value. */
    const char *name; /* For messages. */
    /* How many rows each of the replicas has. NULL deals them evenly, the first taking one more. */
    const int64_t *replica_rows;
    bool on_one_core; /* The simulated tensor lives on `core`, not each share on its replica. */
    int32_t core;     /* An id, as from podsim_pod_core_at. */
    bool warned;      /* The policy has warned about this tensor, and will not again. */
} podsim_tensor;

/* The library never prints, so a warning goes to one of these. It has no final newline. */
typedef void podsim_warning_fn(void *context, const char *message);

/* Copies from core to core: one for each share that moved. */
typedef struct {
    int64_t count, bytes;
} podsim_copy_count;

PODSIM_END_DECLS
