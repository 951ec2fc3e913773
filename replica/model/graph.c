#include "replica/model/graph.h"

#include "replica/layers/passes.h"
#include "replica/model/implicit.h"

/* NULL if memory runs out. */
static podsim_model_tensor *new_tensor(podsim_model *model, podsim_layer *producer,
                                       podsim_layout layout, podsim_dtype dtype) {
    podsim_model_tensor *tensor = PODSIM_NEW(&model->arena, podsim_model_tensor, 1);
    if (!tensor) return NULL;
    *tensor = (podsim_model_tensor){.id = (int32_t)model->tensors.count,
                                    .layout = layout,
                                    .dtype = dtype,
                                    .producer = producer,
                                    .base = tensor};
    PODSIM_APPEND(&model->tensors, tensor); /* NOLINT(bugprone-sizeof-expression): pointers. */
    return model->tensors.failed ? NULL : tensor;
}

/* Copies a draft that has its inputs, and gives it an output. NULL if memory runs out. */
static podsim_layer *new_layer(podsim_model *model, const podsim_layer *draft,
                               podsim_layout output) {
    podsim_layer *layer = podsim_arena_copy(&model->arena, draft, 1, sizeof *draft);
    podsim_model_tensor *y = new_tensor(model, layer, output, draft->compute_type);
    if (!layer || !y) return NULL;
    layer->frame = &model->frame;
    layer->id = (int32_t)model->layers.count;
    layer->tensors[PODSIM_Y] = y;
    layer->output = &y->layout;
    layer->input = layer->tensors[PODSIM_X] ? &layer->tensors[PODSIM_X]->layout : layer->output;
    for (int operand = PODSIM_X; operand <= PODSIM_ADDEND; operand++) {
        podsim_model_tensor *input = layer->tensors[operand];
        if (!input) continue;
        podsim_consumer consumer = {layer, input->consumers};
        input->consumers = podsim_arena_copy(&model->arena, &consumer, 1, sizeof consumer);
        y->needs_gradient |= input->needs_gradient;
    }
    PODSIM_APPEND(&model->layers, layer); /* NOLINT(bugprone-sizeof-expression): pointers. */
    return model->layers.failed || model->arena.failed ? NULL : layer;
}

/* ---- Forward ---- */

static podsim_status check_size(const podsim_layer *layer, const char *what, podsim_shape shape,
                                podsim_error *err) {
    if (podsim_shape_count(shape) <= PODSIM_MAX_TENSOR_ELEMENTS) return PODSIM_OK;
    return PODSIM_REFUSE_LAYER(layer, "type", err,
                               "the %s of %s has more than the limit of %d values; make it "
                               "smaller, or describe the model as a workload for podsim predict",
                               what, layer->name, PODSIM_MAX_TENSOR_ELEMENTS);
}

/* Here and below, *x is the input and becomes the output. */
static podsim_status apply(podsim_model *model, podsim_layer draft, podsim_model_tensor **x,
                           podsim_error *err) {
    const podsim_layer_kind *kind = draft.kind;
    draft.tensors[PODSIM_X] = *x;
    podsim_layer *layer = new_layer(model, &draft, (*x)->layout);
    if (!layer) return PODSIM_OUT_OF_MEMORY(err);
    if (kind->build) PODSIM_TRY(kind->build(layer, err));

    podsim_model_tensor *y = layer->tensors[PODSIM_Y];
    PODSIM_TRY(check_size(layer, "output", y->layout.shape, err));
    for (int i = 0; i < PODSIM_LAYER_VARIABLES; i++) {
        const podsim_variable *variable = &layer->variables[i];
        if (variable->name)
            PODSIM_TRY(check_size(layer, variable->name, variable->layout.shape, err));
        y->needs_gradient |= podsim_variable_is_trained(variable);
    }
    podsim_tensor_sharding sharding = kind->gives == PODSIM_AS_IS      ? y->layout.sharding
                                      : kind->gives == PODSIM_AS_SPLIT ? PODSIM_SPLIT
                                                                       : PODSIM_WHOLE;
    podsim_passes_prepare(layer);
    y->layout = podsim_layout_of(y->layout.shape, sharding, model->frame.cores_per_replica);
    if (kind->views_input) y->base = (*x)->base;
    *x = y;
    return PODSIM_OK;
}

