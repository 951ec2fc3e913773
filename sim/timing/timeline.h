/* A workload scheduled on a machine, with the figures that commands show of it. */
#pragma once

#include "sim/machine/machine.h"
#include "sim/timing/findings.h"
#include "sim/timing/workload.h"
#include "topology/collective/plan.h"

/* The figures of a step. The times are those of podsim_step_time. They need no release. */
typedef struct {
    double seconds;
    double compute_seconds, communication_seconds, bubble_seconds, waiting_seconds;
    double hidden_seconds;
    int32_t slowest_core;
    int64_t examples;
    double utilization; /* A busy core's useful FLOPs, as a part of its peak in bfloat16. */
    podsim_memory_use memory;
    double hbm_bytes;    /* What one core has. */
    bool is_lower_bound; /* As the workload's. */
} podsim_step_totals;

/* Immutable once built, but for the findings. It borrows the machine and the workload. */
typedef struct {
    const podsim_machine *machine;
    const podsim_workload *workload;
    podsim_schedule *schedule;
    const podsim_span *spans; /* By node. */
    podsim_step_totals totals;
    double *link_bytes; /* [link id] in one step. */
    /* Only `own`, until its owner diagnoses the step or reads the rest. */
    podsim_findings findings;
} podsim_timeline;

/* Local. `algorithm` is as for podsim_schedule_create. The caller owns *out, which is NULL on
 * failure. */
podsim_status podsim_timeline_create(const podsim_machine *machine, const podsim_workload *workload,
                                     const char *algorithm, podsim_timeline **out,
                                     podsim_error *err);
void podsim_timeline_destroy(podsim_timeline *timeline); /* Accepts NULL. */

static inline bool podsim_step_fits(const podsim_step_totals *totals) {
    return podsim_memory_total(totals->memory) <= totals->hbm_bytes;
}
