/* Where two arrays of numbers differ, and by how much. */
#pragma once

#include <podsim/dtype.h>

#include "sim/h5/shape.h"

typedef struct {
    int64_t offset; /* In values from the start; a complex value counts once. */
    double a, b;    /* Of complex values, the parts that differ more. */
    double gap;     /* |a - b|; infinite if only one of them is NaN. */
} podsim_difference_at;

/* Starts zeroed, or with a tolerance. Values agree if they are equal, if both are NaN, or if
 * |a - b| <= absolute_tolerance + relative_tolerance * max(|a|, |b|). */
typedef struct {
    double absolute_tolerance, relative_tolerance;
    int64_t compared, differing;
    podsim_difference_at first, largest; /* Set once `differing` is not 0. */
} podsim_difference;

static inline bool podsim_difference_is_exact(const podsim_difference *difference) {
    return difference->absolute_tolerance == 0 && difference->relative_tolerance == 0;
}

/* Takes in the next `count` values of both arrays. The dtype is not a 16-bit float. */
void podsim_difference_add(podsim_difference *difference, podsim_dtype dtype, const void *a,
                           const void *b, int64_t count);

typedef struct {
    char text[512];
} podsim_difference_text;

/* As in "3 of 80 values differ, first at [2, 1] (0.5 and 0.25), by at most 0.5 at [7, 0]". */
podsim_difference_text podsim_difference_format(const podsim_difference *difference,
                                                const podsim_h5_shape *shape);
