/* The layers that a model is made of, as a configuration gives them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <podsim/internal/names.h>

enum { PODSIM_MAX_LAYERS = 1024, PODSIM_LAYER_NAME_BYTES = 64 };

/* Any other padding is the number of pixels on every side. */
enum { PODSIM_PADDING_SAME = -1, PODSIM_PADDING_VALID = 0 };

typedef enum { PODSIM_INITIALIZE_ONES, PODSIM_INITIALIZE_ZEROS } podsim_initializer;

typedef struct {
    const struct podsim_layer_spec *items;
    int32_t count;
} podsim_layer_specs;

/* A layer reads only the fields that its type lists. */
typedef struct podsim_layer_spec {
    const char *type;
    const char *name;                               /* NULL for the type and a number. */
    const char *policy;                             /* NULL for that of what holds it. */
    int32_t repeat;                                 /* Below 1 for once. */
    int32_t units, filters, kernel_size, pool_size; /* Below 1 if not given. */
    int32_t stride; /* Below 1 for the type's default: 1, or a pool's size. */
    int32_t padding;
    bool use_bias;
    double momentum, epsilon;
    bool center, scale, bessel;
    podsim_initializer gamma_initializer;
    int32_t axis;       /* Of a batch, so 0 is the examples' and -1 the last. */
    int32_t group_size; /* Below 1 for the model's. */
    double rate;
    podsim_layer_specs layers, shortcut;
} podsim_layer_spec;

typedef struct {
    const char *name;
    const char *keys; /* Besides type, name, policy and repeat; separated by spaces. */
    const struct podsim_layer_kind *kind; /* NULL for a type that only holds other layers. */
} podsim_layer_type;

extern const podsim_layer_type podsim_layer_types[];
podsim_names podsim_layer_type_names(void);
