#include "sim/transformer/layer.h"

/* The softmax and its gradient each write and read a logit in float32. */
static const double LOSS_BYTES_PER_LOGIT = 16;
/* Attention without a kernel keeps each score in float32, and its probability in bfloat16. */
static const double KEPT_BYTES_PER_SCORE = 6;

/* A layer in the making. */
typedef struct {
    const podsim_transformer_job *job;
    podsim_transformer_layer *layer;
    int64_t tokens;
    double token_bytes; /* Of one token's whole row of the residual stream. */
} builder;

static builder start(const podsim_transformer_job *job, const char *name,
                     podsim_transformer_layer *layer) {
    *layer = (podsim_transformer_layer){.name = name};
    return (builder){job, layer, podsim_microbatch_tokens(job),
                     (double)job->model.d_model * PODSIM_ACTIVATION_BYTES};
}

static void add(const builder *b, podsim_layer_op op) {
    op.work.dtype = PODSIM_BFLOAT16;
    b->layer->ops[b->layer->op_count++] = op;
}

static void add_collective(const builder *b, const char *name, podsim_collective_op op,
                           uint32_t axes, double bytes, bool is_recomputed) {
    add(b, (podsim_layer_op){name,
                             axes,
                             {.op = op, .bytes = bytes},
                             .moves_results = op == PODSIM_REDUCE_SCATTER,
                             .is_recomputed = is_recomputed});
}

/* Tensor parallelism: products start from the whole residual stream, and end in partial sums. */
static void gather_residual(const builder *b, const char *name, bool is_recomputed) {
    add_collective(b, name, PODSIM_ALL_GATHER, PODSIM_TENSOR_AXIS,
                   (double)b->tokens * b->token_bytes, is_recomputed);
}

static void scatter_residual(const builder *b, const char *name, bool is_recomputed) {
    add_collective(b, name, PODSIM_REDUCE_SCATTER, PODSIM_TENSOR_AXIS,
                   (double)b->tokens * b->token_bytes, is_recomputed);
}

/* Norms, activation functions, casts and changes of layout move a product's operands and result
 * again. Quantizing writes each operand once more. */
static double elementwise_bytes(const podsim_chip *chip, const podsim_compute *work) {
    double m = (double)work->product[0], n = (double)work->product[1], k = (double)work->product[2];
    double moved = chip->activation_passes * m * (k + n) + chip->weight_passes * k * n;
    double quantized = work->quantization == PODSIM_UNQUANTIZED ? 0 : (m + n) * k;
    return (double)work->batch * (moved * PODSIM_ACTIVATION_BYTES + quantized);
}

static podsim_layer_op product(const builder *b, const char *name, podsim_compute work) {
    return (podsim_layer_op){name, .work = work,
                             .elementwise_bytes = elementwise_bytes(b->job->chip, &work),
                             .has_weight_gradient = true};
}

/* The rows that a core's experts take, padding included. */
static double routed_rows(const builder *b) {
    double capacity = b->job->capacity_factor;
    return (double)b->tokens * b->job->model.experts_per_token * (isnan(capacity) ? 1 : capacity);
}

/* The result of a layer's last product is needed again only to weigh experts. PyTorch's
 * checkpointing runs the whole layer again regardless. */
static bool is_needed_again(const podsim_transformer_job *job, const podsim_matrix *matrix) {
    return matrix->result != PODSIM_KEEPS_MLP_OUT || matrix->is_routed ||
           (job->stack == PODSIM_STACK_PYTORCH_XLA);
}

/* A plain activation function is fused into the product before it. A gate needs the results of two
 * products, so it is a kernel of its own, which reads both and writes one. */
static void add_gate(const builder *b, double values) {
    add(b, (podsim_layer_op){"gate", .work.bytes = 3 * values * PODSIM_ACTIVATION_BYTES,
                             .is_recomputed = true});
}

