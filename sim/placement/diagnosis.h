/* Finds what a step loses to its placement and to its pod's faults, by pricing it elsewhere. */
#pragma once

#include "sim/placement/job.h"

/* False if podsim_job_diagnose would find nothing, whatever the step. */
bool podsim_job_may_have_findings(const podsim_job *job, const podsim_machine *machine);

/* Local. `priced` is the job's step on the machine. Of the findings, only `own` is filled yet. */
podsim_status podsim_job_diagnose(const podsim_job *job, const podsim_machine *machine,
                                  const podsim_search *priced, podsim_findings *findings,
                                  podsim_error *err);
