#include "sim/transformer/step.h"

#include "sim/transformer/stage.h"

/* The layers in the order of a forward pass: the embedding, each variant of the decoder, and the
 * logits. */
enum { EMBEDDING, FIRST_DECODER, LOGITS = FIRST_DECODER + PODSIM_LAYER_VARIANTS, PARTS };

typedef struct {
    podsim_stage stage;
    int64_t counts[PARTS];
    int32_t forward_blocks[PARTS], backward_blocks[PARTS];
    int32_t first_block, last_forward_block, last_block;
} stage_parts;

typedef struct {
    const podsim_transformer_job *job;
    podsim_step *step;
    int32_t stage_count;
    stage_parts *stages;
    podsim_transformer_layer layers[PARTS];
} pipeline;

static podsim_status set_up(pipeline *p, podsim_workload *workload, podsim_error *err) {
    const podsim_transformer_job *job = p->job;
    podsim_layer_describe_embedding(job, &p->layers[EMBEDDING]);
    podsim_layer_describe_logits(job, &p->layers[LOGITS]);
    for (int32_t variant = 0; variant < PODSIM_LAYER_VARIANTS; variant++)
        if (podsim_architecture_count(&job->model, (podsim_range){0, job->model.layers},
                                      podsim_layer_variant_at(variant)))
            podsim_layer_describe_decoder(job, podsim_layer_variant_at(variant),
                                          &p->layers[FIRST_DECODER + variant]);

    if (p->stage_count > 1)
        PODSIM_TRY(podsim_workload_add_stages(workload, job->machine->mesh, err));
    for (int32_t index = 0; index < p->stage_count; index++) {
        stage_parts *own = &p->stages[index];
        podsim_range layers = podsim_share(job->model.layers, p->stage_count, index);
        own->counts[EMBEDDING] = index == 0;
        own->counts[LOGITS] = index == p->stage_count - 1;
        for (int32_t variant = 0; variant < PODSIM_LAYER_VARIANTS; variant++)
            own->counts[FIRST_DECODER + variant] =
                podsim_architecture_count(&job->model, layers, podsim_layer_variant_at(variant));
        PODSIM_TRY(
            podsim_stage_init(&own->stage, job, workload, p->stage_count > 1 ? index : -1, err));
    }
    return PODSIM_OK;
}

/* Each core of a stage sends its share of the residual stream to its counterpart in the next. */
static podsim_status send(const pipeline *p, int32_t from, int32_t to, int32_t *last,
                          podsim_error *err) {
    if (to < 0 || to >= p->stage_count) return PODSIM_OK;
    const podsim_mesh *mesh = p->job->machine->mesh;
    int32_t axis = podsim_mesh_find_axis(mesh, PODSIM_STAGE_AXIS);
    podsim_status status = PODSIM_OK;
    podsim_groups senders = {0}, receivers = {0};
    podsim_copy *copies = NULL;
    PODSIM_CHECK(podsim_mesh_cores_at(mesh, axis, from, &senders, err));
    PODSIM_CHECK(podsim_mesh_cores_at(mesh, axis, to, &receivers, err));
    copies = calloc((size_t)senders.size, sizeof *copies);
    PODSIM_CHECK(copies ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err));
    for (int32_t i = 0; i < senders.size; i++)
        copies[i] =
            (podsim_copy){senders.cores[i], receivers.cores[i], podsim_residual_bytes(p->job)};

    podsim_label name = {""};
    PODSIM_APPEND_TEXT(name.text, "stage %d: %s to stage %d", from,
                       to > from ? "activations" : "gradients", to);
    int32_t id = podsim_step_add(
        p->step,
        &(podsim_step_node){.kind = PODSIM_STEP_COPY, .copies = copies, .copy_count = senders.size},
        name.text);
    podsim_step_depend(p->step, id, *last);
    *last = id;
done:
    free(copies);
    podsim_groups_release(&senders);
    podsim_groups_release(&receivers);
    return status;
}

/* The 1F1B schedule: a stage has a microbatch under way for itself and for each stage after it. The
 * backward pass of the oldest follows the forward pass of the newest, and then another starts. */
static int32_t most_under_way(const pipeline *p, const stage_parts *own) {
    return (int32_t)PODSIM_MIN(p->job->microbatches, p->stages + p->stage_count - own);
}

static podsim_status add_microbatch(pipeline *p, podsim_error *err) {
    int32_t last = PODSIM_NO_NODE;
    for (int32_t index = 0; index < p->stage_count; index++) {
        stage_parts *own = &p->stages[index];
        own->first_block = podsim_step_node_count(p->step);
        for (int32_t part = 0; part < PARTS; part++)
            if (own->counts[part])
                last = own->forward_blocks[part] = podsim_stage_add_forward(
                    &own->stage, &p->layers[part], own->counts[part], last);
        own->last_forward_block = last;
        PODSIM_TRY(send(p, index, index + 1, &last, err));
    }
    for (int32_t index = p->stage_count - 1; index >= 0; index--) {
        stage_parts *own = &p->stages[index];
        int32_t first_backward_block = podsim_step_node_count(p->step);
        for (int32_t part = PARTS - 1; part >= 0; part--)
            if (own->counts[part])
                last = own->backward_blocks[part] = podsim_stage_add_backward(
                    &own->stage, &p->layers[part], own->counts[part], last);
        own->last_block = last;
        int32_t under_way = most_under_way(p, own);
        podsim_step_depend_lagged(p->step, own->first_block, last, under_way);
        if (under_way > 1)
            podsim_step_depend_lagged(p->step, first_backward_block, own->last_forward_block,
                                      1 - under_way);
        PODSIM_TRY(send(p, index, index - 1, &last, err));
    }
    return PODSIM_OK;
}

