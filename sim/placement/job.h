/* A step that can be built on any machine, and so be tried on other placements and other pods. All
 * calls are local. */
#pragma once

#include <podsim/search.h>

#include "sim/timing/timeline.h"

typedef struct {
    const podsim_config *config; /* Whose assignment and mesh settings made the machine. */
    /* The caller releases *out whatever this returns. It prints nothing. */
    podsim_status (*emit)(const void *context, const podsim_machine *machine, podsim_workload *out,
                          podsim_error *err);
    const void *context;
    const char *algorithm;  /* As for podsim_schedule_create. */
    bool ignores_placement; /* The step takes its cores from the pod itself. */
    /* For a step that chooses its mesh by the pod, and otherwise NULL. */
    podsim_status (*lay_out)(const podsim_config *config, podsim_machine *machine,
                             podsim_error *err);
} podsim_job;

/* A job's step, scheduled on one machine. */
typedef struct {
    podsim_workload workload;
    podsim_schedule *schedule;
    podsim_search search; /* Points to those two. */
} podsim_job_step;

/* Release *out whatever this returns. */
podsim_status podsim_job_schedule(const podsim_job *job, const podsim_machine *machine,
                                  podsim_job_step *out, podsim_error *err);
void podsim_job_step_release(podsim_job_step *step); /* Accepts a zeroed one. */

/* Whether the settings ask for the placement that is fastest for the step: the best layout of a
 * mesh, or the locality packer. */
bool podsim_job_is_to_be_searched(const podsim_job *job, const podsim_machine *machine);

/* Fills *faster with a machine that borrows the same pod and has a faster placement; its mesh is
 * NULL if the search finds none. Release it with podsim_machine_release_placement. */
podsim_status podsim_machine_search(const podsim_machine *machine, const podsim_config *config,
                                    const podsim_search *search, podsim_machine *faster,
                                    double *seconds, podsim_error *err);
/* The same for the job's step, if the settings ask for a search. */
podsim_status podsim_job_search(const podsim_job *job, const podsim_machine *machine,
                                podsim_machine *faster, podsim_error *err);

/* Moves the machine's cores to the fastest placement for the job, if the settings ask for that. */
podsim_status podsim_job_place(const podsim_job *job, podsim_machine *machine, podsim_error *err);
