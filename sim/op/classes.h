/* Logits as the kernels see them: vectors along the last axis. */
#pragma once

#include "sim/op/tensors.h"

/* The length of the first input's last axis, which may not be the one that is dealt to replicas. */
static inline podsim_status podsim_op_count_classes(const podsim_op *op, int64_t *classes,
                                                    podsim_error *err) {
    const podsim_h5_shape *shape = &op->first.shape;
    *classes = shape->rank < 2 ? 0 : shape->dims[shape->rank - 1];
    if (*classes > 0) return PODSIM_OK;
    return PODSIM_REFUSE_TENSOR(
        op, op->kind->first_input, err,
        "has shape %s; expected [rows, ..., classes] with at least one class",
        podsim_h5_shape_format(shape).text);
}
