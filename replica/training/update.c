#include "replica/training/update.h"

#include "kernels/array.h"
#include "replica/model/implicit.h"

void podsim_trainer_publish_variables(podsim_trainer *trainer) {
    const podsim_model *model = trainer->model;
    for (int32_t core = 0; core < model->frame.cores_per_replica; core++)
        for (int32_t i = 0; trainer->sums[core].metrics && i < model->variable_count; i++) {
            const podsim_variable *variable = model->variables[i];
            void *values = podsim_shares_at(trainer->state.variables, core, variable);
            if (variable->used_as != variable->dtype) {
                void *rounded = podsim_shares_at(trainer->rounded, core, variable);
                podsim_array_round(model->frame.carrier, variable->used_as, variable->layout.count,
                                   values, rounded);
                values = rounded;
            }
            trainer->network.instances[variable->layer->id]
                .variables[core][variable - variable->layer->variables] = values;
        }
}

void podsim_trainer_measure_norms(podsim_trainer *trainer) {
    const podsim_model *model = trainer->model;
    const podsim_hosting *hosting = trainer->spec.hosting;
    size_t count = 2 * (size_t)model->trained_variable_count;
    for (int32_t hosted = 0; hosted < hosting->count; hosted++) {
        double *norms = trainer->norms + (size_t)hosted * count;
        int32_t core = podsim_hosting_logical_core(hosting, hosted);
        if (hosted >= hosting->cores_per_replica) {
            memcpy(norms, norms - (size_t)hosting->cores_per_replica * count,
                   count * sizeof *norms);
            continue;
        }
        for (int32_t i = 0; i < model->trained_variable_count; i++, norms += 2) {
            const podsim_variable *variable = model->variables[i];
            if (variable->role != PODSIM_VARIABLE_KERNEL) continue;
            norms[0] =
                podsim_sum_squares(model->frame.carrier, variable->layout.count,
                                   podsim_shares_at(trainer->state.variables, core, variable));
            norms[1] = podsim_sum_squares(model->frame.carrier, variable->layout.count,
                                          podsim_trainer_reduced_gradient(trainer, core, variable));
        }
    }
}

enum { BAD_GRADIENT, BAD_UPDATE, BAD_FORWARD, SIGNAL, FLAGS };

/* Fills the trained part of `next`, and adds the new kernels' squares to *sum_squares. */
static void update_trained(podsim_trainer *trainer, int32_t core, int64_t flags[FLAGS],
                           double *sum_squares) {
    const podsim_model *model = trainer->model;
    const podsim_optimizer *optimizer = trainer->optimizer;
    const double *norms = trainer->norm_sums ? podsim_executor_result(trainer->norm_sums, 0) : NULL;
    podsim_update update = trainer->spec.rule;
    update.learning_rate = trainer->learning_rate;
    update.step = trainer->state.optimizer_step + 1;
    update.gradient_scale = 1 / trainer->state.loss_scale.scale;
    for (size_t i = 0; i < (size_t)model->trained_variable_count; i++) {
        const podsim_variable *variable = model->variables[i];
        bool decays = variable->role == PODSIM_VARIABLE_KERNEL;
        update.weight_decay = decays ? trainer->spec.rule.weight_decay : 0;
        update.value_norm = norms ? sqrt(norms[2 * i]) : 0;
        update.gradient_norm = norms ? sqrt(norms[2 * i + 1]) : 0;
        update.dtype = variable->dtype;
        update.count = variable->layout.count;
        update.gradient = podsim_trainer_reduced_gradient(trainer, core, variable);
        update.values = podsim_shares_at(trainer->state.variables, core, variable);
        update.new_values = podsim_shares_at(trainer->next.variables, core, variable);
        for (int slot = 0; slot < optimizer->slot_count; slot++) {
            update.slots[slot] = podsim_shares_at(trainer->state.slots[slot], core, variable);
            update.new_slots[slot] = podsim_shares_at(trainer->next.slots[slot], core, variable);
        }
        podsim_update_result result = optimizer->update(model->frame.carrier, &update);
        flags[BAD_UPDATE] |= !result.finite;
        flags[BAD_GRADIENT] |=
            !result.finite &&
            !podsim_array_is_finite(model->frame.carrier, update.count, update.gradient);
        if (decays) *sum_squares += result.sum_squares;
    }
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
    const podsim_model *model = trainer->model;
    podsim_dtype carrier = model->frame.carrier;
    bool finite = true;
    copy_moving(model, core, trainer->state.variables, trainer->next.variables);
    for (int64_t id = 0; id < model->layers.count; id++) {
        const podsim_layer *layer = model->layers.items[id];
        if (!layer->kind->update_moving) continue;
        void *values[PODSIM_LAYER_VARIABLES];
        for (int i = 0; i < PODSIM_LAYER_VARIABLES; i++)
            values[i] = podsim_shares_at(trainer->next.variables, core, &layer->variables[i]);
        layer->kind->update_moving(layer, trainer->sums[core].metrics + layer->metrics_offset,
                                   values);
        for (int i = 0; i < PODSIM_LAYER_VARIABLES; i++) {
            const podsim_variable *variable = &layer->variables[i];
            if (variable->role != PODSIM_VARIABLE_MOVING) continue;
            podsim_array_round(carrier, variable->dtype, variable->layout.count, values[i],
                               values[i]);
            finite &= podsim_array_is_finite(carrier, variable->layout.count, values[i]);
        }
    }
    return finite;
}

