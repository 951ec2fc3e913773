/* Device meshes: cores arranged along named axes, as in jax.sharding.Mesh. Every call is local.
 *
 *     podsim_mesh_axis axes[] = {{"fsdp", -1}, {"tensor", 4}};
 *     podsim_mesh_create(pod, &(podsim_mesh_spec){axes, 2}, &mesh, &err);
 *     podsim_mesh_select(mesh, "fsdp", &over, &err);
 *     podsim_groups_over_mesh(mesh, &over, &groups, &err);
 *
 * A position is an index along every axis. Positions are numbered row-major, which is also how the
 * device ids of XLA's HLO count. */
#pragma once

#include <podsim/collective.h>

PODSIM_BEGIN_DECLS

enum {
    PODSIM_MAX_MESH_RANK = 16,
    PODSIM_MAX_AXIS_NAME = 63, /* Bytes. */
    PODSIM_NO_AXIS = -1
};

typedef struct {
    const char *name; /* Not empty, and without spaces, commas or '='. */
    int32_t size;
} podsim_mesh_axis;

typedef struct {
    /* Outermost first. They cover one slice; one size may be -1, for whatever is left. */
    const podsim_mesh_axis *axes;
    int32_t axis_count;
    /* What multiplies those axes across slices; one size may be -1. An axis that `axes` lacks is
     * added outermost. With none, the axis "data" takes all the slices. */
    const podsim_mesh_axis *across_slices;
    int32_t across_count;
} podsim_mesh_spec;

typedef struct podsim_mesh podsim_mesh; /* Immutable. Borrows its pod, and copies all else. */

/* Lays the mesh out as JAX's create_device_mesh does with split physical axes allowed, and over
 * several slices as create_hybrid_device_mesh does. *out is NULL on failure.
 *
 * JAX has no answer for a slice that lacks cores. There a mesh may have fewer positions than the
 * slice has cores, and -1 is as many as fit. It is the healthy slice's mesh, less the indices of
 * one axis that lost most cores; their remaining cores stand in for any others that are missing. */
PODSIM_API podsim_status podsim_mesh_create(const podsim_pod *pod, const podsim_mesh_spec *spec,
                                            podsim_mesh **out, podsim_error *err);
/* The caller's own layout: cores[position], on axes of their whole sizes. */
PODSIM_API podsim_status podsim_mesh_create_from(const podsim_pod *pod,
                                                 const podsim_mesh_axis *axes, int32_t axis_count,
                                                 const int32_t *cores, podsim_mesh **out,
                                                 podsim_error *err);
/* The two axes "replicas" and "cores". */
PODSIM_API podsim_status podsim_mesh_create_from_assignment(const podsim_assignment *assignment,
                                                            podsim_mesh **out, podsim_error *err);
PODSIM_API void podsim_mesh_destroy(podsim_mesh *mesh); /* Accepts NULL. */

/* A replica is the cores at one index of the axis; with PODSIM_NO_AXIS, all the cores. */
PODSIM_API podsim_status podsim_assignment_create_from_mesh(const podsim_mesh *mesh,
                                                            int32_t replica_axis,
                                                            podsim_assignment **out,
                                                            podsim_error *err);

/* With their whole sizes, across all slices. */
PODSIM_API const podsim_mesh_axis *podsim_mesh_axes(const podsim_mesh *mesh, int32_t *count);
/* The id of the core at each position. */
PODSIM_API const int32_t *podsim_mesh_cores(const podsim_mesh *mesh, int32_t *count);
/* The axis's place among the axes, or PODSIM_NO_AXIS. */
PODSIM_API int32_t podsim_mesh_find_axis(const podsim_mesh *mesh, const char *name);
/* 1 for a name that the mesh lacks. */
PODSIM_API int32_t podsim_mesh_axis_size(const podsim_mesh *mesh, const char *name);
/* How many slices the cores along an axis lie in. */
PODSIM_API int32_t podsim_mesh_axis_slices(const podsim_mesh *mesh, int32_t axis);
/* Whether JAX needs allow_split_physical_axes for a mesh of this shape. */
PODSIM_API bool podsim_mesh_needs_split(const podsim_mesh *mesh);

/* Some axes of a mesh, by their places, in an order of the caller's. */
typedef struct {
    int32_t count;
    int32_t axes[PODSIM_MAX_MESH_RANK];
} podsim_mesh_selection;

/* Reads names with commas between them, such as "fsdp,tensor". Refuses an unknown name with the
 * known ones, and a name that comes twice. */
PODSIM_API podsim_status podsim_mesh_select(const podsim_mesh *mesh, const char *names,
                                            podsim_mesh_selection *selection, podsim_error *err);
/* The product of the selected axes' sizes. */
PODSIM_API int32_t podsim_mesh_selection_size(const podsim_mesh *mesh,
                                              const podsim_mesh_selection *selection);

/* A group is the cores whose positions differ only along the selected axes. Members count
 * row-major in the selection's order, and groups row-major in the other axes. */
PODSIM_API podsim_status podsim_groups_over_mesh(const podsim_mesh *mesh,
                                                 const podsim_mesh_selection *over,
                                                 podsim_groups *groups, podsim_error *err);
/* Only the groups at one index of an axis that is not selected, such as a pipeline stage's. With
 * PODSIM_NO_AXIS, all of them. */
PODSIM_API podsim_status podsim_groups_over_mesh_at(const podsim_mesh *mesh,
                                                    const podsim_mesh_selection *over, int32_t axis,
                                                    int32_t index, podsim_groups *groups,
                                                    podsim_error *err);
/* One group: the cores at an index of an axis, in the order of their positions. With
 * PODSIM_NO_AXIS, all the mesh's cores. */
PODSIM_API podsim_status podsim_mesh_cores_at(const podsim_mesh *mesh, int32_t axis, int32_t index,
                                              podsim_groups *group, podsim_error *err);

/* Hops between the chips of cores that follow each other along an axis, within a slice. */
typedef struct {
    int32_t hops_max;
    double hops_mean;
    int32_t closing_hops_max; /* From the last back to the first, which closes a ring. */
    int32_t diameter;         /* The farthest two cores along the axis, were no link down. */
} podsim_axis_hops;

/* Fills an entry for each axis. */
PODSIM_API podsim_status podsim_mesh_measure(const podsim_mesh *mesh, podsim_axis_hops *hops,
                                             podsim_error *err);

PODSIM_END_DECLS
