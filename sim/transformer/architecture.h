/* A transformer's sizes, and the matrices that follow from them. All calls are local. */
#pragma once

#include "sim/config/config.h"

/* The name must be a preset's. The caller destroys *out, even after a failure. */
podsim_status podsim_preset_read(const char *name, podsim_config **out, podsim_error *err);

/* The settings' sizes, completed from the preset and the defaults, and checked against each other.
 * What the model lacks, such as `experts`, is 0. */
podsim_status podsim_architecture_resolve(const podsim_transformer_config *settings,
                                          podsim_architecture *out, podsim_error *err);

typedef struct {
    bool has_experts, has_window;
} podsim_layer_variant;

enum { PODSIM_LAYER_VARIANTS = 4 };

static inline podsim_layer_variant podsim_layer_variant_at(int32_t index) {
    return (podsim_layer_variant){.has_experts = index / 2, .has_window = index % 2};
}

/* How many of these layers are of a variant. Those with a window are spread evenly. */
int64_t podsim_architecture_count(const podsim_architecture *model, podsim_range layers,
                                  podsim_layer_variant variant);

typedef struct {
    const char *name;
    int64_t inputs, outputs;
    podsim_activation result; /* Unless that is kept, the backward pass multiplies again. */
    bool is_routed;           /* Each expert has one. */
} podsim_matrix;

typedef struct {
    int32_t count;
    podsim_matrix items[12];
} podsim_matrices;

/* A layer's weights, in the order of their use. Norms and biases are too small to count. */
podsim_matrices podsim_architecture_matrices(const podsim_architecture *model, bool has_experts);

double podsim_architecture_parameters(const podsim_architecture *model);
/* Of a training step, as MFU counts them: 6 for each weight that multiplies the token, and causal
 * attention without its masked part. */
double podsim_architecture_flops_per_token(const podsim_architecture *model);
