/* Evaluating one point of a sweep, in this process. All calls are local. */
#pragma once

#include <limits.h>

#include "sim/sweep/grid.h"
#include "sim/sweep/outcome.h"
#include "sim/train/loop.h"

/* What training a point came to. */
typedef struct {
    bool is_known;
    bool on_evaluation_data; /* Otherwise on the training data. */
    double loss, accuracy;
    uint64_t data_hash; /* Of the training and evaluation data, and of model.init.file's values. */
} podsim_point_score;

/* Its only pointer is to the parts of its outcome, which follow it from rank to rank. */
typedef struct {
    int64_t index; /* In the grid. */
    bool is_finished;
    podsim_outcome outcome;
    char findings[384]; /* Of its placement, its faults and its batch, each after "; ". */
    podsim_point_score score;
} podsim_point;

typedef struct {
    const podsim_sweep_grid *grid;
    bool train;
    bool force, resume;   /* What to do with a result that is already in sweep.keep. */
    double start_seconds; /* On the host's clock. output.max_time counts from it. */
} podsim_sweep_spec;

typedef struct {
    char text[PATH_MAX];
} podsim_point_path;

/* The point's result file in sweep.keep, named after its settings; empty if none is kept. */
podsim_point_path podsim_point_result_path(const podsim_sweep_grid *grid, int64_t index);

/* Prices point->index, and trains it if asked to and its score is not known. If the watcher ends
 * the training, the point stays unfinished. A point that cannot run is finished, with its cause:
 * this fails only if its result cannot be kept. The outcome's parts live in the arena. */
podsim_status podsim_point_evaluate(const podsim_sweep_spec *spec, const podsim_watcher *watcher,
                                    podsim_point *point, podsim_arena *arena, podsim_error *err);

/* Reads the point's data as it is now, for the hash that its score would get. */
podsim_status podsim_point_hash_data(const podsim_sweep_grid *grid, int64_t index, uint64_t *out,
                                     podsim_error *err);

/* Findings take several more predictions each, so only a small sweep evaluates its points with
 * them. */
static inline bool podsim_sweep_diagnoses_all(const podsim_sweep_spec *spec) {
    return spec->grid->point_count <= 32;
}

/* Adds the findings to a feasible point that was evaluated without. */
podsim_status podsim_point_diagnose(const podsim_sweep_spec *spec, podsim_point *point,
                                    podsim_error *err);
