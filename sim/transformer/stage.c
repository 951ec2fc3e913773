#include "sim/transformer/stage.h"

/* Those of a set that are longer than 1, in the mesh's order. */
static podsim_mesh_selection select_axes(const podsim_mesh *mesh, uint32_t axes) {
    int32_t rank = 0;
    const podsim_mesh_axis *all = podsim_mesh_axes(mesh, &rank);
    podsim_mesh_selection over = {0};
    for (int32_t at = 0; at < rank; at++)
        for (int axis = 0; axis < PODSIM_PARALLELISMS; axis++)
            if (axes >> axis & 1 && all[at].size > 1 &&
                strcmp(all[at].name, podsim_parallelism_names[axis]) == 0)
                over.axes[over.count++] = at;
    return over;
}

podsim_status podsim_stage_init(podsim_stage *stage, const podsim_transformer_job *job,
                                podsim_workload *workload, int32_t index, podsim_error *err) {
    static const uint32_t in_use[] = {PODSIM_DATA_AXIS,         PODSIM_CONTEXT_AXIS,
                                      PODSIM_TENSOR_AXIS,       PODSIM_EXPERT_AXIS,
                                      PODSIM_DENSE_WEIGHT_AXES, PODSIM_ROUTED_WEIGHT_AXES};
    const podsim_mesh *mesh = job->machine->mesh;
    *stage = (podsim_stage){.job = job, .step = workload->step, .core_class = index + 1};
    for (size_t i = 0; i < PODSIM_COUNT_OF(in_use); i++) {
        const podsim_mesh_selection over = select_axes(mesh, in_use[i]);
        if (over.count == 0 || (in_use[i] == PODSIM_ROUTED_WEIGHT_AXES && !job->model.experts))
            continue;
        PODSIM_TRY(podsim_workload_add_mesh_groups(workload, mesh, &over, index,
                                                   &stage->groups[in_use[i]], err));
    }
    return PODSIM_OK;
}

/* Nodes that one core runs in order, and the transfers beside them. */
typedef struct {
    const podsim_stage *stage;
    char prefix[64];          /* Of the nodes' names. */
    double overlap;           /* The part of a collective that can run beside compute. */
    int32_t last;             /* What the next node waits for. */
    int32_t resumed;          /* The collective after which the core last went back to computing. */
    int32_t under_way;        /* The last collective of activations, if it may not have ended. */
    double elementwise_bytes; /* Owed for the ops so far. */
} sequence;

static sequence start(const podsim_stage *stage) {
    const podsim_transformer_job *job = stage->job;
    double overlap = job->stack == PODSIM_STACK_JAX ? job->chip->collective_overlap : 0;
    sequence s = {stage, "", overlap, PODSIM_NO_NODE, PODSIM_NO_NODE, PODSIM_NO_NODE, 0};
    if (stage->core_class != PODSIM_ALL_CORES)
        PODSIM_APPEND_TEXT(s.prefix, "stage %d, ", stage->core_class - 1);
    return s;
}

static int32_t add(const sequence *s, podsim_step_node node, const char *name, const char *role,
                   int32_t after) {
    char text[160];
    snprintf(text, sizeof text, "%s: %s%s", s->prefix, name, role);
    node.core_class = s->stage->core_class;
    int32_t id = podsim_step_add(s->stage->step, &node, text);
    podsim_step_depend(s->stage->step, id, after);
    return id;
}

static void compute(sequence *s, podsim_compute work, const char *name, const char *role) {
    s->last = add(s, (podsim_step_node){.kind = PODSIM_STEP_COMPUTE, .compute = work}, name, role,
                  s->last);
}

typedef struct {
    const char *name;
    uint32_t axes;
    podsim_collective collective;
} transfer;

static bool is_needed(const sequence *s, transfer t) {
    return t.collective.bytes > 0 && podsim_sharding_size(&s->stage->job->sharding, t.axes) > 1;
}

static int32_t add_transfer(const sequence *s, transfer t, int32_t after) {
    const podsim_step_node node = {.kind = PODSIM_STEP_COLLECTIVE,
                                   .collective = t.collective,
                                   .groups = s->stage->groups[t.axes]};
    return add(s, node, t.name, "", after);
}

static void wait_for(sequence *s, transfer t) {
    if (is_needed(s, t)) s->last = add_transfer(s, t, s->last);
}

/* Starts a collective once `after` has ended. The core does its part in it next, and then goes on.
 */
