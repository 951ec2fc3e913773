#include "sim/h5/storage.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include <podsim/internal/fail.h>

enum { MAX_DEPTH = 16 }; /* Of virtual datasets made of virtual datasets. */

typedef struct {
    hid_t id, creation, access, space;
    hid_t wanted; /* A selection of the values that will be read. */
    int rank, depth;
    hsize_t dims[PODSIM_H5_MAX_RANK];
} stored_dataset;

typedef struct {
    char text[PATH_MAX];
} path_text;

static podsim_status check_dataset(hid_t id, hid_t wanted, int depth, podsim_error *err);

/* netCDF gives every variable a fill value, and marks one that the user chose with an attribute. */
static bool has_fill_value(const stored_dataset *dataset) {
    H5D_fill_value_t value = H5D_FILL_VALUE_DEFAULT;
    H5D_fill_time_t time = H5D_FILL_TIME_IFSET;
    H5Pfill_value_defined(dataset->creation, &value);
    H5Pget_fill_time(dataset->creation, &time);
    if (value != H5D_FILL_VALUE_USER_DEFINED || time == H5D_FILL_TIME_NEVER) return false;
    return H5Aexists_by_name(dataset->id, "/", "_NCProperties", H5P_DEFAULT) <= 0 ||
           H5Aexists(dataset->id, "_FillValue") > 0;
}

static podsim_status refuse_unwritten(hsize_t row, podsim_error *err) {
    return PODSIM_FAIL(err, PODSIM_EINPUT,
                       "has values that were never written, the first in row %" PRIu64
                       "; write them, or give the dataset a fill value",
                       (uint64_t)row);
}

/* Steps through the chunks in row-major order. Returns false after the last. */
static bool next_chunk(const stored_dataset *dataset, const hsize_t *chunk, hsize_t *start) {
    for (int axis = dataset->rank - 1; axis >= 0; axis--) {
        start[axis] += chunk[axis];
        if (start[axis] < dataset->dims[axis]) return true;
        start[axis] = 0;
    }
    return false;
}

static podsim_status check_chunks(const stored_dataset *dataset, podsim_error *err) {
    hsize_t chunk[PODSIM_H5_MAX_RANK], start[PODSIM_H5_MAX_RANK] = {0}, last[PODSIM_H5_MAX_RANK];
    hsize_t stored = 0;
    /* An index that cannot be walked is damaged, which reading will report. */
    if (H5Pget_chunk(dataset->creation, dataset->rank, chunk) != dataset->rank ||
        H5Dget_num_chunks(dataset->id, dataset->space, &stored) < 0)
        return PODSIM_OK;
    int64_t needed = 1;
    for (int axis = 0; axis < dataset->rank; axis++)
        needed = podsim_size_mul(
            needed, podsim_ceil_div((int64_t)dataset->dims[axis], (int64_t)chunk[axis]));
    if (stored >= (hsize_t)needed) return PODSIM_OK;
    do {
        for (int axis = 0; axis < dataset->rank; axis++) last[axis] = start[axis] + chunk[axis] - 1;
        if (H5Sselect_intersect_block(dataset->wanted, start, last) == 0) continue;
        hsize_t bytes = 0;
        if (H5Dget_chunk_storage_size(dataset->id, start, &bytes) < 0 || bytes == 0)
            return refuse_unwritten(start[0], err);
    } while (next_chunk(dataset, chunk, start));
    return PODSIM_OK;
}

static path_text path_in(const char *folder, const char *name) {
    path_text path;
    if (!*folder || *name == '/') folder = NULL;
    if (snprintf(path.text, sizeof path.text, "%s%s%s", folder ? folder : "", folder ? "/" : "",
                 name) >= (int)sizeof path.text)
        path.text[0] = '\0';
    return path;
}

