#include <podsim/internal/dtypes.h>

#include "kernels/names.h"

enum { FLOATING_COUNT = PODSIM_FLOAT64 + 1 }; /* They come first. */

const char *podsim_dtype_name(podsim_dtype dtype) {
    return podsim_dtypes[dtype].name;
}

size_t podsim_dtype_bytes(podsim_dtype dtype) {
    return podsim_dtypes[dtype].bytes;
}

bool podsim_dtype_is_floating(podsim_dtype dtype) {
    return (int)dtype < FLOATING_COUNT;
}

bool podsim_dtype_is_complex(podsim_dtype dtype) {
    return dtype == PODSIM_COMPLEX64 || dtype == PODSIM_COMPLEX128;
}

podsim_names podsim_floating_type_names(void) {
    return PODSIM_ROW_NAMES(podsim_dtypes, FLOATING_COUNT);
}

podsim_status podsim_dtype_parse_floating(const char *name, podsim_dtype *dtype,
                                          podsim_error *err) {
    int index;
    PODSIM_TRY(podsim_names_find(podsim_floating_type_names(), "floating type", name, &index, err));
    *dtype = (podsim_dtype)index;
    return PODSIM_OK;
}

podsim_dtype podsim_dtype_carrier(podsim_dtype dtype) {
    return dtype == PODSIM_FLOAT16 || dtype == PODSIM_BFLOAT16 ? PODSIM_FLOAT32 : dtype;
}
