/* An HLO module as the step of a command. */
#pragma once

#include "sim/cli/command.h"
#include "sim/h5/reader.h"

/* Collective. Makes call->config from the flags, with the operand as workload.hlo. */
podsim_status podsim_call_configure_hlo(podsim_call *call, podsim_error *err);

/* Collective. If the config names a module, rank 0 reads it once for every step and every rank:
 * from `stored`, which may be NULL, if that is what named it. */
podsim_status podsim_call_load_hlo(podsim_call *call, podsim_h5_file *stored, podsim_error *err);
