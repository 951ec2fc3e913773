#include "replica/model/model.h"

static void list_variables(podsim_model *model, bool moving) {
    for (podsim_stage *stage = model->stages; stage < model->stages + model->stage_count; stage++)
        for (int i = 0; i < PODSIM_STAGE_VARIABLES; i++) {
            podsim_variable *variable = &stage->variables[i];
            if (!variable->name || (variable->role == PODSIM_VARIABLE_MOVING) != moving) continue;
            variable->stage = stage;
            variable->offset = model->value_count;
            variable->gradient_offset = model->stored_gradient_count;
            model->value_count += variable->layout.count;
            if (!moving && !variable->on_demand)
                model->stored_gradient_count += variable->layout.count;
            model->variables[model->variable_count++] = variable;
        }
}

static void lay_out(podsim_model *model) {
    list_variables(model, false);
    model->trained_variable_count = model->variable_count;
    model->trained_count = model->value_count;
    list_variables(model, true);
    for (int32_t i = model->stage_count - 1; i >= 0; i--) {
        podsim_stage *stage = &model->stages[i];
        stage->metrics_offset = model->metrics_count;
        model->metrics_count += stage->metrics_count;
        model->scratch_count = PODSIM_MAX(model->scratch_count, stage->scratch_count);
    }
}

static void list_actions(podsim_model *model, int32_t index, bool backward) {
    const podsim_stage *stage = &model->stages[index];
    bool has_gradient = index + 1 < model->stage_count && stage[1].passes_gradient;
    for (int i = 0; i < PODSIM_STAGE_TASKS && stage->kind->tasks[i].name; i++) {
        const podsim_task *task = &stage->kind->tasks[i];
        bool wanted = task->pass == PODSIM_PASS_BACKWARD ? backward && has_gradient
                      : task->pass == PODSIM_PASS_INPUT_GRADIENT
                          ? backward && stage->passes_gradient
                          : !backward;
        if (wanted) PODSIM_APPEND(&model->actions, (podsim_action){index, task});
    }
}

podsim_status podsim_model_create(const podsim_model_spec *spec, podsim_model **out,
                                  podsim_error *err) {
    podsim_status status;
    podsim_model *model = calloc(1, sizeof *model);
    *out = NULL;
    if (!model) return PODSIM_OUT_OF_MEMORY(err);
    model->frame = spec->frame;
    PODSIM_CHECK(podsim_model_chain(model, spec, err));
    for (int32_t i = 0; i < model->stage_count; i++) list_actions(model, i, false);
    for (int32_t i = model->stage_count - 1; i >= 0; i--) list_actions(model, i, true);
    model->variables = PODSIM_NEW(&model->arena, podsim_variable *,
                                  (int64_t)PODSIM_STAGE_VARIABLES * model->stage_count);
    PODSIM_CHECK(model->variables && !model->actions.failed ? PODSIM_OK
                                                            : PODSIM_OUT_OF_MEMORY(err));
    lay_out(model);
    *out = model;
done:
    if (status) podsim_model_destroy(model);
    return status;
}

void podsim_model_destroy(podsim_model *model) {
    if (!model) return;
    free(model->actions.items);
    podsim_arena_release(model->arena);
    free(model);
}
