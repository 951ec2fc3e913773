/* An op's nodes of the step graph. `prepare` adds them in order, and `run` takes their plans. */
#pragma once

#include "sim/op/op.h"

/* A pass over the largest share of a tensor, with so many trips through HBM. */
void podsim_op_add_pass(podsim_op *op, const char *name, const podsim_op_tensor *tensor, int trips);
/* Over groups of consecutive replicas. Once the op is priced, *plan is the node's. */
podsim_status podsim_op_add_all_reduce(podsim_op *op, const char *name, int32_t group_size,
                                       podsim_payload payload, const podsim_plan **plan,
                                       podsim_error *err);
/* Brings an input's shares from data.on_core, if that is set and the device policy allows it. */
podsim_status podsim_op_add_copies(podsim_op *op, const podsim_op_tensor *input, podsim_error *err);

/* Prices the nodes, and hands out their plans. */
podsim_status podsim_op_price(podsim_op *op, podsim_error *err);
