#include "sim/transformer/architecture.h"

#include <math.h>

#include "sim/config/table.h"
#include "topology/factors.h"

#define KEY(field) "workload.transformer." #field

podsim_status podsim_preset_read(const char *name, podsim_config **out, podsim_error *err) {
    const char *text = podsim_preset_text(name);
    PODSIM_TRY(podsim_config_create(out, err));
    return podsim_config_read(*out, name, text, strlen(text), err);
}

/* Keeps the share of the layers that have experts, and of those that have a window. */
static void change_depth(podsim_architecture *model, int32_t layers) {
    double factor = (double)layers / model->layers;
    int32_t *counts[] = {&model->moe_layers, &model->window_layers};
    for (size_t i = 0; i < PODSIM_COUNT_OF(counts); i++)
        if (*counts[i] > 0) *counts[i] = (int32_t)fmax(round(*counts[i] * factor), 1);
    model->layers = layers;
}

/* Fills what is unset in the model from a preset. */
static podsim_status inherit(const char *name, podsim_architecture *model, podsim_error *err) {
    podsim_status status;
    podsim_config *config = NULL;
    PODSIM_CHECK(podsim_preset_read(name, &config, err));
    podsim_architecture preset = config->workload.transformer.architecture;
    if (model->layers != PODSIM_UNSET) change_depth(&preset, model->layers);
    for (size_t at = 0; at < sizeof *model; at += sizeof(int32_t)) {
        int32_t *size = (int32_t *)((char *)model + at);
        if (*size == PODSIM_UNSET) memcpy(size, (const char *)&preset + at, sizeof *size);
    }
done:
    podsim_config_destroy(config);
    return status;
}

static void default_to(int32_t *size, int32_t value) {
    if (*size == PODSIM_UNSET) *size = value;
}

static podsim_status require(int32_t size, const char *name, podsim_error *err) {
    if (size != PODSIM_UNSET) return PODSIM_OK;
    return PODSIM_REFUSE(
        err, "workload.transformer",
        "this transformer needs %s; give it, or start from a preset such as llama3-8b", name);
}

static podsim_status require_at_most(int32_t size, const char *key, int32_t most, const char *what,
                                     podsim_error *err) {
    if (size <= most) return PODSIM_OK;
    return PODSIM_REFUSE(err, key, "%d is more than the model's %d %s", size, most, what);
}

static podsim_status resolve_attention(podsim_architecture *model, podsim_error *err) {
    if (model->head_dim == PODSIM_UNSET && model->d_model % model->heads != 0)
        return PODSIM_REFUSE(err, KEY(heads),
                             "%d heads do not divide a d_model of %d; give head_dim", model->heads,
                             model->d_model);
    default_to(&model->head_dim, model->d_model / model->heads);
    default_to(&model->v_head_dim, model->head_dim);
    default_to(&model->kv_heads, model->heads);
    default_to(&model->q_lora_rank, 0);
    default_to(&model->kv_lora_rank, 0);
    if (model->window_layers > 0 && model->window == PODSIM_UNSET)
        return PODSIM_REFUSE(err, KEY(window_layers),
                             "this transformer needs window; give the keys that those layers see");
    default_to(&model->window, 0);
    default_to(&model->window_layers, model->window ? model->layers : 0);
    if (model->heads % model->kv_heads != 0)
        return PODSIM_REFUSE(err, KEY(kv_heads),
                             "%d key and value heads do not divide %d heads; %d would",
                             model->kv_heads, model->heads,
                             (int)podsim_divisor_up_to(model->heads, model->kv_heads));
    if (!model->window) model->window_layers = 0;
    return require_at_most(model->window_layers, KEY(window_layers), model->layers, "layers", err);
}

static podsim_status resolve_mlp(podsim_architecture *model, podsim_error *err) {
    default_to(&model->gated, true);
    bool describes_experts = model->experts_per_token > 0 || model->expert_mlp_dim > 0 ||
                             model->moe_layers > 0 || model->shared_experts > 0;
    if (describes_experts && model->experts == PODSIM_UNSET)
        return PODSIM_REFUSE(err, "workload.transformer",
                             "this transformer needs experts; its other settings describe them, "
                             "so give their count, or start from a preset such as mixtral-8x7b");
    default_to(&model->experts, 0);
    default_to(&model->shared_experts, 0);
    default_to(&model->moe_layers, model->layers);
    default_to(&model->expert_mlp_dim, model->mlp_dim);
    if (!model->experts || !model->moe_layers)
        model->experts = model->experts_per_token = model->moe_layers = model->expert_mlp_dim = 0;
    if (model->moe_layers >= model->layers) default_to(&model->mlp_dim, 0);
    PODSIM_TRY(require(model->mlp_dim, "mlp_dim", err));
    PODSIM_TRY(require(model->expert_mlp_dim, "expert_mlp_dim", err));
    PODSIM_TRY(require(model->experts_per_token, "experts_per_token", err));
    PODSIM_TRY(require_at_most(model->experts_per_token, KEY(experts_per_token), model->experts,
                               "experts", err));
    return require_at_most(model->moe_layers, KEY(moe_layers), model->layers, "layers", err);
}

