/* Opening a dataset. */
#include <limits.h>

#include <podsim/internal/fail.h>
#include <podsim/internal/text.h>

#include "sim/h5/numpy/datasets.h"
#include "sim/h5/storage.h"

enum {
    DEFAULT_CACHE_BYTES = 1 << 20,
    MAX_CACHE_BYTES = 256 << 20,
    CACHE_SLOTS = 10007,             /* A prime, as HDF5 advises. */
    RANDOM_ACCESS_BYTES = 256 << 10, /* That may be decoded for the sake of one row. */
    NAMES_IN_A_HINT = 8
};

static podsim_status refuse_missing(podsim_h5_file *file, const char *name, podsim_error *err) {
    podsim_arena arena = {0};
    podsim_h5_strings present;
    podsim_status status = podsim_h5_list(file, "/", &arena, &present, err);
    char hint[400] = "";
    for (int64_t i = 0; i < present.count && present.count <= NAMES_IN_A_HINT; i++) {
        PODSIM_APPEND_TEXT(hint, "%s%s", i ? ", " : "; it has ", present.items[i]);
    }
    podsim_arena_release(arena);
    if (status) return status;
    return PODSIM_FAIL(err, PODSIM_EINPUT, "%s: no dataset '%s'%s", file->path, name, hint);
}

/* A null dataspace, h5py's Empty, counts as an empty list. */
static podsim_h5_shape read_shape(hid_t dataset) {
    hid_t space = H5Dget_space(dataset);
    hsize_t dims[PODSIM_H5_MAX_RANK] = {0};
    podsim_h5_shape shape = {.rank = H5Sget_simple_extent_dims(space, dims, NULL)};
    if (shape.rank < 0 || H5Sget_simple_extent_type(space) == H5S_NULL) shape.rank = 1;
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = (int64_t)PODSIM_MIN(dims[axis], INT64_MAX);
    podsim_h5_drop(space);
    return shape;
}

/* The message lacks its subject. */
static podsim_status describe_stored(podsim_h5_dataset *dataset, podsim_error *err) {
    podsim_h5_info *info = &dataset->info;
    hid_t type = H5Dget_type(dataset->id);
    info->shape = read_shape(dataset->id);
    info->is_text = H5Tget_class(type) == H5T_STRING;
    dataset->value_bytes = (int64_t)H5Tget_size(type);
    podsim_h5_drop(type);
    if (!info->is_text) PODSIM_TRY(podsim_h5_encoding_find(dataset->id, &dataset->encoding, err));
    info->dtype = dataset->encoding.dtype;
    return PODSIM_OK;
}

static podsim_status read_info(const podsim_h5_file *file, const char *name,
                               podsim_h5_dataset *dataset, podsim_error *err) {
    const podsim_h5_info *info = &dataset->info;
    if (file->numpy ? podsim_h5_numpy_describe(file, dataset, err) : describe_stored(dataset, err))
        return podsim_h5_blame(file, name, err);
    int64_t widest_bytes = (int64_t)podsim_dtype_bytes(PODSIM_COMPLEX128);
    int64_t values =
        PODSIM_MAX(podsim_h5_shape_count(&info->shape), podsim_h5_shape_row_count(&info->shape));
    if (podsim_size_mul(values, PODSIM_MAX(dataset->value_bytes, widest_bytes)) == INT64_MAX)
        return PODSIM_FAIL(err, PODSIM_EINPUT, "%s: '%s' has shape %s, which is too large",
                           file->path, name, podsim_h5_shape_format(&info->shape).text);
    return podsim_h5_storage_check(dataset->id, err) ? podsim_h5_blame(file, name, err) : PODSIM_OK;
}

static bool is_in_file(const podsim_h5_file *file, hid_t dataset) {
    char path[PATH_MAX] = "";
    return H5Fget_name(dataset, path, sizeof path) > 0 && strcmp(path, file->path) == 0;
}

/* Reading a few rows at a time decodes each chunk once only if the cache holds all the chunks that
 * a row crosses. HDF5 sizes the cache when it opens a dataset. */
