#include "replica/layers/window.h"

static podsim_window_axis axis_of(const podsim_layer *layer, int axis, int64_t size) {
    int64_t input = layer->input->shape.dims[axis], padding = layer->spec.padding;
    if (padding == PODSIM_PADDING_SAME)
        return podsim_window_axis_make(input, size, layer->spec.stride, true);
    podsim_window_axis padded =
        podsim_window_axis_make(input + 2 * padding, size, layer->spec.stride, false);
    padded.input = input;
    padded.padding = padding;
    return padded;
}

podsim_window podsim_layer_window(const podsim_layer *layer, int32_t size) {
    return (podsim_window){axis_of(layer, 0, size), axis_of(layer, 1, size), layer->input->width};
}

podsim_status podsim_layer_fit_window(podsim_layer *layer, const char *key, int32_t size,
                                      podsim_error *err) {
    PODSIM_TRY(podsim_layer_need_image(layer, err));
    podsim_window window = podsim_layer_window(layer, size);
    if (window.height.output == 0 || window.width.output == 0)
        return PODSIM_REFUSE_LAYER(
            layer, key, err,
            "a window of %dx%d does not fit its %dx%d input; make it smaller, or use padding: same",
            size, size, layer->input->shape.dims[0], layer->input->shape.dims[1]);
    /* The model refuses an output of this size. */
    layer->output->shape.dims[0] = (int32_t)PODSIM_MIN(window.height.output, INT32_MAX);
    layer->output->shape.dims[1] = (int32_t)PODSIM_MIN(window.width.output, INT32_MAX);
    return PODSIM_OK;
}

podsim_status podsim_pool_build(podsim_layer *layer, podsim_error *err) {
    podsim_layer_spec *spec = &layer->spec;
    if (spec->stride < 1) spec->stride = spec->pool_size;
    if (spec->padding >= spec->pool_size)
        return PODSIM_REFUSE_LAYER(layer, "padding", err,
                                   "with a padding of %d, some %dx%d windows of %s would hold "
                                   "nothing else; use at most %d",
                                   spec->padding, spec->pool_size, spec->pool_size, layer->name,
                                   spec->pool_size - 1);
    return podsim_layer_fit_window(layer, "pool_size", spec->pool_size, err);
}
