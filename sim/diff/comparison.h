/* What differs between two results. Facts about the host never count. */
#pragma once

#include "sim/inspect/view.h"
#include "sim/result/difference.h"

/* A dataset that differs. */
typedef struct {
    const char *name;
    bool is_about_machine; /* It holds the pod, the placement or simulated time, not values. */
    const char *mismatch;  /* "only in A", "float32 [2] and float32 [3]"; NULL if they line up. */
    bool is_real;          /* Not a count, a hash or text. */
    podsim_h5_shape shape;
    podsim_difference difference; /* If they line up and hold numbers. */
} podsim_dataset_change;

typedef struct {
    podsim_view *a, *b;
    bool is_exact; /* There was no tolerance. */
    podsim_config_changes settings;
    int64_t compared_count;
    /* First the real values and then the others, each by falling gap; last the machine, whose units
     * are many, by name. */
    PODSIM_LIST(podsim_dataset_change) datasets;
    int64_t diverging_step; /* Of two runs, the first whose values differ; or -1. */
    const char *diverging_tensor;
    /* The losses are within the tolerance and other values are not. Only their hashes are stored
     * for each step, so the step is the first in which any bit differs. */
    bool diverges_in_bits;
    bool same; /* Settings that change no value, such as a time limit, may still differ. */
    podsim_arena arena;
} podsim_comparison;

/* `tolerance` is a zeroed difference but for its tolerances. Hashes alone make a
 * difference only if it has none. The comparison borrows from the views; release it whatever this
 * returns. */
podsim_status podsim_comparison_make(podsim_view *a, podsim_view *b, podsim_difference tolerance,
                                     podsim_comparison *out, podsim_error *err);
void podsim_comparison_release(podsim_comparison *comparison); /* Accepts a zeroed one. */
