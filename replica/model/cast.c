#include "kernels/array.h"
#include "replica/model/glue.h"

static podsim_status build(podsim_stage *stage, podsim_error *err) {
    (void)err;
    stage->in_place = !stage->passes_gradient; /* Otherwise a backward pass may want the input. */
    return PODSIM_OK;
}

static void forward(const podsim_view *view) {
    podsim_array_round(view->carrier, view->stage->compute_type,
                       view->rows * view->stage->input.count, view->x, view->y);
}

static void backward(const podsim_view *view) {
    podsim_array_round(view->carrier, view->stage->input_type,
                       view->rows * view->stage->input.count, view->dy, view->dx);
}

/* A compiler fuses a cast into its neighbours, so it takes no time of its own. */
const podsim_stage_kind podsim_cast_stage = {
    .build = build,
    .tasks = {{"forward", PODSIM_PASS_FORWARD, NULL, forward, NULL},
              {"input gradient", PODSIM_PASS_INPUT_GRADIENT, NULL, backward, NULL}},
};
