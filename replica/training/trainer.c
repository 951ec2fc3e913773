#include "replica/training/trainer.h"

#include "kernels/array.h"
#include "replica/model/glue.h"

/* What this rank knows of one logical core's sums over the replicas. */
struct podsim_followed {
    int32_t hosted; /* A core that has them; or -1. */
    /* NULL if the rank does not follow this core. Rank 0 owns those that it does not host. */
    void *gradients;
    double *metrics;
};

static size_t gradient_bytes(const podsim_model *model) {
    return (size_t)model->trained_count * podsim_dtype_bytes(model->frame.carrier);
}

static size_t metrics_bytes(const podsim_model *model) {
    return (size_t)model->metrics_count * sizeof(double);
}

static void follow_cores(podsim_trainer *trainer) {
    const podsim_hosting *hosting = trainer->spec.hosting;
    const podsim_model *model = trainer->spec.model;
    int32_t cores = hosting->cores_per_replica;
    for (int32_t core = 0; core < cores; core++) {
        struct podsim_followed *followed = &trainer->followed[core];
        int32_t hosted = (core - hosting->first % cores + cores) % cores;
        followed->hosted = hosted < hosting->count ? hosted : -1;
        if (followed->hosted >= 0) {
            followed->gradients = (void *)podsim_executor_result(trainer->gradient_sum, hosted);
            followed->metrics = (double *)podsim_executor_result(trainer->metrics_sum, hosted);
        } else if (podsim_comm_rank(hosting->comm) == 0) {
            followed->gradients = podsim_arena_alloc(&trainer->arena, 1, gradient_bytes(model));
            followed->metrics = podsim_arena_alloc(&trainer->arena, 1, metrics_bytes(model));
        }
    }
}

static podsim_state allocate_state(podsim_trainer *trainer) {
    const podsim_trainer_spec *spec = &trainer->spec;
    podsim_state state = {.variables = podsim_shares_allocate(spec->model, &trainer->arena),
                          .loss_scale = podsim_loss_scale_initial()};
    for (int slot = 0; slot < spec->optimizer->slot_count; slot++)
        state.slots[slot] = podsim_shares_allocate(spec->model, &trainer->arena);
    if (spec->loss_scale > 0) state.loss_scale.scale = spec->loss_scale;
    return state;
}

podsim_status podsim_trainer_create(const podsim_trainer_spec *spec, podsim_trainer **out,
                                    podsim_error *err) {
    const podsim_model *model = spec->model;
    podsim_status status;
    podsim_trainer *trainer = calloc(1, sizeof *trainer);
    *out = NULL;
    if (!trainer) return PODSIM_OUT_OF_MEMORY(err);
    trainer->spec = *spec;
    PODSIM_CHECK(podsim_network_init(&trainer->network, model, spec->hosting, spec->plans,
                                     spec->keep_tensors, err));
    podsim_payload gradients = {PODSIM_REDUCE_SUM, model->frame.carrier, spec->wire_type,
                                spec->sum_type, model->trained_count};
    PODSIM_CHECK(podsim_executor_create(spec->hosting, spec->gradient_plan, gradients,
                                        &trainer->gradient_sum, err));
    PODSIM_CHECK(podsim_executor_create(spec->hosting, spec->metrics_plan,
                                        podsim_payload_exact(model->metrics_count),
                                        &trainer->metrics_sum, err));
    trainer->state = allocate_state(trainer);
    trainer->next = allocate_state(trainer);
    trainer->rounded = podsim_shares_allocate(model, &trainer->arena);
    trainer->followed =
        PODSIM_NEW(&trainer->arena, struct podsim_followed, model->frame.cores_per_replica);
    if (trainer->followed) follow_cores(trainer);
    PODSIM_CHECK(trainer->arena.failed ? PODSIM_OUT_OF_MEMORY(err) : PODSIM_OK);
    *out = trainer;
done:
    if (status) podsim_trainer_destroy(trainer);
    return status;
}

