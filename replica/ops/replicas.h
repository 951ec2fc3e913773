/* The cores that run a single op, for `podsim op` and the C API: the first core of each replica.
 * So here a hosted core is a hosted replica. */
#pragma once

#include "replica/executor.h"
#include "topology/assignment.h"

enum { PODSIM_KEPT_EXECUTORS = 16 };

typedef struct {
    podsim_assignment assignment; /* Of those cores alone. Make plans from this one. */
    podsim_hosting hosting;
    /* The latest executors, so that a repeated call compiles nothing. */
    struct podsim_kept_executor {
        const podsim_plan *plan;
        podsim_payload payload;
        podsim_executor *executor;
    } kept[PODSIM_KEPT_EXECUTORS];
    size_t oldest;
} podsim_replica_set;

/* Local. Borrows comm and the assignment's pod. Release the set even after a failure. */
podsim_status podsim_replica_set_init(podsim_replica_set *set, podsim_comm *comm,
                                      const podsim_assignment *assignment, podsim_error *err);
void podsim_replica_set_release(podsim_replica_set *set); /* Accepts a zeroed one. */

/* Turns a group size of 0 into all replicas, and refuses one that does not divide them. */
podsim_status podsim_replica_set_resolve_group(const podsim_replica_set *set, int32_t *group_size,
                                               podsim_error *err);

/* Collective. Runs a plan on parts[hosted], which lie `stride_bytes` apart. *out holds the results
 * until the set's next call. */
podsim_status podsim_replica_set_reduce(podsim_replica_set *set, const podsim_plan *plan,
                                        podsim_payload payload, const void *parts,
                                        size_t stride_bytes, const podsim_executor **out,
                                        podsim_error *err);
/* Collective. The same for a result that all replicas share. Every rank gets it, spare ones too. */
podsim_status podsim_replica_set_total(podsim_replica_set *set, const podsim_plan *plan,
                                       podsim_payload payload, const void *parts,
                                       size_t stride_bytes, void *total, podsim_error *err);
