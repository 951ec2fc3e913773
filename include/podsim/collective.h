/* Collective operations, and what they cost on a pod's links. Every call is local, and none
 * allocates payload.
 *
 *     podsim_groups_over_replicas(assignment, 0, &groups, &err);
 *     podsim_planner_create(pod, &planner, &err);
 *     podsim_collective sum = {.op = PODSIM_ALL_REDUCE, .bytes = 64 << 20};
 *     podsim_planner_plan(planner, &groups, &sum, &plan, &err);
 *     double seconds = podsim_plan_seconds(plan, sum.bytes);
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <podsim/assignment.h>

PODSIM_BEGIN_DECLS

typedef enum {
    PODSIM_ALL_REDUCE,
    PODSIM_REDUCE_SCATTER, /* Member m ends with the reduction of everyone's block m. */
    PODSIM_ALL_GATHER,     /* Block m of the result is member m's input. */
    PODSIM_ALL_TO_ALL,     /* Block j of member m becomes block m of member j. */
    PODSIM_BROADCAST,      /* From member 0. */
    PODSIM_PERMUTE         /* From each member to its target. Any other gets zeros. */
} podsim_collective_op;

enum { PODSIM_COLLECTIVE_OPS = PODSIM_PERMUTE + 1 };

/* "all-reduce" and so on; NULL for a value that is no op. */
PODSIM_API const char *podsim_collective_op_name(podsim_collective_op op);
/* Also takes "all_reduce" and "AllReduce". */
PODSIM_API podsim_status podsim_collective_op_find(const char *name, podsim_collective_op *op,
                                                   podsim_error *err);

enum { PODSIM_NO_CORE = -1 };

/* Disjoint groups that run one collective at the same time. You may fill one in yourself; those
 * that the calls below fill need podsim_groups_release. */
typedef struct {
    int32_t count, size; /* The size is that of the largest. */
    /* [count][size] core ids. A core's index in its group is its member number. A smaller group is
     * filled up with PODSIM_NO_CORE. */
    int32_t *cores;
} podsim_groups;

/* The same logical core of `group_size` consecutive replicas; 0 means all of them. Logical core c
 * of replica r is member r % group_size of group r / group_size * cores_per_replica + c. */
PODSIM_API podsim_status podsim_groups_over_replicas(const podsim_assignment *assignment,
                                                     int32_t group_size, podsim_groups *groups,
                                                     podsim_error *err);
/* Group r is the logical cores of replica r. */
PODSIM_API podsim_status podsim_groups_over_cores(const podsim_assignment *assignment,
                                                  podsim_groups *groups, podsim_error *err);
/* A group is the cores that differ only along the spanned ones of x, y, z and core, by rising id,
 * so it lies in one slice. Missing cores are left out, so the groups may be unequal. */
PODSIM_API podsim_status podsim_groups_over_axes(const podsim_pod *pod,
                                                 const bool spans[PODSIM_COORDINATES],
                                                 podsim_groups *groups, podsim_error *err);
PODSIM_API void podsim_groups_release(podsim_groups *groups); /* Accepts a zeroed one. */

/* The algorithms, in the order that breaks ties. A name is NULL past the last. */
PODSIM_API const char *podsim_algorithm_name(size_t index);
PODSIM_API bool podsim_algorithm_does(size_t index, podsim_collective_op op);

typedef struct {
    podsim_collective_op op;
    double bytes; /* One core's whole buffer: the output of all-gather, the input of the others. */
    const char *algorithm; /* NULL or "auto" for the one that is fastest at this size. */
    bool or_fastest;       /* If that algorithm does not do this op, take the fastest that does. */
    int32_t shift;         /* Of a permute: member m sends to m + shift, cyclically. */
    /* In place of the shift, [member]: the member that it sends to, or -1. No two are the same. */
    const int32_t *targets;
} podsim_collective;

/* Makes plans on one pod, which it borrows, and keeps them: asking again about the same groups
 * walks no route twice. One thread at a time may use it. */
typedef struct podsim_planner podsim_planner;
/* Immutable, and good for any size of buffer. It lives as long as its planner. */
typedef struct podsim_plan podsim_plan;

PODSIM_API podsim_status podsim_planner_create(const podsim_pod *pod, podsim_planner **out,
                                               podsim_error *err);
PODSIM_API void podsim_planner_destroy(podsim_planner *planner); /* Accepts NULL. */
PODSIM_API const podsim_pod *podsim_planner_pod(const podsim_planner *planner);

/* Copies the groups. Every algorithm accepts any groups. */
PODSIM_API podsim_status podsim_planner_plan(podsim_planner *planner, const podsim_groups *groups,
                                             const podsim_collective *collective,
                                             const podsim_plan **plan, podsim_error *err);

/* A time that no algorithm can beat, launch overhead aside. It counts all working links of the
 * pod, unless every route between the members of a group stays on that group's chips. */
PODSIM_API podsim_status podsim_planner_lower_bound(podsim_planner *planner,
                                                    const podsim_groups *groups,
                                                    const podsim_collective *collective,
                                                    double *seconds, podsim_error *err);

/* What moving data costs. The time is the sum of the three. */
typedef struct {
    double launch_seconds;
    double latency_seconds;
    double bandwidth_seconds; /* The only part that grows with the bytes, and in proportion. */
} podsim_cost;

PODSIM_API const char *podsim_plan_algorithm(const podsim_plan *plan); /* A static string. */
/* Groups of one core cost nothing. */
PODSIM_API podsim_cost podsim_plan_cost(const podsim_plan *plan, double bytes);
PODSIM_API double podsim_plan_seconds(const podsim_plan *plan, double bytes);
/* Adds what each link carries to link_bytes, which has an entry for each of podsim_pod_links. */
PODSIM_API void podsim_plan_add_link_bytes(const podsim_plan *plan, double bytes,
                                           double *link_bytes);

typedef struct {
    int32_t from_core, to_core;
    double bytes;
} podsim_copy;

/* The cost of point-to-point copies that all start at once. Adds to link_bytes, unless NULL. */
PODSIM_API podsim_status podsim_planner_price_copies(podsim_planner *planner,
                                                     const podsim_copy *copies, int64_t count,
                                                     podsim_cost *cost, double *link_bytes,
                                                     podsim_error *err);

static inline double podsim_cost_seconds(podsim_cost cost) {
    return cost.launch_seconds + cost.latency_seconds + cost.bandwidth_seconds;
}

PODSIM_END_DECLS
