#include "sim/h5/table.h"

#include <podsim/internal/fail.h>

podsim_status podsim_h5_load_table(podsim_h5_file *file, const char *name, int rank,
                                   podsim_arena *arena, podsim_h5_array *out, podsim_error *err) {
    PODSIM_TRY(podsim_h5_load(file, name, PODSIM_INT32, rank, arena, out, err));
    for (int axis = 0; axis < rank; axis++)
        if (out->shape.dims[axis] < 1 || out->shape.dims[axis] > INT32_MAX)
            return PODSIM_FAIL(err, PODSIM_EINPUT, "%s: %s has the impossible shape %s",
                               podsim_h5_path(file), name,
                               podsim_h5_shape_format(&out->shape).text);
    return PODSIM_OK;
}
