/* The front end for `workload.transformer`. All calls are local. */
#pragma once

#include "sim/machine/machine.h"
#include "sim/timing/workload.h"

bool podsim_config_has_transformer(const podsim_config *config);

/* Makes the choices that the settings leave open, and builds the step. Release *out whatever this
 * returns. */
podsim_status podsim_transformer_emit(const podsim_config *config, const podsim_machine *machine,
                                      podsim_workload *out, podsim_error *err);
