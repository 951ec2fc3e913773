#include "replica/layers/window.h"

podsim_window podsim_stage_window(const podsim_stage *stage, int32_t size) {
    const int32_t *dims = stage->input.shape.dims;
    bool same = stage->spec.padding == PODSIM_PADDING_SAME;
    return (podsim_window){podsim_window_axis_make(dims[0], size, stage->spec.stride, same),
                           podsim_window_axis_make(dims[1], size, stage->spec.stride, same),
                           stage->input.width};
}

podsim_status podsim_stage_fit_window(podsim_stage *stage, const char *key, int32_t size,
                                      podsim_error *err) {
    PODSIM_TRY(podsim_stage_need_image(stage, err));
    podsim_window window = podsim_stage_window(stage, size);
    if (window.height.output == 0 || window.width.output == 0)
        return podsim_stage_refuse(
            stage, key, err,
            "a window of %dx%d does not fit its %dx%d input; make it smaller, or use padding: same",
            size, size, stage->input.shape.dims[0], stage->input.shape.dims[1]);
    stage->output.shape.dims[0] = (int32_t)window.height.output;
    stage->output.shape.dims[1] = (int32_t)window.width.output;
    return PODSIM_OK;
}
