#include "replica/layers/affine.h"

#include "kernels/array.h"
#include "kernels/layers.h"
#include "kernels/matmul.h"

int64_t podsim_affine_rows(const podsim_layer *layer, int64_t examples) {
    return podsim_size_mul(examples, podsim_shape_count(layer->output->shape) /
                                         podsim_shape_columns(layer->output->shape));
}

/* A product of a few rows waits for its kernel to come from the outer caches, so the rows of
 * several replicas are stacked. The stack stays too short for oneDNN, whose bits depend on it. */
static void choose_stacking(podsim_layer *layer) {
    enum { FIRST_CACHE = 1 << 13, SECOND_CACHE = 1 << 17, FEW_ROWS = 4 }; /* In elements. */
    const int64_t most_rows = PODSIM_LEAST_ONEDNN_EXTENT - 1;
    int64_t rows = podsim_affine_rows(layer, layer->frame->rows);
    int64_t count = layer->variables[PODSIM_KERNEL].layout.count;
    if (rows > 0 && rows <= most_rows / 2 &&
        count > (rows <= FEW_ROWS ? FIRST_CACHE : SECOND_CACHE))
        layer->stacked_examples = most_rows / podsim_affine_rows(layer, 1);
}

void podsim_affine_declare(podsim_layer *layer, podsim_shape kernel) {
    int32_t inputs = kernel.dims[kernel.rank - 2], outputs = podsim_shape_columns(kernel);
    double window = (double)podsim_shape_count(kernel) / inputs / outputs;
    double glorot = sqrt(6 / (window * ((double)inputs + outputs)));
    layer->variables[PODSIM_KERNEL] =
        podsim_layer_variable(layer, "kernel", PODSIM_VARIABLE_KERNEL, kernel, glorot);
    if (layer->spec.use_bias)
        layer->variables[PODSIM_BIAS] = podsim_layer_variable(
            layer, "bias", PODSIM_VARIABLE_TRAINED, (podsim_shape){1, {outputs}}, 0);
    choose_stacking(layer);
}

typedef enum { POSITIONS, FEATURES, DEPTH } extent;

/* All three products have the same extents, in different roles, and move the kernel or its
 * gradient through HBM. */
static podsim_compute product(const podsim_layer *layer, extent rows, extent columns,
                              extent depth) {
    const podsim_layout *kernel = &layer->variables[PODSIM_KERNEL].layout;
    const int64_t size[] = {[POSITIONS] = podsim_affine_rows(layer, layer->frame->rows),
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

void podsim_affine_kernel_gradient(const podsim_task_args *args, const void *inputs,
                                   podsim_range range, const void *addend, void *out) {
    const podsim_layer *layer = args->layer;
    const podsim_weight_gradient gradient = {
        .rows = podsim_affine_rows(layer, args->rows),
        .inputs = podsim_layout_positions(&layer->variables[PODSIM_KERNEL].layout),
        .outputs = layer->output->width,
        .x = inputs,
        .dy = args->dy,
        .dtype = layer->compute_type};
    podsim_weight_gradient_range(args->carrier, &gradient, range.begin, range.end, addend, out);
}

void podsim_affine_finish_output(const podsim_task_args *args) {
    if (args->variables[PODSIM_BIAS])
        podsim_bias_add(args->carrier, podsim_affine_rows(args->layer, args->rows),
                        args->layer->output->width, args->y, args->variables[PODSIM_BIAS], args->y);
    podsim_task_round_output(args);
}

void podsim_affine_finish_gradients(const podsim_task_args *args) {
    const podsim_layer *layer = args->layer;
    if (args->gradients[PODSIM_BIAS])
        podsim_column_sums(args->carrier, podsim_affine_rows(args->layer, args->rows),
                           layer->output->width, args->dy, args->gradients[PODSIM_BIAS]);
    for (int i = PODSIM_KERNEL; i <= PODSIM_BIAS; i++)
        if (args->gradients[i])
            podsim_array_round(args->carrier, layer->compute_type, layer->variables[i].layout.count,
                               args->gradients[i], args->gradients[i]);
}
