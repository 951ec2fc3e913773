/* A model laid out on replicas, without any values: its stages, its variables, and the actions of
 * one training step. `predict` prices the actions; `run` prices them and carries them out. */
#pragma once

#include <podsim/internal/list.h>
#include <podsim/precision.h>

#include "replica/layers/stage.h"

/* One example's tensors, and variables, have at most this many elements. */
#define PODSIM_MAX_TENSOR_ELEMENTS INT32_MAX

typedef struct {
    podsim_model_frame frame; /* The carrier is worked out. */
    const podsim_layer_spec *layers;
    int32_t layer_count;
    podsim_shape input;
    podsim_dtype input_type; /* As stored. It is what `_infer` sees. */
    podsim_policy policy;
} podsim_model_spec;

typedef struct {
    int32_t stage;
    const podsim_task *task;
} podsim_action;

typedef struct {
    podsim_model_frame frame;
    podsim_layout input;
    bool scales_loss; /* Some layer's policy asks for it. */
    int32_t stage_count;
    podsim_stage *stages; /* The last is the loss. */
    PODSIM_LIST(podsim_action) actions;

    /* By rising offset: those that are trained, then the moving ones. */
    int32_t variable_count, trained_variable_count;
    podsim_variable **variables;
    /* Elements on one core. */
    int64_t value_count, trained_count, stored_gradient_count, metrics_count, scratch_count;
    podsim_arena arena;
} podsim_model;

/* Local. Borrows the spec's strings and pos_weight. *out is NULL on failure. */
podsim_status podsim_model_create(const podsim_model_spec *spec, podsim_model **out,
                                  podsim_error *err);
void podsim_model_destroy(podsim_model *model); /* Accepts NULL. */

static inline int64_t podsim_model_classes(const podsim_model *model) {
    return model->stages[model->stage_count - 1].input.count;
}

/* The terms of the loss for each example. */
static inline int64_t podsim_model_loss_terms(const podsim_model *model) {
    return model->frame.loss->per_element ? podsim_model_classes(model) : 1;
}

/* False of the stages that the model added. */
static inline bool podsim_stage_is_layer(const podsim_stage *stage) {
    return stage->spec.type != NULL;
}

/* Makes the stages. Only podsim_model_create calls it. */
podsim_status podsim_model_chain(podsim_model *model, const podsim_model_spec *spec,
                                 podsim_error *err);
