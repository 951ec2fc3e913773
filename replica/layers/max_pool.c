/* The largest value of each window of NHWC images. */
#include "replica/layers/window.h"

static void forward(const podsim_task_args *args) {
    podsim_window window = podsim_layer_window(args->layer, args->layer->spec.pool_size);
    podsim_max_pool(args->carrier, &window, args->rows, args->x, args->y);
}

static void backward(const podsim_task_args *args) {
    const podsim_layer_spec *spec = &args->layer->spec;
    podsim_window window = podsim_layer_window(args->layer, spec->pool_size);
    podsim_max_pool_backward(args->carrier, &window, args->rows, args->x, args->dy, args->dx);
    if (spec->stride < spec->pool_size) podsim_task_round_input_gradient(args); /* It has sums. */
}

const podsim_layer_kind podsim_max_pool_layer = {
    .takes = PODSIM_AS_SPLIT,
    .build = podsim_pool_build,
    .tasks = {{PODSIM_FORWARD, .on_core = forward, .is_fusible = true},
              {PODSIM_INPUT_GRADIENT(PODSIM_OPERAND(X)), .on_core = backward, .is_fusible = true}},
};
