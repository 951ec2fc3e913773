/* Cross-correlation of NHWC images with a square kernel, plus a bias. */
#include "replica/layers/affine.h"
#include "replica/layers/window.h"

/* With this few output pixels in a replica's batch, its patches take less room than the kernel's
 * gradient. So they are kept, and the all-reduce asks for that gradient piece by piece. */
enum { MOST_ROWS_ON_DEMAND = 32, LEAST_FILTERS_FOR_A_ROW = 4 };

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
    int64_t rows = podsim_affine_rows(layer, layer->frame->rows);
    layer->variables[PODSIM_KERNEL].on_demand =
        rows <= MOST_ROWS_ON_DEMAND && rows * LEAST_FILTERS_FOR_A_ROW <= conv.filters;
    layer->scratch_count = podsim_conv2d_scratch_count(&conv);
    return PODSIM_OK;
}

/* Of one core. */
static int64_t patch_bytes(const podsim_layer *layer) {
    podsim_conv2d conv = conv_of(layer);
    return podsim_size_mul(podsim_conv2d_patches_count(&conv),
                           (int64_t)podsim_dtype_bytes(layer->frame->carrier));
}

static void *allocate(const podsim_layer_instance *instance, podsim_arena *arena) {
    if (!instance->layer->variables[PODSIM_KERNEL].on_demand) return NULL;
    return podsim_arena_alloc(arena, instance->hosting->count,
                              (size_t)patch_bytes(instance->layer));
}

static void *patches_of(const podsim_task_args *args) {
    return (char *)args->instance->state + args->hosted * patch_bytes(args->layer);
}

static void forward(const podsim_task_args *args) {
    podsim_conv2d conv = conv_of(args->layer);
    podsim_conv2d_forward(args->carrier, &conv, args->rows, args->x, args->variables[PODSIM_KERNEL],
                          args->y, args->scratch);
    podsim_affine_finish_output(args);
}

static void gradients(const podsim_task_args *args) {
    podsim_conv2d conv = conv_of(args->layer);
    if (args->gradients[PODSIM_KERNEL])
        podsim_conv2d_kernel_gradient(args->carrier, &conv, args->rows, args->x, args->dy,
                                      args->gradients[PODSIM_KERNEL], args->scratch);
    else
        podsim_conv2d_patches(args->carrier, &conv, args->rows, args->x, patches_of(args));
    podsim_affine_finish_gradients(args);
}

static void kernel_gradient(const podsim_task_args *args, podsim_range range, const void *addend,
                            void *out) {
    podsim_affine_kernel_gradient(args, patches_of(args), range, addend, out);
}

static void input_gradient(const podsim_task_args *args) {
    podsim_conv2d conv = conv_of(args->layer);
    podsim_conv2d_input_gradient(args->carrier, &conv, args->rows, args->dy,
                                 args->variables[PODSIM_KERNEL], args->dx, args->scratch);
    podsim_task_round_input_gradient(args);
}

const podsim_layer_kind podsim_conv2d_layer = {
    PODSIM_AFFINE_KIND(forward, gradients, input_gradient),
    .build = build,
    .allocate = allocate,
    .kernel_gradient = kernel_gradient,
};
