/* A result of any kind, checked and opened to be looked at. All calls are local. */
#pragma once

#include <podsim/internal/list.h>

#include "sim/result/result.h"
#include "sim/sweep/ranking.h"
#include "sim/timing/summary.h"

typedef struct {
    podsim_result result;
    podsim_config *config;
    podsim_machine *machine; /* NULL for a sweep, which has only its ranking. */
    bool has_step;           /* False for a sweep and for a snapshot. */
    podsim_step_summary step;
    podsim_ranking ranking;
    const char *op; /* Its name; NULL for other kinds. */
    /* The different numbers of replicas in a batch-norm group, in the order of the layers. There is
     * at least one if there is a machine. */
    PODSIM_LIST(int32_t) group_sizes;
    int64_t step_count;                  /* Of a run; else 0. */
    const double *losses, *seconds;      /* [step_count] */
    const char *divergence, *stopped_by; /* Why a run ended early, if it is known; else NULL. */
    const char *from_path; /* The run that it went on from, after `from_step` steps; or NULL. */
    double from_step;
    double wall_seconds; /* NaN if the result lacks it. */
} podsim_view;

typedef enum {
    PODSIM_ABOUT_VALUES,
    PODSIM_ABOUT_MACHINE, /* The pod, the placement or simulated time. */
    PODSIM_ABOUT_HOST
} podsim_subject;

/* What the dataset of this full path is about. */
podsim_subject podsim_dataset_subject(const char *name);

/* Checks every checksum of the file. Close the view whatever this returns. */
podsim_status podsim_view_open(const char *path, podsim_view *view, podsim_error *err);
void podsim_view_close(podsim_view *view); /* Accepts a zeroed one. */

/* A dataset of `count` numbers, held until the view is closed. */
podsim_status podsim_view_load_column(podsim_view *view, const char *name, int64_t count,
                                      const double **values, podsim_error *err);

/* A hash of each tensor at each step of a run. */
typedef struct {
    podsim_h5_strings names;
    const uint64_t *values; /* [step_count][names.count] */
} podsim_digests;

podsim_status podsim_view_load_digests(podsim_view *view, podsim_digests *out, podsim_error *err);

/* Of all the steps of a run, or of the one step of an op or a prediction. */
double podsim_view_simulated_seconds(const podsim_view *view);

/* The losses of some consecutive steps, less those that are not finite. All NaN if none is left. */
typedef struct {
    podsim_range steps;
    double low, mean, high;
} podsim_loss_bucket;

/* Share `index` when the steps are dealt in order to `buckets`. */
podsim_loss_bucket podsim_view_loss_bucket(const podsim_view *view, int64_t buckets, int64_t index);
