/* The sizes of a mesh's axes, within a slice and across slices. */
#pragma once

#include <podsim/mesh.h>

#include "topology/pod.h"

/* Lengths along some axes, outermost first. */
typedef struct {
    int32_t rank;
    int32_t along[PODSIM_MAX_MESH_RANK];
} podsim_mesh_sizes;

typedef struct {
    char names[PODSIM_MAX_MESH_RANK][PODSIM_MAX_AXIS_NAME + 1];
    podsim_mesh_sizes within, across; /* An axis's size is the product of the two. */
    /* What is laid out on a slice. That is `within`, unless the slice lacks cores: then it is the
     * mesh of the healthy slice, which is longer along `short_axis`. */
    podsim_mesh_sizes healthy;
    int32_t short_axis;
} podsim_mesh_shape;

/* The product of the lengths from axis `first` inwards, which sticks at INT64_MAX. */
static inline int64_t podsim_mesh_volume(const podsim_mesh_sizes *sizes, int32_t first) {
    int64_t volume = 1;
    for (int32_t axis = first; axis < sizes->rank; axis++)
        volume = podsim_size_mul(volume, sizes->along[axis]);
    return volume;
}

/* Moves to the next position in row-major order, and from the last to the first. */
static inline void podsim_mesh_advance(const podsim_mesh_sizes *sizes, int32_t *position) {
    for (int32_t axis = sizes->rank - 1; axis >= 0 && ++position[axis] == sizes->along[axis];)
        position[axis--] = 0;
}

/* The place of the axis of this name, or PODSIM_NO_AXIS. */
int32_t podsim_mesh_axes_find(const podsim_mesh_axis *axes, int32_t count, const char *name);

/* Refuses too many axes, bad or repeated names, and sizes below 1 other than one -1. */
podsim_status podsim_mesh_axes_check(const podsim_mesh_axis *axes, int32_t count,
                                     const char *setting, podsim_error *err);

/* Refuses a mesh that does not cover the pod, with one that would. */
podsim_status podsim_mesh_shape_resolve(const podsim_pod *pod, const podsim_mesh_spec *spec,
                                        podsim_mesh_shape *shape, podsim_error *err);

typedef struct {
    char text[160];
} podsim_mesh_spelling;

/* "data=4,tensor=8" */
podsim_mesh_spelling podsim_spell_mesh(const podsim_mesh_axis *axes, int32_t count);
