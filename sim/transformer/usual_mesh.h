/* The mesh that suits a transformer and its batch, for settings that give none. All calls are
 * local. */
#pragma once

#include "sim/machine/machine.h"

/* The machine of the settings. Destroy *out whatever this returns. */
podsim_status podsim_transformer_create_machine(const podsim_config *config, podsim_machine **out,
                                                podsim_error *err);
/* Gives the mesh to a machine that has only its pod. */
podsim_status podsim_transformer_lay_out(const podsim_config *config, podsim_machine *machine,
                                         podsim_error *err);