void podsim_trainer_destroy(podsim_trainer *trainer) {
    if (!trainer) return;
    podsim_network_release(&trainer->network);
    podsim_executor_destroy(trainer->gradient_sum);
    podsim_executor_destroy(trainer->metrics_sum);
    podsim_arena_release(trainer->arena);
    free(trainer);
}

double podsim_trainer_bytes(const podsim_model *model, const podsim_optimizer *optimizer,
                            int32_t hosted) {
    /* The all-reduce keeps a partial sum for every few cores, and a result and two messages. */
    double each_core = (double)model->frame.rows * podsim_network_example_elements(model) +
                       (double)model->stored_gradient_count + (double)model->trained_count / 4;
    double copies = 2 * (1 + optimizer->slot_count) + 1 + 3;
    return (double)podsim_dtype_bytes(model->frame.carrier) *
           (hosted * each_core + (double)model->scratch_count +
            copies * model->frame.cores_per_replica * (double)model->value_count);
}

/* Points the stages at the current variables, rounded where they compute in a narrower type. */
static void publish_variables(podsim_trainer *trainer) {
    const podsim_model *model = trainer->spec.model;
    for (int32_t core = 0; core < model->frame.cores_per_replica; core++)
        for (int32_t i = 0; trainer->followed[core].metrics && i < model->variable_count; i++) {
            const podsim_variable *variable = model->variables[i];
            void *values = podsim_shares_at(trainer->state.variables, core, variable);
            if (variable->used_as != variable->dtype) {
                void *rounded = podsim_shares_at(trainer->rounded, core, variable);
                podsim_array_round(model->frame.carrier, variable->used_as, variable->layout.count,
                                   values, rounded);
                values = rounded;
            }
            trainer->network.stations[variable->stage - model->stages]
                .variables[core][variable - variable->stage->variables] = values;
        }
}

void podsim_trainer_begin(podsim_trainer *trainer) {
    const podsim_model *model = trainer->spec.model;
    podsim_comm *comm = trainer->spec.hosting->comm;
    podsim_state *state = &trainer->state;
    podsim_shares_broadcast(state->variables, comm);
    for (int slot = 0; slot < trainer->spec.optimizer->slot_count; slot++)
        podsim_shares_broadcast(state->slots[slot], comm);
    podsim_comm_broadcast(comm, 0, &state->optimizer_step, sizeof state->optimizer_step);
    podsim_comm_broadcast(comm, 0, &state->loss_scale, sizeof state->loss_scale);

    trainer->sum_squares = 0;
    for (int32_t core = 0; core < model->frame.cores_per_replica; core++)
        for (int32_t i = 0; i < model->variable_count; i++)
            if (model->variables[i]->role == PODSIM_VARIABLE_KERNEL)
                trainer->sum_squares += podsim_sum_squares(
                    model->frame.carrier, model->variables[i]->layout.count,
                    podsim_shares_at(state->variables, core, model->variables[i]));
    publish_variables(trainer);
}

/* Where replica 0 is spread over ranks, they pass their sums to rank 0. */
static void inform_root(const podsim_trainer *trainer) {
    const podsim_hosting *hosting = trainer->spec.hosting;
    int64_t bytes[] = {(int64_t)gradient_bytes(trainer->spec.model),
                       (int64_t)metrics_bytes(trainer->spec.model)};
    int rank = podsim_comm_rank(hosting->comm);
    for (int32_t core = 0; core < hosting->cores_per_replica; core++) {
        int host = podsim_hosting_rank(hosting, core);
        void *sums[] = {trainer->followed[core].gradients, trainer->followed[core].metrics};
        for (int i = 0; host != 0 && i < 2; i++) {
            if (rank == host) podsim_comm_send(hosting->comm, 0, sums[i], bytes[i]);
            if (rank == 0) podsim_comm_receive(hosting->comm, host, sums[i], bytes[i]);
        }
    }
}

