#include "kernels/array.h"
#include "replica/model/implicit.h"

static void forward(const podsim_task_args *args) {
    podsim_array_round(args->carrier, args->layer->compute_type,
                       args->rows * args->layer->input->count, args->x, args->y);
}

static void backward(const podsim_task_args *args) {
    podsim_array_round(args->carrier, args->layer->tensors[PODSIM_X]->dtype,
                       args->rows * args->layer->input->count, args->dy, args->dx);
}

const podsim_layer_kind podsim_cast_layer = {
    .tasks = {{PODSIM_FORWARD, .in_place = true, .on_core = forward},
              {PODSIM_INPUT_GRADIENT(0), .in_place = true, .on_core = backward}},
};
