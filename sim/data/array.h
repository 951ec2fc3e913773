/* One array of examples: where it comes from, and reading it from first row to last. For this
 * folder only. All calls are local. */
#pragma once

#include <podsim/internal/fail.h>

#include "sim/data/idx.h"

typedef struct {
    enum {
        PODSIM_ARRAY_SYNTHETIC_FEATURES,
        PODSIM_ARRAY_SYNTHETIC_LABELS,
        PODSIM_ARRAY_IDX,
        PODSIM_ARRAY_NAMED, /* In an HDF5 or .npz file. */
        PODSIM_ARRAY_SOLE   /* The only one of such a file, or a .npy file's. */
    } kind;
    const char *path; /* NULL if synthetic. Borrowed from the config, as is the name. */
    const char *name; /* Of a named array. */
    int32_t classes;  /* Of a synthetic one. */
    uint64_t seed;
    podsim_h5_info info;
} podsim_data_array;

static inline int64_t podsim_data_array_row_bytes(const podsim_data_array *array) {
    return podsim_h5_shape_row_count(&array->info.shape) *
           (int64_t)podsim_dtype_bytes(array->info.dtype);
}

/* Fills array->info from the header of its file. */
podsim_status podsim_data_array_describe(podsim_data_array *array, podsim_error *err);

typedef struct {
    const podsim_data_array *array;
    podsim_idx *idx;
    podsim_h5_file *file;
    const char *name;
    podsim_arena arena;
} podsim_array_reader;

/* The file must still be as described. Close the reader whatever this returns. */
podsim_status podsim_array_reader_open(podsim_array_reader *reader, const podsim_data_array *array,
                                       podsim_error *err);
void podsim_array_reader_close(podsim_array_reader *reader); /* Accepts a zeroed one. */
/* In the stored type. Each call must take up where the last left off, unless the array has random
 * access. */
podsim_status podsim_array_reader_read(podsim_array_reader *reader, podsim_range rows, void *values,
                                       podsim_error *err);

/* Bad input in an array. The message starts with "train.h5: 'y' ", or with just the path. */
#define PODSIM_REFUSE_ARRAY(err, array, ...)                                                       \
    (podsim_error_set(err, PODSIM_EINPUT, "", __VA_ARGS__), podsim_data_array_blame(array, err),   \
     PODSIM_EINPUT)
void podsim_data_array_blame(const podsim_data_array *array, podsim_error *err);
