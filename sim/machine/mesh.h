/* The mesh settings, and the mesh of a machine. */
#pragma once

#include "sim/machine/machine.h"

/* The spec borrows the config's names, and keeps its axes in the arena. It has none if the settings
 * give no mesh and `fallback` is NULL. */
podsim_status podsim_mesh_spec_from_config(const podsim_config *config,
                                           const podsim_mesh_spec *fallback, podsim_arena *arena,
                                           podsim_mesh_spec *spec, podsim_error *err);

/* The product of the sizes that are given, which sticks at INT64_MAX. */
int64_t podsim_mesh_spec_product(const podsim_mesh_axis *axes, int32_t count);

/* Gives a machine that has only its pod JAX's layout of the mesh, and the assignment that follows
 * from it. Refuses assignment settings that say otherwise. */
podsim_status podsim_machine_lay_out(podsim_machine *machine, const podsim_config *config,
                                     const podsim_mesh_spec *spec, bool is_one_replica,
                                     podsim_error *err);

/* The axis of a named mesh along which the replicas lie; PODSIM_NO_AXIS if there is one replica. */
int32_t podsim_machine_replica_axis(const podsim_machine *machine);
