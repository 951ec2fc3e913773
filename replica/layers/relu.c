/* y = max(x, 0), with a slope of 0 at 0. */
#include "kernels/layers.h"
#include "replica/layers/stage.h"

static podsim_status build(podsim_stage *stage, podsim_error *err) {
    (void)err;
    stage->in_place = true;
    return PODSIM_OK;
}

static podsim_demand forward_demand(const podsim_stage *stage) {
    return podsim_stage_streams(stage, 2, 1);
}

static void forward(const podsim_view *view) {
    podsim_relu(view->carrier, view->rows * view->stage->input.count, view->x, view->y);
}

static podsim_demand backward_demand(const podsim_stage *stage) {
    return podsim_stage_streams(stage, 3, 1);
}

static void backward(const podsim_view *view) {
    podsim_relu_backward(view->carrier, view->rows * view->stage->input.count, view->y, view->dy,
                         view->dx);
}

const podsim_stage_kind podsim_relu_stage = {
    .takes = PODSIM_SPLIT,
    .build = build,
    .tasks = {{"forward", PODSIM_PASS_FORWARD, forward_demand, forward, NULL},
              {"input gradient", PODSIM_PASS_INPUT_GRADIENT, backward_demand, backward, NULL}},
};
