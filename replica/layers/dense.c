/* y = x @ kernel + bias, along the last axis. */
#include "kernels/matmul.h"
#include "replica/layers/affine.h"

/* With this few rows, computing a gradient takes less time than writing it to memory and reading it
 * back. So the all-reduce asks for it piece by piece, and sums the pieces in the cache. */
enum { MOST_ROWS_ON_DEMAND = 64 };

static podsim_status build(podsim_layer *layer, podsim_error *err) {
    (void)err;
    layer->output->shape.dims[layer->output->shape.rank - 1] = layer->spec.units;
    podsim_affine_declare(layer,
                          (podsim_shape){2, {(int32_t)layer->input->width, layer->spec.units}});
    layer->variables[PODSIM_KERNEL].on_demand =
        podsim_affine_rows(layer, layer->frame->rows) <= MOST_ROWS_ON_DEMAND;
    return PODSIM_OK;
}

static void forward(const podsim_task_args *args) {
    podsim_matmul(args->carrier,
                  &(podsim_product){.rows = podsim_affine_rows(args->layer, args->rows),
                                    .columns = args->layer->output->width,
                                    .depth = args->layer->input->width,
                                    .a = args->x,
                                    .b = args->variables[PODSIM_KERNEL],
                                    .c = args->y});
    podsim_affine_finish_output(args);
}

static void gradients(const podsim_task_args *args) {
    if (args->gradients[PODSIM_KERNEL])
        podsim_matmul(args->carrier,
                      &(podsim_product){.rows = args->layer->input->width,
                                        .columns = args->layer->output->width,
                                        .depth = podsim_affine_rows(args->layer, args->rows),
                                        .a = args->x,
                                        .a_transposed = true,
                                        .b = args->dy,
                                        .c = args->gradients[PODSIM_KERNEL]});
    podsim_affine_finish_gradients(args);
}

static void kernel_gradient(const podsim_task_args *args, podsim_range range, const void *addend,
                            void *out) {
    podsim_affine_kernel_gradient(args, args->x, range, addend, out);
}

static void input_gradient(const podsim_task_args *args) {
    podsim_matmul(args->carrier,
                  &(podsim_product){.rows = podsim_affine_rows(args->layer, args->rows),
                                    .columns = args->layer->input->width,
                                    .depth = args->layer->output->width,
                                    .a = args->dy,
                                    .b = args->variables[PODSIM_KERNEL],
                                    .b_transposed = true,
                                    .c = args->dx});
    podsim_task_round_input_gradient(args);
}

const podsim_layer_kind podsim_dense_layer = {
    PODSIM_AFFINE_KIND(forward, gradients, input_gradient),
    .build = build,
    .kernel_gradient = kernel_gradient,
};
