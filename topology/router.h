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
    double *waiting;      /* What it has yet to send on. */
    int32_t *levels;      /* One more than the hops that a search found. */
    uint8_t *clear_ports; /* Those of its usual route, if no failed link is on that. */
    podsim_tally senders, receivers;
    /* Plain scratch. */
    int32_t *queue;           /* [chip] */
    double *entries;          /* [chip] */
    double *sums;             /* [4 * the longest side + 2] */
    podsim_route_step *steps; /* [link] */
    podsim_arena arena;       /* Holds the router and its arrays. */
};

/* Sends what waits at `source_count` chips to one, over working links, and leaves nothing waiting
 * at the chips that it reaches. The hops are those of the farthest source; -1 if one is cut off. */
podsim_route podsim_router_converge(podsim_router *router, int32_t source_count, int32_t to_chip);

static inline void podsim_route_add(podsim_route route, double bytes, double *link_bytes) {
    for (int32_t i = 0; i < route.step_count; i++)
        link_bytes[route.steps[i].link] += bytes * route.steps[i].share;
}
