/* TensorFlow's coordinates, of rank 3 (x, y, core) or 4, and podsim's, which are always of 4. */
#pragma once

#include <podsim/pod.h>

/* `z` is what a vector of rank 3 leaves out: 0 for a place, 1 for a size. */
static inline void podsim_vector_widen(const int32_t *given, int32_t rank, int32_t z,
                                       int32_t full[PODSIM_COORDINATES]) {
    full[0] = given[0];
    full[1] = given[1];
    full[2] = rank == PODSIM_COORDINATES ? given[2] : z;
    full[PODSIM_CORE_AXIS] = given[rank - 1];
}

/* In place: the first `rank` entries are the result. */
static inline void podsim_vector_narrow(int32_t vector[PODSIM_COORDINATES], int32_t rank) {
    vector[rank - 1] = vector[PODSIM_CORE_AXIS];
}

/* Chips along x, y and z, then cores on a chip. */
static inline void podsim_slice_core_extent(const podsim_pod_spec *spec,
                                            int32_t shape[PODSIM_COORDINATES]) {
    for (int axis = 0; axis < PODSIM_AXES; axis++) shape[axis] = spec->extent[axis];
    shape[PODSIM_CORE_AXIS] = spec->chip.cores;
}
