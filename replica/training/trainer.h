/* Synchronous data-parallel training. The trainer runs the nodes of a priced step in the order of
 * their ids, each collective by the plan that its price came from. */
#pragma once

#include "replica/training/network.h"
#include "replica/training/state.h"

typedef struct {
    const podsim_tasks *tasks;
    const podsim_step *step; /* Each node's action is one of the tasks. */
    const podsim_schedule *schedule;
    const podsim_hosting *hosting;
    podsim_update rule; /* Its momentum, betas, epsilon, trust and weight_decay. */
    double loss_scale;  /* 0 for a dynamic one. */
    bool keep_tensors;
} podsim_trainer_spec;

typedef struct {
    enum {
        PODSIM_STEP_UPDATED,
        PODSIM_STEP_SKIPPED, /* The loss scale was too large, and has been halved. */
        PODSIM_STEP_DIVERGED /* Something is not finite. The state is as before the step. */
    } verdict;
    double loss; /* Before the update, weight decay included. Right on rank 0 only. */
    double loss_scale;
    int64_t signal; /* The largest that any rank gave. */
    podsim_copy_count copies;
} podsim_step_outcome;

/* One logical core's sums over the replicas. A rank has those of the logical cores that it hosts,
 * and rank 0 has all, so that its state is always whole. */
typedef struct {
    void **gradients; /* [bucket] */
    double *metrics;  /* NULL if this rank lacks them. */
} podsim_core_sums;

typedef struct {
    podsim_trainer_spec spec;
    const podsim_model *model;
    const podsim_optimizer *optimizer;
    podsim_network network;
    podsim_state state; /* Between steps it may be read, or replaced: see podsim_trainer_begin. */

    PODSIM_LIST(struct podsim_planned_task) tasks; /* Those of all the nodes, in order. */
    podsim_core_sums *sums;                        /* [logical core] */
    podsim_state next;     /* Takes the update, so that a bad one loses nothing. */
    podsim_shares rounded; /* Variables whose compute type is narrower than their own. */
    double sum_squares;    /* Of the kernels. */
    /* For LARS, [hosted][trained variable]: the sums of squares of a kernel and of its gradient. */
    double *norms;
    const podsim_executor *norm_sums;

    /* Of the step that is under way. */
    double learning_rate;
    podsim_step_outcome outcome;
    podsim_arena arena;
} podsim_trainer;

/* Local: agree on the status. Borrows the tasks and the hosting. The variables start at zero.
 * Destroy *out even after a failure. */
podsim_status podsim_trainer_create(const podsim_trainer_spec *spec, podsim_trainer **out,
                                    podsim_error *err);
void podsim_trainer_destroy(podsim_trainer *trainer); /* Accepts NULL. */
/* The host memory that it has asked for, little of which is in use before podsim_trainer_begin.
 * NULL has none. */
double podsim_trainer_bytes(const podsim_trainer *trainer);

/* Collective. Starts from the state that rank 0 has put in its trainer. */
void podsim_trainer_begin(podsim_trainer *trainer);

/* Collective. The ranks must agree on the verdict anyway, so the caller's `signal` goes with it. */
podsim_step_outcome podsim_trainer_step(podsim_trainer *trainer, const podsim_batch *batch,
                                        double learning_rate, int64_t signal);

/* A logical core's share of a variable's gradient, as the last step's all-reduce left it. */
const void *podsim_trainer_reduced_gradient(const podsim_trainer *trainer, int32_t core,
                                            const podsim_variable *variable);

/* Is called after each task on each core, while what it wrote is still there. */
typedef void podsim_observer_fn(void *context, const podsim_task *task, int32_t hosted);
/* Collective. Runs the layers' tasks of a step that diverged once more, on its batch. */
void podsim_trainer_observe(podsim_trainer *trainer, podsim_observer_fn *observe, void *context);

/* Sums over the terms of the loss. */
typedef struct {
    double loss, correct;
} podsim_score;

/* Collective. Scores a batch, for rank 0, and changes no state. */
podsim_score podsim_trainer_score(podsim_trainer *trainer, const podsim_batch *batch,
                                  podsim_mode mode);
