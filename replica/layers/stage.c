#include "replica/layers/stage.h"

#include "kernels/array.h"

int64_t podsim_shape_count(podsim_shape shape) {
    int64_t count = 1;
    for (int32_t axis = 0; axis < shape.rank; axis++)
        count = podsim_size_mul(count, shape.dims[axis]);
    return count;
}

podsim_layout podsim_layout_of(const podsim_model_frame *frame, podsim_shape shape, bool is_split) {
    int64_t columns = shape.dims[shape.rank - 1];
    int64_t width = is_split ? podsim_ceil_div(columns, frame->cores_per_replica) : columns;
    return (podsim_layout){shape, is_split, width, podsim_shape_count(shape) / columns * width};
}

podsim_split podsim_layout_split(const podsim_model_frame *frame, podsim_layout layout,
                                 int64_t copies) {
    return (podsim_split){copies * (layout.count / layout.width),
                          layout.shape.dims[layout.shape.rank - 1], layout.width,
                          podsim_dtype_bytes(frame->carrier)};
}

podsim_status podsim_stage_refuse(const podsim_stage *stage, const char *key, podsim_error *err,
                                  const char *format, ...) {
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    snprintf(err->setting, sizeof err->setting, "model.layers.%d.%s", stage->layer, key);
    return err->status = PODSIM_EINPUT;
}

podsim_status podsim_stage_need_image(const podsim_stage *stage, podsim_error *err) {
    if (stage->input.shape.rank == 3) return PODSIM_OK;
    return podsim_stage_refuse(stage, "type", err,
                               "%s takes images of shape [height, width, channels], but its input "
                               "has rank %d; move it before any flatten or global_average_pool, or "
                               "set data.shape, such as [28, 28, 1]",
                               stage->spec.type, stage->input.shape.rank);
}

podsim_variable podsim_stage_variable(const podsim_stage *stage, const char *name,
                                      podsim_variable_role role, podsim_shape shape,
                                      double initial) {
    return (podsim_variable){.name = name,
                             .role = role,
                             .layout = podsim_layout_of(stage->frame, shape, true),
                             .initial = initial,
                             .dtype = stage->variable_type,
                             .used_as = stage->compute_type};
}

podsim_demand podsim_stage_streams(const podsim_stage *stage, double touches, double flops) {
    double count = (double)stage->frame->rows * (double)stage->input.count;
    return (podsim_demand){
        .dtype = stage->compute_type, .elements = touches * count, .flops = flops * count};
}

void podsim_view_round_output(const podsim_view *view) {
    podsim_array_round(view->carrier, view->stage->compute_type,
                       view->rows * view->stage->output.count, view->y, view->y);
}

void podsim_view_round_input_gradient(const podsim_view *view) {
    podsim_array_round(view->carrier, view->stage->compute_type,
                       view->rows * view->stage->input.count, view->dx, view->dx);
}
