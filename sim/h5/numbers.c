/* Reading a dataset's numbers. */
#include <inttypes.h>

#include <podsim/internal/fail.h>

#include "sim/h5/numpy/datasets.h"
#include "sim/h5/rows.h"

enum { VERIFY_BYTES = 1 << 20 };

static podsim_status require_filters(const podsim_h5_file *file, const podsim_h5_dataset *dataset,
                                     podsim_error *err) {
    hid_t creation = H5Dget_create_plist(dataset->id);
    podsim_status status = PODSIM_OK;
    for (int i = 0; i < H5Pget_nfilters(creation) && !status; i++) {
        char name[40] = "";
        H5Z_filter_t filter =
            H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL, sizeof name, name, NULL);
        if (H5Zfilter_avail(filter) <= 0)
            status = PODSIM_FAIL(err, PODSIM_EINPUT,
                                 "%s: '%s' is compressed by filter %d (%s), which HDF5 here lacks; "
                                 "set HDF5_PLUGIN_PATH, or store it with gzip",
                                 file->path, dataset->name, filter, name);
    }
    podsim_h5_drop(creation);
    return status;
}

static podsim_status explain_failed_read(const podsim_h5_file *file,
                                         const podsim_h5_dataset *dataset, podsim_error *err) {
    podsim_status damaged = podsim_h5_fail_damaged(file, dataset->name, err);
    PODSIM_TRY(require_filters(file, dataset, err));
    return damaged;
}

static const char *kind_of_dtype(podsim_dtype dtype) {
    return podsim_dtype_is_complex(dtype) ? "complex numbers" : "real numbers";
}

podsim_status podsim_h5_read_rows(podsim_h5_file *file, const char *name, podsim_range rows,
                                  podsim_dtype dtype, void *values, podsim_error *err) {
    const podsim_h5_dataset *dataset;
    podsim_h5_follow_alias(&file, &name);
    PODSIM_TRY(podsim_h5_dataset_find(file, name, &dataset, err));
    const podsim_h5_info *info = &dataset->info;
    const char *held = info->is_text ? "text" : kind_of_dtype(info->dtype);
    if (strcmp(held, kind_of_dtype(dtype)) != 0)
        return PODSIM_FAIL(err, PODSIM_EINPUT, "%s: '%s' holds %s; expected %s", file->path, name,
                           held, kind_of_dtype(dtype));
    if (rows.end > podsim_h5_shape_rows(&info->shape))
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "%s: '%s' has shape %s; expected at least %" PRId64 " rows", file->path,
                           name, podsim_h5_shape_format(&info->shape).text, rows.end);
    if (file->numpy)
        return podsim_h5_numpy_read(file, dataset, rows, dtype, values, err)
                   ? podsim_h5_blame(file, name, err)
                   : PODSIM_OK;
    if (podsim_h5_rows_decode(dataset->id, &dataset->encoding, &info->shape, rows, dtype, values) <
        0)
        return explain_failed_read(file, dataset, err);
    return PODSIM_OK;
}

podsim_status podsim_h5_read(podsim_h5_file *file, const char *name, podsim_dtype dtype,
                             podsim_h5_shape shape, void *values, podsim_error *err) {
    podsim_h5_info info;
    PODSIM_TRY(podsim_h5_describe(file, name, &info, err));
    if (!podsim_h5_shape_equal(&info.shape, &shape))
        return PODSIM_FAIL(err, PODSIM_EINPUT, "%s: '%s' has shape %s; expected %s", file->path,
                           name, podsim_h5_shape_format(&info.shape).text,
                           podsim_h5_shape_format(&shape).text);
    podsim_range rows = {0, podsim_h5_shape_rows(&shape)};
    return podsim_h5_read_rows(file, name, rows, dtype, values, err);
}

static podsim_status read_one(podsim_h5_file *file, const char *name, podsim_dtype dtype,
                              void *value, podsim_error *err) {
    podsim_h5_info info;
    PODSIM_TRY(podsim_h5_describe(file, name, &info, err));
    bool single = podsim_h5_shape_count(&info.shape) == 1;
    return podsim_h5_read(file, name, dtype, single ? info.shape : PODSIM_H5_SCALAR, value, err);
}

podsim_status podsim_h5_read_int(podsim_h5_file *file, const char *name, int64_t *value,
                                 podsim_error *err) {
    return read_one(file, name, PODSIM_INT64, value, err);
}

podsim_status podsim_h5_read_real(podsim_h5_file *file, const char *name, double *value,
                                  podsim_error *err) {
    return read_one(file, name, PODSIM_FLOAT64, value, err);
}

podsim_status podsim_h5_read_optional(podsim_h5_file *file, const char *name, double *value,
                                      podsim_error *err) {
    return podsim_h5_has(file, name) ? podsim_h5_read_real(file, name, value, err) : PODSIM_OK;
}

podsim_status podsim_h5_load(podsim_h5_file *file, const char *name, podsim_dtype dtype, int rank,
                             podsim_arena *arena, podsim_h5_array *out, podsim_error *err) {
    podsim_h5_info info;
    PODSIM_TRY(podsim_h5_describe(file, name, &info, err));
    if (rank != PODSIM_H5_ANY_RANK && rank != info.shape.rank)
        return PODSIM_FAIL(err, PODSIM_EINPUT, "%s: '%s' has shape %s; expected rank %d",
                           file->path, name, podsim_h5_shape_format(&info.shape).text, rank);
    *out = (podsim_h5_array){info.shape, podsim_h5_shape_count(&info.shape), NULL};
    PODSIM_TRY(podsim_h5_alloc(file, name, out->count, podsim_dtype_bytes(dtype), arena,
                               &out->values, err));
    return podsim_h5_read(file, name, dtype, info.shape, out->values, err);
}

/* Reads in the file's own type, so that nothing is converted. */
static podsim_status verify_dataset(podsim_h5_file *file, const char *name, podsim_error *err) {
    const podsim_h5_dataset *dataset;
    PODSIM_TRY(podsim_h5_dataset_find(file, name, &dataset, err));
    int64_t rows = podsim_h5_shape_rows(&dataset->info.shape);
    int64_t row_bytes = podsim_h5_shape_row_count(&dataset->info.shape) * dataset->value_bytes;
    if (row_bytes == 0 || H5Dget_storage_size(dataset->id) == 0) return PODSIM_OK;
    int64_t stride = PODSIM_MIN(rows, PODSIM_MAX(VERIFY_BYTES / row_bytes, dataset->chunk_rows));
    podsim_arena arena = {0};
    void *scratch = NULL;
    hid_t type = H5Dget_type(dataset->id);
    podsim_status status =
        podsim_h5_alloc(file, name, stride, (size_t)row_bytes, &arena, &scratch, err);
    bool has_checksum = H5Tis_variable_str(type) <= 0;
    for (int64_t row = 0; row < rows && has_checksum && !status; row += stride) {
        podsim_range piece = {row, PODSIM_MIN(rows, row + stride)};
        if (podsim_h5_rows_read(dataset->id, &dataset->info.shape, piece, type, scratch) < 0)
            status = explain_failed_read(file, dataset, err);
    }
    podsim_h5_drop(type);
    podsim_arena_release(arena);
    return status;
}

podsim_status podsim_h5_verify(podsim_h5_file *file, podsim_error *err) {
    podsim_arena arena = {0};
    podsim_h5_strings names;
    podsim_status status = podsim_h5_list(file, "/", &arena, &names, err);
    for (int64_t i = 0; i < names.count && !status; i++)
        status = verify_dataset(file, names.items[i], err);
    podsim_arena_release(arena);
    return status;
}
