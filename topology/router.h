/* The inside of a router, shared by single routes and all-pairs traffic. */
#pragma once

#include "topology/route.h"

struct podsim_router {
    const podsim_pod *pod;
    double *waiting; /* [chip] What each has yet to send on. All zero between calls. */
    int32_t *levels; /* [chip] One more than the hops that a search found. Zero between calls. */
    int32_t *queue;  /* [chip] */
    podsim_route_step *steps; /* [link] */
    double *senders, *receivers,
        *changes;       /* Along one axis. The first two are zero between calls. */
    double *entries;    /* [chip] */
    podsim_arena arena; /* Holds the router and its arrays. */
};

/* Sends what waits at `source_count` chips to one, over working links, and leaves nothing waiting
 * at the chips that it reaches. The hops are those of the farthest source; -1 if one is cut off. */
podsim_route podsim_router_converge(podsim_router *router, int32_t source_count, int32_t to_chip);

static inline void podsim_route_add(podsim_route route, double bytes, double *link_bytes) {
    for (int32_t i = 0; i < route.step_count; i++)
        link_bytes[route.steps[i].link] += bytes * route.steps[i].share;
}
