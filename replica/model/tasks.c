#include "replica/model/tasks.h"

#include "replica/model/fusion.h"

static void add_collective(podsim_tasks *tasks, podsim_task task, podsim_exchange exchange) {
    task.is_collective = true;
    task.exchange = exchange;
    PODSIM_APPEND(&tasks->list, task);
}

static podsim_task in_training(podsim_task_type type) {
    return (podsim_task){.type = type, .first_mode = PODSIM_MODE_LEARNING};
}

static void add_pass(podsim_tasks *tasks, const podsim_layer *layer, podsim_pass first,
                     podsim_pass last, podsim_mode first_mode) {
    const podsim_layer_task *codes = layer->kind->tasks;
    for (const podsim_layer_task *code = codes; code < codes + PODSIM_LAYER_TASKS && code->name;
         code++) {
        if (code->pass < first || code->pass > last) continue;
        podsim_task task = {.type = PODSIM_TASK_LAYER,
                            .first_mode =
                                PODSIM_MAX(first_mode, podsim_pass_first_mode(code->pass)),
                            .layer = layer,
                            .code = code};
        if (code->exchange)
            add_collective(tasks, task, code->exchange(layer));
        else
            PODSIM_APPEND(&tasks->list, task);
    }
}

/* Sends the variables from `first` up to those of the bucket before. */
static void add_bucket(podsim_tasks *tasks, int32_t first, int32_t end) {
    const podsim_model *model = tasks->model;
    podsim_bucket bucket = {first, end - first,
                            .offset = first < end ? model->variables[first]->offset : 0};
    podsim_task task = in_training(PODSIM_TASK_GRADIENTS);
    task.bucket = (int32_t)tasks->buckets.count;
    for (int32_t i = first; i < end; i++) {
        podsim_variable *variable = model->variables[i];
        variable->bucket = task.bucket;
        variable->gradient_offset = bucket.stored_count;
        bucket.count += variable->layout.count;
        if (!variable->on_demand) bucket.stored_count += variable->layout.count;
    }
    PODSIM_APPEND(&tasks->buckets, bucket);
    podsim_payload payload = tasks->spec.gradients;
    payload.count = bucket.count;
    add_collective(tasks, task,
                   (podsim_exchange){PODSIM_ALL_REDUCE, model->frame.replicas, payload});
}

static void add_backward(podsim_tasks *tasks) {
    const podsim_model *model = tasks->model;
    int32_t next_sum = model->loss->id + 1;
    int32_t first_ready = model->trained_variable_count, first_sent = first_ready;
    double ready_bytes = 0,
           value_bytes = (double)podsim_dtype_bytes(tasks->spec.gradients.wire_type);
    for (int32_t id = model->loss->id - 1; id > 0; id--) {
        const podsim_layer *layer = model->layers.items[id];
        if (!layer->tensors[PODSIM_DY]) continue;
        /* The sums of gradients were made in this order too. */
        while (next_sum <= layer->tensors[PODSIM_DY]->producer->id)
            add_pass(tasks, model->layers.items[next_sum++], PODSIM_PASS_FORWARD,
                     PODSIM_PASS_FORWARD, PODSIM_MODE_LEARNING);
        add_pass(tasks, layer, PODSIM_PASS_BACKWARD, PODSIM_PASS_BACKWARD, PODSIM_MODE_LEARNING);
        while (first_ready > 0 && model->variables[first_ready - 1]->layer == layer)
            ready_bytes += (double)model->variables[--first_ready]->layout.count * value_bytes;
        if (first_ready > 0 && ready_bytes >= tasks->spec.bucket_bytes) {
            add_bucket(tasks, first_ready, first_sent);
            first_sent = first_ready;
            ready_bytes = 0;
        }
        if (layer->tensors[PODSIM_DX])
            add_pass(tasks, layer, PODSIM_PASS_INPUT_GRADIENT, PODSIM_PASS_INPUT_GRADIENT,
                     PODSIM_MODE_LEARNING);
    }
    add_bucket(tasks, 0, first_sent);
}

