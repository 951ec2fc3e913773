/* Synchronous data-parallel training: a pass on every replica, all-reduces of the gradients and of
 * the metrics, and one update. Rank 0 follows every logical core, so its state is always whole. */
#pragma once

#include "replica/training/network.h"
#include "replica/training/state.h"

typedef struct {
    const podsim_model *model;
    const podsim_hosting *hosting;
    const podsim_plan *const *plans; /* For each of the model's actions. */
    const podsim_plan *gradient_plan, *metrics_plan;
    podsim_dtype wire_type, sum_type; /* Of the gradients. */

    const podsim_optimizer *optimizer;
    podsim_update rule; /* Its momentum, betas, epsilon and weight_decay. */
    double loss_scale;  /* 0 for a dynamic one. */
    bool keep_tensors;
} podsim_trainer_spec;

typedef struct {
    podsim_trainer_spec spec;
    podsim_network network;
    podsim_state state; /* Between steps it may be read, or replaced: see podsim_trainer_begin. */

    podsim_state next;     /* Takes the update, so that a bad one loses nothing. */
    podsim_shares rounded; /* Variables whose compute type is narrower than their own. */
    double sum_squares;    /* Of the kernels. */
    podsim_executor *gradient_sum, *metrics_sum;
    struct podsim_followed *followed; /* [logical core] */
    podsim_arena arena;
} podsim_trainer;

/* Local: agree on the status. Borrows the model and the hosting. The variables start at zero. */
podsim_status podsim_trainer_create(const podsim_trainer_spec *spec, podsim_trainer **out,
                                    podsim_error *err);
void podsim_trainer_destroy(podsim_trainer *trainer); /* Accepts NULL. */

/* Roughly the bytes that a trainer takes on a rank with so many cores. */
double podsim_trainer_bytes(const podsim_model *model, const podsim_optimizer *optimizer,
                            int32_t hosted);

/* Collective. Starts from the state that rank 0 has put in its trainer. */
void podsim_trainer_begin(podsim_trainer *trainer);

typedef struct {
    enum {
        PODSIM_STEP_UPDATED,
        PODSIM_STEP_SKIPPED, /* The loss scale was too large, and has been halved. */
        PODSIM_STEP_DIVERGED /* Something is not finite. The state is as before the step. */
    } verdict;
    double loss; /* Before the update, weight decay included. Right on rank 0 only. */
    double loss_scale;
    int64_t signal; /* The largest that any rank gave. */
} podsim_step_outcome;

/* Collective. The ranks must agree on the verdict anyway, so the caller's `signal` rides along. */
podsim_step_outcome podsim_trainer_step(podsim_trainer *trainer, const podsim_batch *batch,
                                        double learning_rate, int64_t signal);

/* Local, on rank 0. A logical core's gradients of the last step, as the all-reduce left them. */
const void *podsim_trainer_reduced_gradients(const podsim_trainer *trainer, int32_t core);

/* Sums over the terms of the loss. */
typedef struct {
    double loss, correct;
} podsim_score;

/* Collective. Scores a batch, for rank 0, and changes no state. */
podsim_score podsim_trainer_score(podsim_trainer *trainer, const podsim_batch *batch,
                                  podsim_mode mode);
