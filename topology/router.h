/* The inside of a router, shared by single routes and all-pairs traffic. */
#pragma once

#include "topology/route.h"

/* Chips counted by a key and their coordinate along one axis. Empty between calls. */
typedef struct {
    double *counts;  /* [key][coordinate] */
    bool *is_listed; /* [key] */
    int32_t *keys, key_count;
} podsim_tally;

struct podsim_router {
    const podsim_pod *pod;
    /* One for each chip, and all zero between calls. */
    double *waiting;    /* What it has yet to send on. */
    int32_t *levels;    /* One more than the hops that a search found. */
    double *clearances; /* The part of its usual route that meets no failed link. */
    bool *is_blocked;
    podsim_tally senders, receivers;
    int32_t *failed_links; /* [the pod's failed_link_count] */
    /* Plain scratch. */
    int32_t *queue;           /* [chip] */
    int32_t *blocked;         /* [chip] */
    double *pairs;            /* [link], if one has failed. */
    double *entries;          /* [chip] */
    double *sums;             /* [4 * the longest side + 2] */
    podsim_route_step *steps; /* [link] */
    podsim_arena arena;       /* Holds the router and its arrays. */
};

enum { PODSIM_UNBLOCKED = -1 };

/* The route from axis to axis of a plain pod, through failed links too: in the usual order if
 * *blocked_axis is PODSIM_UNBLOCKED, and else in the order for going round that axis. Leaves there
 * the first axis on which it met a failed link, if any. */
podsim_route podsim_router_walk(podsim_router *router, int32_t from_chip, int32_t to_chip,
                                int32_t *blocked_axis);

/* Lists in router->blocked the chips whose usual route to one meets a failed link, and returns how
 * many they are. Takes time in proportion to them and the failed links. */
int32_t podsim_router_find_blocked(podsim_router *router, int32_t to_chip);

/* Sends what waits at `source_count` chips to one, over working links, and leaves nothing waiting
 * at the chips that it reaches. The hops are those of the farthest source; -1 if one is cut off. */
podsim_route podsim_router_converge(podsim_router *router, int32_t source_count, int32_t to_chip);

static inline void podsim_route_add(podsim_route route, double bytes, double *link_bytes) {
    for (int32_t i = 0; i < route.step_count; i++)
        link_bytes[route.steps[i].link] += bytes * route.steps[i].share;
}
