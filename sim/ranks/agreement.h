/* Each rank reads its own copies of the files, which on several hosts may differ. Ranks that
 * disagree would follow different plans, and wait for messages that never come. */
#pragma once

#include "replica/comm.h"
#include "sim/machine/machine.h"

/* Collective. Refuses data whose hash is not rank 0's. */
podsim_status podsim_ranks_agree_on_data(podsim_comm *comm, const char *title, uint64_t hash,
                                         podsim_error *err);
/* Collective. Refuses settings, or a placement, that are not rank 0's. */
podsim_status podsim_ranks_agree_on_machine(podsim_comm *comm, const podsim_config *config,
                                            const podsim_machine *machine, podsim_error *err);
