/* The mean of each channel over the pixels of NHWC images. */
#include "kernels/layers.h"
#include "replica/layers/layer.h"

static podsim_status build(podsim_layer *layer, podsim_error *err) {
    PODSIM_TRY(podsim_layer_need_image(layer, err));
    layer->output->shape = (podsim_shape){1, {layer->input->shape.dims[2]}};
    return PODSIM_OK;
}

static void forward(const podsim_task_args *args) {
    const podsim_layout *input = args->layer->input;
    podsim_global_average_pool(args->carrier, args->rows, podsim_layout_positions(input),
                               input->width, args->x, args->y);
    podsim_task_round_output(args);
}

static void backward(const podsim_task_args *args) {
    const podsim_layout *input = args->layer->input;
    podsim_global_average_pool_backward(args->carrier, args->rows, podsim_layout_positions(input),
                                        input->width, args->dy, args->dx);
    podsim_task_round_input_gradient(args);
}

const podsim_layer_kind podsim_global_average_pool_layer = {
    .takes = PODSIM_AS_SPLIT,
    .build = build,
    .tasks = {{PODSIM_FORWARD, .on_core = forward, .is_fusible = true},
              {PODSIM_INPUT_GRADIENT(0), .on_core = backward, .is_fusible = true}},
};
