/* The shape of one example's tensor, or of a variable, and how a replica's cores share it. */
#pragma once

#include <stdint.h>

#include <podsim/internal/integer.h>

enum { PODSIM_MAX_EXAMPLE_RANK = 4 };

typedef struct {
    int32_t rank;
    int32_t dims[PODSIM_MAX_EXAMPLE_RANK];
} podsim_shape;

typedef enum {
    PODSIM_WHOLE,      /* Each core has all of it. */
    PODSIM_SPLIT,      /* Each has a share of the last axis: see split.h. */
    PODSIM_PARTIAL_SUM /* It is the sum of what the cores have, as a whole tensor's gradient is. */
} podsim_tensor_sharding;

typedef struct {
    podsim_shape shape; /* Of the whole. */
    podsim_tensor_sharding sharding;
    int64_t width; /* Of the last axis on one core. */
    int64_t count; /* Elements on one core. */
} podsim_layout;

/* Sticks at INT64_MAX. */
static inline int64_t podsim_shape_count(podsim_shape shape) {
    int64_t count = 1;
    for (int32_t axis = 0; axis < shape.rank; axis++)
        count = podsim_size_mul(count, shape.dims[axis]);
    return count;
}

/* The length of its last axis. */
static inline int32_t podsim_shape_columns(podsim_shape shape) {
    return shape.dims[shape.rank - 1];
}

static inline podsim_layout podsim_layout_of(podsim_shape shape, podsim_tensor_sharding sharding,
                                             int32_t cores) {
    int64_t columns = podsim_shape_columns(shape);
    int64_t width = sharding == PODSIM_SPLIT ? podsim_ceil_div(columns, cores) : columns;
    return (podsim_layout){shape, sharding, width, podsim_shape_count(shape) / columns * width};
}

/* The vectors along the last axis, such as the pixels of an image. */
static inline int64_t podsim_layout_positions(const podsim_layout *layout) {
    return layout->count / layout->width;
}
