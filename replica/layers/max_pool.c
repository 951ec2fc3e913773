/* The largest value of each window of NHWC images. */
#include "replica/layers/window.h"

static podsim_status build(podsim_stage *stage, podsim_error *err) {
    podsim_layer_spec *spec = &stage->spec;
    if (spec->stride < 1) spec->stride = spec->pool_size;
    return podsim_stage_fit_window(stage, "pool_size", spec->pool_size, err);
}

static podsim_demand forward_demand(const podsim_stage *stage) {
    return podsim_stage_streams(stage, 1 + (double)stage->output.count / (double)stage->input.count,
                                1);
}

static void forward(const podsim_view *view) {
    podsim_window window = podsim_stage_window(view->stage, view->stage->spec.pool_size);
    podsim_max_pool(view->carrier, &window, view->rows, view->x, view->y);
}

static podsim_demand backward_demand(const podsim_stage *stage) {
    return podsim_stage_streams(stage, 2 + (double)stage->output.count / (double)stage->input.count,
                                2);
}

static void backward(const podsim_view *view) {
    const podsim_layer_spec *spec = &view->stage->spec;
    podsim_window window = podsim_stage_window(view->stage, spec->pool_size);
    podsim_max_pool_backward(view->carrier, &window, view->rows, view->x, view->dy, view->dx);
    if (spec->stride < spec->pool_size) podsim_view_round_input_gradient(view); /* It has sums. */
}

const podsim_stage_kind podsim_max_pool_stage = {
    .takes = PODSIM_SPLIT,
    .build = build,
    .tasks = {{"forward", PODSIM_PASS_FORWARD, forward_demand, forward, NULL},
              {"input gradient", PODSIM_PASS_INPUT_GRADIENT, backward_demand, backward, NULL}},
};
