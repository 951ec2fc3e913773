/* In training, zeroes each value with the probability `rate`, and divides the rest by 1 - rate.
 *
 * A value's draw depends on the seed, the layer, the example's place in the run and the value's
 * place in the example, and so on neither the ranks nor the replicas. The backward pass draws again
 * rather than keep a mask. */
#include "kernels/array.h"
#include "kernels/layers.h"
#include "replica/layers/layer.h"

/* The scratch holds one example's draws, and one core's share of them. */
static podsim_status build(podsim_layer *layer, podsim_error *err) {
    (void)err;
    layer->scratch_count = podsim_shape_count(layer->input->shape) + layer->input->count;
    return PODSIM_OK;
}

static void drop(const podsim_task_args *args, const char *from, char *to) {
    const podsim_layer *layer = args->layer;
    podsim_random random = podsim_layer_random(layer, layer->frame->seed);
    podsim_split split = podsim_layout_split(layer->frame, *layer->input, 1);
    int64_t whole = podsim_shape_count(layer->input->shape), count = layer->input->count;
    bool is_split = layer->frame->cores_per_replica > 1;
    char *share = (char *)args->scratch + (is_split ? (size_t)whole * split.element_bytes : 0);
    for (int64_t row = 0; row < args->rows; row++) {
        int64_t example = args->batch->position + args->first_row + row;
        size_t at = (size_t)(row * count) * split.element_bytes;
        podsim_random_uniform(args->carrier, random, example * whole, whole, 0, 1, args->scratch);
        if (is_split) podsim_split_take(split, args->logical_core, args->scratch, share);
        podsim_dropout(args->carrier, count, layer->spec.rate, share, from + at, to + at);
    }
}

static void forward(const podsim_task_args *args) {
    const void *kept = args->x;
    if (args->mode == PODSIM_MODE_LEARNING) {
        drop(args, args->x, args->y);
        kept = args->y;
    }
    podsim_array_round(args->carrier, args->layer->compute_type,
                       args->rows * args->layer->input->count, kept, args->y);
}

static void backward(const podsim_task_args *args) {
    drop(args, args->dy, args->dx);
    podsim_task_round_input_gradient(args);
}

const podsim_layer_kind podsim_dropout_layer = {
    .takes = PODSIM_AS_SPLIT,
    .build = build,
    .tasks = {{PODSIM_FORWARD, .in_place = true, .on_core = forward, .is_fusible = true},
              {PODSIM_INPUT_GRADIENT(0), .in_place = true, .on_core = backward,
               .is_fusible = true}},
};