/* The count of weights that one core of the stage keeps for a part. */
static double kept_weights(const pipeline *p, const stage_parts *own, int32_t part) {
    if (part == LOGITS && p->job->model.tied && own->counts[EMBEDDING]) return 0;
    return (double)own->counts[part] * podsim_layer_weight_shard(p->job, &p->layers[part]);
}

static void hold(const stage_parts *own, podsim_buffer_content content, double bytes, int32_t first,
                 int32_t last) {
    podsim_step_add_buffer(own->stage.step,
                           (podsim_buffer){bytes, content, own->stage.core_class, first, last});
}

static void add_buffers(const pipeline *p, const stage_parts *own, int32_t part) {
    const podsim_transformer_job *job = p->job;
    const podsim_transformer_layer *layer = &p->layers[part];
    int32_t forward = own->forward_blocks[part], backward = own->backward_blocks[part];
    double bytes = kept_weights(p, own, part) * job->weight_bytes;
    hold(own, PODSIM_HOLDS_VARIABLES, bytes, PODSIM_NO_NODE, PODSIM_NO_NODE);
    hold(own, PODSIM_HOLDS_OPTIMIZER, bytes * podsim_optimizer_slots(job->optimizer),
         PODSIM_NO_NODE, PODSIM_NO_NODE);
    hold(own, PODSIM_HOLDS_GRADIENTS, bytes, job->microbatches > 1 ? PODSIM_NO_NODE : backward,
         PODSIM_NO_NODE);

    double under_way = most_under_way(p, own);
    double saved = podsim_layer_activation_bytes(layer, job->remat.saved);
    hold(own, PODSIM_HOLDS_ACTIVATIONS, under_way * (double)own->counts[part] * saved, forward,
         backward);
    hold(own, PODSIM_HOLDS_ACTIVATIONS,
         podsim_layer_activation_bytes(layer, ~job->remat.saved) + layer->scratch_bytes, backward,
         backward);

    /* One layer's weights are whole in bfloat16, and gradients leave a matrix at a time. */
    if (podsim_sharding_size(&job->sharding, PODSIM_DENSE_WEIGHT_AXES) == 1) return;
    bool gathers_experts = podsim_sharding_size(&job->sharding, PODSIM_ROUTED_WEIGHT_AXES) > 1;
    double gathered = layer->dense_weights + (gathers_experts ? layer->routed_weights : 0);
    hold(own, PODSIM_HOLDS_VARIABLES, gathered * PODSIM_ACTIVATION_BYTES, backward, backward);
    hold(own, PODSIM_HOLDS_GRADIENTS, layer->largest_matrix * PODSIM_ACTIVATION_BYTES, backward,
         backward);
}

static podsim_status add_step(pipeline *p, podsim_error *err) {
    int64_t microbatches = p->job->microbatches;
    if (microbatches > 1)
        podsim_step_open_block(p->step, microbatches, p->stage_count > 1, "microbatches");
    PODSIM_TRY(add_microbatch(p, err));
    if (microbatches > 1) podsim_step_close_block(p->step);

    for (stage_parts *own = p->stages; own < p->stages + p->stage_count; own++) {
        double weights = 0;
        for (int32_t part = 0; part < PARTS; part++) {
            if (!own->counts[part]) continue;
            weights += kept_weights(p, own, part);
            add_buffers(p, own, part);
        }
        podsim_stage_add_update(&own->stage, weights, own->last_block);
    }
    return podsim_step_check(p->step, err);
}

podsim_status podsim_transformer_build(const podsim_transformer_job *job, podsim_workload *out,
                                       podsim_error *err) {
    PODSIM_TRY(podsim_workload_init(out, job->machine->assignment, err));
    out->examples = job->sharding.global_batch;
    out->tokens = (double)out->examples * job->model.seq_len;
    out->parameters = podsim_architecture_parameters(&job->model);
    out->model_flops = out->tokens * podsim_architecture_flops_per_token(&job->model);

    pipeline p = {
        .job = job, .step = out->step, .stage_count = job->sharding.degrees[PODSIM_PARALLEL_STAGE]};
    p.stages = calloc((size_t)p.stage_count, sizeof *p.stages);
    podsim_status status = p.stages ? set_up(&p, out, err) : PODSIM_OUT_OF_MEMORY(err);
    if (!status) status = add_step(&p, err);
    free(p.stages);
    return status;
}
