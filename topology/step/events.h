/* Plays out the nodes of one block, event by event. The blocks among them have been played out
 * already, and each now counts as one task. */
#pragma once

#include "topology/step/sharing.h"

/* Events that are this close, as a part of the time so far, differ only by rounding. They all
 * happen before any core chooses what to compute next. */
#define PODSIM_EVENT_TIE 1e-13

enum { PODSIM_NO_CLASS = -1 };

/* A task of the same block, whose run `lag` iterations later waits. */
typedef struct {
    int32_t task, lag;
} podsim_successor;

/* A node with all its repeats. */
typedef struct {
    int32_t node;
    int32_t core_class; /* The cores that it keeps to itself; or PODSIM_NO_CLASS. */
    double seconds;     /* Alone. */
    bool has_transfers;
    int32_t flow_kind;   /* Of a block that has transfers. */
    double hiding_share; /* The part of its time in which it computes and has no transfer. */
    int32_t successor_count;
    podsim_successor *successors;
} podsim_step_task;

/* One task in one iteration. */
typedef struct {
    double start_seconds, end_seconds;
    int32_t cause; /* The run whose end let it start; or -1. */
    int32_t unmet; /* Dependencies. */
    int64_t move;  /* Two for each phase of a transfer: its latency, and then its bytes. */
} podsim_task_run;

typedef struct {
    const podsim_step_task *tasks;
    int32_t task_count;
    int32_t observed_class; /* Whose compute counts as hiding transfers. */
    bool *is_deadlocked;    /* Is set if runs wait for each other in a cycle. */

    /* podsim_events_play fills these. */
    int32_t iterations;
    podsim_task_run *runs; /* [iteration][task] */
    int32_t last_run;      /* The one that ended last. */
    double hidden_seconds;
} podsim_events;

/* There must be a task. Returns false if memory ran out, or on a deadlock. Free events->runs either
 * way. */
bool podsim_events_play(podsim_events *events, int64_t iterations, podsim_sharing *sharing);

/* Whether a task keeps the observed cores from other compute. */
static inline bool podsim_events_is_observed(const podsim_events *events,
                                             const podsim_step_task *task) {
    return podsim_class_includes(task->core_class, events->observed_class);
}
