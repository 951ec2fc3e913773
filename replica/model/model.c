#include "replica/model/model.h"

#include "replica/model/graph.h"

static void list_variables(podsim_model *model, bool trained) {
    for (int64_t id = 0; id < model->layers.count; id++)
        for (int i = 0; i < PODSIM_LAYER_VARIABLES; i++) {
            podsim_variable *variable = &model->layers.items[id]->variables[i];
            if (!variable->name || podsim_variable_is_trained(variable) != trained) continue;
            variable->layer = model->layers.items[id];
            variable->offset = model->value_count;
            model->value_count += variable->layout.count;
            model->variables[model->variable_count++] = variable;
        }
}

static podsim_status lay_out(podsim_model *model, podsim_error *err) {
    model->variables =
        PODSIM_NEW(&model->arena, podsim_variable *, PODSIM_LAYER_VARIABLES * model->layers.count);
    if (!model->variables) return PODSIM_OUT_OF_MEMORY(err);
    list_variables(model, true);
    model->trained_variable_count = model->variable_count;
    model->trained_count = model->value_count;
    list_variables(model, false);
    for (int32_t id = model->loss->id; id >= 0; id--) {
        podsim_layer *layer = model->layers.items[id];
        layer->metrics_offset = model->metrics_count;
        model->metrics_count += layer->metrics_count;
        model->scratch_count = PODSIM_MAX(model->scratch_count, layer->scratch_count);
    }
    return PODSIM_OK;
}

podsim_status podsim_model_create(const podsim_model_spec *spec, podsim_model **out,
                                  podsim_error *err) {
    podsim_status status;
    podsim_outline outline = {0};
    podsim_model *model = calloc(1, sizeof *model);
    *out = NULL;
    if (!model) return PODSIM_OUT_OF_MEMORY(err);
    model->frame = spec->frame;
    model->input = podsim_layout_of(spec->input, PODSIM_WHOLE, 1);
    PODSIM_CHECK(podsim_model_outline(model, spec, &outline, err));
    PODSIM_CHECK(podsim_graph_add_forward(model, &outline, err));
    PODSIM_CHECK(podsim_graph_add_backward(model, err));
    PODSIM_CHECK(lay_out(model, err));
    *out = model;
done:
    free(outline.items);
    if (status) podsim_model_destroy(model);
    return status;
}

void podsim_model_destroy(podsim_model *model) {
    if (!model) return;
    free(model->layers.items);
    free(model->tensors.items);
    podsim_arena_release(model->arena);
    free(model);
}
