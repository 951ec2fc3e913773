/* The front end for a step that is written as entries, in the `workload` section. */
#pragma once

#include "sim/machine/machine.h"
#include "sim/timing/workload.h"

/* Local. The figures are those of the replica with the largest share of the batch, which by default
 * is one example a replica. Release *out whatever this returns. */
podsim_status podsim_entries_emit(const podsim_config *config, const podsim_machine *machine,
                                  podsim_workload *out, podsim_error *err);
