#include "replica/training/trainer.h"

#include "replica/model/implicit.h"
#include "replica/training/update.h"

typedef struct podsim_planned_task {
    const podsim_task *task;
    podsim_executor *executor; /* Of a collective. */
} planned_task;

/* ---- Creating ---- */

/* A hosted core with that logical core; or -1. */
static int32_t find_hosted(const podsim_hosting *hosting, int32_t logical_core) {
    int32_t cores = hosting->cores_per_replica;
    int32_t hosted = (logical_core - hosting->first % cores + cores) % cores;
    return hosted < hosting->count ? hosted : -1;
}

/* Where this rank has a logical core's result of an all-reduce over the replicas; or NULL. */
static void *find_sums(podsim_trainer *trainer, planned_task sum, int32_t logical_core) {
    const podsim_hosting *hosting = trainer->spec.hosting;
    podsim_payload payload = sum.task->exchange.payload;
    int32_t hosted = find_hosted(hosting, logical_core);
    if (hosted >= 0) return (void *)podsim_executor_result(sum.executor, hosted);
    if (podsim_comm_rank(hosting->comm) != 0) return NULL;
    return podsim_arena_alloc(&trainer->arena, payload.count, podsim_dtype_bytes(payload.carrier));
}

/* Tells those who use a collective's result where it will be. */
static void expose_result(podsim_trainer *trainer, planned_task planned) {
    const podsim_task *task = planned.task;
    if (task->type == PODSIM_TASK_LAYER) {
        podsim_layer_instance *instance = &trainer->network.instances[task->layer->id];
        *(task->code->pass == PODSIM_PASS_FORWARD ? &instance->forward : &instance->backward) =
            planned.executor;
    } else if (task->type == PODSIM_TASK_NORM_SUMS) {
        trainer->norm_sums = planned.executor;
        trainer->norms = PODSIM_NEW(&trainer->arena, double,
                                    task->exchange.payload.count * trainer->spec.hosting->count);
    } else {
        for (int32_t core = 0; core < trainer->spec.hosting->cores_per_replica; core++) {
            void *sums = find_sums(trainer, planned, core);
            if (task->type == PODSIM_TASK_METRICS)
                trainer->sums[core].metrics = sums;
            else
                trainer->sums[core].gradients[task->bucket] = sums;
        }
    }
}

/* Returns whether there was memory for all of its executors. */
static bool plan_node(podsim_trainer *trainer, int32_t node, podsim_error *err) {
    const podsim_trainer_spec *spec = &trainer->spec;
    const podsim_plan *plan = podsim_schedule_spans(spec->schedule)[node].plan;
    bool whole = true;
    for (const podsim_task *task = podsim_step_get_node(spec->step, node)->action; task;
         task = task->next) {
        PODSIM_APPEND(&trainer->tasks, (planned_task){task, NULL});
        if (trainer->tasks.failed) return false;
        planned_task *planned = &trainer->tasks.items[trainer->tasks.count - 1];
        if (task->is_collective)
            whole &= !podsim_executor_create(spec->hosting, plan, task->exchange.payload,
                                             &planned->executor, err);
    }
    return whole;
}