/* An implicit layer, named after the one that it serves. */
static podsim_layer draft_for(const podsim_layer *served, const podsim_layer_kind *kind,
                              const char *role, podsim_dtype type) {
    podsim_layer draft = {.kind = kind, .key = served->key, .compute_type = type};
    snprintf(draft.name, sizeof draft.name, "%.*s %s", PODSIM_LAYER_NAME_BYTES, served->name, role);
    return draft;
}

/* Branches that need the same slice, gather or cast of a tensor share one. */
static podsim_status convert(podsim_model *model, podsim_layer draft, podsim_model_tensor **x,
                             podsim_error *err) {
    for (const podsim_consumer *use = (*x)->consumers; use; use = use->next)
        if (use->layer->kind == draft.kind && use->layer->compute_type == draft.compute_type) {
            *x = use->layer->tensors[PODSIM_Y];
            return PODSIM_OK;
        }
    return apply(model, draft, x, err);
}

static podsim_status reshard(podsim_model *model, const podsim_layer *served,
                             podsim_sharding_rule wanted, podsim_model_tensor **x,
                             podsim_error *err) {
    bool is_split = (*x)->layout.sharding == PODSIM_SPLIT;
    if (model->frame.cores_per_replica == 1) return PODSIM_OK;
    if (wanted == PODSIM_AS_SPLIT && !is_split)
        return convert(model, draft_for(served, &podsim_slice_layer, "slice", (*x)->dtype), x, err);
    if (wanted == PODSIM_AS_WHOLE && is_split)
        return convert(model, draft_for(served, &podsim_gather_layer, "input", (*x)->dtype), x,
                       err);
    return PODSIM_OK;
}

static podsim_status prepare_input(podsim_model *model, const podsim_layer *layer,
                                   podsim_model_tensor **x, podsim_error *err) {
    PODSIM_TRY(reshard(model, layer, layer->kind->takes, x, err));
    if ((*x)->dtype == layer->compute_type) return PODSIM_OK;
    return convert(model, draft_for(layer, &podsim_cast_layer, "cast", layer->compute_type), x,
                   err);
}

static podsim_status move_axis(podsim_model *model, const podsim_layer *served,
                               const podsim_layer_kind *kind, int32_t axis, podsim_model_tensor **x,
                               podsim_error *err) {
    if (axis == (*x)->layout.shape.rank) return PODSIM_OK;
    PODSIM_TRY(reshard(model, served, kind->takes, x, err));
    podsim_layer draft = draft_for(served, kind, "transpose", (*x)->dtype);
    draft.spec.axis = axis;
    return apply(model, draft, x, err);
}

static podsim_status add_layer(podsim_model *model, podsim_layer draft, podsim_model_tensor **x,
                               podsim_error *err) {
    int32_t rank = (*x)->layout.shape.rank;
    int32_t axis = draft.spec.axis > 0 ? draft.spec.axis : rank + 1 + draft.spec.axis;
    if (axis < 1 || axis > rank)
        return PODSIM_REFUSE_LAYER(&draft, "axis", err,
                                   "axis %d is not an axis of the examples, which here have rank "
                                   "%d; use 1 to %d, or -1 for the last",
                                   draft.spec.axis, rank, rank);
    PODSIM_TRY(move_axis(model, &draft, &podsim_axis_last_layer, axis, x, err));
    PODSIM_TRY(prepare_input(model, &draft, x, err));
    if (draft.tensors[PODSIM_ADDEND])
        PODSIM_TRY(prepare_input(model, &draft, &draft.tensors[PODSIM_ADDEND], err));
    PODSIM_TRY(apply(model, draft, x, err));
    if (axis == rank) return PODSIM_OK;
    return move_axis(model, &draft, &podsim_axis_back_layer, axis, x, err);
}