static void fit_chunk_cache(const podsim_h5_file *file, const char *name,
                            podsim_h5_dataset *dataset) {
    const podsim_h5_shape *shape = &dataset->info.shape;
    hsize_t chunk[PODSIM_H5_MAX_RANK];
    hid_t creation = H5Dget_create_plist(dataset->id);
    bool chunked = H5Pget_chunk(creation, PODSIM_H5_MAX_RANK, chunk) > 0;
    /* Values in other files could change unnoticed, and their chunks are unknown. */
    bool is_here = H5Pget_layout(creation) != H5D_VIRTUAL && H5Pget_external_count(creation) == 0 &&
                   is_in_file(file, dataset->id);
    dataset->info.has_random_access = is_here;
    podsim_h5_drop(creation);
    dataset->chunk_rows = chunked ? (int64_t)chunk[0] : 1;
    if (dataset->chunk_rows == 1) return;
    int64_t bytes = podsim_size_mul(dataset->chunk_rows, dataset->value_bytes);
    for (int axis = 1; axis < shape->rank; axis++) {
        int64_t side = (int64_t)chunk[axis];
        bytes = podsim_size_mul(bytes, podsim_round_up(shape->dims[axis], side));
    }
    dataset->info.has_random_access &= bytes <= RANDOM_ACCESS_BYTES;
    if (bytes <= DEFAULT_CACHE_BYTES || bytes > MAX_CACHE_BYTES) return;
    hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_chunk_cache(access, CACHE_SLOTS, (size_t)bytes, H5D_CHUNK_CACHE_W0_DEFAULT);
    podsim_h5_drop(dataset->id);
    dataset->id = H5Dopen2(file->group, name, access);
    podsim_h5_drop(access);
}

static podsim_status explain_failed_open(podsim_h5_file *file, const char *name,
                                         podsim_error *err) {
    bool missing = !*name || podsim_h5_last_cause().missing;
    podsim_status damaged = podsim_h5_fail_damaged(file, name, err);
    PODSIM_TRY(podsim_h5_check_links(file, name, err));
    return missing ? refuse_missing(file, name, err) : damaged;
}

static podsim_status open_dataset(podsim_h5_file *file, const char *name,
                                  podsim_h5_dataset *dataset, podsim_error *err) {
    dataset->id = H5Oopen(file->group, name, H5P_DEFAULT);
    if (dataset->id < 0) return explain_failed_open(file, name, err);
    if (H5Iget_type(dataset->id) != H5I_DATASET)
        return PODSIM_FAIL(err, PODSIM_EINPUT, "%s: '%s' is a group; name a dataset inside it",
                           file->path, name);
    PODSIM_TRY(read_info(file, name, dataset, err));
    if (!file->numpy) fit_chunk_cache(file, name, dataset);
    dataset->name = strdup(name);
    return dataset->name ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err);
}

podsim_status podsim_h5_dataset_find(podsim_h5_file *file, const char *name,
                                     const podsim_h5_dataset **out, podsim_error *err) {
    for (size_t i = 0; i < PODSIM_COUNT_OF(file->recent); i++) {
        *out = &file->recent[i];
        if ((*out)->name && strcmp((*out)->name, name) == 0) return PODSIM_OK;
    }
    podsim_h5_dataset opened = {0};
    podsim_status status = open_dataset(file, name, &opened, err);
    if (status) {
        podsim_h5_drop(opened.id);
        return status;
    }
    podsim_h5_dataset *slot = &file->recent[file->oldest++ % PODSIM_COUNT_OF(file->recent)];
    if (slot->name) podsim_h5_drop(slot->id);
    free(slot->name);
    *slot = opened;
    *out = slot;
    return PODSIM_OK;
}

podsim_status podsim_h5_describe(podsim_h5_file *file, const char *name, podsim_h5_info *info,
                                 podsim_error *err) {
    const podsim_h5_dataset *dataset;
    podsim_h5_follow_alias(&file, &name);
    PODSIM_TRY(podsim_h5_dataset_find(file, name, &dataset, err));
    *info = dataset->info;
    return PODSIM_OK;
}
