/* y = x @ kernel + bias, along the last axis. */
#include "kernels/matmul.h"
#include "replica/layers/affine.h"

/* With this few rows, computing a gradient takes less time than writing it to memory and reading it
 * back. So the all-reduce asks for it piece by piece, and sums the pieces in the cache. */
enum { MOST_ROWS_ON_DEMAND = 64 };

static int64_t rows_of(const podsim_stage *stage, int64_t examples) {
    return podsim_size_mul(examples, stage->input.count / stage->input.width);
}

static podsim_status build(podsim_stage *stage, podsim_error *err) {
    (void)err;
    stage->output.shape.dims[stage->output.shape.rank - 1] = stage->spec.units;
    podsim_affine_declare(stage,
                          (podsim_shape){2, {(int32_t)stage->input.width, stage->spec.units}});
    stage->variables[PODSIM_KERNEL].on_demand =
        rows_of(stage, stage->frame->rows) <= MOST_ROWS_ON_DEMAND;
    return PODSIM_OK;
}

static void forward(const podsim_view *view) {
    podsim_matmul(view->carrier, &(podsim_product){.rows = rows_of(view->stage, view->rows),
                                                   .columns = view->stage->output.width,
                                                   .depth = view->stage->input.width,
                                                   .a = view->x,
                                                   .b = view->variables[PODSIM_KERNEL],
                                                   .c = view->y});
    podsim_affine_finish_output(view);
}

static void gradients(const podsim_view *view) {
    if (view->gradients[PODSIM_KERNEL])
        podsim_matmul(view->carrier, &(podsim_product){.rows = view->stage->input.width,
                                                       .columns = view->stage->output.width,
                                                       .depth = rows_of(view->stage, view->rows),
                                                       .a = view->x,
                                                       .a_transposed = true,
                                                       .b = view->dy,
                                                       .c = view->gradients[PODSIM_KERNEL]});
    podsim_affine_finish_gradients(view);
}

static void kernel_gradient(const podsim_view *view, podsim_range range, const void *addend,
                            void *out) {
    const podsim_stage *stage = view->stage;
    podsim_weight_gradient gradient = {.rows = rows_of(stage, view->rows),
                                       .inputs = stage->input.width,
                                       .outputs = stage->output.width,
                                       .x = view->x,
                                       .dy = view->dy,
                                       .dtype = stage->compute_type};
    podsim_weight_gradient_range(view->carrier, &gradient, range.begin, range.end, addend, out);
}

static void input_gradient(const podsim_view *view) {
    podsim_matmul(view->carrier, &(podsim_product){.rows = rows_of(view->stage, view->rows),
                                                   .columns = view->stage->input.width,
                                                   .depth = view->stage->output.width,
                                                   .a = view->dy,
                                                   .b = view->variables[PODSIM_KERNEL],
                                                   .b_transposed = true,
                                                   .c = view->dx});
    podsim_view_round_input_gradient(view);
}

const podsim_stage_kind podsim_dense_stage = {
    .takes = PODSIM_WHOLE,
    .gives = PODSIM_SPLIT,
    .build = build,
    .tasks = {{"forward", PODSIM_PASS_FORWARD, podsim_affine_forward_demand, forward, NULL},
              {"weight gradient", PODSIM_PASS_BACKWARD, podsim_affine_kernel_demand, gradients,
               NULL},
              {"input gradient", PODSIM_PASS_INPUT_GRADIENT, podsim_affine_input_demand,
               input_gradient, NULL}},
    .kernel_gradient = kernel_gradient,
};
