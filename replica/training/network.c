#include "replica/training/network.h"

#include "kernels/array.h"

/* ---- Memory ---- */

static podsim_arrays allocate(podsim_network *network, int64_t count, size_t element_bytes,
                              bool per_replica) {
    int64_t arrays = network->hosting->count;
    if (per_replica && arrays) arrays = network->cores[arrays - 1].replica + 1;
    size_t stride_bytes = (size_t)podsim_ceil_div(podsim_size_mul(count, (int64_t)element_bytes),
                                                  PODSIM_CACHE_LINE_BYTES) *
                          PODSIM_CACHE_LINE_BYTES;
    return (podsim_arrays){podsim_arena_alloc(&network->arena, arrays, stride_bytes), stride_bytes,
                           per_replica};
}

static podsim_arrays allocate_batch(podsim_network *network, int64_t example_count,
                                    bool per_replica) {
    return allocate(network, podsim_size_mul(network->model->frame.rows, example_count),
                    network->element_bytes, per_replica);
}

static void connect_stations(podsim_network *network, bool keep_tensors) {
    const podsim_model *model = network->model;
    podsim_arrays x = allocate_batch(network, model->input.count, true), dx = {0};
    for (int32_t i = 0; i < model->stage_count; i++) {
        const podsim_stage *stage = &model->stages[i];
        podsim_station *station = &network->stations[i];
        *station = (podsim_station){.stage = stage, .hosting = network->hosting, .x = x, .dx = dx};
        station->variables = podsim_arena_alloc(&network->arena, model->frame.cores_per_replica,
                                                sizeof *station->variables);
        if (i + 1 == model->stage_count) break;
        if (!stage->in_place || keep_tensors) {
            x = allocate_batch(network, stage->output.count, stage->kind->shares_output);
            if (stage[1].passes_gradient) dx = allocate_batch(network, stage->output.count, false);
        }
        station->y = x;
        station->dy = dx;
    }
}

double podsim_network_example_elements(const podsim_model *model) {
    double count = (double)model->input.count;
    for (const podsim_stage *stage = model->stages; stage + 1 < model->stages + model->stage_count;
         stage++)
        if (!stage->in_place) count += (double)stage->output.count * (1 + stage[1].passes_gradient);
    return count;
}

static podsim_status start_station(podsim_network *network, int32_t index,
                                   const podsim_plan *const *plans, podsim_error *err) {
    const podsim_model *model = network->model;
    const podsim_stage_kind *kind = model->stages[index].kind;
    if (!kind->start) return PODSIM_OK;
    const podsim_plan *own[PODSIM_STAGE_TASKS] = {0};
    for (int64_t i = 0; i < model->actions.count; i++)
        if (model->actions.items[i].stage == index)
            own[model->actions.items[i].task - kind->tasks] = plans[i];
    return kind->start(&network->stations[index], own, &network->arena, err);
}

podsim_status podsim_network_init(podsim_network *network, const podsim_model *model,
                                  const podsim_hosting *hosting, const podsim_plan *const *plans,
                                  bool keep_tensors, podsim_error *err) {
    *network = (podsim_network){.model = model, .hosting = hosting};
    size_t element_bytes = network->element_bytes = podsim_dtype_bytes(model->frame.carrier);
    bool dense_labels = model->frame.loss->labels == PODSIM_LABELS_DENSE;
    network->stations = PODSIM_NEW(&network->arena, podsim_station, model->stage_count);
    network->cores = PODSIM_NEW(&network->arena, podsim_hosted_core, hosting->count);
    if (!network->stations || !network->cores) return PODSIM_OUT_OF_MEMORY(err);
    for (int32_t hosted = 0; hosted < hosting->count; hosted++)
        network->cores[hosted] = (podsim_hosted_core){
            podsim_hosting_replica(hosting, hosted) - podsim_hosting_replica(hosting, 0),
            podsim_hosting_logical_core(hosting, hosted), 0};
    connect_stations(network, keep_tensors);
    network->labels = allocate_batch(network, dense_labels ? podsim_model_classes(model) : 1, true);
    network->gradients = allocate(network, model->stored_gradient_count, element_bytes, false);
    network->metrics = allocate(network, model->metrics_count, sizeof(double), false);
    network->scratch = podsim_arena_alloc(&network->arena, model->scratch_count, element_bytes);
    if (network->arena.failed) return PODSIM_OUT_OF_MEMORY(err);
    for (int32_t i = 0; i < model->stage_count; i++)
        PODSIM_TRY(start_station(network, i, plans, err));
    return PODSIM_OK;
}

void podsim_network_release(podsim_network *network) {
    for (int32_t i = 0; network->stations && i < network->model->stage_count; i++) {
        const podsim_stage_kind *kind = network->model->stages[i].kind;
        if (kind->stop) kind->stop(&network->stations[i]);
    }
    podsim_arena_release(network->arena);
}

/* ---- Passes ---- */

static char *stored_gradient(const podsim_network *network, int32_t hosted,
                             const podsim_variable *variable, int64_t at) {
    return (char *)podsim_network_array(network, network->gradients, hosted) +
           (size_t)(variable->gradient_offset + at) * network->element_bytes;
}

