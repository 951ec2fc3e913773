/* Applying the device policy. Every call is local, and here a tensor has the rows of all replicas;
 * its data is not read. */
#pragma once

#include <podsim/collective.h>
#include <podsim/device.h>
#include <podsim/internal/names.h>

podsim_names podsim_device_policy_names(void);

/* The rows of one of the `replicas` that share the tensor. */
static inline int64_t podsim_tensor_share(const podsim_tensor *tensor, int32_t replicas,
                                          int32_t replica) {
    return tensor->replica_rows
               ? tensor->replica_rows[replica]
               : podsim_range_length(podsim_share(tensor->rows, replicas, replica));
}

/* The copy that takes a replica's share to its first core. It may not be needed. */
podsim_copy podsim_tensor_copy(const podsim_tensor *tensor, const podsim_assignment *assignment,
                               int32_t replica);
/* Adds the copies of all replicas to *copies. By itself this is an explicit copy. */
void podsim_tensor_count_copies(const podsim_tensor *tensor, const podsim_assignment *assignment,
                                podsim_copy_count *copies);

typedef struct {
    podsim_device_policy policy;
    podsim_warning_fn *warn; /* Or NULL. */
    void *context;
} podsim_device_rules;

/* Decides whether `op`, which runs on every replica, may copy this input, and may warn. A refusal
 * blames device_policy, and names the op, the tensor and both cores. */
podsim_status podsim_device_admit(const podsim_device_rules *rules,
                                  const podsim_assignment *assignment, const char *op,
                                  podsim_tensor *tensor, podsim_error *err);
