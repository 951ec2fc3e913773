/* The flows under way, and the speed at which each gets on.
 *
 * A flow is a fluid. Alone it goes at full speed, and keeps each resource busy for a fixed part of
 * the time. Where flows together ask more of a resource than it has, they slow down until each has
 * an equal share of its own busiest resource, and what one cannot use goes to the others: dominant
 * resource fairness (Ghodsi et al., NSDI 2011). */
#pragma once

#include "topology/step/queue.h"
#include "topology/step/transfer.h"

/* The part of the time for which a flow at full speed keeps each resource of a class busy. */
typedef struct {
    int32_t resource_class;
    double part;
} podsim_usage;

/* All the flows that use the resources alike, and so have one speed. */
typedef struct {
    int32_t load;         /* What they move; or -1 for a block, which has the next two. */
    int32_t block;        /* Its node. */
    double block_seconds; /* Of all its iterations. */
    podsim_usage *usage,
        *usage_end; /* Of the classes that they use; NULL until flows first meet. */
    double peak_usage;
    double speed;
    double progress;    /* Seconds of work that each has done since there were none. */
    podsim_queue flows; /* By the progress at which they end. */
    bool has_speed;     /* While speeds are being found. */
} podsim_flow_kind;

typedef struct {
    const podsim_transfers *transfers;
    const podsim_span *spans;
    PODSIM_LIST(podsim_flow_kind) kinds; /* The first are the loads. */
    PODSIM_LIST(int32_t) active;         /* The kinds that have flows. */
    bool has_speeds;
    int64_t next_to_end; /* Among the active. */

    /* Resources that every load treats alike form a class, which is looked at once. */
    int32_t class_count;
    int32_t *class_resources; /* One of each; NULL until flows first meet. */
    double *spare, *wanted;   /* [class]: scratch. */
    podsim_arena arena;
} podsim_sharing;

/* The spans need only their runs. */
void podsim_sharing_init(podsim_sharing *sharing, const podsim_transfers *transfers,
                         const podsim_span *spans);
void podsim_sharing_release(podsim_sharing *sharing);
/* Memory has run out, and the times are not to be trusted. */
bool podsim_sharing_failed(const podsim_sharing *sharing);

/* A new kind of flow: a block that takes `seconds` over its iterations. A load is its own kind. */
int32_t podsim_sharing_add_block(podsim_sharing *sharing, int32_t block, double seconds);

/* How long all iterations of a block keep its busiest resource busy. */
double podsim_sharing_busiest_seconds(podsim_sharing *sharing, int32_t block);

/* Starts a flow that would take `seconds` alone. */
void podsim_sharing_start(podsim_sharing *sharing, int32_t kind, double seconds, int32_t id);
/* Until the next flow ends; INFINITY if none is under way. */
double podsim_sharing_seconds_left(podsim_sharing *sharing);
/* Lets time pass, at most as much as the call above has just given. */
void podsim_sharing_advance(podsim_sharing *sharing, double seconds);
/* Once all of that time has passed, ends that flow and returns its id. */
int32_t podsim_sharing_end_next(podsim_sharing *sharing);