static int32_t run_beside(sequence *s, transfer t, int32_t after) {
    int32_t id = add_transfer(s, t, after);
    const podsim_step_node stall = {
        .kind = PODSIM_STEP_STALL, .transfer = id, .stalled_part = 1 - s->overlap};
    s->last = add(s, stall, t.name, ", stall", s->last);
    return id;
}

static void finish_under_way(sequence *s) {
    if (s->under_way == PODSIM_NO_NODE) return;
    s->last = add(s, (podsim_step_node){.kind = PODSIM_STEP_JOIN}, "activations have arrived", "",
                  s->last);
    podsim_step_depend(s->stage->step, s->last, s->under_way);
    s->under_way = PODSIM_NO_NODE;
}

/* XLA cuts a collective of activations into pieces, and moves some while it multiplies others. So
 * results leave beside the products before them, and operands arrive beside those after. */
static void exchange(sequence *s, transfer t, bool moves_results) {
    if (!is_needed(s, t)) return;
    if (s->overlap <= 0) {
        wait_for(s, t);
        return;
    }
    if (!moves_results && s->last != s->resumed) finish_under_way(s);
    int32_t earlier = s->under_way;
    s->under_way = run_beside(s, t, moves_results ? s->resumed : s->last);
    podsim_step_depend(s->stage->step, s->under_way, earlier);
    if (moves_results) finish_under_way(s);
    s->resumed = s->last;
}

static void run_forward(sequence *s, const podsim_layer_op *op, bool is_again) {
    if (op->axes) {
        exchange(s, (transfer){op->name, op->axes, op->collective}, op->moves_results);
        return;
    }
    podsim_compute work = op->work;
    work.is_overhead |= is_again;
    compute(s, work, op->name, is_again ? ", recomputed" : "");
    s->elementwise_bytes += op->elementwise_bytes;
}

static podsim_collective transposed(podsim_collective collective) {
    if (collective.op != PODSIM_ALL_TO_ALL)
        collective.op =
            collective.op == PODSIM_ALL_GATHER ? PODSIM_REDUCE_SCATTER : PODSIM_ALL_GATHER;
    return collective;
}

static void run_backward(sequence *s, const podsim_layer_op *op) {
    if (op->axes) {
        char name[64];
        snprintf(name, sizeof name, "gradient of %s", op->name);
        exchange(s, (transfer){name, op->axes, transposed(op->collective)}, !op->moves_results);
        return;
    }
    /* Both gradients of a product have its three sizes, so they cost what it does. */
    podsim_compute work = op->work;
    work.attention.is_backward = true;
    compute(s, work, op->name, ", gradient");
    if (op->has_weight_gradient) compute(s, work, op->name, ", weights' gradient");
    s->elementwise_bytes += (1 + op->has_weight_gradient) * op->elementwise_bytes;
}

static void run_elementwise(sequence *s) {
    if (s->elementwise_bytes > 0)
        compute(s, (podsim_compute){.bytes = s->elementwise_bytes}, "element-wise work and copies",
                "");
}

/* JAX casts weights to bfloat16 before it gathers them. PyTorch/XLA moves them as they are kept. */
static double wire_bytes(const podsim_transformer_job *job, double weights) {
    return weights * (job->stack == PODSIM_STACK_JAX ? PODSIM_ACTIVATION_BYTES : job->weight_bytes);
}

typedef struct {
    int32_t count;
    transfer items[3];
} transfers;

static transfers of_weights(const podsim_transformer_job *job,
                            const podsim_transformer_layer *layer, podsim_collective_op op) {
    bool gathers = op == PODSIM_ALL_GATHER;
    return (transfers){2,
                       {{gathers ? "weights" : "gradients",
                         PODSIM_DENSE_WEIGHT_AXES,
                         {.op = op, .bytes = wire_bytes(job, layer->dense_weights)}},
                        {gathers ? "experts' weights" : "experts' gradients",
                         PODSIM_ROUTED_WEIGHT_AXES,
                         {.op = op, .bytes = wire_bytes(job, layer->routed_weights)}}}};
}

static transfer sum_over_data(double bytes) {
    return (transfer){
        "gradients' shards", PODSIM_DATA_AXIS, {.op = PODSIM_ALL_REDUCE, .bytes = bytes}};
}

/* What runs beside a layer is in truth the next one's weights and the last one's gradients. All
 * layers of a block are alike, so its own stand in for them. */
static void move_state(sequence *s, transfers list) {
    int32_t earlier = PODSIM_NO_NODE;
    for (const transfer *t = list.items; t < list.items + list.count; t++) {
        if (s->overlap <= 0)
            wait_for(s, *t);
        else if (is_needed(s, *t))
            earlier = run_beside(s, *t, earlier);
    }
    s->resumed = s->last;
}

