/* Makes each example a vector. Only the shape changes. */
#include "replica/layers/layer.h"

static podsim_status build(podsim_layer *layer, podsim_error *err) {
    (void)err;
    layer->output->shape = (podsim_shape){1, {(int32_t)layer->input->count}};
    return PODSIM_OK;
}

const podsim_layer_kind podsim_flatten_layer = {
    .takes = PODSIM_AS_WHOLE, .views_input = true, .views_dy = true, .build = build};
