/* The header of a .npy file: a magic string, a version, a length, and a Python dict such as
 * {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }. */
#pragma once

#include <podsim/dtype.h>
#include <podsim/error.h>

#include "sim/h5/shape.h"

#define PODSIM_NPY_MAGIC "\x93NUMPY"
enum { PODSIM_NPY_PREFIX_BYTES = 12 }; /* Enough to know the length of the whole header. */

typedef struct {
    podsim_h5_shape shape;
    podsim_dtype dtype; /* A boolean counts as uint8. */
    bool is_swapped;    /* Its byte order is not this host's. */
    bool is_fortran;    /* The first axis varies fastest, and that makes a difference. */
} podsim_npy_header;

/* The messages of these two lack their subject, as in "holds Python objects". */

/* Gives the bytes that come before the values. */
podsim_status podsim_npy_header_length(const uint8_t prefix[PODSIM_NPY_PREFIX_BYTES],
                                       int64_t *bytes, podsim_error *err);
/* `text` is the whole header, with a zero byte after it. Refuses all but numbers. */
podsim_status podsim_npy_header_parse(const char *text, podsim_npy_header *header,
                                      podsim_error *err);
