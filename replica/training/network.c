#include "replica/training/network.h"

#include "kernels/array.h"
#include "replica/layers/passes.h"
#include "replica/training/memory.h"

/* ---- Memory ---- */

/* Every array of values comes from here, so that a network can be measured without them. */
static char *reserve(podsim_network *network, int64_t count, size_t item_bytes) {
    if (!network->only_measures) return podsim_arena_alloc(&network->arena, count, item_bytes);
    network->arena.bytes += (double)count * (double)item_bytes;
    return NULL;
}

static podsim_arrays allocate(podsim_network *network, int64_t count, size_t element_bytes,
                              bool per_replica) {
    int64_t arrays = network->hosting->count;
    if (per_replica && arrays)
        arrays = network->cores[arrays - 1].replica - network->cores->replica + 1;
    size_t stride_bytes = (size_t)podsim_round_up(podsim_size_mul(count, (int64_t)element_bytes),
                                                  PODSIM_CACHE_LINE_BYTES);
    return (podsim_arrays){reserve(network, arrays, stride_bytes), stride_bytes, per_replica};
}

static podsim_arrays allocate_batch(podsim_network *network, int64_t example_count,
                                    bool per_replica) {
    return allocate(network, podsim_size_mul(network->model->frame.rows, example_count),
                    network->element_bytes, per_replica);
}

/* A bucket has left before the next is filled, so they can share the room of the largest. */
static void allocate_gradients(podsim_network *network, bool keep_tensors) {
    const podsim_tasks *tasks = network->tasks;
    int64_t count = 0;
    for (int64_t i = 0; i < tasks->buckets.count; i++)
        count = PODSIM_MAX(count, tasks->buckets.items[i].stored_count);
    for (int64_t i = 0; i < tasks->buckets.count; i++)
        network->gradients[i] = i == 0 || keep_tensors
                                    ? allocate(network, count, network->element_bytes, false)
                                    : network->gradients[0];
}

static podsim_arrays allocate_buffer(podsim_network *network, podsim_host_buffer buffer) {
    if (buffer.scope != PODSIM_FOR_THE_RANK)
        return allocate_batch(network, buffer.count, buffer.scope == PODSIM_FOR_EACH_REPLICA);
    int64_t count = podsim_size_mul(network->model->frame.rows, buffer.count);
    return (podsim_arrays){.first = reserve(network, count, network->element_bytes)};
}

static void create_instances(podsim_network *network, bool keep_tensors) {
    const podsim_model *model = network->model;
    podsim_arena *arena = &network->arena;
    podsim_host_memory memory = podsim_host_memory_plan(network->tasks, keep_tensors, arena);
    podsim_arrays *buffers = PODSIM_NEW(arena, podsim_arrays, memory.buffer_count);
    if (!buffers || !memory.buffer_of_tensor) return;
    for (int32_t i = 0; i < memory.buffer_count; i++)
        buffers[i] = allocate_buffer(network, memory.buffers[i]);
    for (int64_t id = 0; id < model->layers.count; id++) {
        const podsim_layer *layer = model->layers.items[id];
        podsim_layer_instance *instance = &network->instances[id];
        *instance = (podsim_layer_instance){.layer = layer, .hosting = network->hosting};
        instance->variables =
            podsim_arena_alloc(arena, model->frame.cores_per_replica, sizeof *instance->variables);
        for (int operand = 0; operand < PODSIM_OPERANDS; operand++) {
            const podsim_model_tensor *tensor = layer->tensors[operand];
            if (tensor && podsim_model_tensor_is_stored(tensor->base))
                instance->arrays[operand] = buffers[memory.buffer_of_tensor[tensor->base->id]];
        }
        if (layer->kind->allocate && !network->only_measures)
            instance->state = layer->kind->allocate(instance, arena);
    }
}

static void allocate_stacks(podsim_network *network) {
    int64_t count = 0;
    for (int64_t id = 0; id < network->model->layers.count; id++) {
        const podsim_layer *layer = network->model->layers.items[id];
        if (layer->stacked_examples == 0) continue;
        count = PODSIM_MAX(count,
                           podsim_size_mul(layer->stacked_examples,
                                           PODSIM_MAX(layer->input->count, layer->output->count)));
    }
    for (size_t i = 0; i < PODSIM_COUNT_OF(network->stacks); i++)
        network->stacks[i] = reserve(network, count, network->element_bytes);
}