/* No fill value helps here: past the end of a raw file HDF5 reads zeros. */
static podsim_status check_raw_files(const stored_dataset *dataset, podsim_error *err) {
    hid_t type = H5Dget_type(dataset->id);
    hsize_t left = (hsize_t)H5Sget_simple_extent_npoints(dataset->space) * H5Tget_size(type);
    podsim_h5_drop(type);
    path_text prefix = {""};
    H5Pget_efile_prefix(dataset->access, prefix.text, sizeof prefix.text);
    for (int i = 0; i < H5Pget_external_count(dataset->creation) && left > 0; i++) {
        path_text name = {""};
        off_t offset = 0;
        hsize_t bytes = 0;
        H5Pget_external(dataset->creation, (unsigned)i, sizeof name.text - 1, name.text, &offset,
                        &bytes);
        bytes = PODSIM_MIN(bytes, left);
        left -= bytes;
        path_text path = path_in(prefix.text, name.text);
        struct stat facts;
        if (stat(path.text, &facts))
            return PODSIM_FAIL(err, PODSIM_EINPUT,
                               "keeps its values in %s: %s; restore it, or name its folder in "
                               "HDF5_EXTFILE_PREFIX",
                               path.text, strerror(errno));
        if ((hsize_t)facts.st_size < (hsize_t)offset + bytes)
            return PODSIM_FAIL(err, PODSIM_EINPUT,
                               "keeps its values in %s, which has %" PRId64 " bytes of the %" PRIu64
                               " needed; copy it again from its source",
                               path.text, (int64_t)facts.st_size,
                               (uint64_t)((hsize_t)offset + bytes));
    }
    return PODSIM_OK;
}

/* Looks where HDF5 will, in the order that H5Pset_virtual documents. */
static hid_t open_source_file(const stored_dataset *dataset, const char *name) {
    if (strcmp(name, ".") == 0) return H5Iget_file_id(dataset->id);
    if (*name == '/') {
        hid_t file = podsim_h5_open_unlocked(name);
        if (file >= 0) return file;
        name = strrchr(name, '/') + 1;
    }
    path_text prefixes = {""}, own = {""}, real = {""};
    H5Pget_virtual_prefix(dataset->access, prefixes.text, sizeof prefixes.text);
    char *rest = NULL;
    for (char *prefix = strtok_r(prefixes.text, ":", &rest); prefix;
         prefix = strtok_r(NULL, ":", &rest)) {
        hid_t file = podsim_h5_open_unlocked(path_in(prefix, name).text);
        if (file >= 0) return file;
    }
    H5Fget_name(dataset->id, own.text, sizeof own.text);
    if (!realpath(own.text, real.text)) real = own;
    const char *folders[] = {dirname(own.text), ".", dirname(real.text)};
    hid_t file = H5I_INVALID_HID;
    for (size_t i = 0; i < PODSIM_COUNT_OF(folders) && file < 0; i++)
        file = podsim_h5_open_unlocked(path_in(folders[i], name).text);
    return file;
}

/* Whether a source has all the values that a mapping takes from it. */
static bool source_suffices(hid_t source, hid_t taken, hssize_t count) {
    hid_t space = H5Dget_space(source);
    hsize_t dims[PODSIM_H5_MAX_RANK], first[PODSIM_H5_MAX_RANK], last[PODSIM_H5_MAX_RANK];
    int rank = H5Sget_simple_extent_dims(space, dims, NULL);
    bool suffices = H5Sget_simple_extent_npoints(space) >= count;
    podsim_h5_drop(space);
    if (H5Sget_select_type(taken) == H5S_SEL_ALL) return suffices;
    if (rank != H5Sget_simple_extent_ndims(taken) || H5Sget_select_bounds(taken, first, last) < 0)
        return false;
    for (int axis = 0; axis < rank; axis++) suffices &= last[axis] < dims[axis];
    return suffices;
}

/* A mapping writes a percent sign twice. Returns false for a pattern of names, which has "%b". */
static bool unescape(char *name) {
    char *out = name;
    for (const char *in = name; *in; in++) {
        if (*in == '%' && *++in != '%') return false;
        *out++ = *in;
    }
    *out = '\0';
    return true;
}

