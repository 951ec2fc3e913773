/* The table of element types, for the layers that may not call each other. Not installed. */
#pragma once

#include <podsim/dtype.h>

static const struct {
    const char *name;
    size_t bytes;
} podsim_dtypes[] = {
    [PODSIM_FLOAT16] = {"float16", 2},     [PODSIM_BFLOAT16] = {"bfloat16", 2},
    [PODSIM_FLOAT32] = {"float32", 4},     [PODSIM_FLOAT64] = {"float64", 8},
    [PODSIM_INT8] = {"int8", 1},           [PODSIM_INT16] = {"int16", 2},
    [PODSIM_INT32] = {"int32", 4},         [PODSIM_INT64] = {"int64", 8},
    [PODSIM_UINT8] = {"uint8", 1},         [PODSIM_UINT16] = {"uint16", 2},
    [PODSIM_UINT32] = {"uint32", 4},       [PODSIM_UINT64] = {"uint64", 8},
    [PODSIM_COMPLEX64] = {"complex64", 8}, [PODSIM_COMPLEX128] = {"complex128", 16},
};