/* It goes on when memory runs out, so that podsim_trainer_bytes has the whole need. */
static podsim_status equip(podsim_trainer *trainer, podsim_error *err) {
    const podsim_trainer_spec *spec = &trainer->spec;
    int32_t cores = spec->hosting->cores_per_replica;
    bool whole = !podsim_network_init(&trainer->network, spec->tasks, spec->hosting,
                                      spec->keep_tensors, err);
    int slots = trainer->optimizer->slot_count;
    trainer->state = podsim_state_allocate(trainer->model, slots, &trainer->arena);
    trainer->next = podsim_state_allocate(trainer->model, slots, &trainer->arena);
    if (spec->loss_scale > 0) trainer->state.loss_scale.scale = spec->loss_scale;
    trainer->rounded = podsim_shares_allocate(trainer->model, &trainer->arena);
    trainer->sums = PODSIM_NEW(&trainer->arena, podsim_core_sums, cores);
    for (int32_t core = 0; trainer->sums && core < cores; core++)
        trainer->sums[core].gradients =
            PODSIM_NEW(&trainer->arena, void *, spec->tasks->buckets.count);
    for (int32_t node = 0; node < podsim_step_node_count(spec->step); node++)
        whole &= plan_node(trainer, node, err);
    if (!whole || trainer->arena.failed) return PODSIM_OUT_OF_MEMORY(err);
    for (int64_t i = 0; i < trainer->tasks.count; i++)
        if (trainer->tasks.items[i].executor) expose_result(trainer, trainer->tasks.items[i]);
    return trainer->arena.failed ? PODSIM_OUT_OF_MEMORY(err) : PODSIM_OK;
}

podsim_status podsim_trainer_create(const podsim_trainer_spec *spec, podsim_trainer **out,
                                    podsim_error *err) {
    podsim_trainer *trainer = *out = calloc(1, sizeof *trainer);
    if (!trainer) return PODSIM_OUT_OF_MEMORY(err);
    *trainer = (podsim_trainer){
        .spec = *spec, .model = spec->tasks->model, .optimizer = spec->tasks->spec.optimizer};
    return equip(trainer, err);
}

void podsim_trainer_destroy(podsim_trainer *trainer) {
    if (!trainer) return;
    for (int64_t i = 0; i < trainer->tasks.count; i++)
        podsim_executor_destroy(trainer->tasks.items[i].executor);
    free(trainer->tasks.items);
    podsim_arena_release(trainer->network.arena);
    podsim_arena_release(trainer->arena);
    free(trainer);
}

double podsim_trainer_bytes(const podsim_trainer *trainer) {
    if (!trainer) return 0;
    double bytes = trainer->arena.bytes + trainer->network.arena.bytes;
    for (int64_t i = 0; i < trainer->tasks.count; i++)
        bytes += podsim_executor_bytes(trainer->tasks.items[i].executor);
    return bytes;
}

void podsim_trainer_begin(podsim_trainer *trainer) {
    const podsim_model *model = trainer->model;
    podsim_state *state = &trainer->state;
    podsim_state_broadcast(state, trainer->spec.hosting->comm);
    trainer->sum_squares = 0;
    for (int32_t core = 0; core < model->frame.cores_per_replica; core++)
        for (int32_t i = 0; i < model->variable_count; i++)
            if (model->variables[i]->role == PODSIM_VARIABLE_KERNEL)
                trainer->sum_squares += podsim_sum_squares(
                    model->frame.carrier, model->variables[i]->layout.count,
                    podsim_shares_at(state->variables, core, model->variables[i]));
    podsim_trainer_publish_variables(trainer);
}

/* ---- Running ---- */

typedef struct {
    const podsim_network *network;
    int64_t offset;
} bucket_input;

static void bucket_gradient(void *context, int32_t hosted, podsim_range range, const void *addend,
                            void *out) {
    const bucket_input *bucket = context;
    podsim_network_gradient(
        bucket->network, hosted,
        (podsim_range){bucket->offset + range.begin, bucket->offset + range.end}, addend, out);
}

/* Each replica takes its rows from the data itself, so what is left of a copy is to count it. */
static void count_copies(podsim_trainer *trainer, podsim_tensor input) {
    input.rows = trainer->network.batch.examples;
    podsim_tensor_count_copies(&input, trainer->spec.tasks->spec.assignment,
                               &trainer->outcome.copies);
}

