#include "sim/h5/shape.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <podsim/internal/text.h>

int64_t podsim_h5_shape_rows(const podsim_h5_shape *shape) {
    return shape->rank ? shape->dims[0] : 1;
}

int64_t podsim_h5_shape_row_count(const podsim_h5_shape *shape) {
    int64_t count = 1;
    for (int axis = 1; axis < shape->rank; axis++)
        count = podsim_size_mul(count, shape->dims[axis]);
    return count;
}

int64_t podsim_h5_shape_count(const podsim_h5_shape *shape) {
    return podsim_size_mul(podsim_h5_shape_rows(shape), podsim_h5_shape_row_count(shape));
}

int64_t podsim_h5_shape_rows_within(const podsim_h5_shape *shape, int64_t values) {
    int64_t width = podsim_h5_shape_row_count(shape);
    return width > 0 && width < values ? values / width : 1;
}

bool podsim_h5_shape_equal(const podsim_h5_shape *a, const podsim_h5_shape *b) {
    return a->rank == b->rank && memcmp(a->dims, b->dims, (size_t)a->rank * sizeof *a->dims) == 0;
}

podsim_h5_shape_text podsim_h5_shape_format(const podsim_h5_shape *shape) {
    podsim_h5_shape_text out = {"["};
    for (int axis = 0; axis < shape->rank; axis++) {
        podsim_text_append(out.text, sizeof out.text - 1, "%s%" PRId64, axis ? ", " : "",
                           shape->dims[axis]);
    }
    PODSIM_APPEND_TEXT(out.text, "]");
    return out;
}

podsim_h5_shape_text podsim_h5_shape_format_index(const podsim_h5_shape *shape, int64_t offset) {
    podsim_h5_shape index = {.rank = shape->rank};
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        index.dims[axis] = offset % shape->dims[axis];
        offset /= shape->dims[axis];
    }
    return podsim_h5_shape_format(&index);
}
