/* Element types. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include <podsim/api.h>
#include <podsim/error.h>

PODSIM_BEGIN_DECLS

typedef enum {
    PODSIM_FLOAT16,
    PODSIM_BFLOAT16,
    PODSIM_FLOAT32,
    PODSIM_FLOAT64,
    PODSIM_INT8,
    PODSIM_INT16,
    PODSIM_INT32,
    PODSIM_INT64,
    PODSIM_UINT8,
    PODSIM_UINT16,
    PODSIM_UINT32,
    PODSIM_UINT64,
    PODSIM_COMPLEX64,
    PODSIM_COMPLEX128
} podsim_dtype;

PODSIM_API const char *podsim_dtype_name(podsim_dtype dtype);
PODSIM_API size_t podsim_dtype_bytes(podsim_dtype dtype);
/* True of float16, bfloat16, float32 and float64. */
PODSIM_API bool podsim_dtype_is_floating(podsim_dtype dtype);
PODSIM_API bool podsim_dtype_is_complex(podsim_dtype dtype);
/* Accepts the names of the four floating types. */
PODSIM_API podsim_status podsim_dtype_parse_floating(const char *name, podsim_dtype *dtype,
                                                     podsim_error *err);

/* The type in which podsim holds floating values while it computes: double for float64, and float
 * for the rest. A 16-bit tensor is an array of floats that the 16-bit type holds exactly. */
PODSIM_API podsim_dtype podsim_dtype_carrier(podsim_dtype dtype);

PODSIM_END_DECLS
