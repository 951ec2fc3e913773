/* What the transfers of a step ask of the pod's resources, each as if it ran alone. */
#pragma once

#include "topology/step/graph.h"

/* A way of loading the resources, which serves every size of buffer. */
typedef struct {
    const double *unit_bytes; /* [resource] */
    double unit_seconds;      /* What moving those takes, latency aside. */
} podsim_load;

/* A part of one run of a transfer. It waits out its latency, and then moves its bytes. */
typedef struct {
    double latency_seconds;
    int32_t load;
    double scale; /* Of the load. */
} podsim_transfer_phase;

typedef struct {
    const podsim_step *step;
    const podsim_pod *pod;
    PODSIM_LIST(podsim_load) loads;
    PODSIM_LIST(podsim_transfer_phase) phases;
    int64_t *first_phase; /* By node, and one more. */
    podsim_arena arena;
} podsim_transfers;

/* Also gives each collective's span its plan. Release the transfers even if this fails. */
podsim_status podsim_transfers_price(podsim_transfers *transfers, podsim_planner *planner,
                                     const podsim_step *step, const char *algorithm,
                                     podsim_span *spans, podsim_error *err);
void podsim_transfers_release(podsim_transfers *transfers);

static inline podsim_range podsim_transfers_phases(const podsim_transfers *transfers,
                                                   int32_t node) {
    return (podsim_range){transfers->first_phase[node], transfers->first_phase[node + 1]};
}

/* The time in which a phase moves its bytes. */
static inline double podsim_transfers_moving_seconds(const podsim_transfers *transfers,
                                                     const podsim_transfer_phase *phase) {
    return phase->scale * transfers->loads.items[phase->load].unit_seconds;
}

/* The summed scale of one load in all runs of a node, of a block's nodes, or for PODSIM_NO_NODE of
 * the whole step. */
double podsim_transfers_scale(const podsim_transfers *transfers, const podsim_span *spans,
                              int32_t node, int32_t load);

/* The resource that the longest phase of a node keeps busy longest, the first of equals; or -1. */
int32_t podsim_transfers_bottleneck(const podsim_transfers *transfers, int32_t node);

/* How long a load of scale 1 keeps a resource busy. */
double podsim_transfers_busy_seconds(const podsim_transfers *transfers, int32_t load,
                                     int32_t resource);
