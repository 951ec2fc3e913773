#include "sim/data/array.h"

#include <inttypes.h>

#include "sim/data/synthetic.h"

void podsim_data_array_blame(const podsim_data_array *array, podsim_error *err) {
    if (array->name)
        podsim_error_prefix(err, "%s: '%s' ", array->path, array->name);
    else
        podsim_error_prefix(err, "%s ", array->path ? array->path : "the synthetic data");
}

static podsim_status find_sole_array(podsim_array_reader *reader, podsim_error *err) {
    podsim_h5_strings names;
    PODSIM_TRY(podsim_h5_list(reader->file, "/", &reader->arena, &names, err));
    if (names.count != 1)
        return PODSIM_REFUSE_ARRAY(err, reader->array,
                                   "holds %" PRId64 " arrays; give it as data.file, and name two "
                                   "of them in data.x and data.y",
                                   names.count);
    reader->name = names.items[0] + 1;
    return PODSIM_OK;
}

static podsim_status open_file(podsim_array_reader *reader, const podsim_data_array *array,
                               podsim_h5_info *info, podsim_error *err) {
    *reader = (podsim_array_reader){.array = array, .name = array->name};
    if (array->kind == PODSIM_ARRAY_IDX)
        return podsim_idx_open(array->path, &reader->idx, info, err);
    PODSIM_TRY(podsim_h5_open(array->path, &reader->file, err));
    if (array->kind == PODSIM_ARRAY_SOLE) PODSIM_TRY(find_sole_array(reader, err));
    if (array->kind == PODSIM_ARRAY_NAMED && podsim_h5_is_one_array(reader->file))
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "%s holds one array; give the features as data.images and the labels "
                           "as data.labels",
                           array->path);
    return podsim_h5_describe(reader->file, reader->name, info, err);
}

podsim_status podsim_data_array_describe(podsim_data_array *array, podsim_error *err) {
    podsim_array_reader reader;
    podsim_status status = open_file(&reader, array, &array->info, err);
    podsim_array_reader_close(&reader);
    return status;
}

podsim_status podsim_array_reader_open(podsim_array_reader *reader, const podsim_data_array *array,
                                       podsim_error *err) {
    *reader = (podsim_array_reader){.array = array};
    if (!array->path) return PODSIM_OK;
    podsim_h5_info found;
    PODSIM_TRY(open_file(reader, array, &found, err));
    if (found.dtype == array->info.dtype && podsim_h5_shape_equal(&found.shape, &array->info.shape))
        return PODSIM_OK;
    return PODSIM_REFUSE_ARRAY(err, array, "changed while it was being read");
}

void podsim_array_reader_close(podsim_array_reader *reader) {
    podsim_idx_close(reader->idx);
    podsim_h5_close(reader->file);
    podsim_arena_release(reader->arena);
    *reader = (podsim_array_reader){0};
}

podsim_status podsim_array_reader_read(podsim_array_reader *reader, podsim_range rows, void *values,
                                       podsim_error *err) {
    const podsim_data_array *array = reader->array;
    int64_t width = podsim_h5_shape_row_count(&array->info.shape);
    switch (array->kind) {
    case PODSIM_ARRAY_SYNTHETIC_FEATURES:
        return podsim_synthetic_features(array->classes, array->seed, width, rows, values, err);
    case PODSIM_ARRAY_SYNTHETIC_LABELS:
        podsim_synthetic_labels(array->classes, rows, values);
        return PODSIM_OK;
    case PODSIM_ARRAY_IDX:
        return podsim_idx_read(reader->idx, podsim_range_length(rows) * width, values, err);
    default:
        return podsim_h5_read_rows(reader->file, reader->name, rows, array->info.dtype, values,
                                   err);
    }
}
