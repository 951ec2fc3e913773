/* The shape of a dataset. Arrays are row-major, and a "row" is one index of the first axis. */
#pragma once

#include <stdbool.h>

#include <podsim/internal/integer.h>

enum { PODSIM_H5_MAX_RANK = 32 }; /* HDF5's own limit. */

typedef struct {
    int rank; /* 0 for a scalar, which counts as one row of one value. */
    int64_t dims[PODSIM_H5_MAX_RANK];
} podsim_h5_shape;

#define PODSIM_H5_SCALAR ((podsim_h5_shape){.rank = 0})
/* As in PODSIM_H5_SHAPE(steps, tensors). */
#define PODSIM_H5_SHAPE(...)                                                                       \
    ((podsim_h5_shape){(int)PODSIM_COUNT_OF(((int64_t[]){__VA_ARGS__})), {__VA_ARGS__}})

typedef struct {
    char text[160];
} podsim_h5_shape_text;

/* These two products stick at INT64_MAX. */
int64_t podsim_h5_shape_count(const podsim_h5_shape *shape);
int64_t podsim_h5_shape_row_count(const podsim_h5_shape *shape); /* The values in one row. */
int64_t podsim_h5_shape_rows(const podsim_h5_shape *shape);
/* The rows of a piece of at most so many values; but at least one. */
int64_t podsim_h5_shape_rows_within(const podsim_h5_shape *shape, int64_t values);
bool podsim_h5_shape_equal(const podsim_h5_shape *a, const podsim_h5_shape *b);

/* "[3, 4]", or "[]" for a scalar. */
podsim_h5_shape_text podsim_h5_shape_format(const podsim_h5_shape *shape);
/* The place of the value that lies `offset` values from the start, as "[2, 0]". */
podsim_h5_shape_text podsim_h5_shape_format_index(const podsim_h5_shape *shape, int64_t offset);
