/* One call of an op. It checks and converts its arguments locally, and only when the ranks have
 * agreed does it communicate. So a bad argument on one rank makes none of them wait. */
#pragma once

#include "replica/api/team.h"

enum { PODSIM_MAX_INPUTS = 2 };

/* Fill the first three fields; release the arena at the end. */
typedef struct {
    podsim_team *team;
    const char *op;
    podsim_tensor *inputs[PODSIM_MAX_INPUTS]; /* NULL after the last. */
    podsim_dtype compute, carrier;
    int64_t *starts;     /* [hosted + 1]: the row at which each replica's share begins. */
    int64_t rows_before; /* On lower ranks, once they have agreed. */
    int64_t all_rows;
    podsim_arena arena;
} podsim_op_call;

/* Local. Checks that the inputs are valid and have the same shares, and resolves the policy. */
podsim_status podsim_op_call_open(podsim_op_call *op_call, podsim_policy policy, podsim_error *err);
/* Refuses bad input. The message starts with "batch_norm: 'x' on rank 2 ". */
#define PODSIM_REFUSE_INPUT(op_call, input, err, ...)                                              \
    (podsim_error_set(err, PODSIM_EINPUT, "", __VA_ARGS__),                                        \
     podsim_op_call_blame(op_call, input, err), PODSIM_EINPUT)
void podsim_op_call_blame(const podsim_op_call *op_call, int input, podsim_error *err);
podsim_status podsim_op_call_require_floating(const podsim_op_call *op_call, int input,
                                              podsim_error *err);
/* Refuses NULL for an output of the first input's shape, unless that is empty. */
podsim_status podsim_op_call_require_output(const podsim_op_call *op_call, const void *output,
                                            podsim_error *err);

/* These return arrays in the carrier type: the caller's own if it needs no conversion. NULL gives
 * NULL, and so does a failed allocation, which podsim_op_call_agree reports. */

/* Values of `dtype`, rounded to the floating type `rounding`. */
const void *podsim_op_call_load(podsim_op_call *op_call, podsim_dtype dtype, int64_t count,
                                const void *values, podsim_dtype rounding);
/* An input in the compute type. */
const void *podsim_op_call_input(podsim_op_call *op_call, int input);

/* A buffer for an output, to be converted into the caller's array, which has the first input's
 * type. */
typedef struct {
    void *values, *target;
    int64_t count;
} podsim_output_buffer;

podsim_output_buffer podsim_op_call_output(podsim_op_call *op_call, int64_t count, void *target);
/* Rounds the output to the compute type, and stores it in the caller's array. */
void podsim_op_call_store(const podsim_op_call *op_call, podsim_output_buffer output);

/* Collective. Takes the status so far, and compares the inputs and the op's own terms between the
 * ranks. Then it applies a device policy, and charges the copies. */
podsim_status podsim_op_call_agree(podsim_op_call *op_call, podsim_status status,
                                   podsim_device_policy policy, const podsim_term *terms,
                                   size_t count, podsim_error *err);

static inline int64_t podsim_op_call_rows(const podsim_op_call *op_call, int32_t hosted) {
    return op_call->starts[hosted + 1] - op_call->starts[hosted];
}

/* Where a replica's share begins in an array with so many values a row; NULL if the array is. */
static inline void *podsim_op_call_share(const podsim_op_call *op_call, int32_t hosted,
                                         const void *array, int64_t columns, podsim_dtype dtype) {
    size_t offset = (size_t)(op_call->starts[hosted] * columns) * podsim_dtype_bytes(dtype);
    return array ? (char *)array + offset : NULL;
}