static void add_matrix(const builder *b, const podsim_matrix *matrix) {
    const podsim_transformer_job *job = b->job;
    int64_t count = matrix->is_routed ? job->sharding.local.experts : 1;
    int64_t rows = matrix->is_routed ? (int64_t)ceil(routed_rows(b) / (double)count) : b->tokens;
    if (job->model.gated && matrix->result == PODSIM_KEEPS_MLP_OUT)
        add_gate(b, (double)count * (double)rows * (double)matrix->inputs);
    podsim_layer_op op =
        product(b, matrix->name,
                (podsim_compute){.product = {rows, matrix->outputs, matrix->inputs},
                                 .batch = count,
                                 .is_ragged = matrix->is_routed && isnan(job->capacity_factor),
                                 .quantization = job->matmul_type});
    bool is_needed = is_needed_again(job, matrix);
    op.is_recomputed = is_needed && !podsim_remat_keeps(job->remat, matrix->result);
    add(b, op);

    podsim_transformer_layer *layer = b->layer;
    double weights = (double)count * (double)matrix->inputs * (double)matrix->outputs;
    *(matrix->is_routed ? &layer->routed_weights : &layer->dense_weights) += weights;
    layer->largest_matrix = fmax(layer->largest_matrix, weights);
    double bytes = (double)count * (double)rows * (double)matrix->outputs * PODSIM_ACTIVATION_BYTES;
    if (matrix->result == PODSIM_KEEPS_OUT || matrix->result == PODSIM_KEEPS_MLP_OUT)
        bytes /= job->sharding.degrees[PODSIM_PARALLEL_TENSOR];
    if (is_needed) layer->activation_bytes[matrix->result] += bytes;
}

/* With context parallelism a core has some queries of a sequence, chosen so that all cores skip as
 * many masked blocks, and gathers every key and value. */
static void add_attention(const builder *b, bool has_window) {
    const podsim_transformer_job *job = b->job;
    const podsim_architecture *local = &job->sharding.local;
    int32_t context = job->sharding.degrees[PODSIM_PARALLEL_CONTEXT];
    double kv_bytes = (double)b->tokens * context * local->kv_heads *
                      (local->head_dim + local->v_head_dim) * PODSIM_ACTIVATION_BYTES;
    add_collective(b, "keys and values", PODSIM_ALL_GATHER, PODSIM_CONTEXT_AXIS, kv_bytes, true);
    const podsim_attention attention = {.queries = (double)b->tokens * local->heads,
                                        .seq_len = (int64_t)local->seq_len * context,
                                        .window = has_window ? local->window : 0,
                                        .head_dim = local->head_dim,
                                        .v_head_dim = local->v_head_dim,
                                        .kernel = job->attention};
    add(b,
        (podsim_layer_op){"attention", .work.attention = attention,
                          .is_recomputed = !podsim_remat_keeps(job->remat, PODSIM_KEEPS_CONTEXT)});
    b->layer->activation_bytes[PODSIM_KEEPS_CONTEXT] =
        attention.queries * local->v_head_dim * PODSIM_ACTIVATION_BYTES;
    if (context > 1) b->layer->scratch_bytes += 2 * kv_bytes;
    if (attention.kernel == PODSIM_ATTENTION_DOT_PRODUCT)
        b->layer->scratch_bytes +=
            attention.queries * (double)attention.seq_len * KEPT_BYTES_PER_SCORE;
}

static podsim_layer_op gather(const builder *b, const char *name, double rows) {
    return (podsim_layer_op){name,
                             .work = {.bytes = 2 * rows * b->token_bytes, .gathered_rows = rows}};
}

/* Moves tokens between their own order and the experts'. Dropless routing sorts them. With a
 * capacity, each sequence is multiplied by a one-hot matrix. */
static podsim_layer_op routing(const builder *b, const char *name) {
    if (isnan(b->job->capacity_factor)) return gather(b, name, routed_rows(b));
    int64_t length = b->job->sharding.local.seq_len, sequences = b->tokens / length;
    int64_t slots = (int64_t)ceil(routed_rows(b) / (double)sequences);
    return (podsim_layer_op){name, .work = {.product = {slots, b->job->model.d_model, length},
                                            .batch = sequences,
                                            .is_overhead = true}};
}

