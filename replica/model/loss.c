/* The loss and its gradient, in one pass and in the carrier. Every core of a replica computes them
 * from the whole logits. */
#include "kernels/array.h"
#include "kernels/losses.h"
#include "replica/labels.h"
#include "replica/model/implicit.h"

static podsim_status build(podsim_layer *layer, podsim_error *err) {
    const podsim_model_frame *frame = layer->frame;
    if (layer->input->shape.rank != 1)
        return PODSIM_REFUSE_LAYER(layer, "type", err,
                                   "the last layer must give one logit for each class, but its "
                                   "output has rank %d; put a flatten layer before the dense ones, "
                                   "or end with global_average_pool",
                                   layer->input->shape.rank);
    if (frame->loss->takes_pos_weight &&
        podsim_pos_weight_check(frame->pos_weight_count, layer->input->count, err))
        return podsim_error_blame(err, "model.pos_weight");
    layer->metrics_count = PODSIM_LOSS_METRICS;
    if (frame->label_smoothing > 0)
        layer->scratch_count = podsim_size_mul(frame->rows, layer->input->count);
    return PODSIM_OK;
}

/* The state is pos_weight in the carrier. */
static void *allocate(const podsim_layer_instance *instance, podsim_arena *arena) {
    const podsim_model_frame *frame = instance->layer->frame;
    void *weights =
        podsim_arena_alloc(arena, frame->pos_weight_count, podsim_dtype_bytes(frame->carrier));
    if (weights)
        podsim_array_store(PODSIM_FLOAT64, frame->carrier, frame->pos_weight_count,
                           frame->pos_weight, weights);
    return weights;
}

/* As in Keras, a label z becomes (1 - s) z + s / classes, where a sigmoid has two classes. */
static double smoothed_loss(const podsim_task_args *args, podsim_loss_args operands) {
    const podsim_loss *loss = args->layer->frame->loss;
    double smoothing = args->layer->frame->label_smoothing;
    double least = smoothing / (loss->per_element ? 2 : (double)operands.classes);
    operands.labels = args->scratch;
    if (loss->labels == PODSIM_LABELS_DENSE) {
        podsim_array_load(args->carrier, args->carrier, operands.rows * operands.classes,
                          args->labels, 1 - smoothing, least, args->scratch);
        return loss->compute(args->carrier, &operands);
    }
    for (int64_t row = 0; row < operands.rows; row++)
        podsim_array_one_hot(args->carrier, operands.classes, row,
                             ((const int32_t *)args->labels)[row], least, 1 - smoothing + least,
                             args->scratch);
    return podsim_softmax_cross_entropy_with_logits(args->carrier, &operands);
}

static void compute(const podsim_task_args *args) {
    const podsim_model_frame *frame = args->layer->frame;
    bool learning = args->mode == PODSIM_MODE_LEARNING;
    podsim_loss_args operands = {.rows = args->rows,
                                 .classes = args->layer->input->count,
                                 .logits = args->x,
                                 .labels = args->labels,
                                 .label_dtype = PODSIM_INT32,
                                 .pos_weight = args->instance->state,
                                 .pos_weight_count = frame->pos_weight_count,
                                 .gradient_scale = args->gradient_scale,
                                 .gradient = learning ? args->dx : NULL};
    args->metrics[PODSIM_METRIC_LOSS] = frame->label_smoothing > 0
                                            ? smoothed_loss(args, operands)
                                            : frame->loss->compute(args->carrier, &operands);
    if (operands.gradient) podsim_task_round_input_gradient(args);
    args->metrics[PODSIM_METRIC_CORRECT] =
        learning ? 0 : (double)podsim_loss_count_correct(frame->loss, args->carrier, &operands);
}

/* A node is named after its layer and its task, so this one is "loss and its gradient". */
const podsim_layer_kind podsim_loss_layer = {
    .build = build,
    .tasks = {{PODSIM_TASK("and its gradient", FORWARD, PODSIM_OPERAND(X), PODSIM_OPERAND(DX)),
               .on_core = compute, .is_fusible = true}},
    .allocate = allocate,
};