static void run_on_rank(podsim_trainer *trainer, planned_task planned) {
    const podsim_task *task = planned.task;
    const podsim_network *network = &trainer->network;
    switch (task->type) {
    case PODSIM_TASK_COPY: count_copies(trainer, *task->input); break;
    case PODSIM_TASK_LAYER:
        task->code->on_rank(&network->instances[task->layer->id], network->mode);
        break;
    case PODSIM_TASK_GRADIENTS:
        podsim_executor_run_on_demand(
            planned.executor, bucket_gradient,
            &(bucket_input){network, network->tasks->buckets.items[task->bucket].offset});
        break;
    case PODSIM_TASK_METRICS:
        podsim_executor_run(planned.executor, network->metrics.first,
                            network->metrics.stride_bytes);
        break;
    case PODSIM_TASK_NORMS: podsim_trainer_measure_norms(trainer); break;
    case PODSIM_TASK_NORM_SUMS:
        podsim_executor_run(planned.executor, trainer->norms,
                            (size_t)task->exchange.payload.count * sizeof *trainer->norms);
        break;
    case PODSIM_TASK_UPDATE: podsim_trainer_update(trainer); break;
    }
}

static bool is_on_core(const podsim_task *task) {
    return task->code && task->code->on_core && !podsim_task_is_stacked(task);
}

/* Each core goes as far as the next collective or stacked task in one go, while its tensors are in
 * the cache. With an observer, only the layers' tasks run. */
static void run(podsim_trainer *trainer, podsim_observer_fn *observe, void *context) {
    const podsim_network *network = &trainer->network;
    const planned_task *end = trainer->tasks.items + trainer->tasks.count;
    for (const planned_task *first = trainer->tasks.items, *stop; first < end; first = stop + 1) {
        for (stop = first; is_on_core(stop->task);) stop++; /* The last task is the update. */
        for (int32_t hosted = 0; first < stop && hosted < network->hosting->count; hosted++)
            for (const planned_task *next = first; next < stop; next++) {
                if (network->mode < next->task->first_mode) continue;
                podsim_network_compute(network, next->task, hosted);
                if (observe) observe(context, next->task, hosted);
            }
        if (network->mode < stop->task->first_mode) continue;
        if (podsim_task_is_stacked(stop->task)) {
            podsim_network_compute_stacked(network, stop->task);
            for (int32_t hosted = 0; observe && hosted < network->hosting->count; hosted++)
                observe(context, stop->task, hosted);
        } else if (!observe || stop->task->code) {
            run_on_rank(trainer, *stop);
        }
    }
}

podsim_step_outcome podsim_trainer_step(podsim_trainer *trainer, const podsim_batch *batch,
                                        double learning_rate, int64_t signal) {
    trainer->learning_rate = learning_rate;
    trainer->outcome =
        (podsim_step_outcome){.loss_scale = trainer->state.loss_scale.scale, .signal = signal};
    podsim_network_begin_pass(&trainer->network, batch, PODSIM_MODE_LEARNING,
                              trainer->outcome.loss_scale);
    run(trainer, NULL, NULL);
    return trainer->outcome;
}

void podsim_trainer_observe(podsim_trainer *trainer, podsim_observer_fn *observe, void *context) {
    run(trainer, observe, context);
}

podsim_score podsim_trainer_score(podsim_trainer *trainer, const podsim_batch *batch,
                                  podsim_mode mode) {
    podsim_network_begin_pass(&trainer->network, batch, mode, 1);
    run(trainer, NULL, NULL);
    const double *metrics = trainer->sums->metrics;
    return metrics ? (podsim_score){metrics[PODSIM_METRIC_LOSS], metrics[PODSIM_METRIC_CORRECT]}
                   : (podsim_score){0, 0};
}

const void *podsim_trainer_reduced_gradient(const podsim_trainer *trainer, int32_t core,
                                            const podsim_variable *variable) {
    int64_t offset = variable->offset - trainer->spec.tasks->buckets.items[variable->bucket].offset;
    return (const char *)trainer->sums[core].gradients[variable->bucket] +
           (size_t)offset * trainer->network.element_bytes;
}
