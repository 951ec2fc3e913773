#include <podsim/internal/embedded.h>

#include "sim/config/table.h"

#define KEY(field) PODSIM_KEY(workload.transformer.field)
#define ARCHITECTURE(field)                                                                        \
    .key = "workload.transformer." #field,                                                         \
    PODSIM_FIELD_AT(podsim_config, workload.transformer.architecture.field)
/* Far above any model, and low enough that the product of two sizes fits an int64_t with room. */
#define SIZE(least) PODSIM_BETWEEN(least, 1 << 24)
#define COUNT(least) PODSIM_BETWEEN(least, 1 << 16)
#define OTHER_STEPS "model.layers workload.entries workload.memory workload.hlo"

PODSIM_EMBEDDED(podsim_preset_files);

podsim_names podsim_preset_names(void) {
    return (podsim_names){&podsim_preset_files->stem, podsim_preset_files_count,
                          sizeof *podsim_preset_files};
}

const char *podsim_preset_text(const char *name) {
    for (size_t i = 0; i < podsim_preset_files_count; i++)
        if (strcmp(podsim_preset_files[i].stem, name) == 0) return podsim_preset_files[i].text;
    return NULL;
}

podsim_names podsim_activation_names(void) {
    static const char *const names[] = {"input",   "q",   "k",      "v",
                                        "context", "out", "mlp_in", "mlp_out"};
    return PODSIM_NAMES(names);
}

podsim_names podsim_remat_names(void) {
    static const char *const names[] = {"none",        "dots",          "save_attention",
                                        "save_qkv",    "save_context",  "full",
                                        "offload_qkv", "offload_input", "auto"};
    return PODSIM_NAMES(names);
}

podsim_names podsim_attention_kernel_names(void) {
    static const char *const names[] = {"splash", "flash", "flash_unmasked", "dot_product"};
    return PODSIM_NAMES(names);
}

podsim_names podsim_matmul_type_names(void) {
    static const char *const names[] = {"bfloat16", "int8", "fp8"};
    return PODSIM_NAMES(names);
}

podsim_names podsim_optimizer_state_names(void) {
    static const char *const names[] = {"adam", "adamw", "adafactor", "momentum", "sgd"};
    return PODSIM_NAMES(names);
}

static podsim_names weight_types(void) {
    static const char *const names[] = {"float32", "bfloat16"};
    return PODSIM_NAMES(names);
}

static podsim_names stacks(void) {
    static const char *const names[] = {"jax", "pytorch_xla"};
    return PODSIM_NAMES(names);
}

/* No row has an initial value, so that a configuration without a transformer stores none. */
static const podsim_setting rows[] = {
    {KEY(preset), .alternatives = OTHER_STEPS, .choices = podsim_preset_names,
     .help = "A well-known model, whose sizes are the defaults. With other layers, it keeps its "
             "share of those with experts or a window."},
    {ARCHITECTURE(layers), .alternatives = OTHER_STEPS, COUNT(1), .help = "Decoder layers."},
    {ARCHITECTURE(d_model), SIZE(1), .help = "The width of the residual stream."},
    {ARCHITECTURE(vocab), SIZE(1), .help = "Tokens in the vocabulary."},
    {ARCHITECTURE(tied), .choices = podsim_truth_names,
     .help = "Whether the logits use the input embedding. By default not."},
    {ARCHITECTURE(seq_len), SIZE(1), .flag = "seq-len", .metavar = "N",
     .help = "Tokens in a sequence."},
    {ARCHITECTURE(heads), COUNT(1), .help = "Query heads."},
    {ARCHITECTURE(kv_heads), COUNT(1), .help = "Key and value heads. By default equal to heads."},
    {ARCHITECTURE(head_dim), COUNT(1),
     .help = "The width of a query or key head, rotary part included. By default d_model / heads."},
    {ARCHITECTURE(v_head_dim), COUNT(1), .help = "The width of a value head. By default head_dim."},
    {ARCHITECTURE(q_lora_rank), SIZE(0),
     .help = "Latent attention: the rank through which queries are projected. By default none."},
    {ARCHITECTURE(kv_lora_rank), SIZE(0), .help = "The same for keys and values."},
    {ARCHITECTURE(window), SIZE(0),
     .help = "The keys that a sliding window sees. By default none."},
    {ARCHITECTURE(window_layers), COUNT(0), .help = "The layers that use it. By default all."},
    {ARCHITECTURE(mlp_dim), SIZE(1), .help = "The hidden width of a dense layer's MLP."},
    {ARCHITECTURE(gated), .choices = podsim_truth_names,
     .help = "Whether an MLP has three matrices, as SwiGLU does, or two. By default three."},
    {ARCHITECTURE(experts), COUNT(0), .help = "Routed experts in a layer. By default none."},
    {ARCHITECTURE(experts_per_token), COUNT(1), .help = "The experts that each token goes to."},
    {ARCHITECTURE(shared_experts), COUNT(0), .help = "Further experts, which take every token."},
    {ARCHITECTURE(expert_mlp_dim), SIZE(1),
     .help = "An expert's hidden width. By default mlp_dim."},
    {ARCHITECTURE(moe_layers), COUNT(0),
     .help = "The layers with experts, which come last. By default all."},
    {KEY(capacity_factor), PODSIM_BETWEEN(0.01, 100),
     .help = "Each expert has room for this many times its even share of tokens. By default "
             "routing is dropless."},
    {KEY(microbatches), COUNT(1), .flag = "microbatches", .metavar = "N",
     .help = "The gradient accumulation steps of a batch. By default the fewest that fit in HBM. A "
             "pipeline starts from four for each stage, and doubles or halves them while that is "
             "faster."},
    {KEY(attention), .choices = podsim_attention_kernel_names,
     .help = "The attention kernel. By default splash."},
    {KEY(matmul_type), .choices = podsim_matmul_type_names,
     .help = "The type in which weights and activations are multiplied. By default bfloat16."},
    {KEY(weight_type), .choices = weight_types,
     .help = "The type in which weights, gradients and the optimizer's state are kept. By default "
             "float32."},
    {KEY(optimizer), .choices = podsim_optimizer_state_names,
     .help = "Sets how much state there is to keep and update. By default adam."},
    {KEY(remat), .choices = podsim_remat_names, .flag = "remat", .metavar = "POLICY",
     .alternatives = "workload.transformer.saved workload.transformer.offloaded",
     .help = "What a layer keeps for its backward pass. By default auto: the fastest that fits."},
    {KEY(saved), .choices = podsim_activation_names,
     .help = "In place of remat, the tensors that a layer keeps in HBM. Its input is always kept."},
    {KEY(offloaded), .choices = podsim_activation_names,
     .help = "Likewise, the tensors that it keeps on the host."},
    {KEY(stack), .choices = stacks,
     .help = "The software: JAX tuned as MaxText is, or PyTorch/XLA. By default jax."},
    {PODSIM_KEY(workload.total_tokens), .unit = PODSIM_UNIT_COUNT, .flag = "tokens", .metavar = "N",
     PODSIM_BETWEEN(1, 1e30),
     .help = "The tokens of a whole run, such as 15T or 300B, for which to give the days and the "
             "cost."},
};

const podsim_section podsim_transformer_section = {"Transformer", PODSIM_SETTINGS(rows)};