/* Check the arena afterwards. */
static void lay_out(podsim_network *network, bool keep_tensors) {
    const podsim_tasks *tasks = network->tasks;
    const podsim_hosting *hosting = network->hosting;
    const podsim_model *model = network->model = tasks->model;
    network->element_bytes = podsim_dtype_bytes(model->frame.carrier);
    podsim_arena *arena = &network->arena;
    network->instances = PODSIM_NEW(arena, podsim_layer_instance, model->layers.count);
    network->gradients = PODSIM_NEW(arena, podsim_arrays, tasks->buckets.count);
    network->cores = PODSIM_NEW(arena, podsim_hosted_core, hosting->count);
    if (!network->instances || !network->gradients || !network->cores) return;
    for (int32_t hosted = 0; hosted < hosting->count; hosted++)
        network->cores[hosted] =
            (podsim_hosted_core){.replica = podsim_hosting_replica(hosting, hosted),
                                 .logical_core = podsim_hosting_logical_core(hosting, hosted)};
    create_instances(network, keep_tensors);
    allocate_gradients(network, keep_tensors);
    allocate_stacks(network);
    bool dense_labels = model->frame.loss->labels == PODSIM_LABELS_DENSE;
    network->labels = allocate_batch(network, dense_labels ? podsim_model_classes(model) : 1, true);
    network->metrics = allocate(network, model->metrics_count, sizeof(double), false);
    network->scratch = reserve(network, model->scratch_count, network->element_bytes);
}

podsim_status podsim_network_init(podsim_network *network, const podsim_tasks *tasks,
                                  const podsim_hosting *hosting, bool keep_tensors,
                                  podsim_error *err) {
    *network = (podsim_network){.tasks = tasks, .hosting = hosting};
    lay_out(network, keep_tensors);
    return network->arena.failed ? PODSIM_OUT_OF_MEMORY(err) : PODSIM_OK;
}

double podsim_network_bytes(const podsim_tasks *tasks, const podsim_hosting *hosting,
                            bool keep_tensors) {
    podsim_network network = {.tasks = tasks, .hosting = hosting, .only_measures = true};
    lay_out(&network, keep_tensors);
    podsim_arena_release(network.arena);
    return network.arena.bytes;
}

/* ---- Passes ---- */

void podsim_network_begin_pass(podsim_network *network, const podsim_batch *batch, podsim_mode mode,
                               double loss_scale) {
    network->batch = *batch;
    network->mode = mode;
    network->gradient_scale =
        loss_scale / ((double)batch->examples * (double)podsim_model_loss_terms(network->model));
    for (int32_t hosted = 0; hosted < network->hosting->count; hosted++)
        network->cores[hosted].rows = podsim_share(batch->examples, network->hosting->replicas,
                                                   network->cores[hosted].replica);
}

static char *stored_gradient(const podsim_network *network, int32_t hosted,
                             const podsim_variable *variable, int64_t at) {
    return (char *)podsim_network_array(network, network->gradients[variable->bucket], hosted) +
           (size_t)(variable->gradient_offset + at) * network->element_bytes;
}