static void add_experts(const builder *b, const podsim_matrix *in, const podsim_matrix *out) {
    double bytes = routed_rows(b) * b->token_bytes;
    podsim_layer_op dispatch = routing(b, "dispatch"), combine = routing(b, "combine");
    dispatch.is_recomputed = true;
    dispatch.has_weight_gradient = false;
    combine.has_weight_gradient = true;
    add(b, dispatch);
    add_collective(b, "tokens to experts", PODSIM_ALL_TO_ALL, PODSIM_EXPERT_AXIS, bytes, true);
    add_matrix(b, in);
    add_matrix(b, out);
    add_collective(b, "tokens from experts", PODSIM_ALL_TO_ALL, PODSIM_EXPERT_AXIS, bytes,
                   !podsim_remat_keeps(b->job->remat, PODSIM_KEEPS_MLP_OUT));
    b->layer->ops[b->layer->op_count - 1].moves_results = true;
    add(b, combine);
    b->layer->scratch_bytes += bytes;
}

void podsim_layer_describe_decoder(const podsim_transformer_job *job, podsim_layer_variant variant,
                                   podsim_transformer_layer *out) {
    static const char *const names[2][2] = {{"layers", "window layers"},
                                            {"expert layers", "expert window layers"}};
    const builder b = start(job, names[variant.has_experts][variant.has_window], out);
    podsim_architecture local = job->sharding.local;
    local.experts = job->model.experts; /* A router scores them all. */
    const podsim_matrices matrices = podsim_architecture_matrices(&local, variant.has_experts);
    const podsim_matrix *matrix = matrices.items, *end = matrix + matrices.count;

    gather_residual(&b, "attention's input", true);
    for (; matrix->result != PODSIM_KEEPS_OUT; matrix++) add_matrix(&b, matrix);
    add_attention(&b, variant.has_window);
    add_matrix(&b, matrix++);
    scatter_residual(&b, "attention's output", !podsim_remat_keeps(job->remat, PODSIM_KEEPS_OUT));

    gather_residual(&b, "mlp's input", true);
    for (; matrix < end && !matrix->is_routed; matrix++) add_matrix(&b, matrix);
    if (variant.has_experts) add_experts(&b, matrix, matrix + 1);
    scatter_residual(&b, "mlp's output", false);

    out->activation_bytes[PODSIM_KEEPS_INPUT] = podsim_residual_bytes(job);
    /* The gradients of the widest tensor and of the gathered input. */
    out->scratch_bytes +=
        out->activation_bytes[PODSIM_KEEPS_MLP_IN] + (double)b.tokens * b.token_bytes;
}

void podsim_layer_describe_embedding(const podsim_transformer_job *job,
                                     podsim_transformer_layer *out) {
    const builder b = start(job, "embedding", out);
    add(&b, gather(&b, "look-up", (double)b.tokens));
    scatter_residual(&b, "embedded tokens", false);
    out->dense_weights = out->largest_matrix =
        (double)job->sharding.local.vocab * job->model.d_model;
    out->keeps_weights = true;
}

void podsim_layer_describe_logits(const podsim_transformer_job *job,
                                  podsim_transformer_layer *out) {
    const builder b = start(job, "logits", out);
    int64_t vocab = job->sharding.local.vocab;
    double logits = (double)b.tokens * (double)vocab;
    gather_residual(&b, "last layer's output", false);
    add(&b,
        product(&b, "product",
                (podsim_compute){.product = {b.tokens, vocab, job->model.d_model}, .batch = 1}));
    add(&b, (podsim_layer_op){"loss", .work.bytes = logits * LOSS_BYTES_PER_LOGIT / 2});
    out->dense_weights = out->largest_matrix = (double)vocab * job->model.d_model;
    out->keeps_weights = true;
    out->scratch_bytes = logits * PODSIM_ACTIVATION_BYTES; /* Their gradient takes their place. */
}

double podsim_layer_activation_bytes(const podsim_transformer_layer *layer, uint32_t activations) {
    double bytes = 0;
    for (int i = 0; i < PODSIM_ACTIVATIONS; i++)
        if (activations >> i & 1) bytes += layer->activation_bytes[i];
    return bytes;
}

double podsim_layer_weight_shard(const podsim_transformer_job *job,
                                 const podsim_transformer_layer *layer) {
    return layer->dense_weights / podsim_sharding_size(&job->sharding, PODSIM_DENSE_WEIGHT_AXES) +
           layer->routed_weights / podsim_sharding_size(&job->sharding, PODSIM_ROUTED_WEIGHT_AXES);
}
