/* Boxes of chips, or of blocks of them: a length along each of x, y and z. */
#pragma once

#include <podsim/internal/integer.h>
#include <podsim/pod.h>

enum { PODSIM_AXIS_ORDERS = 6 };

/* The permutations of x, y and z, starting with the one that changes nothing. */
static const int podsim_axis_orders[PODSIM_AXIS_ORDERS][PODSIM_AXES] = {
    {0, 1, 2}, {1, 0, 2}, {0, 2, 1}, {2, 1, 0}, {1, 2, 0}, {2, 0, 1}};

/* Sticks at INT64_MAX. */
static inline int64_t podsim_extent_volume(const int32_t extent[PODSIM_AXES]) {
    return podsim_size_mul((int64_t)extent[0] * extent[1], extent[2]);
}

static inline int32_t podsim_extent_least(const int32_t extent[PODSIM_AXES]) {
    return PODSIM_MIN(extent[0], PODSIM_MIN(extent[1], extent[2]));
}

static inline int32_t podsim_extent_most(const int32_t extent[PODSIM_AXES]) {
    return PODSIM_MAX(extent[0], PODSIM_MAX(extent[1], extent[2]));
}

/* How many blocks cover a box along each axis. */
static inline void podsim_extent_cover(const int32_t extent[PODSIM_AXES],
                                       const int32_t block[PODSIM_AXES],
                                       int32_t counts[PODSIM_AXES]) {
    for (int axis = 0; axis < PODSIM_AXES; axis++)
        counts[axis] = (int32_t)podsim_ceil_div(extent[axis], block[axis]);
}

/* The cells of a box are numbered with x fastest. */
static inline int32_t podsim_extent_cell(const int32_t extent[PODSIM_AXES],
                                         const int32_t at[PODSIM_AXES]) {
    return at[0] + extent[0] * (at[1] + extent[1] * at[2]);
}

/* The coordinates of a cell. */
static inline void podsim_extent_split(const int32_t extent[PODSIM_AXES], int32_t cell,
                                       int32_t at[PODSIM_AXES]) {
    at[0] = cell % extent[0];
    at[1] = cell / extent[0] % extent[1];
    at[2] = cell / extent[0] / extent[1];
}
