/* The arrays of a .npy or .npz file. All calls are local. */
#pragma once

#include "sim/h5/numpy/header.h"

#define PODSIM_NPY_NAME "arr_0" /* Of the array of a .npy file, as np.savez would name it. */

typedef struct podsim_numpy podsim_numpy;

/* Whether the file starts as one of the two does. */
bool podsim_numpy_is_file(const char *path);
/* *out is NULL on failure. */
podsim_status podsim_numpy_open(const char *path, podsim_numpy **out, podsim_error *err);
void podsim_numpy_close(podsim_numpy *file); /* Accepts NULL. */

bool podsim_numpy_is_archive(const podsim_numpy *file);
int64_t podsim_numpy_count(const podsim_numpy *file);
const char *podsim_numpy_name(const podsim_numpy *file, int64_t array);

/* The messages of these two lack their subject, as in "is cut short". */

/* Reads an array's header, and checks that the file has room for its values. */
podsim_status podsim_numpy_describe(podsim_numpy *file, int64_t index, podsim_npy_header *header,
                                    podsim_error *err);
/* Fills values[] with rows of a described array: row-major, in its dtype and this host's byte
 * order. Rows of an archive take little memory only if they are read in order, and its checksum is
 * checked when the last is read. */
podsim_status podsim_numpy_read(podsim_numpy *file, int64_t index, podsim_range rows, void *values,
                                podsim_error *err);
