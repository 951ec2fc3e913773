/* Joins the other processes that a launcher started with this one. */
#pragma once

#include "replica/comm.h"

typedef struct {
    podsim_comm *world; /* For podsim_comm_finish. Alone unless MPI had to start. */
    bool is_first;      /* This process prints errors, and runs a command that shares no work. */
} podsim_launch;

/* Takes the command line after the program's name, and the status of parsing it; returns the status
 * to go on with. Refuses ranks whose words differ, and shared work in tasks that cannot be joined.
 * A launch may start MPI only once, so it is left alone for a command that shares no work. Always
 * fills *launch. */
podsim_status podsim_launch_join(podsim_launch *launch, char *const *words, bool shares_work,
                                 podsim_status parsed, podsim_error *err);
