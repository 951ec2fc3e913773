/* What a run records of its steps: /steps and /batch_norm of its result. Only rank 0 keeps it. */
#pragma once

#include "replica/training/trainer.h"
#include "sim/h5/reader.h"
#include "sim/h5/writer.h"
#include "sim/timing/timeline.h"

typedef struct {
    double loss, learning_rate, loss_scale;
    uint8_t skipped;
} podsim_step_record;

/* One batch-norm layer's statistics at the sampled steps. */
typedef struct {
    const podsim_layer *layer;
    int64_t groups, channels;
    double *mean, *variance; /* [sample][group][channel] */
} podsim_sampled_layer;

enum { PODSIM_MOST_SAMPLES = 100, PODSIM_STEP_TIMES = 3 };
/* The datasets of each step's time: in all, of compute, and of communication. */
extern const char *const podsim_step_time_names[PODSIM_STEP_TIMES];

typedef struct {
    const podsim_model *model;
    podsim_comm *comm;
    int64_t count; /* The steps so far, on every rank. */
    /* The first so many are those of a run that this one went on from, with that run's times. */
    int64_t inherited;
    double *inherited_seconds[PODSIM_STEP_TIMES];
    podsim_step_record *steps;
    uint64_t *digests; /* [step][variable], after the step's update. */

    /* The sampled steps are the multiples of a power of two, which doubles when there would be more
     * than this many. So a file depends on the steps taken, and not on those that were planned. */
    int64_t most_samples;
    int32_t layer_count;
    podsim_sampled_layer *layers;
    podsim_moments *scratch;
    podsim_arena arena;
} podsim_history;

/* Local. Release the history even if this fails. */
podsim_status podsim_history_init(podsim_history *history, const podsim_model *model,
                                  podsim_comm *comm, int64_t steps, podsim_error *err);
void podsim_history_release(podsim_history *history);

/* Of the steps so far. */
int64_t podsim_history_samples(const podsim_history *history);
int64_t podsim_history_sample_stride(const podsim_history *history);

/* A variable's hash, as /steps/digests holds it. */
uint64_t podsim_variable_digest(podsim_shares shares, const podsim_variable *variable);

/* Collective. Records the step that the trainer has just taken. */
void podsim_history_add(podsim_history *history, const podsim_trainer *trainer,
                        podsim_step_record record);

/* For rank 0. Reading refuses a stored run that does not have exactly `steps`. */
void podsim_history_write(const podsim_history *history, const podsim_step_totals *step,
                          podsim_h5_writer *writer);
podsim_status podsim_history_read(podsim_history *history, podsim_h5_file *file, int64_t steps,
                                  podsim_error *err);
/* For rank 0. Starts with the first `steps` of a stored run of the same variables. Their batch
 * statistics, whose groups may have been others, are NaN. */
podsim_status podsim_history_inherit(podsim_history *history, podsim_h5_file *file, int64_t steps,
                                     podsim_error *err);
/* For rank 0. Fills column[count] with one of the times, which is `seconds` in the run's own steps.
 */
void podsim_history_list_seconds(const podsim_history *history, size_t time, double seconds,
                                 double *column);
