/* What a mesh holds, for the library's own use. */
#pragma once

#include "topology/device_mesh/shape.h"

/* Stands for the packer of an assignment that follows from a mesh. */
#define PODSIM_MESH_PACKER "mesh"

struct podsim_mesh {
    const podsim_pod *pod;
    podsim_mesh_shape shape; /* In a mesh of the caller's cores, `healthy` has no axes. */
    podsim_mesh_sizes sizes;
    podsim_mesh_axis axes[PODSIM_MAX_MESH_RANK]; /* The shape's names, with those sizes. */
    int32_t core_count;
    int32_t cores[]; /* [position] core ids, all distinct and present. */
};

/* All axes but one, in their order. */
podsim_mesh_selection podsim_mesh_other_axes(const podsim_mesh *mesh, int32_t axis);

/* A mesh that repeats one layout of shape->healthy on every slice. */
podsim_status podsim_mesh_create_laid_out(const podsim_pod *pod, const podsim_mesh_shape *shape,
                                          const int32_t *layout, podsim_mesh **out,
                                          podsim_error *err);
