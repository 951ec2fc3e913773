/* The input is a .npy or a .npz file. */
#include "tests/fuzz/fuzz.h"

#include <string.h>

#include "sim/h5/numpy/file.h"
#include "sim/h5/reader.h"

enum { MOST_ARRAYS = 8 };

/* The two halves of an array, read in the wrong order, must be what one read of it gives. */
static void try_array(podsim_h5_file *file, const char *name, size_t file_bytes) {
    podsim_h5_info info;
    podsim_error err;
    if (podsim_h5_describe(file, name, &info, &err)) return;
    size_t count = (size_t)podsim_h5_shape_count(&info.shape);
    fuzz_require(count <= file_bytes * BEST_DEFLATE_RATIO); /* A header alone gets no memory. */
    podsim_dtype dtype = podsim_dtype_is_complex(info.dtype) ? PODSIM_COMPLEX128 : PODSIM_FLOAT64;
    size_t bytes = podsim_dtype_bytes(dtype);
    char *whole = calloc(count + 1, bytes), *halves = calloc(count + 1, bytes);
    fuzz_require(whole && halves);
    podsim_status status = podsim_h5_read(file, name, dtype, info.shape, whole, &err);
    fuzz_require(status == PODSIM_OK || status == PODSIM_EINPUT);
    int64_t rows = podsim_h5_shape_rows(&info.shape), half = rows / 2;
    if (!status && count) {
        char *second = halves + (size_t)(half * podsim_h5_shape_row_count(&info.shape)) * bytes;
        fuzz_require(
            !podsim_h5_read_rows(file, name, (podsim_range){half, rows}, dtype, second, &err) &&
            !podsim_h5_read_rows(file, name, (podsim_range){0, half}, dtype, halves, &err));
        fuzz_require(memcmp(whole, halves, count * bytes) == 0);
    }
    free(whole);
    free(halves);
}

static void try_file(const char *path, size_t file_bytes) {
    podsim_h5_file *file;
    podsim_error err;
    if (!podsim_numpy_is_file(path) || podsim_h5_open(path, &file, &err)) return;
    podsim_arena arena = {0};
    podsim_h5_strings names;
    fuzz_require(podsim_h5_list(file, "/", &arena, &names, &err) == PODSIM_OK);
    for (int64_t i = 0; i < PODSIM_MIN(names.count, MOST_ARRAYS); i++)
        try_array(file, names.items[i], file_bytes);
    podsim_arena_release(arena);
    podsim_h5_close(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_as_file(data, size, try_file);
    return 0;
}
