/* Transposes round a batch-norm layer whose channels are not the last axis. The model gives the
 * axis in spec.axis, from 1 for an example's first. */
#include "kernels/array.h"
#include "replica/model/implicit.h"

static podsim_status build_last(podsim_layer *layer, podsim_error *err) {
    (void)err;
    podsim_shape *shape = &layer->output->shape;
    for (int32_t axis = layer->spec.axis; axis < shape->rank; axis++)
        shape->dims[axis - 1] = shape->dims[axis];
    shape->dims[shape->rank - 1] = layer->input->shape.dims[layer->spec.axis - 1];
    return PODSIM_OK;
}

static podsim_status build_back(podsim_layer *layer, podsim_error *err) {
    (void)err;
    podsim_shape *shape = &layer->output->shape;
    for (int32_t axis = shape->rank - 1; axis >= layer->spec.axis; axis--)
        shape->dims[axis] = shape->dims[axis - 1];
    shape->dims[layer->spec.axis - 1] = podsim_shape_columns(layer->input->shape);
    return PODSIM_OK;
}

static void transpose(const podsim_task_args *args, bool backward) {
    const podsim_layer *layer = args->layer;
    bool goes_last = layer->kind == &podsim_axis_last_layer;
    podsim_shape natural = goes_last ? layer->input->shape : layer->output->shape;
    int64_t channels = natural.dims[layer->spec.axis - 1];
    natural.rank = layer->spec.axis - 1;
    int64_t before = podsim_shape_count(natural), after = layer->input->count / before / channels;
    podsim_array_transpose(args->carrier, args->rows * before,
                           goes_last != backward ? channels : after,
                           goes_last != backward ? after : channels, backward ? args->dy : args->x,
                           backward ? args->dx : args->y);
}

static void forward(const podsim_task_args *args) {
    transpose(args, false);
}

static void backward(const podsim_task_args *args) {
    transpose(args, true);
}

#define TASKS                                                                                      \
    {                                                                                              \
        {PODSIM_FORWARD, .on_core = forward}, {                                                    \
            PODSIM_INPUT_GRADIENT(0), .on_core = backward                                          \
        }                                                                                          \
    }

const podsim_layer_kind podsim_axis_last_layer = {
    .takes = PODSIM_AS_WHOLE, .build = build_last, .tasks = TASKS};
const podsim_layer_kind podsim_axis_back_layer = {
    .takes = PODSIM_AS_WHOLE, .build = build_back, .tasks = TASKS};
