/* Rings through sets of chips, of any shape, that keep out of each other's way. */
#pragma once

#include "topology/route.h"

typedef struct {
    int32_t *chips; /* [length]: distinct, in the order of the ring. */
    int32_t length;
} podsim_chip_ring;

typedef struct {
    const podsim_pod *pod;
    podsim_router *router;
    podsim_chip_ring *rings;
    int32_t ring_count;
    int32_t sharing;    /* How many rings may use one link. */
    int32_t most_hops;  /* From one chip of a ring to the next. */
    int64_t moves_left; /* Limits the search, which counts it down. */
    int32_t *places;    /* [chip of the pod]: scratch, left zeroed. */
    double *loads;      /* [link]: scratch, left zeroed but for rounding. */
} podsim_ring_search;

/* Reorders the rings until no link has too many of them, and no chip is too far from the
 * next. Returns false if it gave up. Equal input gives equal rings on any machine. */
bool podsim_ring_search_run(podsim_ring_search *search);
