/* Layouts: which core of a healthy slice stands at each position of a mesh. */
#pragma once

#include "topology/device_mesh/shape.h"

/* A layout that cuts each physical axis (x, y, z, core) into one factor for each mesh axis. An
 * index along a mesh axis has a digit for each physical axis, x the most significant. A coordinate
 * has a digit for each mesh axis. */
typedef struct {
    int32_t rank;
    int32_t factors[PODSIM_MAX_MESH_RANK][PODSIM_MESH_AXES];
    /* The mesh axes in a coordinate's digits, the most significant first. */
    int32_t nesting[PODSIM_MAX_MESH_RANK];
} podsim_factoring;

/* Chips along x, y and z, then cores on a chip. */
static inline void podsim_physical_lengths(const podsim_pod *pod,
                                           int32_t lengths[PODSIM_MESH_AXES]) {
    for (int axis = 0; axis < PODSIM_AXES; axis++) lengths[axis] = pod->spec.extent[axis];
    lengths[PODSIM_CORE_AXIS] = pod->spec.chip.cores;
}

/* Fills cores[position] for all the cores of a slice. */
void podsim_layout_factored(const podsim_pod *pod, const podsim_factoring *factoring,
                            int32_t *cores);

/* Calls `visit` with every vector of one factor for each physical axis, each dividing what is
 * `left` of that axis, whose product is `size`. They come in rising lexicographic order. */
typedef void podsim_factors_visitor(const int32_t factors[PODSIM_MESH_AXES], void *context);
void podsim_factors_visit(const int32_t left[PODSIM_MESH_AXES], int32_t size,
                          podsim_factors_visitor *visit, void *context);

/* JAX's create_device_mesh, with split physical axes allowed. */
void podsim_layout_jax(const podsim_pod *pod, const podsim_mesh_sizes *sizes, int32_t *cores);
bool podsim_layout_jax_needs_split(const podsim_pod *pod, const podsim_mesh_sizes *sizes);

/* From a layout of shape->healthy, makes that of shape->within on one slice, out of the cores that
 * are present there. Both hold ids within the slice. */
podsim_status podsim_layout_avoid_missing(const podsim_pod *pod, int32_t slice,
                                          const podsim_mesh_shape *shape, const int32_t *healthy,
                                          int32_t *cores, podsim_error *err);