static podsim_status add_loss(podsim_model *model, podsim_model_tensor *logits, podsim_error *err) {
    const podsim_layer loss = {.kind = &podsim_loss_layer,
                               .key = logits->producer->key,
                               .name = "loss",
                               .compute_type = logits->dtype};
    if (model->frame.cores_per_replica > 1) {
        PODSIM_TRY(reshard(model, &loss, PODSIM_AS_SPLIT, &logits, err));
        PODSIM_TRY(apply(model,
                         draft_for(&loss, &podsim_gather_logits_layer, "input", logits->dtype),
                         &logits, err));
    }
    PODSIM_TRY(apply(model, loss, &logits, err));
    model->loss = logits->producer;
    return PODSIM_OK;
}

podsim_status podsim_graph_add_forward(podsim_model *model, const podsim_outline *outline,
                                       podsim_error *err) {
    const podsim_layer draft = {.kind = &podsim_input_layer,
                                .key = "model.layers",
                                .name = "input",
                                .compute_type = model->frame.carrier};
    const podsim_layer *input = new_layer(model, &draft, model->input);
    podsim_model_tensor **outputs =
        PODSIM_NEW(&model->arena, podsim_model_tensor *, outline->count + 1);
    if (!input || !outputs) return PODSIM_OUT_OF_MEMORY(err);
    outputs++;
    outputs[PODSIM_MODEL_INPUT] = input->tensors[PODSIM_Y];
    for (int64_t i = 0; i < outline->count; i++) {
        podsim_outline_entry entry = outline->items[i];
        if (entry.layer.kind == &podsim_residual_layer)
            entry.layer.tensors[PODSIM_ADDEND] = outputs[entry.addend];
        outputs[i] = outputs[entry.input];
        PODSIM_TRY(add_layer(model, entry.layer, &outputs[i], err));
    }
    return add_loss(model, outputs[outline->count - 1], err);
}

/* ---- Backward ---- */

/* Adds what the consumers of a layer's output give it, from the last consumer to the first. */
static bool find_output_gradient(podsim_model *model, podsim_layer *layer) {
    const podsim_model_tensor *y = layer->tensors[PODSIM_Y];
    podsim_model_tensor *sum = y->consumers->layer->tensors[PODSIM_DX];
    for (const podsim_consumer *use = y->consumers->next; use; use = use->next) {
        podsim_layer draft = draft_for(layer, &podsim_residual_layer, "gradient", y->dtype);
        draft.tensors[PODSIM_X] = sum;
        draft.tensors[PODSIM_ADDEND] = use->layer->tensors[PODSIM_DX];
        const podsim_layer *addition = new_layer(model, &draft, sum->layout);
        if (!addition) return false;
        sum = addition->tensors[PODSIM_Y];
    }
    layer->tensors[PODSIM_DY] = sum;
    return true;
}

static bool add_input_gradient(podsim_model *model, podsim_layer *layer) {
    const podsim_model_tensor *x = layer->tensors[PODSIM_X],
                              *addend = layer->tensors[PODSIM_ADDEND];
    if (!x->needs_gradient && !(addend && addend->needs_gradient)) return true;
    podsim_layout layout = x->layout;
    if (layout.sharding == PODSIM_WHOLE && layer != model->loss)
        layout.sharding = PODSIM_PARTIAL_SUM;
    podsim_model_tensor *dx = layer->tensors[PODSIM_DX] =
        new_tensor(model, layer, layout, x->dtype);
    if (dx && layer->kind->views_dy) dx->base = layer->tensors[PODSIM_DY]->base;
    return dx != NULL;
}

podsim_status podsim_graph_add_backward(podsim_model *model, podsim_error *err) {
    for (int32_t id = model->loss->id; id > 0; id--) {
        podsim_layer *layer = model->layers.items[id];
        if (!layer->tensors[PODSIM_Y]->needs_gradient) continue;
        if ((layer != model->loss && !find_output_gradient(model, layer)) ||
            !add_input_gradient(model, layer))
            return PODSIM_OUT_OF_MEMORY(err);
    }
    return PODSIM_OK;
}
