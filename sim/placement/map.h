/* Maps of a pod for a terminal, in colour if it takes any. */
#pragma once

#include "sim/machine/machine.h"

/* Draws which replica sits where; or with a named mesh, each core's index along each axis. A group
 * size of 0 means all. */
podsim_status podsim_machine_draw(const podsim_machine *machine, int32_t group_size, FILE *out,
                                  podsim_error *err);