static void fill_args(const podsim_network *network, const podsim_layer *layer, int32_t hosted,
                      podsim_task_args *args) {
    const podsim_layer_instance *instance = &network->instances[layer->id];
    const podsim_hosted_core *core = &network->cores[hosted];
    *args = (podsim_task_args){
        .layer = layer,
        .instance = instance,
        .carrier = layer->frame->carrier,
        .mode = network->mode,
        .hosted = hosted,
        .logical_core = core->logical_core,
        .replica = core->replica,
        .fills_shared = hosted == 0 || core->logical_core == 0,
        .batch = &network->batch,
        .first_row = core->rows.begin,
        .rows = podsim_range_length(core->rows),
        .x = podsim_network_array(network, instance->arrays[PODSIM_X], hosted),
        .addend = podsim_network_array(network, instance->arrays[PODSIM_ADDEND], hosted),
        .dy = podsim_network_array(network, instance->arrays[PODSIM_DY], hosted),
        .y = podsim_network_array(network, instance->arrays[PODSIM_Y], hosted),
        .dx = podsim_network_array(network, instance->arrays[PODSIM_DX], hosted),
        .labels = podsim_network_array(network, network->labels, hosted),
        .scratch = network->scratch,
        .variables = instance->variables[core->logical_core],
        .metrics = (double *)podsim_network_array(network, network->metrics, hosted) +
                   layer->metrics_offset,
        .gradient_scale = network->gradient_scale,
    };
    for (int i = 0; i < PODSIM_LAYER_VARIABLES; i++) {
        const podsim_variable *variable = &layer->variables[i];
        args->gradients[i] = podsim_variable_is_trained(variable) && !variable->on_demand
                                 ? stored_gradient(network, hosted, variable, 0)
                                 : NULL;
    }
}

void podsim_network_compute(const podsim_network *network, const podsim_task *task,
                            int32_t hosted) {
    podsim_task_args args;
    fill_args(network, task->layer, hosted, &args);
    podsim_layer_task_run(task->code, &args);
}

/* Copies an operand of the cores from `first` up to `end` that share their variables, between their
 * own arrays and a stack. */
static void copy_stack(const podsim_network *network, const podsim_layer *layer,
                       podsim_operand operand, int32_t first, int32_t end, char *stack) {
    bool is_output = operand == PODSIM_Y || operand == PODSIM_DX;
    size_t row_bytes = (size_t)layer->tensors[operand]->layout.count * network->element_bytes;
    for (int32_t hosted = first; hosted < end; hosted += network->hosting->cores_per_replica) {
        void *own =
            podsim_network_array(network, network->instances[layer->id].arrays[operand], hosted);
        size_t bytes = (size_t)podsim_range_length(network->cores[hosted].rows) * row_bytes;
        memcpy(is_output ? own : stack, is_output ? stack : own, bytes);
        stack += bytes;
    }
}

/* Returns the next core with the same variables that found no room in the stack. */
static int32_t compute_stack(const podsim_network *network, const podsim_task *task,
                             int32_t first) {
    podsim_task_args args;
    fill_args(network, task->layer, first, &args);
    int32_t stride = network->hosting->cores_per_replica, end = first + stride;
    for (; end < network->hosting->count; end += stride) {
        int64_t rows = args.rows + podsim_range_length(network->cores[end].rows);
        if (rows > task->layer->stacked_examples) break;
        args.rows = rows;
    }
    bool is_forward = task->code->pass == PODSIM_PASS_FORWARD;
    args.x = args.dy = network->stacks[0];
    args.y = args.dx = network->stacks[1];
    copy_stack(network, task->layer, is_forward ? PODSIM_X : PODSIM_DY, first, end,
               network->stacks[0]);
    task->code->on_core(&args);
    copy_stack(network, task->layer, is_forward ? PODSIM_Y : PODSIM_DX, first, end,
               network->stacks[1]);
    return end;
}

void podsim_network_compute_stacked(const podsim_network *network, const podsim_task *task) {
    for (int32_t first = 0; first < network->hosting->cores_per_replica; first++)
        for (int32_t next = first; next < network->hosting->count;)
            next = compute_stack(network, task, next);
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

void podsim_network_gradient(const podsim_network *network, int32_t hosted, podsim_range range,
                             const void *addend, void *out) {
    podsim_dtype carrier = network->model->frame.carrier;
    for (podsim_variable *const *next = variable_at(network->model, range.begin);
         range.begin < range.end; next++) {
        const podsim_variable *variable = *next;
        podsim_range part = {range.begin - variable->offset,
                             PODSIM_MIN(range.end - variable->offset, variable->layout.count)};
        int64_t count = podsim_range_length(part);
        size_t bytes = (size_t)count * network->element_bytes;
        if (variable->on_demand) {
            podsim_task_args args;
            fill_args(network, variable->layer, hosted, &args);
            variable->layer->kind->kernel_gradient(&args, part, addend, out);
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
