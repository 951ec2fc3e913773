#include "replica/ops/norm.h"

#include <podsim/internal/fail.h>

static bool has_one_group(const podsim_lone_norm *norm) {
    return norm->layer.spec.group_size == norm->frame.replicas;
}

static bool is_backward(const podsim_layer_task *task) {
    return task->pass >= PODSIM_PASS_BACKWARD;
}

static bool runs(const podsim_lone_norm *norm, const podsim_layer_task *task) {
    return norm->training || task->pass != PODSIM_PASS_STATISTICS;
}

static podsim_norm_phase *list_phases(const podsim_layer *layer, bool backward,
                                      podsim_norm_phase *phase) {
    for (const podsim_layer_task *task = layer->kind->tasks; task->name; task++)
        if (is_backward(task) == backward && (task->is_fusible || task->exchange))
            *phase++ = (podsim_norm_phase){.name = task->name,
                                           .is_backward = backward,
                                           .task = task,
                                           .exchange = task->exchange ? task->exchange(layer)
                                                                      : (podsim_exchange){0}};
    return phase;
}

podsim_status podsim_lone_norm_init(podsim_lone_norm *norm, podsim_replica_set *replicas,
                                    podsim_layer_spec spec, int64_t channels, podsim_payload sums,
                                    podsim_error *err) {
    int32_t count = replicas->hosting.replicas;
    *norm = (podsim_lone_norm){.replicas = replicas,
                               .frame = {.replicas = count, .cores_per_replica = 1},
                               .layout = {{1, {(int32_t)PODSIM_MIN(channels, INT32_MAX)}},
                                          PODSIM_WHOLE,
                                          channels,
                                          channels},
                               .layer = {.kind = &podsim_batch_norm_layer,
                                         .frame = &norm->frame,
                                         .spec = spec,
                                         .input = &norm->layout,
                                         .output = &norm->layout}};
    podsim_layer *layer = &norm->layer;
    PODSIM_TRY(podsim_replica_set_resolve_group(replicas, &layer->spec.group_size, err));
    PODSIM_TRY(layer->kind->build(layer, err));

    /* With one group every replica has the statistics already, and nothing needs to travel. */
    podsim_norm_phase *phase = list_phases(layer, false, norm->phases);
    *phase = (podsim_norm_phase){.name = "moving statistics",
                                 .exchange = {PODSIM_ALL_REDUCE, has_one_group(norm) ? 1 : count,
                                              podsim_payload_exact(layer->metrics_count)}};
    sums.count = 2 * channels;
    *list_phases(layer, true, phase + 1) =
        (podsim_norm_phase){.name = "dgamma and dbeta",
                            .is_backward = true,
                            .exchange = {PODSIM_ALL_REDUCE, count, sums}};
    return PODSIM_OK;
}

static podsim_status allocate(podsim_lone_norm *norm, podsim_error *err) {
    const podsim_hosting *hosting = &norm->replicas->hosting;
    podsim_layer_instance *instance = &norm->instance;
    *instance = (podsim_layer_instance){
        .layer = &norm->layer, .hosting = hosting, .variables = (void *)&norm->variables};
    instance->state = norm->layer.kind->allocate(instance, &norm->arena);
    norm->tallies = PODSIM_NEW(&norm->arena, double,
                               podsim_size_mul(norm->layer.metrics_count, hosting->count));
    norm->total = PODSIM_NEW(&norm->arena, double, norm->layer.metrics_count);
    if (norm->arena.failed) return PODSIM_OUT_OF_MEMORY(err);
    for (podsim_norm_phase *phase = norm->phases; phase < norm->phases + PODSIM_NORM_PHASES;
         phase++)
        if (phase->task && phase->plan)
            PODSIM_TRY(podsim_executor_create(
                hosting, phase->plan, phase->exchange.payload,
                phase->is_backward ? &instance->backward : &instance->forward, err));
    return PODSIM_OK;
}

podsim_status podsim_lone_norm_start(podsim_lone_norm *norm, podsim_dtype carrier,
                                     podsim_error *err) {
    norm->frame.carrier = norm->layer.compute_type = carrier;
    return podsim_comm_agree(norm->replicas->hosting.comm, allocate(norm, err), err);
}

void podsim_lone_norm_stop(podsim_lone_norm *norm) {
    podsim_executor_destroy(norm->instance.forward);
    podsim_executor_destroy(norm->instance.backward);
    podsim_arena_release(norm->arena);
    norm->instance = (podsim_layer_instance){0};
    norm->arena = (podsim_arena){0};
}

bool podsim_lone_norm_has_phase(const podsim_lone_norm *norm, const podsim_norm_phase *phase) {
    if (!phase->task)
        return phase->is_backward || (norm->training && norm->variables[PODSIM_MOVING_MEAN]);
    return phase->task->exchange ? norm->training : runs(norm, phase->task);
}

static podsim_mode mode_of(const podsim_lone_norm *norm) {
    return norm->training ? PODSIM_MODE_LEARNING : PODSIM_MODE_INFERENCE;
}

static void compute(const podsim_lone_norm *norm, const podsim_layer_task *task, int32_t hosted,
                    podsim_norm_share share) {
    task->on_core(&(podsim_task_args){
        .layer = &norm->layer,
        .instance = &norm->instance,
        .carrier = norm->frame.carrier,
        .mode = mode_of(norm),
        .hosted = hosted,
        /* With one group, each replica tallies the statistics as the first does. */
        .replica = has_one_group(norm) ? 0 : norm->replicas->hosting.first + hosted,
        .rows = share.rows,
        .x = share.x,
        .dy = share.dy,
        .y = share.output,
        .dx = share.output,
        .metrics = norm->tallies + hosted * norm->layer.metrics_count});
}

static podsim_status add_over_replicas(podsim_lone_norm *norm, const podsim_norm_phase *phase,
                                       podsim_error *err) {
    podsim_payload payload = phase->exchange.payload;
    PODSIM_TRY(podsim_replica_set_total(
        norm->replicas, phase->plan, payload,
        phase->is_backward ? podsim_batch_norm_gradient_sums(&norm->instance) : norm->tallies,
        (size_t)payload.count * sizeof(double), norm->total, err));
    if (!phase->is_backward)
        norm->layer.kind->update_moving(&norm->layer, norm->total, norm->variables);
    return PODSIM_OK;
}

podsim_status podsim_lone_norm_reduce(podsim_lone_norm *norm, bool backward,
                                      podsim_norm_share_fn *share, void *context,
                                      podsim_error *err) {
    for (const podsim_layer_task *task = norm->layer.kind->tasks; task->name; task++) {
        if (is_backward(task) != backward || task->writes || !runs(norm, task)) continue;
        if (task->on_rank) task->on_rank(&norm->instance, mode_of(norm));
        for (int32_t hosted = 0; task->on_core && hosted < norm->replicas->hosting.count; hosted++)
            compute(norm, task, hosted,
                    task->reads ? share(context, hosted, backward) : (podsim_norm_share){0});
    }
    const podsim_norm_phase *last = norm->phases;
    while (last->task || last->is_backward != backward) last++;
    return podsim_lone_norm_has_phase(norm, last) ? add_over_replicas(norm, last, err) : PODSIM_OK;
}

void podsim_lone_norm_apply(const podsim_lone_norm *norm, bool backward, int32_t hosted,
                            podsim_norm_share share) {
    const podsim_layer_task *task = norm->layer.kind->tasks;
    while (task->writes != (backward ? PODSIM_OPERAND(DX) : PODSIM_OPERAND(Y))) task++;
    compute(norm, task, hosted, share);
}
