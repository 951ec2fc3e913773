/* What the step of one point of a sweep comes to. */
#pragma once

#include "sim/predict/outlook.h"
#include "sim/timing/limit.h"

/* One part of the step, and its largest entry if that is a transfer. */
typedef struct {
    char name[sizeof((podsim_step_part *)0)->name];
    double seconds, bandwidth_seconds;
    podsim_label culprit;
    char algorithm[32];
    int32_t group_size; /* Cores. */
    int32_t hops;       /* Across a replica or a group; or between consecutive replicas. */
    bool is_across_replicas;
    double bytes, bytes_per_s; /* One core's buffers in a step, and their rate, latency aside. */
} podsim_outcome_part;

typedef struct {
    bool is_feasible;
    char text[400];                   /* What limits the step; or why the point is infeasible. */
    podsim_step_totals totals;        /* Also of a step that does not fit. */
    const podsim_outcome_part *parts; /* Compute, and then the others that the step has. */
    int32_t part_count;
    podsim_machine_text pod;
    int32_t chips, replicas, cores; /* The cores are those that hold a replica. */
    double price;                   /* Of all the chips for an hour; 0 if unknown. */
    double tokens;                  /* Of a step; 0 if it counts none. */
    podsim_outlook outlook;         /* If it does. */
    char remat[24];                 /* The policy of a transformer, once chosen. */
    double microbatches;
} podsim_outcome;

/* Its parts live in the arena. */
podsim_outcome podsim_outcome_of_step(const podsim_timeline *timeline, podsim_arena *arena);
podsim_outcome podsim_outcome_of_error(const podsim_error *err);

/* The tokens of a step, since sequences may differ in length; or its examples; or else 1. */
static inline double podsim_outcome_work(const podsim_outcome *outcome) {
    return outcome->tokens > 0 ? outcome->tokens : (double)PODSIM_MAX(outcome->totals.examples, 1);
}

typedef struct {
    char text[512];
} podsim_reason;

/* Why a feasible point lies behind the best one, which may be itself: the part of the step in which
 * it loses most for each example, and what differs there. */
podsim_reason podsim_outcome_explain(const podsim_outcome *outcome, const podsim_outcome *best);
/* The same where cost ranks them. `ratio` is its cost over the best one's. */
podsim_reason podsim_outcome_explain_cost(const podsim_outcome *outcome, const podsim_outcome *best,
                                          double ratio);