podsim_status podsim_architecture_resolve(const podsim_transformer_config *settings,
                                          podsim_architecture *out, podsim_error *err) {
    *out = settings->architecture;
    if (settings->preset) PODSIM_TRY(inherit(settings->preset, out, err));
    PODSIM_TRY(require(out->layers, "layers", err));
    PODSIM_TRY(require(out->d_model, "d_model", err));
    PODSIM_TRY(require(out->heads, "heads", err));
    PODSIM_TRY(require(out->vocab, "vocab", err));
    PODSIM_TRY(require(out->seq_len, "seq_len", err));
    default_to(&out->tied, false);
    PODSIM_TRY(resolve_attention(out, err));
    return resolve_mlp(out, err);
}

int64_t podsim_architecture_count(const podsim_architecture *model, podsim_range layers,
                                  podsim_layer_variant variant) {
    int64_t dense_end = model->layers - model->moe_layers;
    int64_t begin = variant.has_experts ? PODSIM_MAX(layers.begin, dense_end) : layers.begin;
    int64_t end = variant.has_experts ? layers.end : PODSIM_MIN(layers.end, dense_end);
    if (end <= begin) return 0;
    int64_t windowed =
        end * model->window_layers / model->layers - begin * model->window_layers / model->layers;
    return variant.has_window ? windowed : end - begin - windowed;
}

static void add(podsim_matrices *list, const char *name, int64_t inputs, int64_t outputs,
                podsim_activation result, bool is_routed) {
    if (inputs > 0 && outputs > 0)
        list->items[list->count++] = (podsim_matrix){name, inputs, outputs, result, is_routed};
}

static void add_attention(podsim_matrices *list, const podsim_architecture *model) {
    int64_t d = model->d_model, heads = model->heads, kv_heads = model->kv_heads;
    add(list, "q down", d, model->q_lora_rank, PODSIM_KEEPS_Q, false);
    add(list, "q", model->q_lora_rank ? model->q_lora_rank : d, heads * model->head_dim,
        PODSIM_KEEPS_Q, false);

    /* In latent attention, the part of a key that outgrows a value is rotary. All heads share it,
     * and it does not pass through the rank. */
    int64_t rank = model->kv_lora_rank;
    int64_t rotary = rank ? PODSIM_MAX(model->head_dim - model->v_head_dim, 0) : 0;
    add(list, "kv down", d, rank + rotary, PODSIM_KEEPS_K, false);
    add(list, "k", rank ? rank : d, kv_heads * (model->head_dim - rotary), PODSIM_KEEPS_K, false);
    add(list, "v", rank ? rank : d, kv_heads * model->v_head_dim, PODSIM_KEEPS_V, false);
    add(list, "out", heads * model->v_head_dim, d, PODSIM_KEEPS_OUT, false);
}

podsim_matrices podsim_architecture_matrices(const podsim_architecture *model, bool has_experts) {
    podsim_matrices list = {0};
    int64_t d = model->d_model, branches = model->gated ? 2 : 1, expert = model->expert_mlp_dim;
    int64_t hidden = has_experts ? model->shared_experts * expert : model->mlp_dim;
    add_attention(&list, model);
    add(&list, "mlp_in", d, branches * hidden, PODSIM_KEEPS_MLP_IN, false);
    add(&list, "mlp_out", hidden, d, PODSIM_KEEPS_MLP_OUT, false);
    if (!has_experts) return list;
    add(&list, "router", d, model->experts, PODSIM_KEEPS_MLP_IN, false);
    add(&list, "experts' mlp_in", d, branches * expert, PODSIM_KEEPS_MLP_IN, true);
    add(&list, "experts' mlp_out", expert, d, PODSIM_KEEPS_MLP_OUT, true);
    return list;
}

/* Of all layers, with so many of each layer's experts. */
static double layer_weights(const podsim_architecture *model, int32_t experts) {
    double sum = 0;
    for (int has_experts = 0; has_experts < 2; has_experts++) {
        const podsim_matrices list = podsim_architecture_matrices(model, has_experts);
        double layers = has_experts ? model->moe_layers : model->layers - model->moe_layers;
        for (const podsim_matrix *own = list.items; own < list.items + list.count; own++)
            sum += layers * (double)own->inputs * (double)own->outputs *
                   (own->is_routed ? experts : 1);
    }
    return sum;
}

double podsim_architecture_parameters(const podsim_architecture *model) {
    double embedding = (double)model->vocab * model->d_model;
    return layer_weights(model, model->experts) + (model->tied ? 1 : 2) * embedding;
}

static double attention_flops(const podsim_architecture *model, int32_t layers, int32_t window) {
    return podsim_compute_flops(
        &(podsim_compute){.attention = {.queries = (double)layers * model->heads,
                                        .seq_len = model->seq_len,
                                        .window = window,
                                        .head_dim = model->head_dim,
                                        .v_head_dim = model->v_head_dim}});
}

double podsim_architecture_flops_per_token(const podsim_architecture *model) {
    double weights =
        layer_weights(model, model->experts_per_token) + (double)model->vocab * model->d_model;
    return 3 * (2 * weights + attention_flops(model, model->layers - model->window_layers, 0) +
                attention_flops(model, model->window_layers, model->window));
}
