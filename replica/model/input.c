#include "replica/model/implicit.h"

static void feed(const podsim_task_args *args) {
    if (!args->fills_shared) return;
    args->batch->feed(args->batch->context,
                      (podsim_range){args->first_row, args->first_row + args->rows}, args->y,
                      args->labels);
}

const podsim_layer_kind podsim_input_layer = {
    .shares_output = true,
    .tasks = {{PODSIM_TASK("feed", FORWARD, 0, PODSIM_OPERAND(Y)), .on_core = feed}},
};
