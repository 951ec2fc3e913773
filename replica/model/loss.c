/* The loss and its gradient, in one pass and in the carrier. Every core of a replica computes them
 * from the whole logits. */
#include <inttypes.h>

#include "kernels/array.h"
#include "replica/model/glue.h"

static podsim_status build(podsim_stage *stage, podsim_error *err) {
    const podsim_model_frame *frame = stage->frame;
    if (stage->input.shape.rank != 1)
        return podsim_stage_refuse(stage, "type", err,
                                   "the last layer must give one logit for each class, but its "
                                   "output has rank %d; put a flatten layer before the dense ones, "
                                   "or end with global_average_pool",
                                   stage->input.shape.rank);
    if (frame->loss->takes_pos_weight && frame->pos_weight_count != 1 &&
        frame->pos_weight_count != stage->input.count)
        return PODSIM_REFUSE(err, "model.pos_weight",
                             "%" PRId64 " values for %" PRId64
                             " classes; give one, or one for each class",
                             frame->pos_weight_count, stage->input.count);
    stage->metrics_count = PODSIM_LOSS_METRICS;
    return PODSIM_OK;
}

static podsim_status start(podsim_station *station, const podsim_plan *const *plans,
                           podsim_arena *arena, podsim_error *err) {
    (void)plans;
    const podsim_model_frame *frame = station->stage->frame;
    station->state =
        podsim_arena_alloc(arena, frame->pos_weight_count, podsim_dtype_bytes(frame->carrier));
    if (!station->state) return PODSIM_OUT_OF_MEMORY(err);
    podsim_array_store(PODSIM_FLOAT64, frame->carrier, frame->pos_weight_count, frame->pos_weight,
                       station->state);
    return PODSIM_OK;
}

static podsim_demand demand(const podsim_stage *stage) {
    return podsim_stage_streams(stage, 3, 8);
}

static void compute(const podsim_view *view) {
    const podsim_model_frame *frame = view->stage->frame;
    podsim_loss_args args = {.rows = view->rows,
                             .classes = view->stage->input.count,
                             .logits = view->x,
                             .labels = view->labels,
                             .label_dtype = PODSIM_INT32,
                             .pos_weight = view->state,
                             .pos_weight_count = frame->pos_weight_count,
                             .gradient_scale = view->gradient_scale,
                             .gradient = view->learning ? view->dx : NULL};
    view->metrics[PODSIM_METRIC_LOSS] = frame->loss->compute(view->carrier, &args);
    if (args.gradient) podsim_view_round_input_gradient(view);
    view->metrics[PODSIM_METRIC_CORRECT] =
        view->learning ? 0 : (double)podsim_loss_count_correct(frame->loss, view->carrier, &args);
}

const podsim_stage_kind podsim_loss_stage = {
    .build = build,
    .tasks = {{"and its gradient", PODSIM_PASS_FORWARD, demand, compute, NULL}},
    .start = start,
};
