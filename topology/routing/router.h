/* The inside of a router, shared by the files of this folder. */
#pragma once

#include "topology/route.h"
#include "topology/routing/geometry.h"

/* Chips counted by a key and their coordinate along one axis. Empty between calls. */
typedef struct {
    double *counts;  /* [key][coordinate] */
    bool *is_listed; /* [key] */
    int32_t *keys, key_count;
} podsim_tally;

/* Long runs that have yet to be added to `link_bytes`, as differences along each row. */
typedef struct {
    double *link_bytes; /* Borrowed; NULL if nothing is pending. */
    double *byte_steps; /* [link]: the bytes of the runs that start here, less those that ended. */
    int32_t *run_steps; /* [link]: the same for their number. */
    uint8_t *row_ports; /* [the first chip of a row]: a bit for each port that has runs. */
    int32_t *rows, row_count; /* Those chips. */
    bool has_blocked;         /* Some bytes were put on a failed link. */
} podsim_pending_runs;

/* The traffic among all pairs of a set of chips on a healthy twisted slice. It serves any other set
 * that is the same but for a translation. */
typedef struct {
    int32_t count, *offsets; /* Of each entry from the first. */
    int32_t load_count, most_hops;
    int32_t *loaded; /* PODSIM_PORTS * the offset of a link's source + its port. */
    double *pairs;   /* By that number: the pairs on the link. */
} podsim_twisted_traffic;

struct podsim_router {
    const podsim_pod *pod;
    int32_t longest_exact_hops; /* See route.h. */
    int32_t *failed_links;      /* [the pod's failed_link_count] */
    /* [chip][port]: one more than the hops to the next failed link straight ahead; 0 for none. */
    uint16_t *fault_ahead;
    podsim_pending_runs pending;
    podsim_twisted_traffic twisted;
    /* One for each chip, and all zero between calls. */
    double *waiting;    /* What it has yet to send on. */
    int32_t *levels;    /* One more than the hops that a search found. */
    double *clearances; /* The part of its usual route that meets no failed link. */
    double *entries;    /* How often it comes in the set in hand. */
    bool *is_blocked;
    podsim_tally senders, receivers;
    double *pairs; /* [link], if one has failed. Zero between calls. */
    /* Plain scratch. */
    int32_t *queue;           /* [chip] */
    int32_t *blocked;         /* [chip] */
    double *sums;             /* [PODSIM_ROW_SUMS * (the longest side + 1)] */
    podsim_route_step *steps; /* [link] */
    podsim_arena arena;       /* Holds the router and its arrays. */
};

enum { PODSIM_ROW_SUMS = 12 };

/* route.c and search.c: single routes, and those of many chips to one. */

/* Sends what waits at chips[count], which may repeat, to one chip of a twisted slice as if no link
 * were down. Leaves nothing waiting. The hops are those of the farthest source. */
podsim_route podsim_router_spread(podsim_router *router, const int32_t *chips, int32_t count,
                                  int32_t to_chip);

/* Sends what waits at `source_count` chips to one, over working links, and leaves nothing waiting
 * at the chips that it reaches. The hops are those of the farthest source; -1 if one is cut off. */
podsim_route podsim_router_converge(podsim_router *router, int32_t source_count, int32_t to_chip);

/* Lists in router->blocked the chips within longest_exact_hops of one whose usual route to it meets
 * a failed link, and returns how many they are. Takes time in proportion to them and the faults. */
int32_t podsim_router_find_blocked(podsim_router *router, int32_t to_chip);

static inline void podsim_route_add(podsim_route route, double bytes, double *link_bytes) {
    for (int32_t i = 0; i < route.step_count; i++)
        link_bytes[route.steps[i].link] += bytes * route.steps[i].share;
}

/* runs.c: routes as a few straight runs, each handled in constant time. */

enum { PODSIM_UNBLOCKED = -1, PODSIM_MOST_RUNS = PODSIM_AXES * PODSIM_AXES };

typedef struct {
    int32_t chip, port, hops;
    double share; /* Of the bytes sent. */
} podsim_straight_run;

typedef struct {
    int32_t count, hops;
    int32_t blocked_axis; /* That of the first run that meets a failed link; or PODSIM_UNBLOCKED. */
    podsim_straight_run items[PODSIM_MOST_RUNS];
} podsim_runs;

/* The hops that work straight ahead of a chip; INT32_MAX if all do. */
static inline int32_t podsim_router_clear_hops(const podsim_router *router, int32_t chip,
                                               int32_t port) {
    if (router->pod->failed_link_count == 0) return INT32_MAX;
    int32_t ahead = router->fault_ahead[(ptrdiff_t)chip * PODSIM_PORTS + port];
    return ahead ? ahead - 1 : INT32_MAX;
}

/* From axis to axis of a plain pod, through failed links too: in the usual order if `avoided_axis`
 * is PODSIM_UNBLOCKED, and else in the order for going round that axis. */
void podsim_runs_by_axes(const podsim_router *router, int32_t from_chip, int32_t to_chip,
                         int32_t avoided_axis, podsim_runs *runs);
/* In the usual order, or in the other if only that is clear. Returns whether the runs are clear. */
bool podsim_runs_choose(const podsim_router *router, int32_t from_chip, int32_t to_chip,
                        podsim_runs *runs);
/* Adds to link_bytes, by the time of the next podsim_router_settle. */
void podsim_runs_add(podsim_router *router, const podsim_runs *runs, double bytes,
                     double *link_bytes);
/* Moves the bytes on failed links to the shortest ways round them. */
void podsim_router_bypass(podsim_router *router, double *link_bytes);

/* The files for all pairs of a set of chips. Each call returns the most hops. */

typedef struct {
    podsim_router *router;
    const int32_t *chips;
    int32_t count;
    double bytes; /* For each pair. */
    double *link_bytes;
} podsim_all_pairs;

/* On a plain pod, as if no link were down. */
int32_t podsim_all_pairs_by_axes(const podsim_all_pairs *all);
/* On a plain pod: whether the usual route of some pair may meet a failed link. */
bool podsim_all_pairs_may_be_blocked(const podsim_all_pairs *all);
int32_t podsim_all_pairs_with_detours(const podsim_all_pairs *all);
int32_t podsim_all_pairs_twisted(const podsim_all_pairs *all);

/* Counts the set into router->entries (+1), or out of it (-1). */
static inline void podsim_all_pairs_count(const podsim_all_pairs *all, double change) {
    for (int32_t i = 0; i < all->count; i++) all->router->entries[all->chips[i]] += change;
}
