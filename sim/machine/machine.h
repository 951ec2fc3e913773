/* The simulated machine of a command: a pod, and replicas placed on it. Every call is local, and
 * gives the same answer on every rank that sees the same files. */
#pragma once

#include <jansson.h>

#include <podsim/collective.h>
#include <podsim/mesh.h>

#include "sim/config/resolve.h"
#include "sim/h5/reader.h"
#include "sim/h5/writer.h"
#include "topology/assignment.h"

typedef struct {
    podsim_pod *pod;
    podsim_planner *planner; /* Keeps the plans of every step that is priced on the pod. */
    podsim_assignment *assignment;
    /* Never NULL. Either the assignment follows from it, or it is the assignment's replicas x
     * cores. */
    podsim_mesh *mesh;
    podsim_mesh_layout layout; /* Of a mesh with named axes. */
    bool is_filled;            /* No count was given, so it has as many replicas as fit. */
} podsim_machine;

/* Builds what the pod, chip and assignment settings describe, with model.group_size and seed for
 * the packer. Without assignment.replicas it places as many as fit, and without a slice it takes
 * the smallest v3 slice that holds them. The config has been resolved. *out is NULL on failure.
 *
 * With mesh.axes, a workload has one replica of all the cores, in the mesh's order. Anything else
 * has a replica for each index of the axis "data" or "replicas", or else of the outermost. */
podsim_status podsim_machine_create(const podsim_config *config, podsim_machine **out,
                                    podsim_error *err);
/* For a workload that always has a mesh: `fallback` stands in for mesh.axes if that is not set. */
podsim_status podsim_machine_create_with_mesh(const podsim_config *config,
                                              const podsim_mesh_spec *fallback,
                                              podsim_machine **out, podsim_error *err);
/* The same, but it allows zero replicas, as TensorFlow does. Nothing can run on those. */
podsim_status podsim_machine_create_even_if_empty(const podsim_config *config, podsim_machine **out,
                                                  podsim_error *err);
void podsim_machine_destroy(podsim_machine *machine); /* Accepts NULL. */
/* Frees only the mesh and the assignment, as of a machine that borrows its pod and its planner. */
void podsim_machine_release_placement(podsim_machine *machine);
/* Sets the slice and the count of replicas. */
void podsim_machine_derive_settings(const podsim_machine *machine, podsim_derived_settings *out);

/* Whether the mesh is the user's or a front end's, and not the assignment's. */
bool podsim_machine_has_named_mesh(const podsim_machine *machine);
/* Whether the user listed the cores of each replica, so that no packer placed them. */
bool podsim_machine_is_given(const podsim_machine *machine);

static inline double podsim_machine_core_hbm_bytes(const podsim_machine *machine) {
    return machine->pod->spec.chip.hbm_bytes / machine->pod->spec.chip.cores;
}

/* /pod, /assignment and /mesh of a result, from which the same machine comes back with no other
 * file. */
void podsim_machine_write(const podsim_machine *machine, podsim_h5_writer *writer);
podsim_status podsim_machine_read(podsim_h5_file *file, podsim_machine **out, podsim_error *err);
/* The `is_filled` of a stored machine, which its stored config cannot tell: that has the count. */
bool podsim_machine_was_filled(podsim_h5_file *file);

/* The id of a core that is present, from a setting such as data.on_core. It is x,y,z,core; or
 * x,y,core on a flat pod. */
podsim_status podsim_machine_find_core(const podsim_machine *machine, const char *setting,
                                       const int32_t *coordinates, int32_t count, int32_t *core,
                                       podsim_error *err);

/* Names for people, spelled as the flags take them. */
typedef struct {
    char text[160];
} podsim_machine_text;

/* "v4-128", or "v4:4x4x16" for a shape that has no name. */
podsim_machine_text podsim_machine_slice_name(const podsim_machine *machine);
/* "v4-256: 4x4x8 twisted torus, 128 chips, 128 cores, 1 failed link" */
podsim_machine_text podsim_machine_describe_pod(const podsim_machine *machine);
/* "data=4,tensor=8" */
podsim_machine_text podsim_machine_mesh_name(const podsim_machine *machine);
/* "over fsdp,tensor"; or "over 2 of fsdp", for groups of a size that spans only part of the axes.
 * A size of 0 spans all. */
podsim_machine_text podsim_mesh_describe_axes(const podsim_mesh *mesh,
                                              const podsim_mesh_selection *over, int32_t size);
/* "16 replicas of 2 cores, tensorflow packer"; or "mesh data=4,tensor=8, jax layout" */
podsim_machine_text podsim_machine_describe_assignment(const podsim_machine *machine);
/* "1,0,0,1" and "1,0,0:+x" */
podsim_machine_text podsim_machine_core_name(const podsim_machine *machine, int32_t core);
podsim_machine_text podsim_machine_link_name(const podsim_machine *machine, int32_t link);

/* A new JSON object, or NULL without memory: the slice's name, shape, wiring, counts and faults. */
json_t *podsim_machine_pod_json(const podsim_machine *machine);
