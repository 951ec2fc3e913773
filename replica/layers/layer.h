/* The layers that a model is made of, as a configuration gives them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <podsim/internal/names.h>

enum { PODSIM_MAX_LAYERS = 1024, PODSIM_LAYER_NAME_BYTES = 64 };

typedef enum { PODSIM_PADDING_VALID, PODSIM_PADDING_SAME } podsim_padding;

/* A layer reads only the fields that its type lists. */
typedef struct podsim_layer_spec {
    const char *type;
    const char *name;                               /* NULL for the type and a number. */
    const char *policy;                             /* NULL for the model's. */
    int32_t units, filters, kernel_size, pool_size; /* Below 1 if not given. */
    int32_t stride; /* Below 1 for the type's default: 1, or a pool's size. */
    podsim_padding padding;
    bool use_bias;
    double momentum, epsilon;
    bool center, scale, bessel;
    int32_t axis;       /* Of a batch, so 0 is the examples' and -1 the last. */
    int32_t group_size; /* Below 1 for the model's. */
} podsim_layer_spec;

typedef struct {
    const char *name;
    const char *keys; /* Besides type, name and policy; separated by spaces. */
    const struct podsim_stage_kind *kind;
} podsim_layer_type;

extern const podsim_layer_type podsim_layer_types[];
podsim_names podsim_layer_type_names(void);
