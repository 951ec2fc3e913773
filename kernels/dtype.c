#include <podsim/dtype.h>

#include "kernels/names.h"

enum { FLOATING_COUNT = PODSIM_FLOAT64 + 1 }; /* They come first. */

static const struct {
    const char *name;
    size_t bytes;
} dtypes[] = {
    [PODSIM_FLOAT16] = {"float16", 2},     [PODSIM_BFLOAT16] = {"bfloat16", 2},
    [PODSIM_FLOAT32] = {"float32", 4},     [PODSIM_FLOAT64] = {"float64", 8},
    [PODSIM_INT8] = {"int8", 1},           [PODSIM_INT16] = {"int16", 2},
    [PODSIM_INT32] = {"int32", 4},         [PODSIM_INT64] = {"int64", 8},
    [PODSIM_UINT8] = {"uint8", 1},         [PODSIM_UINT16] = {"uint16", 2},
    [PODSIM_UINT32] = {"uint32", 4},       [PODSIM_UINT64] = {"uint64", 8},
    [PODSIM_COMPLEX64] = {"complex64", 8}, [PODSIM_COMPLEX128] = {"complex128", 16},
};

const char *podsim_dtype_name(podsim_dtype dtype) {
    return dtypes[dtype].name;
}

size_t podsim_dtype_bytes(podsim_dtype dtype) {
    return dtypes[dtype].bytes;
}

bool podsim_dtype_is_floating(podsim_dtype dtype) {
    return (int)dtype < FLOATING_COUNT;
}

bool podsim_dtype_is_complex(podsim_dtype dtype) {
    return dtype == PODSIM_COMPLEX64 || dtype == PODSIM_COMPLEX128;
}

podsim_names podsim_floating_type_names(void) {
    return PODSIM_ROW_NAMES(dtypes, FLOATING_COUNT);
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