static void list_tasks(podsim_tasks *tasks) {
    const podsim_model *model = tasks->model;
    for (size_t i = 0; i < PODSIM_COUNT_OF(tasks->spec.inputs); i++) {
        podsim_task copy = in_training(PODSIM_TASK_COPY);
        copy.input = &tasks->spec.inputs[i];
        if (copy.input->on_one_core) PODSIM_APPEND(&tasks->list, copy);
    }
    for (int32_t id = 0; id <= model->loss->id; id++)
        add_pass(tasks, model->layers.items[id], PODSIM_PASS_FORWARD, PODSIM_PASS_STATISTICS,
                 PODSIM_MODE_INFERENCE);
    add_backward(tasks);
    add_collective(tasks, (podsim_task){.type = PODSIM_TASK_METRICS},
                   (podsim_exchange){PODSIM_ALL_REDUCE, model->frame.replicas,
                                     podsim_payload_exact(model->metrics_count)});
    if (tasks->spec.optimizer->uses_norms) {
        PODSIM_APPEND(&tasks->list, in_training(PODSIM_TASK_NORMS));
        podsim_payload norms = podsim_payload_exact(2 * (int64_t)model->trained_variable_count);
        add_collective(tasks, in_training(PODSIM_TASK_NORM_SUMS),
                       (podsim_exchange){.op = PODSIM_ALL_REDUCE, .payload = norms});
    }
    PODSIM_APPEND(&tasks->list, in_training(PODSIM_TASK_UPDATE));
}

static void keep_for_bucket(const podsim_model *model, podsim_bucket bucket, int32_t at) {
    for (int32_t i = 0; i < bucket.variable_count; i++) {
        const podsim_variable *variable = model->variables[bucket.first_variable + i];
        if (!variable->on_demand) continue;
        variable->layer->tensors[PODSIM_X]->base->last_host_task = at;
        variable->layer->tensors[PODSIM_DY]->base->last_host_task = at;
    }
}

/* The one liveness pass: both the simulated HBM and the host's memory follow from it. */
static void find_lifetimes(const podsim_tasks *tasks) {
    const podsim_model *model = tasks->model;
    for (int64_t id = 0; id < model->tensors.count; id++) model->tensors.items[id]->first_task = -1;
    for (int32_t at = 0; at < tasks->list.count; at++) {
        const podsim_task *task = &tasks->list.items[at];
        if (task->type == PODSIM_TASK_GRADIENTS)
            keep_for_bucket(model, tasks->buckets.items[task->bucket], at);
        for (int operand = 0; operand < PODSIM_OPERANDS; operand++) {
            podsim_model_tensor *tensor = podsim_task_touched(task, operand);
            if (!tensor) continue;
            if (tensor->first_task < 0) tensor->first_task = at;
            tensor->last_task = tensor->last_host_task = at;
        }
    }
}

podsim_status podsim_tasks_create(podsim_model *model, const podsim_tasks_spec *spec,
                                  podsim_tasks **out, podsim_error *err) {
    podsim_tasks *tasks = *out = calloc(1, sizeof *tasks);
    if (!tasks) return PODSIM_OUT_OF_MEMORY(err);
    *tasks = (podsim_tasks){.spec = *spec, .model = model};
    list_tasks(tasks);
    if (tasks->list.failed || tasks->buckets.failed) {
        podsim_tasks_destroy(tasks);
        *out = NULL;
        return PODSIM_OUT_OF_MEMORY(err);
    }
    find_lifetimes(tasks);
    podsim_tasks_fuse(tasks);
    return PODSIM_OK;
}

void podsim_tasks_destroy(podsim_tasks *tasks) {
    if (!tasks) return;
    free(tasks->list.items);
    free(tasks->buckets.items);
    free(tasks);
}
