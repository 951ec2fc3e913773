#include "replica/model/outline.h"

#include <podsim/internal/text.h>

/* What a layer inherits from those that hold it. */
typedef struct {
    char key[sizeof((podsim_error *)0)->setting + 1];
    char suffix[PODSIM_LAYER_NAME_BYTES]; /* For its name: "_2" in the second of a repeat. */
    podsim_policy policy;
} scope;

typedef struct {
    podsim_model *model;
    podsim_outline *outline;
    podsim_dtype input_type;
} walk;

static bool is_taken(const podsim_outline *outline, const char *name) {
    for (int64_t i = 0; i < outline->count; i++)
        if (strcmp(outline->items[i].layer.name, name) == 0) return true;
    return false;
}

/* A name becomes a group of the result file, so it must be one step of a path there. */
static podsim_status take_name(const walk *w, const scope *at, podsim_layer *layer,
                               podsim_error *err) {
    const char *name = layer->spec.name;
    if (!name) return PODSIM_OK;
    int length = snprintf(layer->name, sizeof layer->name, "%s%s", name, at->suffix);
    if (!*name || length >= PODSIM_LAYER_NAME_BYTES || strchr(name, '/') || strcmp(name, ".") == 0)
        return PODSIM_REFUSE_LAYER(
            layer, "name", err,
            "'%.80s%s' cannot name a layer; use 1 to %d bytes without a /, and not '.'", name,
            at->suffix, PODSIM_LAYER_NAME_BYTES - 1);
    if (!is_taken(w->outline, layer->name)) return PODSIM_OK;
    return PODSIM_REFUSE_LAYER(layer, "name", err, "another layer is also called '%s'; rename one",
                               layer->name);
}

static void name_the_rest(const podsim_outline *outline) {
    for (int64_t i = 0; i < outline->count; i++) {
        podsim_layer *layer = &outline->items[i].layer;
        int32_t number = 1;
        for (int64_t earlier = 0; earlier < i; earlier++)
            number += outline->items[earlier].layer.kind == layer->kind;
        while (!layer->name[0]) {
            char name[sizeof layer->name];
            snprintf(name, sizeof name, "%s_%d", layer->spec.type, number++);
            if (!is_taken(outline, name)) memcpy(layer->name, name, sizeof name);
        }
    }
}

static podsim_status append(const walk *w, const scope *at, podsim_outline_entry entry,
                            podsim_error *err) {
    podsim_layer *layer = &entry.layer;
    podsim_outline *outline = w->outline;
    if (outline->count == PODSIM_MAX_LAYERS)
        return PODSIM_REFUSE(err, "model.layers",
                             "with its repeats and branches the model has more than the limit of "
                             "%d layers",
                             PODSIM_MAX_LAYERS);
    podsim_policy policy =
        podsim_policy_resolve(at->policy, entry.input == PODSIM_MODEL_INPUT
                                              ? w->input_type
                                              : outline->items[entry.input].layer.compute_type);
    layer->number = (int32_t)outline->count;
    layer->compute_type = policy.compute;
    layer->variable_type = policy.variable;
    w->model->scales_loss |= policy.scales_loss;
    if (policy.compute == PODSIM_FLOAT64) w->model->frame.carrier = PODSIM_FLOAT64;
    PODSIM_TRY(take_name(w, at, layer, err));
    PODSIM_APPEND(outline, entry);
    return outline->failed ? PODSIM_OUT_OF_MEMORY(err) : PODSIM_OK;
}

static podsim_status add_list(const walk *w, const scope *outer, const char *key,
                              podsim_layer_specs list, int32_t *last, podsim_error *err);

/* *last is the entry whose output the layer takes, and then the one that gives its own. */
static podsim_status add_once(const walk *w, const scope *at, const podsim_layer_spec *spec,
                              int32_t *last, podsim_error *err) {
    int type;
    PODSIM_TRY(podsim_names_find(podsim_layer_type_names(), "layer", spec->type, &type, err));
    podsim_outline_entry entry = {.layer = {.kind = podsim_layer_types[type].kind,
                                            .spec = *spec,
                                            .key = podsim_arena_text(&w->model->arena, at->key)},
                                  .addend = *last};
    if (!entry.layer.key) return PODSIM_OUT_OF_MEMORY(err);
    if (spec->layers.items && spec->layers.count == 0)
        return PODSIM_REFUSE_LAYER(&entry.layer, "layers", err,
                                   "this %s holds no layers; list some, or remove it", spec->type);
    PODSIM_TRY(add_list(w, at, "layers", spec->layers, last, err));
    PODSIM_TRY(add_list(w, at, "shortcut", spec->shortcut, &entry.addend, err));
    if (!entry.layer.kind) return PODSIM_OK;
    entry.input = *last;
    *last = (int32_t)w->outline->count;
    return append(w, at, entry, err);
}

static podsim_status add_list(const walk *w, const scope *outer, const char *key,
                              podsim_layer_specs list, int32_t *last, podsim_error *err) {
    for (int32_t i = 0; list.items && i < list.count; i++) {
        const podsim_layer_spec *spec = &list.items[i];
        for (int32_t turn = 1; turn <= PODSIM_MAX(spec->repeat, 1); turn++) {
            scope at = *outer;
            PODSIM_APPEND_TEXT(at.key, ".%s.%d", key, i);
            if (spec->repeat > 0) PODSIM_APPEND_TEXT(at.suffix, "_%d", turn);
            if (spec->policy) PODSIM_TRY(podsim_policy_parse(spec->policy, &at.policy, err));
            PODSIM_TRY(add_once(w, &at, spec, last, err));
        }
    }
    return PODSIM_OK;
}

podsim_status podsim_model_outline(podsim_model *model, const podsim_model_spec *spec,
                                   podsim_outline *outline, podsim_error *err) {
    model->frame.carrier = PODSIM_FLOAT32;
    PODSIM_TRY(add_list(&(walk){model, outline, spec->input_type},
                        &(scope){.key = "model", .policy = spec->policy}, "layers", spec->layers,
                        &(int32_t){PODSIM_MODEL_INPUT}, err));
    name_the_rest(outline);
    return PODSIM_OK;
}
