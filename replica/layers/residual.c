/* y = x + addend: the outputs of the main branch and of the shortcut. The model builds both. */
#include "kernels/array.h"
#include "replica/layers/layer.h"
#include "topology/spelling.h"

static podsim_status build(podsim_layer *layer, podsim_error *err) {
    podsim_shape branch = layer->input->shape,
                 shortcut = layer->tensors[PODSIM_ADDEND]->layout.shape;
    if (branch.rank == shortcut.rank &&
        memcmp(branch.dims, shortcut.dims, (size_t)branch.rank * sizeof *branch.dims) == 0)
        return PODSIM_OK;
    bool has_shortcut = layer->spec.shortcut.count > 0;
    return PODSIM_REFUSE_LAYER(
        layer, has_shortcut ? "shortcut" : "layers", err,
        "%s cannot add its branches: its layers give the shape %s, and its %s %s; %s", layer->name,
        podsim_spell_shape(branch.dims, branch.rank).text,
        has_shortcut ? "shortcut gives" : "input has",
        podsim_spell_shape(shortcut.dims, shortcut.rank).text,
        has_shortcut ? "give both the same strides and last width"
                     : "keep the shape, or add a shortcut that changes it alike, such as a conv2d "
                       "with kernel_size: 1");
}

static void add(const podsim_task_args *args) {
    podsim_array_add(args->carrier, args->rows * args->layer->input->count, args->x, args->addend,
                     args->y);
    podsim_task_round_output(args);
}

const podsim_layer_kind podsim_residual_layer = {
    .takes = PODSIM_AS_SPLIT,
    .views_dy = true,
    .build = build,
    .tasks = {{PODSIM_TASK("sum", FORWARD, PODSIM_OPERAND(X) | PODSIM_OPERAND(ADDEND),
                           PODSIM_OPERAND(Y)),
               .in_place = true, .on_core = add, .is_fusible = true}},
};
