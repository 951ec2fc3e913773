/* Transposes round a batch-norm layer whose channels are not the last axis. The model gives the
 * axis in spec.axis, from 1 for an example's first. */
#include "kernels/array.h"
#include "replica/model/glue.h"

static podsim_status build_last(podsim_stage *stage, podsim_error *err) {
    (void)err;
    podsim_shape *shape = &stage->output.shape;
    for (int32_t axis = stage->spec.axis; axis < shape->rank; axis++)
        shape->dims[axis - 1] = shape->dims[axis];
    shape->dims[shape->rank - 1] = stage->input.shape.dims[stage->spec.axis - 1];
    return PODSIM_OK;
}

static podsim_status build_back(podsim_stage *stage, podsim_error *err) {
    (void)err;
    podsim_shape *shape = &stage->output.shape;
    for (int32_t axis = shape->rank - 1; axis >= stage->spec.axis; axis--)
        shape->dims[axis] = shape->dims[axis - 1];
    shape->dims[stage->spec.axis - 1] = stage->input.shape.dims[shape->rank - 1];
    return PODSIM_OK;
}

static void transpose(const podsim_view *view, bool backward) {
    const podsim_stage *stage = view->stage;
    bool goes_last = stage->kind == &podsim_axis_last_stage;
    podsim_shape natural = goes_last ? stage->input.shape : stage->output.shape;
    int64_t channels = natural.dims[stage->spec.axis - 1];
    natural.rank = stage->spec.axis - 1;
    int64_t before = podsim_shape_count(natural), after = stage->input.count / before / channels;
    podsim_array_transpose(view->carrier, view->rows * before,
                           goes_last != backward ? channels : after,
                           goes_last != backward ? after : channels, backward ? view->dy : view->x,
                           backward ? view->dx : view->y);
}

static void forward(const podsim_view *view) {
    transpose(view, false);
}

static void backward(const podsim_view *view) {
    transpose(view, true);
}

/* A compiler would choose the layout to suit, so these take no simulated time. */
#define TASKS                                                                                      \
    {                                                                                              \
        {"forward", PODSIM_PASS_FORWARD, NULL, forward, NULL},                                     \
            {"input gradient", PODSIM_PASS_INPUT_GRADIENT, NULL, backward, NULL},                  \
    }

const podsim_stage_kind podsim_axis_last_stage = {
    .takes = PODSIM_WHOLE, .build = build_last, .tasks = TASKS};
const podsim_stage_kind podsim_axis_back_stage = {
    .takes = PODSIM_WHOLE, .build = build_back, .tasks = TASKS};
