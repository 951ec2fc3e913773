#include "replica/layers/affine.h"

#include "kernels/array.h"
#include "kernels/layers.h"

void podsim_affine_declare(podsim_layer *layer, podsim_shape kernel) {
    int32_t inputs = kernel.dims[kernel.rank - 2], outputs = kernel.dims[kernel.rank - 1];
    double window = (double)podsim_shape_count(kernel) / inputs / outputs;
    double glorot = sqrt(6 / (window * ((double)inputs + outputs)));
    layer->variables[PODSIM_KERNEL] =
        podsim_layer_variable(layer, "kernel", PODSIM_VARIABLE_KERNEL, kernel, glorot);
    if (layer->spec.use_bias)
        layer->variables[PODSIM_BIAS] = podsim_layer_variable(
            layer, "bias", PODSIM_VARIABLE_TRAINED, (podsim_shape){1, {outputs}}, 0);
}

typedef enum { POSITIONS, FEATURES, DEPTH } extent;

/* All three products have the same extents, in different roles, and move the kernel or its
 * gradient through HBM. */
static podsim_compute product(const podsim_layer *layer, extent rows, extent columns,
                              extent depth) {
    const podsim_layout *kernel = &layer->variables[PODSIM_KERNEL].layout;
    const int64_t size[] = {
        [POSITIONS] = podsim_size_mul(layer->frame->rows, podsim_layout_positions(layer->output)),
        [FEATURES] = layer->output->width,
        [DEPTH] = podsim_layout_positions(kernel)};
    return (podsim_compute){.bytes = (double)kernel->count *
                                     (double)podsim_dtype_bytes(layer->compute_type),
                            .product = {size[rows], size[columns], size[depth]},
                            .precision = layer->frame->matmul_precision};
}

podsim_compute podsim_affine_forward_product(const podsim_layer *layer) {
    return product(layer, POSITIONS, FEATURES, DEPTH);
}

podsim_compute podsim_affine_kernel_product(const podsim_layer *layer) {
    return product(layer, DEPTH, FEATURES, POSITIONS);
}

podsim_compute podsim_affine_input_product(const podsim_layer *layer) {
    return product(layer, POSITIONS, DEPTH, FEATURES);
}

static int64_t positions(const podsim_task_args *args) {
    return args->rows * podsim_layout_positions(args->layer->output);
}

void podsim_affine_finish_output(const podsim_task_args *args) {
    if (args->variables[PODSIM_BIAS])
        podsim_bias_add(args->carrier, positions(args), args->layer->output->width, args->y,
                        args->variables[PODSIM_BIAS], args->y);
    podsim_task_round_output(args);
}

void podsim_affine_finish_gradients(const podsim_task_args *args) {
    const podsim_layer *layer = args->layer;
    if (args->gradients[PODSIM_BIAS])
        podsim_column_sums(args->carrier, positions(args), layer->output->width, args->dy,
                           args->gradients[PODSIM_BIAS]);
    for (int i = PODSIM_KERNEL; i <= PODSIM_BIAS; i++)
        if (args->gradients[i])
            podsim_array_round(args->carrier, layer->compute_type, layer->variables[i].layout.count,
                               args->gradients[i], args->gradients[i]);
}
