/* A model laid out on replicas, without any values: a graph of layers and tensors, and its
 * variables. tasks.h makes a training step of it. */
#pragma once

#include <podsim/internal/list.h>
#include <podsim/precision.h>

#include "replica/layers/layer.h"

/* One example's tensors, and variables, have at most this many elements. */
#define PODSIM_MAX_TENSOR_ELEMENTS INT32_MAX

typedef struct {
    podsim_model_frame frame; /* The carrier is worked out. */
    podsim_layer_specs layers;
    podsim_shape input;
    podsim_dtype input_type; /* As stored. It is what `_infer` sees. */
    podsim_policy policy;
} podsim_model_spec;

typedef struct {
    podsim_model_frame frame;
    podsim_layout input;
    bool scales_loss; /* Some layer's policy asks for it. */

    /* By id. From the input through the loss, each layer follows those that it reads. After the
     * loss come the sums of gradients. */
    PODSIM_LIST(podsim_layer *) layers;
    PODSIM_LIST(podsim_model_tensor *) tensors;
    const podsim_layer *loss;

    /* By rising offset: those that are trained, then the moving ones. */
    int32_t variable_count, trained_variable_count;
    podsim_variable **variables;
    /* Elements on one core. */
    int64_t value_count, trained_count, metrics_count, scratch_count;
    podsim_arena arena;
} podsim_model;

/* Local. Borrows the spec's layers and pos_weight. *out is NULL on failure. */
podsim_status podsim_model_create(const podsim_model_spec *spec, podsim_model **out,
                                  podsim_error *err);
void podsim_model_destroy(podsim_model *model); /* Accepts NULL. */

static inline int64_t podsim_model_classes(const podsim_model *model) {
    return model->loss->input->count;
}

/* The terms of the loss for each example. */
static inline int64_t podsim_model_loss_terms(const podsim_model *model) {
    return model->frame.loss->per_element ? podsim_model_classes(model) : 1;
}

/* True of the layers that the model added. */
static inline bool podsim_layer_is_implicit(const podsim_layer *layer) {
    return layer->spec.type == NULL;
}
