/* A training run in memory: the machine, the priced step, the data and the trainer. */
#pragma once

#include "sim/data/order.h"
#include "sim/model/describe.h"
#include "sim/result/result.h"
#include "sim/train/curve.h"
#include "sim/train/history.h"

typedef struct {
    /* An earlier run of the same settings, open on every rank; or NULL. Its machine, algorithms and
     * starting values are used, and the data must be the same. */
    podsim_h5_file *stored;
    /* Or an earlier run of the same variables, from whose end this one goes on. */
    const podsim_result *from;
    bool resume;       /* Go on from its last step, not from its first. */
    bool keep_tensors; /* For podsim_probe_fetch. */
    bool quiet;        /* No warnings. */
} podsim_run_options;

typedef struct {
    podsim_comm *comm;
    const podsim_config *config;
    podsim_machine *machine;
    podsim_training training;
    podsim_timeline *timeline;
    podsim_hosting hosting;
    podsim_trainer *trainer;
    podsim_shares loaded; /* On rank 0, the starting values if a file gave them. */

    int dataset_count; /* The last one serves for evaluation. */
    podsim_dataset datasets[2];
    podsim_data_order order, evaluation_order;

    podsim_history history;
    int64_t position; /* Examples taken, over all epochs. */
    struct {
        int64_t index, examples;
        podsim_step_record record;
    } latest; /* The step whose tensors the trainer holds, even if it diverged. */
    podsim_copy_count copies;
    int evaluation_count;             /* 0 until evaluated; 2 if also with batch statistics. */
    podsim_evaluation evaluations[2]; /* By podsim_mode. Right on rank 0 only. */
    podsim_curve curve;               /* Rank 0 has it. */
    int64_t curve_step;               /* Equals history.count if it needs no point there. */
    struct podsim_origin *origin;     /* Rank 0's, if the run went on from another. */
    podsim_arena arena;
} podsim_run;

/* Collective. Borrows the config, which has been resolved. If the data is not the stored
 * run's, the status is PODSIM_EFAILED. *out is NULL on failure. */
podsim_status podsim_run_create(const podsim_config *config, podsim_comm *comm,
                                const podsim_run_options *options, podsim_run **out,
                                podsim_error *err);
void podsim_run_destroy(podsim_run *run); /* Accepts NULL. */

/* Collective. Takes and records a step. *signal, such as a rank's wish to stop, travels with it
 * and is replaced by the largest over the ranks. A step that diverges fails, and leaves the run as
 * it was. */
podsim_status podsim_run_step(podsim_run *run, int64_t *signal, podsim_error *err);

/* The same without recording the step, to look into one that lies past the history's end. */
podsim_status podsim_run_attempt_step(podsim_run *run, int64_t *signal, podsim_error *err);

/* In rising order of urgency. */
typedef enum {
    PODSIM_ENDED_COMPLETE,
    PODSIM_ENDED_AT_TIME_LIMIT,
    PODSIM_ENDED_BY_SIGNAL,
    PODSIM_ENDED_BY_FAILURE
} podsim_ending;

/* Returns a podsim_ending, or 0 to go on. */
typedef int64_t podsim_poll_fn(void *context);
/* Collective. Between batches it calls `poll`, unless NULL, and gives up with the largest answer of
 * any rank if that is not 0. */
int64_t podsim_run_evaluate(podsim_run *run, podsim_poll_fn *poll, void *context);
/* The same for the curve's point at this step, if eval.every wants one and it is not there yet. */
int64_t podsim_run_extend_curve(podsim_run *run, podsim_poll_fn *poll, void *context);

/* Local. Fails, on every rank alike, if a step or an evaluation gave up because data that is read
 * as needed could not be. */
podsim_status podsim_run_check_reads(const podsim_run *run, podsim_error *err);

static inline const char *podsim_dataset_title(const podsim_dataset *dataset) {
    return dataset->features.path ? dataset->features.path : "synthetic";
}

/* Rank 0's. Writes all of the result but /host. */
void podsim_run_write(const podsim_run *run, podsim_h5_writer *writer);
/* Local, for podsim_run_create. Fails with PODSIM_EFAILED if the data is not the stored run's. */
podsim_status podsim_run_check_data(const podsim_run *run, podsim_h5_file *stored,
                                    podsim_error *err);
/* Rank 0's, for podsim_run_create. Loads the state and history that the stored run had reached. */
podsim_status podsim_run_restore(podsim_run *run, podsim_h5_file *stored, podsim_error *err);
/* A part of that: reads GROUP/step, and GROUP/data_position into the run. */
podsim_status podsim_run_read_place(podsim_run *run, podsim_h5_file *stored, const char *group,
                                    int64_t *steps, podsim_error *err);
