/* Makes each example a vector. Only the shape changes. */
#include "replica/layers/stage.h"

static podsim_status build(podsim_stage *stage, podsim_error *err) {
    (void)err;
    stage->output.shape = (podsim_shape){1, {(int32_t)stage->input.count}};
    stage->in_place = true;
    return PODSIM_OK;
}

static void copy(const podsim_view *view, const void *from, void *to) {
    if (from != to)
        memcpy(to, from,
               (size_t)(view->rows * view->stage->input.count) * podsim_dtype_bytes(view->carrier));
}

static void forward(const podsim_view *view) {
    copy(view, view->x, view->y);
}

static void backward(const podsim_view *view) {
    copy(view, view->dy, view->dx);
}

const podsim_stage_kind podsim_flatten_stage = {
    .takes = PODSIM_WHOLE,
    .build = build,
    .tasks = {{"forward", PODSIM_PASS_FORWARD, NULL, forward, NULL},
              {"input gradient", PODSIM_PASS_INPUT_GRADIENT, NULL, backward, NULL}},
};
