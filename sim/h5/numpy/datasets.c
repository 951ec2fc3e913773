#include "sim/h5/numpy/datasets.h"

#include <podsim/internal/fail.h>

#include "kernels/array.h"

enum { MEMORY_STEP_BYTES = 64 << 10, PIECE_VALUES = 1 << 18 };

/* The dataset holds the array's index. A name that HDF5 cannot have is left out. */
static void add_stand_in(hid_t file, const char *name, int64_t index) {
    hid_t space = H5Screate(H5S_SCALAR), links = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(links, true);
    hid_t id = H5Dcreate2(file, name, H5T_NATIVE_INT64, space, links, H5P_DEFAULT, H5P_DEFAULT);
    H5Dwrite(id, H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, &index);
    podsim_h5_drop(id);
    podsim_h5_drop(links);
    podsim_h5_drop(space);
}

podsim_status podsim_h5_numpy_open(podsim_h5_file *file, podsim_error *err) {
    PODSIM_TRY(podsim_numpy_open(file->path, &file->numpy, err));
    podsim_h5_start();
    /* HDF5 tells files in memory apart by name, and first tries to read one of that name. */
    char name[64];
    snprintf(name, sizeof name, "/dev/null/%p", (void *)file);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_core(access, MEMORY_STEP_BYTES, false);
    file->id = H5Fcreate(name, H5F_ACC_EXCL, H5P_DEFAULT, access);
    podsim_h5_drop(access);
    if (file->id < 0) return PODSIM_OUT_OF_MEMORY(err);
    for (int64_t i = 0; i < podsim_numpy_count(file->numpy); i++)
        add_stand_in(file->id, podsim_numpy_name(file->numpy, i), i);
    return PODSIM_OK;
}

podsim_status podsim_h5_numpy_describe(const podsim_h5_file *file, podsim_h5_dataset *dataset,
                                       podsim_error *err) {
    if (H5Dread(dataset->id, H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, &dataset->array) < 0)
        return PODSIM_OUT_OF_MEMORY(err);
    podsim_npy_header header;
    PODSIM_TRY(podsim_numpy_describe(file->numpy, dataset->array, &header, err));
    dataset->value_bytes = (int64_t)podsim_dtype_bytes(header.dtype);
    dataset->info = (podsim_h5_info){.shape = header.shape,
                                     .dtype = header.dtype,
                                     .has_random_access = !header.is_fortran &&
                                                          !podsim_numpy_is_archive(file->numpy)};
    return PODSIM_OK;
}

static podsim_dtype part_of(podsim_dtype dtype) {
    return dtype == PODSIM_COMPLEX64    ? PODSIM_FLOAT32
           : dtype == PODSIM_COMPLEX128 ? PODSIM_FLOAT64
                                        : dtype;
}

/* Converts real values, as reading them from HDF5 would. `stored` is spoilt, and has room for the
 * wider of the two types. */
static void convert(podsim_dtype from, podsim_dtype to, int64_t count, void *stored, void *out) {
    if (from == PODSIM_FLOAT16 && (to == PODSIM_FLOAT32 || to == PODSIM_FLOAT64)) {
        podsim_array_load(to, from, count, stored, 1, 0, out);
        return;
    }
    hid_t source = podsim_h5_type_create(from), target = podsim_h5_type_create(to);
    H5Tconvert(source, target, (size_t)count, stored, NULL, H5P_DEFAULT);
    memcpy(out, stored, (size_t)count * podsim_dtype_bytes(to));
    podsim_h5_drop(source);
    podsim_h5_drop(target);
}

podsim_status podsim_h5_numpy_read(const podsim_h5_file *file, const podsim_h5_dataset *dataset,
                                   podsim_range rows, podsim_dtype dtype, void *values,
                                   podsim_error *err) {
    podsim_dtype stored = dataset->info.dtype;
    int64_t width = podsim_h5_shape_row_count(&dataset->info.shape);
    if (dtype == stored || width == 0 || rows.begin == rows.end)
        return podsim_numpy_read(file->numpy, dataset->array, rows, values, err);
    int64_t stride = PODSIM_MIN(podsim_h5_shape_rows_within(&dataset->info.shape, PIECE_VALUES),
                                podsim_range_length(rows));
    int64_t parts = podsim_dtype_is_complex(dtype) ? 2 : 1;
    size_t bytes = podsim_dtype_bytes(dtype);
    void *piece = calloc((size_t)(stride * width), PODSIM_MAX(bytes, podsim_dtype_bytes(stored)));
    podsim_status status = piece ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err);
    for (int64_t row = rows.begin; row < rows.end && !status; row += stride) {
        podsim_range some = {row, PODSIM_MIN(row + stride, rows.end)};
        status = podsim_numpy_read(file->numpy, dataset->array, some, piece, err);
        if (!status)
            convert(part_of(stored), part_of(dtype), podsim_range_length(some) * width * parts,
                    piece, (char *)values + (size_t)((row - rows.begin) * width) * bytes);
    }
    free(piece);
    return status;
}
