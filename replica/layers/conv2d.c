/* Cross-correlation of NHWC images with a square kernel, plus a bias. */
#include "replica/layers/affine.h"
#include "replica/layers/window.h"

static podsim_conv2d conv_of(const podsim_layer *layer) {
    return (podsim_conv2d){podsim_layer_window(layer, layer->spec.kernel_size),
                           layer->variables[PODSIM_KERNEL].layout.width, layer->frame->rows};
}

static podsim_status build(podsim_layer *layer, podsim_error *err) {
    podsim_layer_spec *spec = &layer->spec;
    spec->stride = PODSIM_MAX(spec->stride, 1);
    PODSIM_TRY(podsim_layer_fit_window(layer, "kernel_size", spec->kernel_size, err));
    layer->output->shape.dims[2] = spec->filters;
    podsim_affine_declare(layer, (podsim_shape){4,
                                                {spec->kernel_size, spec->kernel_size,
                                                 layer->input->shape.dims[2], spec->filters}});
    podsim_conv2d conv = conv_of(layer);
    layer->scratch_count = podsim_conv2d_scratch_count(&conv);
    return PODSIM_OK;
}

static void forward(const podsim_task_args *args) {
    podsim_conv2d conv = conv_of(args->layer);
    podsim_conv2d_forward(args->carrier, &conv, args->rows, args->x, args->variables[PODSIM_KERNEL],
                          args->y, args->scratch);
    podsim_affine_finish_output(args);
}

static void gradients(const podsim_task_args *args) {
    podsim_conv2d conv = conv_of(args->layer);
    podsim_conv2d_kernel_gradient(args->carrier, &conv, args->rows, args->x, args->dy,
                                  args->gradients[PODSIM_KERNEL], args->scratch);
    podsim_affine_finish_gradients(args);
}

static void input_gradient(const podsim_task_args *args) {
    podsim_conv2d conv = conv_of(args->layer);
    podsim_conv2d_input_gradient(args->carrier, &conv, args->rows, args->dy,
                                 args->variables[PODSIM_KERNEL], args->dx, args->scratch);
    podsim_task_round_input_gradient(args);
}

const podsim_layer_kind podsim_conv2d_layer = {
    .takes = PODSIM_AS_WHOLE,
    .gives = PODSIM_AS_SPLIT,
    .build = build,
    .tasks = PODSIM_AFFINE_TASKS(forward, gradients, input_gradient),
};