static void offload(const sequence *s, const podsim_transformer_layer *layer, bool to_host) {
    double bytes = podsim_layer_activation_bytes(layer, s->stage->job->remat.offloaded);
    if (bytes > 0)
        add(s,
            (podsim_step_node){
                .kind = PODSIM_STEP_HOST_TRANSFER, .host_bytes = bytes, .to_host = to_host},
            to_host ? "activations to the host" : "activations from the host", "", PODSIM_NO_NODE);
}

static int32_t open_block(const podsim_stage *stage, const podsim_transformer_layer *layer,
                          const char *direction, int64_t count, int32_t after, sequence *s) {
    *s = start(stage);
    PODSIM_APPEND_TEXT(s->prefix, "%s %s", layer->name, direction);
    int32_t block = podsim_step_open_block(stage->step, count, false, s->prefix);
    podsim_step_depend(stage->step, block, after);
    return block;
}

int32_t podsim_stage_add_forward(const podsim_stage *stage, const podsim_transformer_layer *layer,
                                 int64_t count, int32_t after) {
    sequence s;
    int32_t block = open_block(stage, layer, "forward", count, after, &s);
    offload(&s, layer, true);
    move_state(&s, of_weights(stage->job, layer, PODSIM_ALL_GATHER));
    for (int32_t i = 0; i < layer->op_count; i++) run_forward(&s, &layer->ops[i], false);
    run_elementwise(&s);
    podsim_step_close_block(stage->step);
    return block;
}

int32_t podsim_stage_add_backward(const podsim_stage *stage, const podsim_transformer_layer *layer,
                                  int64_t count, int32_t after) {
    const podsim_transformer_job *job = stage->job;
    sequence s;
    int32_t block = open_block(stage, layer, "backward", count, after, &s);
    offload(&s, layer, false);
    if (!layer->keeps_weights) move_state(&s, of_weights(job, layer, PODSIM_ALL_GATHER));

    transfers gradients = of_weights(job, layer, PODSIM_REDUCE_SCATTER);
    if (job->microbatches == 1)
        gradients.items[gradients.count++] =
            sum_over_data(wire_bytes(job, podsim_layer_weight_shard(job, layer)));

    for (int32_t i = 0; i < layer->op_count; i++)
        if (layer->ops[i].is_recomputed) run_forward(&s, &layer->ops[i], true);
    for (int32_t i = layer->op_count - 1; i >= 0; i--) run_backward(&s, &layer->ops[i]);
    if (job->microbatches > 1) /* Reads the sum so far and the new gradients, and writes the sum. */
        s.elementwise_bytes += podsim_layer_weight_shard(job, layer) *
                               (2 * job->weight_bytes + PODSIM_ACTIVATION_BYTES);
    run_elementwise(&s);
    move_state(&s, gradients);
    podsim_step_close_block(stage->step);
    return block;
}

int32_t podsim_optimizer_slots(podsim_optimizer_state optimizer) {
    if (optimizer == PODSIM_STATE_ADAM || optimizer == PODSIM_STATE_ADAMW) return 2;
    return optimizer == PODSIM_STATE_MOMENTUM; /* Adafactor keeps only sums of rows and columns. */
}

/* Slices drift apart, and the slowest of n lags by a part of its compute that grows as log n. */
static double lag_seconds(const podsim_stage *stage) {
    const podsim_chip *chip = stage->job->chip;
    double part = chip->slice_lag * log2(podsim_pod_slice_count(stage->job->machine->pod));
    if (part <= 0) return 0;
    return part *
           podsim_step_compute_seconds(stage->step, chip, stage->core_class, PODSIM_MATMUL_HIGHEST);
}

void podsim_stage_add_update(const podsim_stage *stage, double weights, int32_t after) {
    const podsim_transformer_job *job = stage->job;
    double bytes = weights * job->weight_bytes;
    sequence s = start(stage);
    PODSIM_APPEND_TEXT(s.prefix, "update");
    s.last = after;

    const podsim_compute lag = {.seconds = lag_seconds(stage)};
    if (lag.seconds > 0) compute(&s, lag, "wait for the slowest slice", "");
    if (job->microbatches > 1) wait_for(&s, sum_over_data(bytes));

    /* Gradients are read for their norm and again for the update. The rest is read and written. */
    double passes = 2 + 2 * (1 + podsim_optimizer_slots(job->optimizer));
    compute(&s, (podsim_compute){.bytes = passes * bytes}, "optimizer", "");
}
