/* Numbers that HDF5 does not convert by itself: bit fields, bfloat16, complex numbers under other
 * programs' names, and netCDF's packing. For this folder only. */
#pragma once

#include <podsim/error.h>

#include "sim/h5/library.h"

typedef struct {
    podsim_dtype dtype; /* What holds the decoded values. */
    enum { PODSIM_H5_NUMBERS, PODSIM_H5_BITS, PODSIM_H5_BFLOAT16 } kind;
    /* A packed value is stored * scale + offset, or NaN where a missing value is stored. */
    bool is_packed;
    double scale, offset, missing[2];
} podsim_h5_encoding;

/* Of a dataset that is not text. A failure's message lacks its subject, as in "holds records". */
podsim_status podsim_h5_encoding_find(hid_t dataset, podsim_h5_encoding *encoding,
                                      podsim_error *err);
/* As podsim_h5_rows_read, with the values decoded to `dtype`. */
herr_t podsim_h5_rows_decode(hid_t dataset, const podsim_h5_encoding *encoding,
                             const podsim_h5_shape *shape, podsim_range rows, podsim_dtype dtype,
                             void *values);
