/* The C types behind the dtypes, for code that takes values one at a time. */
#pragma once

#include <stdint.h>

#include <podsim/dtype.h>

/* For code that has a case for each. */
#define PODSIM_INTEGER_TYPES(X)                                                                    \
    X(PODSIM_INT8, int8_t)                                                                         \
    X(PODSIM_INT16, int16_t)                                                                       \
    X(PODSIM_INT32, int32_t)                                                                       \
    X(PODSIM_INT64, int64_t)                                                                       \
    X(PODSIM_UINT8, uint8_t)                                                                       \
    X(PODSIM_UINT16, uint16_t)                                                                     \
    X(PODSIM_UINT32, uint32_t)                                                                     \
    X(PODSIM_UINT64, uint64_t)

static inline double podsim_value_at(podsim_dtype carrier, const void *values, int64_t index) {
    return carrier == PODSIM_FLOAT64 ? ((const double *)values)[index]
                                     : ((const float *)values)[index];
}

/* One of an array of sparse labels, which are int32 or int64. */
static inline int64_t podsim_label_at(podsim_dtype dtype, const void *labels, int64_t row) {
    return dtype == PODSIM_INT64 ? ((const int64_t *)labels)[row] : ((const int32_t *)labels)[row];
}
