/* How the cores of a replica pass activations, and their gradients, among themselves. The
 * collectives always carry the most rows that a replica gets, as a compiled program's would. */
#include "replica/model/implicit.h"

static podsim_split split_of(const podsim_task_args *args) {
    const podsim_layer *layer = args->layer;
    return podsim_layout_split(
        layer->frame, layer->input->sharding == PODSIM_SPLIT ? *layer->input : *layer->output,
        args->rows);
}

static void slice(const podsim_task_args *args) {
    podsim_split_take(split_of(args), args->logical_core, args->x, args->y);
}

static void slice_gradient(const podsim_task_args *args) {
    podsim_split split = split_of(args);
    memset(args->dx, 0, (size_t)(split.rows * split.columns) * split.element_bytes);
    podsim_split_put(split, args->logical_core, args->dy, args->dx);
}

const podsim_layer_kind podsim_slice_layer = {
    .gives = PODSIM_AS_SPLIT,
    .tasks = {{PODSIM_FORWARD, .on_core = slice},
              {PODSIM_INPUT_GRADIENT(0), .on_core = slice_gradient}},
};

/* A block is one core's share of a full batch. */
static size_t block_bytes(const podsim_layer *layer) {
    return (size_t)(layer->frame->rows * layer->input->count) *
           podsim_dtype_bytes(layer->frame->carrier);
}

static podsim_exchange gather_exchange(const podsim_layer *layer) {
    const podsim_model_frame *frame = layer->frame;
    int64_t count = podsim_size_mul(frame->rows, layer->input->count * frame->cores_per_replica);
    return (podsim_exchange){.op = PODSIM_ALL_GATHER,
                             .payload = {PODSIM_REDUCE_SUM, frame->carrier, layer->compute_type,
                                         podsim_dtype_carrier(layer->compute_type), count}};
}

static void gather(const podsim_layer_instance *instance, podsim_mode mode) {
    (void)mode;
    podsim_arrays x = instance->arrays[PODSIM_X];
    podsim_executor_run(instance->forward, x.first, x.stride_bytes);
}

static void join_blocks(const podsim_task_args *args) {
    if (!args->fills_shared) return;
    const char *blocks = podsim_executor_result(args->instance->forward, args->hosted);
    podsim_split split = split_of(args);
    for (int32_t core = 0; core < args->layer->frame->cores_per_replica; core++)
        podsim_split_put(split, core, blocks + (size_t)core * block_bytes(args->layer), args->y);
}

/* The state is [hosted][logical core] blocks: each core's gradient, cut up for the reduce-scatter.
 */
static void *allocate_blocks(const podsim_layer_instance *instance, podsim_arena *arena) {
    const podsim_hosting *hosting = instance->hosting;
    if (!instance->layer->tensors[PODSIM_DX]) return NULL;
    return podsim_arena_alloc(arena, (int64_t)hosting->count * hosting->cores_per_replica,
                              block_bytes(instance->layer));
}

static void cut_blocks(const podsim_task_args *args) {
    int32_t cores = args->layer->frame->cores_per_replica;
    size_t bytes = block_bytes(args->layer);
    char *blocks = (char *)args->instance->state + (size_t)args->hosted * (size_t)cores * bytes;
    podsim_split split = split_of(args);
    for (int32_t core = 0; core < cores; core++)
        podsim_split_take(split, core, args->dy, blocks + (size_t)core * bytes);
}

static podsim_exchange scatter_exchange(const podsim_layer *layer) {
    podsim_exchange exchange = gather_exchange(layer);
    exchange.op = PODSIM_REDUCE_SCATTER;
    return exchange;
}

static void scatter(const podsim_layer_instance *instance, podsim_mode mode) {
    (void)mode;
    podsim_executor_run(instance->backward, instance->state,
                        (size_t)instance->hosting->cores_per_replica *
                            block_bytes(instance->layer));
}

static void keep_block(const podsim_task_args *args) {
    memcpy(args->dx, podsim_executor_result(args->instance->backward, args->hosted),
           block_bytes(args->layer));
    podsim_task_round_input_gradient(args);
}

#define GATHER_TASKS                                                                               \
    {PODSIM_TASK("activations", FORWARD, PODSIM_OPERAND(X), 0), .on_rank = gather,                 \
     .exchange = gather_exchange},                                                                 \
    {                                                                                              \
        PODSIM_TASK("join", FORWARD, 0, PODSIM_OPERAND(Y)), .on_core = join_blocks                 \
    }

const podsim_layer_kind podsim_gather_layer = {
    .gives = PODSIM_AS_WHOLE,
    .shares_output = true,
    .tasks = {GATHER_TASKS,
              {PODSIM_TASK("cut", INPUT_GRADIENT, PODSIM_OPERAND(DY), 0), .on_core = cut_blocks},
              {PODSIM_TASK("gradients", INPUT_GRADIENT, 0, 0), .on_rank = scatter,
               .exchange = scatter_exchange},
              {PODSIM_TASK("keep", INPUT_GRADIENT, 0, PODSIM_OPERAND(DX)), .on_core = keep_block}},
    .allocate = allocate_blocks,
};

static void take_own_share(const podsim_task_args *args) {
    podsim_split_take(split_of(args), args->logical_core, args->dy, args->dx);
}

const podsim_layer_kind podsim_gather_logits_layer = {
    .gives = PODSIM_AS_WHOLE,
    .shares_output = true,
    .tasks = {GATHER_TASKS, {PODSIM_INPUT_GRADIENT(0), .on_core = take_own_share}},
};
