#include "kernels/layers.h"

#include <podsim/internal/integer.h>

podsim_window_axis podsim_window_axis_make(int64_t input, int64_t size, int64_t stride, bool same) {
    podsim_window_axis axis = {.input = input, .size = size, .stride = stride};
    if (same) {
        axis.output = podsim_ceil_div(input, stride);
        axis.padding = PODSIM_MAX((axis.output - 1) * stride - input + size, 0) / 2;
    } else if (size <= input) {
        axis.output = (input - size) / stride + 1;
    }
    return axis;
}
