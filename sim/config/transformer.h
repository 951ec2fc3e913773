/* The `workload.transformer` section: a decoder-only transformer, and how it is trained. The rows
 * of sections/transformer.c give each field's meaning. */
#pragma once

#include <podsim/compute.h>

#include "sim/config/setting.h"

/* What a layer's forward pass makes, and its backward pass needs. */
typedef enum {
    PODSIM_KEEPS_INPUT,
    PODSIM_KEEPS_Q,
    PODSIM_KEEPS_K,
    PODSIM_KEEPS_V,
    PODSIM_KEEPS_CONTEXT,
    PODSIM_KEEPS_OUT,
    PODSIM_KEEPS_MLP_IN,
    PODSIM_KEEPS_MLP_OUT
} podsim_activation;

enum { PODSIM_ACTIVATIONS = PODSIM_KEEPS_MLP_OUT + 1 };

/* From the least recomputation to the most, and then those that use the host's memory. */
typedef enum {
    PODSIM_REMAT_NONE,
    PODSIM_REMAT_DOTS,
    PODSIM_REMAT_SAVE_ATTENTION,
    PODSIM_REMAT_SAVE_QKV,
    PODSIM_REMAT_SAVE_CONTEXT,
    PODSIM_REMAT_FULL,
    PODSIM_REMAT_OFFLOAD_QKV,
    PODSIM_REMAT_OFFLOAD_INPUT,
    PODSIM_REMAT_AUTO
} podsim_remat_policy;

typedef enum {
    PODSIM_STATE_ADAM,
    PODSIM_STATE_ADAMW,
    PODSIM_STATE_ADAFACTOR,
    PODSIM_STATE_MOMENTUM,
    PODSIM_STATE_SGD
} podsim_optimizer_state;

typedef enum { PODSIM_STACK_JAX, PODSIM_STACK_PYTORCH_XLA } podsim_stack;

/* The part that a preset gives. Every field is an integer, and PODSIM_UNSET until given. */
typedef struct {
    int32_t layers, d_model, vocab, tied, seq_len;
    int32_t heads, kv_heads, head_dim, v_head_dim, q_lora_rank, kv_lora_rank;
    int32_t window, window_layers;
    int32_t mlp_dim, gated;
    int32_t experts, experts_per_token, shared_experts, expert_mlp_dim, moe_layers;
} podsim_architecture;

typedef struct {
    const char *preset;
    podsim_architecture architecture;
    double capacity_factor;
    int32_t microbatches;
    int32_t attention;   /* A podsim_attention_kernel. */
    int32_t matmul_type; /* A podsim_quantization. */
    const char *weight_type;
    int32_t optimizer; /* A podsim_optimizer_state. */
    int32_t remat;     /* A podsim_remat_policy. */
    podsim_texts saved, offloaded;
    int32_t stack; /* A podsim_stack. */
} podsim_transformer_config;

podsim_names podsim_activation_names(void);
podsim_names podsim_remat_names(void);
podsim_names podsim_attention_kernel_names(void);
podsim_names podsim_matmul_type_names(void);
podsim_names podsim_optimizer_state_names(void);

/* The files of configs/models/, which are built in. */
podsim_names podsim_preset_names(void);
/* A preset's configuration as YAML; NULL if there is none of that name. */
const char *podsim_preset_text(const char *name);
