/* Layouts: which core of a healthy slice stands at each position of a mesh. */
#pragma once

#include "topology/coordinates.h"
#include "topology/device_mesh/shape.h"

/* Each physical axis (x, y, z, core) cut into one factor for each mesh axis. So the cores along a
 * mesh axis form a box, and a coordinate has a digit for each mesh axis. */
typedef struct {
    int32_t rank;
    int32_t factors[PODSIM_MAX_MESH_RANK][PODSIM_COORDINATES];
    /* The mesh axes in each coordinate's digits, the most significant first. */
    int32_t nesting[PODSIM_COORDINATES][PODSIM_MAX_MESH_RANK];
} podsim_factoring;

/* With outer mesh axes more significant, and the factors left to fill. */
podsim_factoring podsim_factoring_start(int32_t rank);

/* How the indices of a mesh axis run through the chips of its box. */
typedef enum {
    PODSIM_TRAVERSE_BY_DIGITS, /* With x slowest and z fastest. */
    PODSIM_TRAVERSE_IN_RINGS,  /* Along a closed tour; or straight along, if the box is a line. */
    PODSIM_TRAVERSE_FOLDED     /* The same, but a line that is no ring goes out and back. */
} podsim_traversal;

/* Fills cores[position] for all the cores of a slice. `scratch` has as many entries. */
void podsim_layout_factored(const podsim_pod *pod, const podsim_factoring *factoring,
                            podsim_traversal order, int32_t *cores, int32_t *scratch);

/* Calls `visit` with every vector of one factor for each physical axis, each dividing what is
 * `left` of that axis, whose product is `size`. They come in rising lexicographic order. */
typedef void podsim_factors_visitor(const int32_t factors[PODSIM_COORDINATES], void *context);
void podsim_factors_visit(const int32_t left[PODSIM_COORDINATES], int32_t size,
                          podsim_factors_visitor *visit, void *context);

/* JAX's create_device_mesh, with split physical axes allowed. */
void podsim_layout_jax(const podsim_pod *pod, const podsim_mesh_sizes *sizes, int32_t *cores,
                       int32_t *scratch);
bool podsim_layout_jax_needs_split(const podsim_pod *pod, const podsim_mesh_sizes *sizes);

/* From a layout of shape->healthy, makes that of shape->within on one slice, out of the cores that
 * are present there. Both hold ids within the slice. */
podsim_status podsim_layout_avoid_missing(const podsim_pod *pod, int32_t slice,
                                          const podsim_mesh_shape *shape, const int32_t *healthy,
                                          int32_t *cores, podsim_error *err);
