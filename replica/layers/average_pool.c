/* The mean of each window of NHWC images. As in Keras, `same` padding is left out of the mean; as
 * in PyTorch, a number of zeros is counted. */
#include "replica/layers/window.h"

static bool counts_padding(const podsim_layer *layer) {
    return layer->spec.padding != PODSIM_PADDING_SAME;
}

static void forward(const podsim_task_args *args) {
    podsim_window window = podsim_layer_window(args->layer, args->layer->spec.pool_size);
    podsim_average_pool(args->carrier, &window, counts_padding(args->layer), args->rows, args->x,
                        args->y);
    podsim_task_round_output(args);
}

static void backward(const podsim_task_args *args) {
    podsim_window window = podsim_layer_window(args->layer, args->layer->spec.pool_size);
    podsim_average_pool_backward(args->carrier, &window, counts_padding(args->layer), args->rows,
                                 args->dy, args->dx);
    podsim_task_round_input_gradient(args);
}

const podsim_layer_kind podsim_average_pool_layer = {
    .takes = PODSIM_AS_SPLIT,
    .build = podsim_pool_build,
    .tasks = {{PODSIM_FORWARD, .on_core = forward, .is_fusible = true},
              {PODSIM_INPUT_GRADIENT(0), .on_core = backward, .is_fusible = true}},
};
