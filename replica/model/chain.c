/* From a list of layers to a chain of stages, each of which gets the input that it takes. */
#include <inttypes.h>

#include "replica/model/glue.h"
#include "replica/model/model.h"

/* A layer, two moves of an axis, a cast, and a slice or gather before three of them. */
enum { MOST_STAGES_OF_A_LAYER = 7 };

typedef struct {
    podsim_model *model;
    podsim_layout layout; /* Of the last stage's output. */
    podsim_dtype type;
    bool learns;
    int32_t layer;
    const char *name; /* The layer's. */
} chain;

static podsim_status check_size(const podsim_stage *stage, const char *what, podsim_shape shape,
                                podsim_error *err) {
    if (podsim_shape_count(shape) <= PODSIM_MAX_TENSOR_ELEMENTS) return PODSIM_OK;
    return podsim_stage_refuse(stage, "type", err,
                               "the %s of %s has more than the limit of %d values; make it "
                               "smaller, or describe the model as a workload for podsim predict",
                               what, stage->name, PODSIM_MAX_TENSOR_ELEMENTS);
}

/* Appends a stage whose kind, spec and types are filled in. */
static podsim_status append(chain *c, podsim_stage draft, const char *suffix, podsim_error *err) {
    podsim_stage *stage = &c->model->stages[c->model->stage_count++];
    const podsim_stage_kind *kind = draft.kind;
    *stage = draft;
    stage->frame = &c->model->frame;
    stage->layer = c->layer;
    snprintf(stage->name, sizeof stage->name, "%s%s", c->name, suffix);
    stage->input_type = c->type;
    stage->input = stage->output = c->layout;
    stage->passes_gradient = c->learns;
    if (kind->build) PODSIM_TRY(kind->build(stage, err));

    PODSIM_TRY(check_size(stage, "output", stage->output.shape, err));
    for (int i = 0; i < PODSIM_STAGE_VARIABLES; i++) {
        const podsim_variable *variable = &stage->variables[i];
        if (!variable->name) continue;
        PODSIM_TRY(check_size(stage, variable->name, variable->layout.shape, err));
        c->learns |= variable->role != PODSIM_VARIABLE_MOVING;
    }
    bool is_split = kind->gives == PODSIM_AS_IS ? c->layout.is_split : kind->gives == PODSIM_SPLIT;
    c->layout = stage->output = podsim_layout_of(stage->frame, stage->output.shape, is_split);
    c->type = stage->compute_type;
    return PODSIM_OK;
}

static podsim_status append_glue(chain *c, const podsim_stage_kind *kind, const char *suffix,
                                 podsim_error *err) {
    return append(c, (podsim_stage){.kind = kind, .compute_type = c->type}, suffix, err);
}

static podsim_status share_as(chain *c, podsim_sharing wanted, podsim_error *err) {
    if (c->model->frame.cores_per_replica == 1) return PODSIM_OK;
    if (wanted == PODSIM_SPLIT && !c->layout.is_split)
        return append_glue(c, &podsim_slice_stage, " slice", err);
    if (wanted == PODSIM_WHOLE && c->layout.is_split)
        return append_glue(c, &podsim_gather_stage, " input", err);
    return PODSIM_OK;
}

static podsim_status move_axis(chain *c, const podsim_stage_kind *kind, int32_t axis,
                               podsim_error *err) {
    if (axis == c->layout.shape.rank) return PODSIM_OK;
    PODSIM_TRY(share_as(c, kind->takes, err));
    return append(c, (podsim_stage){.kind = kind, .spec.axis = axis, .compute_type = c->type},
                  " transpose", err);
}

static podsim_status append_layer(chain *c, podsim_stage draft, podsim_error *err) {
    int32_t rank = c->layout.shape.rank;
    int32_t axis = draft.spec.axis > 0 ? draft.spec.axis : rank + 1 + draft.spec.axis;
    if (axis < 1 || axis > rank)
        return podsim_stage_refuse(&draft, "axis", err,
                                   "axis %d is not an axis of the examples, which here have rank "
                                   "%d; use 1 to %d, or -1 for the last",
                                   draft.spec.axis, rank, rank);
    PODSIM_TRY(move_axis(c, &podsim_axis_last_stage, axis, err));
    PODSIM_TRY(share_as(c, draft.kind->takes, err));
    if (draft.compute_type != c->type)
        PODSIM_TRY(append(
            c, (podsim_stage){.kind = &podsim_cast_stage, .compute_type = draft.compute_type},
            " cast", err));
    PODSIM_TRY(append(c, draft, "", err));
    return axis == rank ? PODSIM_OK : move_axis(c, &podsim_axis_back_stage, axis, err);
}

