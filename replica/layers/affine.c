#include "replica/layers/affine.h"

#include "kernels/array.h"
#include "kernels/layers.h"

void podsim_affine_declare(podsim_stage *stage, podsim_shape kernel) {
    int32_t inputs = kernel.dims[kernel.rank - 2], outputs = kernel.dims[kernel.rank - 1];
    double window = (double)podsim_shape_count(kernel) / inputs / outputs;
    double glorot = sqrt(6 / (window * ((double)inputs + outputs)));
    stage->variables[PODSIM_KERNEL] =
        podsim_stage_variable(stage, "kernel", PODSIM_VARIABLE_KERNEL, kernel, glorot);
    if (stage->spec.use_bias)
        stage->variables[PODSIM_BIAS] = podsim_stage_variable(
            stage, "bias", PODSIM_VARIABLE_TRAINED, (podsim_shape){1, {outputs}}, 0);
}

typedef enum { POSITIONS, FEATURES, DEPTH } extent;

/* All three products have the same extents, in different roles, and touch the same arrays. */
static podsim_demand demand(const podsim_stage *stage, extent rows, extent columns, extent depth) {
    podsim_layout kernel = stage->variables[PODSIM_KERNEL].layout, output = stage->output;
    int64_t examples = stage->frame->rows;
    const int64_t size[] = {[POSITIONS] = podsim_size_mul(examples, output.count / output.width),
                            [FEATURES] = output.width,
                            [DEPTH] = kernel.count / kernel.width};
    return (podsim_demand){.dtype = stage->compute_type,
                           .elements =
                               (double)examples * (double)(stage->input.count + output.count) +
                               (double)kernel.count,
                           .product = {size[rows], size[columns], size[depth]}};
}

podsim_demand podsim_affine_forward_demand(const podsim_stage *stage) {
    return demand(stage, POSITIONS, FEATURES, DEPTH);
}

podsim_demand podsim_affine_kernel_demand(const podsim_stage *stage) {
    return demand(stage, DEPTH, FEATURES, POSITIONS);
}

podsim_demand podsim_affine_input_demand(const podsim_stage *stage) {
    return demand(stage, POSITIONS, DEPTH, FEATURES);
}

static int64_t positions(const podsim_view *view) {
    return view->rows * (view->stage->output.count / view->stage->output.width);
}

void podsim_affine_finish_output(const podsim_view *view) {
    if (view->variables[PODSIM_BIAS])
        podsim_bias_add(view->carrier, positions(view), view->stage->output.width, view->y,
                        view->variables[PODSIM_BIAS], view->y);
    podsim_view_round_output(view);
}

void podsim_affine_finish_gradients(const podsim_view *view) {
    const podsim_stage *stage = view->stage;
    if (view->gradients[PODSIM_BIAS])
        podsim_column_sums(view->carrier, positions(view), stage->output.width, view->dy,
                           view->gradients[PODSIM_BIAS]);
    for (int i = PODSIM_KERNEL; i <= PODSIM_BIAS; i++)
        if (view->gradients[i])
            podsim_array_round(view->carrier, stage->compute_type, stage->variables[i].layout.count,
                               view->gradients[i], view->gradients[i]);
}