/* Where replica 0 is spread over ranks, they pass their sums to rank 0. */
static void inform_root(const podsim_trainer *trainer) {
    const podsim_hosting *hosting = trainer->spec.hosting;
    const podsim_tasks *tasks = trainer->spec.tasks;
    for (int32_t core = 0; core < hosting->cores_per_replica; core++) {
        podsim_core_sums sums = trainer->sums[core];
        for (int64_t i = 0; i < tasks->buckets.count; i++) {
            int64_t bytes = tasks->buckets.items[i].count * (int64_t)trainer->network.element_bytes;
            podsim_hosting_bring_to_root(hosting, core, sums.gradients[i], bytes,
                                         sums.gradients[i]);
        }
        int64_t bytes = trainer->model->metrics_count * (int64_t)sizeof *sums.metrics;
        podsim_hosting_bring_to_root(hosting, core, sums.metrics, bytes, sums.metrics);
    }
}

static double total_loss(const podsim_trainer *trainer) {
    double decay = trainer->spec.rule.weight_decay;
    double terms =
        (double)trainer->network.batch.examples * (double)podsim_model_loss_terms(trainer->model);
    return trainer->sums->metrics[PODSIM_METRIC_LOSS] / terms +
           (decay > 0 ? decay * trainer->sum_squares / 2 : 0);
}

static void accept_update(podsim_trainer *trainer) {
    podsim_state old = trainer->state;
    trainer->next.optimizer_step = old.optimizer_step + 1;
    trainer->next.loss_scale = old.loss_scale;
    trainer->state = trainer->next;
    trainer->next = old;
}

void podsim_trainer_update(podsim_trainer *trainer) {
    const podsim_model *model = trainer->model;
    podsim_comm *comm = trainer->spec.hosting->comm;
    podsim_step_outcome *outcome = &trainer->outcome;
    inform_root(trainer);
    if (trainer->sums->metrics) outcome->loss = total_loss(trainer);

    int64_t flags[FLAGS] = {[SIGNAL] = outcome->signal,
                            [BAD_FORWARD] =
                                podsim_comm_rank(comm) == 0 && !isfinite(outcome->loss)};
    double sum_squares = 0;
    for (int32_t core = 0; core < model->frame.cores_per_replica; core++) {
        if (!trainer->sums[core].metrics) continue;
        update_trained(trainer, core, flags, &sum_squares);
        flags[BAD_FORWARD] |= !update_moving(trainer, core);
    }
    podsim_comm_max(comm, flags, FLAGS);
    outcome->signal = flags[SIGNAL];

    bool dynamic = trainer->spec.loss_scale == 0;
    if (dynamic && flags[BAD_GRADIENT] && outcome->loss_scale > 1) {
        outcome->verdict = PODSIM_STEP_SKIPPED;
        for (int32_t core = 0; !flags[BAD_FORWARD] && core < model->frame.cores_per_replica; core++)
            copy_moving(model, core, trainer->next.variables, trainer->state.variables);
    } else if (flags[BAD_UPDATE] || flags[BAD_FORWARD]) {
        outcome->verdict = PODSIM_STEP_DIVERGED;
        return;
    } else {
        accept_update(trainer);
        trainer->sum_squares = sum_squares;
    }
    if (dynamic) podsim_loss_scale_update(&trainer->state.loss_scale, !flags[BAD_GRADIENT]);
    podsim_trainer_publish_variables(trainer);
}
