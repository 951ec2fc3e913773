/* Cross-correlation of NHWC images with a square kernel, plus a bias. */
#include "replica/layers/affine.h"
#include "replica/layers/window.h"

static podsim_conv2d conv_of(const podsim_stage *stage) {
    return (podsim_conv2d){podsim_stage_window(stage, stage->spec.kernel_size),
                           stage->variables[PODSIM_KERNEL].layout.width};
}

static podsim_status build(podsim_stage *stage, podsim_error *err) {
    podsim_layer_spec *spec = &stage->spec;
    spec->stride = PODSIM_MAX(spec->stride, 1);
    PODSIM_TRY(podsim_stage_fit_window(stage, "kernel_size", spec->kernel_size, err));
    stage->output.shape.dims[2] = spec->filters;
    podsim_affine_declare(stage, (podsim_shape){4,
                                                {spec->kernel_size, spec->kernel_size,
                                                 stage->input.shape.dims[2], spec->filters}});
    podsim_conv2d conv = conv_of(stage);
    stage->scratch_count = podsim_conv2d_scratch_count(&conv);
    return PODSIM_OK;
}

static void forward(const podsim_view *view) {
    podsim_conv2d conv = conv_of(view->stage);
    podsim_conv2d_forward(view->carrier, &conv, view->rows, view->x, view->variables[PODSIM_KERNEL],
                          view->y, view->scratch);
    podsim_affine_finish_output(view);
}

static void gradients(const podsim_view *view) {
    podsim_conv2d conv = conv_of(view->stage);
    podsim_conv2d_kernel_gradient(view->carrier, &conv, view->rows, view->x, view->dy,
                                  view->gradients[PODSIM_KERNEL], view->scratch);
    podsim_affine_finish_gradients(view);
}

static void input_gradient(const podsim_view *view) {
    podsim_conv2d conv = conv_of(view->stage);
    podsim_conv2d_input_gradient(view->carrier, &conv, view->rows, view->dy,
                                 view->variables[PODSIM_KERNEL], view->dx, view->scratch);
    podsim_view_round_input_gradient(view);
}

const podsim_stage_kind podsim_conv2d_stage = {
    .takes = PODSIM_WHOLE,
    .gives = PODSIM_SPLIT,
    .build = build,
    .tasks = {{"forward", PODSIM_PASS_FORWARD, podsim_affine_forward_demand, forward, NULL},
              {"weight gradient", PODSIM_PASS_BACKWARD, podsim_affine_kernel_demand, gradients,
               NULL},
              {"input gradient", PODSIM_PASS_INPUT_GRADIENT, podsim_affine_input_demand,
               input_gradient, NULL}},
};
