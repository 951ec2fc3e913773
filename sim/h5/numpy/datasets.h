/* Lets the reader take NumPy files. One opens as an HDF5 file in memory with a small dataset in
 * place of each array, so that names, groups and listings work alike. For this folder only. */
#pragma once

#include "sim/h5/file.h"

/* Sets the file's `id` and `numpy`, which podsim_h5_close releases whatever this returns. */
podsim_status podsim_h5_numpy_open(podsim_h5_file *file, podsim_error *err);

/* The messages of these two lack their subject. */

/* Fills in a dataset of which only the `id` is set. */
podsim_status podsim_h5_numpy_describe(const podsim_h5_file *file, podsim_h5_dataset *dataset,
                                       podsim_error *err);
podsim_status podsim_h5_numpy_read(const podsim_h5_file *file, const podsim_h5_dataset *dataset,
                                   podsim_range rows, podsim_dtype dtype, void *values,
                                   podsim_error *err);
