#include "replica/layers/passes.h"

#include "kernels/array.h"
#include "replica/layers/affine.h"

/* At the end of the scratch: a piece of each operand, and the product of a later pass. */
enum { LEFT, RIGHT, PARTIAL, ARRAYS };

static bool takes_pieces(const podsim_layer *layer) {
    return layer->kind->tasks->product && layer->compute_type == PODSIM_FLOAT32 &&
           layer->frame->matmul_precision != PODSIM_MATMUL_HIGHEST;
}

/* Enough for any of the layer's operands. */
static int64_t array_count(const podsim_layer *layer) {
    int64_t example = PODSIM_MAX(layer->input->count, podsim_shape_count(layer->output->shape));
    return PODSIM_MAX(podsim_size_mul(layer->frame->rows, example),
                      layer->variables[PODSIM_KERNEL].layout.count);
}

void podsim_passes_prepare(podsim_layer *layer) {
    if (!takes_pieces(layer)) return;
    layer->variables[PODSIM_KERNEL].on_demand = false;
    layer->stacked_examples = 0;
    layer->scratch_count =
        podsim_size_add(layer->scratch_count, podsim_size_mul(ARRAYS, array_count(layer)));
}

/* A tensor that a product reads. */
typedef struct {
    const void **argument; /* Where the task looks for it. */
    const void *values;
    int64_t count;
} factor;

/* The leading piece is the nearest bfloat16, and the second the nearest to what is left. */
static void use_piece(podsim_dtype carrier, factor of, bool second, void *piece) {
    podsim_array_round(carrier, PODSIM_BFLOAT16, of.count, of.values, piece);
    if (second) {
        podsim_array_scale(carrier, of.count, -1, piece, piece);
        podsim_array_add(carrier, of.count, of.values, piece, piece);
        podsim_array_round(carrier, PODSIM_BFLOAT16, of.count, piece, piece);
    }
    *of.argument = piece;
}

/* The task's own code makes each pass, without the bias. */
static void multiply(const podsim_layer_task *task, const podsim_task_args *args) {
    const podsim_layer *layer = args->layer;
    const void *variables[PODSIM_LAYER_VARIABLES] = {0};
    podsim_task_args pass = *args;
    pass.variables = variables;
    pass.gradients[PODSIM_BIAS] = NULL;
    const factor x = {&pass.x, args->x, args->rows * layer->input->count};
    const factor dy = {&pass.dy, args->dy, args->rows * layer->output->count};
    const factor kernel = {&variables[PODSIM_KERNEL], args->variables[PODSIM_KERNEL],
                           layer->variables[PODSIM_KERNEL].layout.count};
    bool is_forward = task->pass == PODSIM_PASS_FORWARD;
    bool is_for_kernel = task->pass == PODSIM_PASS_BACKWARD;
    void **output = is_forward      ? &pass.y
                    : is_for_kernel ? &pass.gradients[PODSIM_KERNEL]
                                    : &pass.dx;
    int64_t count = (is_forward ? dy : is_for_kernel ? kernel : x).count;

    size_t element_bytes = podsim_dtype_bytes(args->carrier);
    size_t bytes = (size_t)array_count(layer) * element_bytes;
    char *arrays =
        (char *)args->scratch + (size_t)layer->scratch_count * element_bytes - ARRAYS * bytes;
    void *sum = *output;
    for (int i = 0; i < podsim_matmul_passes(PODSIM_FLOAT32, layer->frame->matmul_precision); i++) {
        use_piece(args->carrier, is_forward || is_for_kernel ? x : dy, i == 1,
                  arrays + LEFT * bytes);
        use_piece(args->carrier, is_for_kernel ? dy : kernel, i == 2, arrays + RIGHT * bytes);
        task->on_core(&pass);
        if (i > 0) podsim_array_add(args->carrier, count, sum, *output, sum);
        *output = arrays + PARTIAL * bytes;
    }
    if (is_forward)
        podsim_affine_finish_output(args);
    else if (is_for_kernel)
        podsim_affine_finish_gradients(args);
    else
        podsim_task_round_input_gradient(args);
}

void podsim_layer_task_run(const podsim_layer_task *task, const podsim_task_args *args) {
    if (task->product && takes_pieces(args->layer))
        multiply(task, args);
    else
        task->on_core(args);
}
