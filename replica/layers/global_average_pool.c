/* The mean of each channel over the pixels of NHWC images. */
#include "kernels/layers.h"
#include "replica/layers/stage.h"

static podsim_status build(podsim_stage *stage, podsim_error *err) {
    PODSIM_TRY(podsim_stage_need_image(stage, err));
    stage->output.shape = (podsim_shape){1, {stage->input.shape.dims[2]}};
    return PODSIM_OK;
}

static podsim_demand demand(const podsim_stage *stage) {
    return podsim_stage_streams(stage, 1, 1);
}

static void forward(const podsim_view *view) {
    podsim_layout input = view->stage->input;
    podsim_global_average_pool(view->carrier, view->rows, input.count / input.width, input.width,
                               view->x, view->y);
    podsim_view_round_output(view);
}

static void backward(const podsim_view *view) {
    podsim_layout input = view->stage->input;
    podsim_global_average_pool_backward(view->carrier, view->rows, input.count / input.width,
                                        input.width, view->dy, view->dx);
    podsim_view_round_input_gradient(view);
}

const podsim_stage_kind podsim_global_average_pool_stage = {
    .takes = PODSIM_SPLIT,
    .build = build,
    .tasks = {{"forward", PODSIM_PASS_FORWARD, demand, forward, NULL},
              {"input gradient", PODSIM_PASS_INPUT_GRADIENT, demand, backward, NULL}},
};