static podsim_status append_loss(chain *c, podsim_error *err) {
    c->name = "loss";
    if (c->model->frame.cores_per_replica > 1) {
        PODSIM_TRY(share_as(c, PODSIM_SPLIT, err));
        PODSIM_TRY(append_glue(c, &podsim_gather_logits_stage, " input", err));
    }
    return append_glue(c, &podsim_loss_stage, "", err);
}

static bool is_taken(const podsim_stage *drafts, int32_t count, const char *name) {
    for (int32_t i = 0; i < count; i++)
        if (strcmp(drafts[i].name, name) == 0) return true;
    return false;
}

/* A name becomes a group of the result file, so it must be one step of a path there. */
static podsim_status name_layers(podsim_stage *drafts, int32_t count, podsim_error *err) {
    for (int32_t i = 0; i < count; i++) {
        const char *name = drafts[i].spec.name;
        if (!name) continue;
        if (!*name || strlen(name) >= PODSIM_LAYER_NAME_BYTES || strchr(name, '/') ||
            strcmp(name, ".") == 0)
            return podsim_stage_refuse(
                &drafts[i], "name", err,
                "'%.80s' cannot name a layer; use 1 to %d bytes without a /, and not '.'", name,
                PODSIM_LAYER_NAME_BYTES - 1);
        if (is_taken(drafts, i, name))
            return podsim_stage_refuse(&drafts[i], "name", err,
                                       "an earlier layer is also called '%s'; rename one", name);
        snprintf(drafts[i].name, sizeof drafts[i].name, "%s", name);
    }
    for (int32_t i = 0; i < count; i++) {
        int32_t number = 1;
        for (int32_t earlier = 0; earlier < i; earlier++)
            number += drafts[earlier].kind == drafts[i].kind;
        while (!drafts[i].name[0]) {
            char name[sizeof drafts[i].name];
            snprintf(name, sizeof name, "%s_%d", drafts[i].spec.type, number++);
            if (!is_taken(drafts, count, name)) memcpy(drafts[i].name, name, sizeof name);
        }
    }
    return PODSIM_OK;
}

/* Finds each layer's kind and types, and from those the model's carrier. */
static podsim_status draft_layers(podsim_model *model, const podsim_model_spec *spec,
                                  podsim_stage *drafts, podsim_error *err) {
    podsim_dtype seen = spec->input_type;
    model->frame.carrier = PODSIM_FLOAT32;
    for (int32_t i = 0; i < spec->layer_count; i++) {
        const podsim_layer_spec *layer = &spec->layers[i];
        podsim_policy policy = spec->policy;
        int type;
        PODSIM_TRY(podsim_names_find(podsim_layer_type_names(), "layer", layer->type, &type, err));
        if (layer->policy) PODSIM_TRY(podsim_policy_parse(layer->policy, &policy, err));
        policy = podsim_policy_resolve(policy, seen);
        drafts[i] = (podsim_stage){.kind = podsim_layer_types[type].kind,
                                   .spec = *layer,
                                   .layer = i,
                                   .compute_type = policy.compute,
                                   .variable_type = policy.variable};
        seen = policy.compute;
        model->scales_loss |= policy.scales_loss;
        if (seen == PODSIM_FLOAT64) model->frame.carrier = PODSIM_FLOAT64;
    }
    return name_layers(drafts, spec->layer_count, err);
}

podsim_status podsim_model_chain(podsim_model *model, const podsim_model_spec *spec,
                                 podsim_error *err) {
    podsim_stage *drafts = PODSIM_NEW(&model->arena, podsim_stage, spec->layer_count);
    model->stages = PODSIM_NEW(&model->arena, podsim_stage,
                               MOST_STAGES_OF_A_LAYER * ((int64_t)spec->layer_count + 1));
    if (!drafts || !model->stages) return PODSIM_OUT_OF_MEMORY(err);
    PODSIM_TRY(draft_layers(model, spec, drafts, err));
    model->input = podsim_layout_of(&model->frame, spec->input, false);
    chain c = {.model = model, .layout = model->input, .type = model->frame.carrier};
    for (int32_t i = 0; i < spec->layer_count; i++) {
        c.layer = i;
        c.name = drafts[i].name;
        PODSIM_TRY(append_layer(&c, drafts[i], err));
    }
    return append_loss(&c, err);
}