static void sum_metrics(podsim_trainer *trainer) {
    podsim_arrays metrics = trainer->network.metrics;
    podsim_executor_run(trainer->metrics_sum, metrics.first, metrics.stride_bytes);
}

/* Fills the trained part of `next`. */
static podsim_update_result update_trained(podsim_trainer *trainer, int32_t core,
                                           double learning_rate, double sum_squares) {
    const podsim_trainer_spec *spec = &trainer->spec;
    podsim_dtype carrier = spec->model->frame.carrier;
    podsim_update_result all = {true, sum_squares};
    podsim_update update = spec->rule;
    update.learning_rate = learning_rate;
    update.step = trainer->state.optimizer_step + 1;
    update.gradient_scale = 1 / trainer->state.loss_scale.scale;
    for (int32_t i = 0; i < spec->model->trained_variable_count; i++) {
        const podsim_variable *variable = spec->model->variables[i];
        bool decays = variable->role == PODSIM_VARIABLE_KERNEL;
        update.weight_decay = decays ? spec->rule.weight_decay : 0;
        update.dtype = variable->dtype;
        update.count = variable->layout.count;
        update.gradient = (const char *)trainer->followed[core].gradients +
                          (size_t)variable->offset * podsim_dtype_bytes(carrier);
        update.values = podsim_shares_at(trainer->state.variables, core, variable);
        update.new_values = podsim_shares_at(trainer->next.variables, core, variable);
        for (int slot = 0; slot < spec->optimizer->slot_count; slot++) {
            update.slots[slot] = podsim_shares_at(trainer->state.slots[slot], core, variable);
            update.new_slots[slot] = podsim_shares_at(trainer->next.slots[slot], core, variable);
        }
        podsim_update_result result = spec->optimizer->update(carrier, &update);
        all.finite &= result.finite;
        if (decays) all.sum_squares += result.sum_squares;
    }
    return all;
}

static void copy_moving(const podsim_model *model, int32_t core, podsim_shares from,
                        podsim_shares to) {
    if (model->trained_variable_count == model->variable_count) return;
    const podsim_variable *first = model->variables[model->trained_variable_count];
    memcpy(podsim_shares_at(to, core, first), podsim_shares_at(from, core, first),
           (size_t)(model->value_count - model->trained_count) *
               podsim_dtype_bytes(model->frame.carrier));
}

/* Fills the moving part of `next`. Returns whether it is finite. */
static bool update_moving(podsim_trainer *trainer, int32_t core) {
    const podsim_model *model = trainer->spec.model;
    podsim_dtype carrier = model->frame.carrier;
    bool finite = true;
    copy_moving(model, core, trainer->state.variables, trainer->next.variables);
    for (const podsim_stage *stage = model->stages; stage < model->stages + model->stage_count;
         stage++) {
        if (!stage->kind->update_moving) continue;
        void *values[PODSIM_STAGE_VARIABLES];
        for (int i = 0; i < PODSIM_STAGE_VARIABLES; i++)
            values[i] = podsim_shares_at(trainer->next.variables, core, &stage->variables[i]);
        stage->kind->update_moving(stage, trainer->followed[core].metrics + stage->metrics_offset,
                                   values);
        for (int i = 0; i < PODSIM_STAGE_VARIABLES; i++) {
            const podsim_variable *variable = &stage->variables[i];
            if (variable->role != PODSIM_VARIABLE_MOVING) continue;
            podsim_array_round(carrier, variable->dtype, variable->layout.count, values[i],
                               values[i]);
            finite &= podsim_array_is_finite(carrier, variable->layout.count, values[i]);
        }
    }
    return finite;
}

enum { BAD_GRADIENT, BAD_UPDATE, BAD_FORWARD, SIGNAL, FLAGS };

