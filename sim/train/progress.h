/* Tells the user how a run is going, on standard error: a bar on a terminal, and in a log a line
 * now and then. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t first_step, steps;
    double start_seconds, shown_seconds;
    bool has_bar, bar_is_up;
} podsim_progress;

/* All times are readings of one clock. */
podsim_progress podsim_progress_start(int64_t first_step, int64_t steps, double now_seconds);
/* Cheap enough for every step. */
void podsim_progress_update(podsim_progress *progress, int64_t done, double loss,
                            double now_seconds);
void podsim_progress_end(podsim_progress *progress);