static bool leads(const podsim_network *network, int32_t hosted) {
    return hosted == 0 || network->cores[hosted].logical_core == 0;
}

static void fill_view(const podsim_network *network, const podsim_stage *stage, int32_t hosted,
                      podsim_view *view) {
    const podsim_station *station = &network->stations[stage - network->model->stages];
    int32_t logical_core = network->cores[hosted].logical_core;
    *view = (podsim_view){
        .stage = stage,
        .state = station->state,
        .carrier = stage->frame->carrier,
        .core = hosted,
        .logical_core = logical_core,
        .leads = leads(network, hosted),
        .rows = network->cores[hosted].rows,
        .x = podsim_network_array(network, station->x, hosted),
        .y = podsim_network_array(network, station->y, hosted),
        .dx = podsim_network_array(network, station->dx, hosted),
        .dy = podsim_network_array(network, station->dy, hosted),
        .labels = podsim_network_array(network, network->labels, hosted),
        .scratch = network->scratch,
        .variables = station->variables[logical_core],
        .metrics = (double *)podsim_network_array(network, network->metrics, hosted) +
                   stage->metrics_offset,
        .learning = network->mode == PODSIM_MODE_LEARNING,
        .gradient_scale = network->gradient_scale,
    };
    for (int i = 0; i < PODSIM_STAGE_VARIABLES; i++) {
        const podsim_variable *variable = &stage->variables[i];
        if (variable->name && variable->role != PODSIM_VARIABLE_MOVING && !variable->on_demand)
            view->gradients[i] = stored_gradient(network, hosted, variable, 0);
    }
}

static bool runs_in(podsim_pass pass, podsim_mode mode) {
    return pass == PODSIM_PASS_FORWARD || mode == PODSIM_MODE_LEARNING ||
           (pass == PODSIM_PASS_STATISTICS && mode == PODSIM_MODE_BATCH_STATISTICS);
}

static void feed(podsim_network *network, const podsim_batch *batch, int32_t hosted) {
    const podsim_hosting *hosting = network->hosting;
    podsim_range rows =
        podsim_share(batch->examples, hosting->replicas, podsim_hosting_replica(hosting, hosted));
    network->cores[hosted].rows = podsim_range_length(rows);
    if (leads(network, hosted))
        batch->feed(batch->context, rows,
                    podsim_network_array(network, network->stations->x, hosted),
                    podsim_network_array(network, network->labels, hosted));
}

/* Each core goes as far as the next collective in one go, while its tensors are in the cache. */
void podsim_network_pass(podsim_network *network, const podsim_batch *batch, podsim_mode mode,
                         double loss_scale) {
    const podsim_model *model = network->model;
    const podsim_action *actions = model->actions.items;
    network->mode = mode;
    network->gradient_scale =
        loss_scale / ((double)batch->examples * (double)podsim_model_loss_terms(model));
    for (int64_t first = 0, end; first < model->actions.count; first = end + 1) {
        for (end = first; end < model->actions.count && !actions[end].task->together;) end++;
        for (int32_t hosted = 0; hosted < network->hosting->count; hosted++) {
            if (first == 0) feed(network, batch, hosted);
            for (int64_t i = first; i < end; i++) {
                if (!runs_in(actions[i].task->pass, mode)) continue;
                podsim_view view;
                fill_view(network, &model->stages[actions[i].stage], hosted, &view);
                actions[i].task->on_core(&view);
            }
        }
        if (end < model->actions.count && runs_in(actions[end].task->pass, mode))
            actions[end].task->together(&network->stations[actions[end].stage],
                                        mode != PODSIM_MODE_INFERENCE);
    }
}

/* ---- Gradients ---- */

static podsim_variable *const *variable_at(const podsim_model *model, int64_t offset) {
    int32_t low = 0;
    for (int32_t high = model->trained_variable_count; high - low > 1;) {
        int32_t middle = low + (high - low) / 2;
        *(model->variables[middle]->offset <= offset ? &low : &high) = middle;
    }
    return &model->variables[low];
}

void podsim_network_gradient(void *context, int32_t hosted, podsim_range range, const void *addend,
                             void *out) {
    const podsim_network *network = context;
    podsim_dtype carrier = network->model->frame.carrier;
    for (podsim_variable *const *next = variable_at(network->model, range.begin);
         range.begin < range.end; next++) {
        const podsim_variable *variable = *next;
        podsim_range part = {range.begin - variable->offset,
                             PODSIM_MIN(range.end - variable->offset, variable->layout.count)};
        int64_t count = podsim_range_length(part);
        size_t bytes = (size_t)count * network->element_bytes;
        if (variable->on_demand) {
            podsim_view view;
            fill_view(network, variable->stage, hosted, &view);
            variable->stage->kind->kernel_gradient(&view, part, addend, out);
        } else if (addend) {
            podsim_array_add(carrier, count, addend,
                             stored_gradient(network, hosted, variable, part.begin), out);
        } else {
            memcpy(out, stored_gradient(network, hosted, variable, part.begin), bytes);
        }
        range.begin += count;
        out = (char *)out + bytes;
        if (addend) addend = (const char *)addend + bytes;
    }
}