/* Fills `next`, raises the flags, and returns the new kernels' sum of squares. */
static double propose(podsim_trainer *trainer, double learning_rate, int64_t flags[FLAGS]) {
    const podsim_model *model = trainer->spec.model;
    double sum_squares = 0;
    for (int32_t core = 0; core < model->frame.cores_per_replica; core++) {
        const struct podsim_followed *followed = &trainer->followed[core];
        if (!followed->metrics) continue;
        podsim_update_result result = update_trained(trainer, core, learning_rate, sum_squares);
        sum_squares = result.sum_squares;
        flags[BAD_UPDATE] |= !result.finite;
        flags[BAD_GRADIENT] |=
            !result.finite && !podsim_array_is_finite(model->frame.carrier, model->trained_count,
                                                      followed->gradients);
        flags[BAD_FORWARD] |= !update_moving(trainer, core);
    }
    return sum_squares;
}

static void accept_update(podsim_trainer *trainer) {
    podsim_state old = trainer->state;
    trainer->next.optimizer_step = old.optimizer_step + 1;
    trainer->next.loss_scale = old.loss_scale;
    trainer->state = trainer->next;
    trainer->next = old;
}

podsim_step_outcome podsim_trainer_step(podsim_trainer *trainer, const podsim_batch *batch,
                                        double learning_rate, int64_t signal) {
    const podsim_model *model = trainer->spec.model;
    podsim_step_outcome outcome = {.loss_scale = trainer->state.loss_scale.scale};
    podsim_network_pass(&trainer->network, batch, PODSIM_MODE_LEARNING, outcome.loss_scale);
    podsim_executor_run_on_demand(trainer->gradient_sum, podsim_network_gradient,
                                  &trainer->network);
    sum_metrics(trainer);
    inform_root(trainer);
    if (trainer->followed->metrics)
        outcome.loss = trainer->followed->metrics[PODSIM_METRIC_LOSS] /
                           ((double)batch->examples * (double)podsim_model_loss_terms(model)) +
                       (trainer->spec.rule.weight_decay > 0
                            ? trainer->spec.rule.weight_decay * trainer->sum_squares / 2
                            : 0);

    int64_t flags[FLAGS] = {[SIGNAL] = signal};
    flags[BAD_FORWARD] =
        podsim_comm_rank(trainer->spec.hosting->comm) == 0 && !isfinite(outcome.loss);
    double sum_squares = propose(trainer, learning_rate, flags);
    podsim_comm_max(trainer->spec.hosting->comm, flags, FLAGS);
    outcome.signal = flags[SIGNAL];

    bool dynamic = trainer->spec.loss_scale == 0;
    if (dynamic && flags[BAD_GRADIENT] && outcome.loss_scale > 1) {
        outcome.verdict = PODSIM_STEP_SKIPPED;
        for (int32_t core = 0; !flags[BAD_FORWARD] && core < model->frame.cores_per_replica; core++)
            copy_moving(model, core, trainer->next.variables, trainer->state.variables);
    } else if (flags[BAD_UPDATE] || flags[BAD_FORWARD]) {
        outcome.verdict = PODSIM_STEP_DIVERGED;
        return outcome;
    } else {
        accept_update(trainer);
        trainer->sum_squares = sum_squares;
    }
    if (dynamic) podsim_loss_scale_update(&trainer->state.loss_scale, !flags[BAD_GRADIENT]);
    publish_variables(trainer);
    return outcome;
}

const void *podsim_trainer_reduced_gradients(const podsim_trainer *trainer, int32_t core) {
    return trainer->followed[core].gradients;
}

podsim_score podsim_trainer_score(podsim_trainer *trainer, const podsim_batch *batch,
                                  podsim_mode mode) {
    podsim_network_pass(&trainer->network, batch, mode, 1);
    sum_metrics(trainer);
    const double *metrics = trainer->followed->metrics;
    return metrics ? (podsim_score){metrics[PODSIM_METRIC_LOSS], metrics[PODSIM_METRIC_CORRECT]}
                   : (podsim_score){0, 0};
}
