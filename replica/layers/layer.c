#include "replica/layers/layer.h"

#include "kernels/array.h"

/* Layer i draws from this stream plus i, far from those of the data. */
#define FIRST_LAYER_STREAM (UINT64_C(1) << 48)

double podsim_model_tensor_bytes(const podsim_model_tensor *tensor) {
    return (double)tensor->producer->frame->rows * (double)tensor->layout.count *
           (double)podsim_dtype_bytes(tensor->dtype);
}

podsim_split podsim_layout_split(const podsim_model_frame *frame, podsim_layout layout,
                                 int64_t copies) {
    return (podsim_split){copies * podsim_layout_positions(&layout),
                          podsim_shape_columns(layout.shape), layout.width,
                          podsim_dtype_bytes(frame->carrier)};
}

podsim_status podsim_layer_blame(const podsim_layer *layer, const char *key, podsim_error *err) {
    /* Where the key is too long, the part that fits names a layer that holds this one. */
    if (snprintf(err->setting, sizeof err->setting, "%s.%s", layer->key, key) >=
        (int)sizeof err->setting)
        *strrchr(err->setting, '.') = '\0';
    return err->status;
}

podsim_status podsim_layer_need_image(const podsim_layer *layer, podsim_error *err) {
    if (layer->input->shape.rank == 3) return PODSIM_OK;
    return PODSIM_REFUSE_LAYER(layer, "type", err,
                               "%s takes images of shape [height, width, channels], but its input "
                               "has rank %d; move it before any flatten or global_average_pool, or "
                               "set data.shape, such as [28, 28, 1]",
                               layer->spec.type, layer->input->shape.rank);
}

podsim_variable podsim_layer_variable(const podsim_layer *layer, const char *name,
                                      podsim_variable_role role, podsim_shape shape,
                                      double initial) {
    return (podsim_variable){
        .name = name,
        .role = role,
        .layout = podsim_layout_of(shape, PODSIM_SPLIT, layer->frame->cores_per_replica),
        .initial = initial,
        .dtype = layer->variable_type,
        .used_as = layer->compute_type};
}

podsim_random podsim_layer_random(const podsim_layer *layer, uint64_t seed) {
    return (podsim_random){seed, FIRST_LAYER_STREAM + (uint64_t)layer->number};
}

void podsim_task_round_output(const podsim_task_args *args) {
    podsim_array_round(args->carrier, args->layer->compute_type,
                       args->rows * args->layer->output->count, args->y, args->y);
}

void podsim_task_round_input_gradient(const podsim_task_args *args) {
    podsim_array_round(args->carrier, args->layer->compute_type,
                       args->rows * args->layer->input->count, args->dx, args->dx);
}
