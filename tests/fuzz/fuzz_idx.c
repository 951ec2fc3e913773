/* The input is an IDX file, which may be gzipped. */
#include "tests/fuzz/fuzz.h"

#include "sim/data/idx.h"

static void try_file(const char *path, size_t file_bytes) {
    podsim_h5_info info;
    podsim_error err;
    podsim_idx *file;
    if (podsim_idx_open(path, &file, &info, &err)) return;
    size_t bytes = (size_t)podsim_h5_shape_count(&info.shape) * podsim_dtype_bytes(info.dtype);
    fuzz_require(bytes <= file_bytes * BEST_DEFLATE_RATIO); /* A header alone gets no memory. */
    void *values = malloc(bytes ? bytes : 1);
    fuzz_require(values);
    podsim_status status = podsim_idx_read(file, podsim_h5_shape_count(&info.shape), values, &err);
    fuzz_require(status == PODSIM_OK || status == PODSIM_EINPUT);
    free(values);
    podsim_idx_close(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_as_file(data, size, try_file);
    return 0;
}
