/* y = max(x, 0), with a slope of 0 at 0. */
#include "kernels/layers.h"
#include "replica/layers/layer.h"

static void forward(const podsim_task_args *args) {
    podsim_relu(args->carrier, args->rows * args->layer->input->count, args->x, args->y);
}

static void backward(const podsim_task_args *args) {
    podsim_relu_backward(args->carrier, args->rows * args->layer->input->count, args->y, args->dy,
                         args->dx);
}

const podsim_layer_kind podsim_relu_layer = {
    .takes = PODSIM_AS_SPLIT,
    .tasks = {{PODSIM_FORWARD, .in_place = true, .on_core = forward, .is_fusible = true},
              {PODSIM_INPUT_GRADIENT(PODSIM_OPERAND(Y)), .in_place = true, .on_core = backward,
               .is_fusible = true}},
};
