/* An op's steps in simulated time. `prepare` adds them in order, and `run` takes their plans. */
#pragma once

#include "sim/op/op.h"

/* A pass over the largest share of a tensor, with so many HBM accesses and FLOPs for each value. */
void podsim_op_add_pass(podsim_op *op, const char *name, const podsim_op_tensor *tensor,
                        double touches, double flops);
/* Over groups of consecutive replicas. Returns the entry to ask podsim_op_plan for. */
int64_t podsim_op_add_all_reduce(podsim_op *op, const char *name, int32_t group_size, double bytes);
/* Brings an input's shares from data.on_core, if that is set and the device policy allows it. */
podsim_status podsim_op_add_copies(podsim_op *op, const podsim_op_tensor *input, podsim_error *err);

static inline const podsim_plan *podsim_op_plan(const podsim_op *op, int64_t entry) {
    return op->timeline->spans[entry].plan;
}
