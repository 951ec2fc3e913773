/* The front end that makes a step of workload.hlo. Every call is local. */
#pragma once

#include "sim/hlo/program.h"
#include "sim/machine/machine.h"
#include "sim/timing/workload.h"

/* Whether a command's operand is meant as a module, be it a sound one or not. */
bool podsim_hlo_is_module(const char *path);

/* Gives a config that has no slice the v5e one, or else the v5p one, of the module's size. */
podsim_status podsim_hlo_default_slice(const podsim_hlo_program *program, podsim_config *config,
                                       podsim_error *err);
/* Without a mesh the devices lie along one axis. */
podsim_status podsim_hlo_create_machine(const podsim_config *config, podsim_machine **out,
                                        podsim_error *err);
/* Refuses a machine whose mesh has not as many positions as the module has devices. */
podsim_status podsim_hlo_emit(const podsim_config *config, const podsim_machine *machine,
                              podsim_workload *out, podsim_error *err);

/* A result keeps the text, so that it can be priced again without the file. Writes nothing if the
 * config has no module. */
podsim_status podsim_hlo_write(const podsim_config *config, podsim_h5_writer *writer,
                               podsim_error *err);
bool podsim_hlo_is_stored(podsim_h5_file *file);
/* Errors in the module cite `path`. The caller owns *out, which is NULL on failure. */
podsim_status podsim_hlo_read_stored(podsim_h5_file *file, const char *path,
                                     podsim_hlo_module **out, podsim_error *err);