/* `count` is of the values that the mapping gives, or negative if it grows with its source. */
static podsim_status check_source(const stored_dataset *dataset, size_t mapping, hssize_t count,
                                  podsim_error *err) {
    path_text path = {""}, name = {""};
    H5Pget_virtual_filename(dataset->creation, mapping, path.text, sizeof path.text);
    H5Pget_virtual_dsetname(dataset->creation, mapping, name.text, sizeof name.text);
    if (!unescape(path.text) || !unescape(name.text)) return PODSIM_OK;
    hid_t file = open_source_file(dataset, path.text);
    hid_t source = H5Dopen2(file, name.text, H5P_DEFAULT);
    hid_t taken = H5Pget_virtual_srcspace(dataset->creation, mapping);
    bool takes_all = count < 0 || H5Sget_select_type(taken) == H5S_SEL_ALL;
    podsim_status status = PODSIM_OK;
    if (source >= 0 && count >= 0 && !source_suffices(source, taken, count))
        status = PODSIM_FAIL(err, PODSIM_EINPUT, "is smaller than that needs; write it again");
    else if (source >= 0)
        status = check_dataset(source, takes_all ? H5S_ALL : taken, dataset->depth + 1, err);
    else if (!has_fill_value(dataset))
        status = PODSIM_FAIL(err, PODSIM_EINPUT, "is missing: %s; restore it",
                             file < 0 ? "that file cannot be opened" : "no such dataset is there");
    podsim_h5_drop(taken);
    podsim_h5_drop(source);
    podsim_h5_drop(file);
    if (!status) return PODSIM_OK;
    return podsim_error_prefix(err, "takes values from '%s' in %s, which ", name.text,
                               strcmp(path.text, ".") == 0 ? "the same file" : path.text);
}

static podsim_status check_mappings(const stored_dataset *dataset, podsim_error *err) {
    size_t mappings = 0;
    H5Pget_virtual_count(dataset->creation, &mappings);
    hsize_t first[PODSIM_H5_MAX_RANK] = {0}, last[PODSIM_H5_MAX_RANK];
    hid_t unmapped = H5Scopy(dataset->space);
    H5Sselect_hyperslab(unmapped, H5S_SELECT_SET, first, NULL, dataset->dims, NULL);
    podsim_status status = PODSIM_OK;
    for (size_t i = 0; i < mappings && !status; i++) {
        hid_t mapped = H5Pget_virtual_vspace(dataset->creation, i);
        hssize_t count = H5Sget_select_npoints(mapped);
        if (count != 0) status = check_source(dataset, i, count, err);
        if (count < 0 || H5Sget_select_type(mapped) == H5S_SEL_ALL)
            H5Sselect_none(unmapped);
        else if (count > 0 && H5Sget_select_npoints(unmapped) > 0)
            H5Smodify_select(unmapped, H5S_SELECT_NOTB, mapped);
        podsim_h5_drop(mapped);
    }
    if (!status && !has_fill_value(dataset) && H5Sget_select_npoints(unmapped) > 0) {
        H5Sget_select_bounds(unmapped, first, last);
        status = refuse_unwritten(first[0], err);
    }
    podsim_h5_drop(unmapped);
    return status;
}

static podsim_status check_layout(const stored_dataset *dataset, podsim_error *err) {
    if (H5Sget_simple_extent_npoints(dataset->space) <= 0) return PODSIM_OK;
    H5D_layout_t layout = H5Pget_layout(dataset->creation);
    if (layout == H5D_VIRTUAL) return check_mappings(dataset, err);
    if (H5Pget_external_count(dataset->creation) > 0) return check_raw_files(dataset, err);
    if (has_fill_value(dataset)) return PODSIM_OK;
    if (layout == H5D_CHUNKED) return check_chunks(dataset, err);
    return H5Dget_storage_size(dataset->id) == 0 ? refuse_unwritten(0, err) : PODSIM_OK;
}

static podsim_status check_dataset(hid_t id, hid_t wanted, int depth, podsim_error *err) {
    if (depth > MAX_DEPTH)
        return PODSIM_FAIL(err, PODSIM_EINPUT, "is mapped round in a circle; write it again");
    stored_dataset dataset = {.id = id,
                              .creation = H5Dget_create_plist(id),
                              .access = H5Dget_access_plist(id),
                              .space = H5Dget_space(id),
                              .depth = depth};
    dataset.wanted = wanted == H5S_ALL ? dataset.space : wanted;
    dataset.rank = H5Sget_simple_extent_dims(dataset.space, dataset.dims, NULL);
    podsim_status status = check_layout(&dataset, err);
    podsim_h5_drop(dataset.creation);
    podsim_h5_drop(dataset.access);
    podsim_h5_drop(dataset.space);
    return status;
}

podsim_status podsim_h5_storage_check(hid_t dataset, podsim_error *err) {
    return check_dataset(dataset, H5S_ALL, 0, err);
}
