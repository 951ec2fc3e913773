/* A stored step as bars on a time axis, in lanes so that no two bars of a lane overlap.
 *
 * A loop is drawn as one iteration, stretched over the time of them all, so a bar is as long as all
 * the runs of its entry. A pipeline has a bar for each microbatch, or for several if they are many.
 */
#pragma once

#include "sim/timing/entries.h"

typedef struct {
    int64_t entry;
    double start_seconds, end_seconds;
    int64_t stage;    /* Of the entry, or the one that all of a block's entries share; or -1. */
    const char *kind; /* Of the entry. */
    int32_t lane;     /* From 0, for each stage and kind. */
} podsim_bar;

/* Starts zeroed; release it with free(bars.items). */
typedef PODSIM_LIST(podsim_bar) podsim_bars;

/* Only entries that take at least `least_seconds` get bars. They come by stage, kind and start. */
podsim_status podsim_bars_lay_out(const podsim_entries *entries, double least_seconds,
                                  podsim_bars *bars, podsim_error *err);
