/* A workload priced on a machine: when each entry runs, and where the step's time goes.
 *
 * An entry and those that overlap it form a stage, and a stage starts when the one before has
 * ended. Within a stage the compute entries take turns, and everything else starts at once and
 * shares the links. All cores move in lockstep, so the slowest one sets the pace. */
#pragma once

#include "sim/machine/machine.h"
#include "sim/timing/traffic.h"
#include "sim/timing/workload.h"
#include "topology/collective/plan.h"

/* One entry of the workload, placed in time. Each figure covers all its repeats. */
typedef struct {
    podsim_work work;
    const podsim_plan *plan; /* Of a collective, even over groups of one core; else NULL. */
    double start_seconds, seconds;
    double waiting_seconds;   /* The part of `seconds` that a slow core adds. */
    double bandwidth_seconds; /* The part that is set by the rate of HBM, or of the links. */
    double exposed_seconds;   /* What it adds to the step, waiting aside. */
    podsim_traffic traffic;
} podsim_span;

/* The figures of a step. They need no release. */
typedef struct {
    double seconds;               /* The sum of the next three. */
    double compute_seconds;       /* On a core at full speed. */
    double communication_seconds; /* Exposed: what that compute does not hide. */
    double waiting_seconds;       /* For `slowest_core`. */
    double hidden_seconds;        /* Communication that overlaps compute. */
    int32_t slowest_core;         /* Of those that hold a replica; -1 if none is slow. */
    int64_t examples;
    double utilization; /* A busy core's useful FLOPs, as a part of its peak in bfloat16. */
    podsim_memory_use memory;
    double hbm_bytes; /* What one core has. */
} podsim_step_totals;

/* Immutable once built. */
typedef struct {
    const podsim_machine *machine; /* Borrowed: it must outlive the timeline. */
    int64_t span_count;
    podsim_span *spans; /* One for each entry of the workload, in its order. */
    double *link_bytes; /* [link id] in one step. */
    podsim_step_totals totals;
    podsim_planner *planner; /* Owns the plans. */
    podsim_arena arena;
} podsim_timeline;

/* Local. Copies the workload. `algorithm` is a name or "auto", for the collectives that name none
 * of their own and whose op it does. The caller owns *out, which is NULL on failure. */
podsim_status podsim_timeline_create(const podsim_machine *machine, const podsim_workload *workload,
                                     const char *algorithm, podsim_timeline **out,
                                     podsim_error *err);
void podsim_timeline_destroy(podsim_timeline *timeline); /* Accepts NULL. */

/* A collective over groups of one core costs nothing, and listings leave it out. */
static inline bool podsim_span_is_trivial(const podsim_span *span) {
    return span->plan && span->plan->groups.size == 1;
}

static inline bool podsim_step_fits(const podsim_step_totals *totals) {
    return podsim_memory_total(totals->memory) <= totals->hbm_bytes;
}
