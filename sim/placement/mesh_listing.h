/* What `podsim assign` says of a mesh with named axes. */
#pragma once

#include "sim/machine/machine.h"
#include "sim/text/table.h"

/* The pod, the mesh, and a table of the hops along each axis. */
podsim_status podsim_mesh_print_summary(const podsim_machine *machine, FILE *out,
                                        podsim_error *err);
/* A row for each position. */
podsim_status podsim_mesh_print_positions(const podsim_machine *machine, podsim_table_style style,
                                          FILE *out, podsim_error *err);
/* Python that makes this very jax.sharding.Mesh on the real slices. */
podsim_status podsim_mesh_print_jax(const podsim_machine *machine, FILE *out, podsim_error *err);
/* Adds mesh_axes, mesh_devices, layout and needs_split to an object. */
podsim_status podsim_mesh_add_json(const podsim_machine *machine, json_t *object,
                                   podsim_error *err);
