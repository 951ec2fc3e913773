/* Moves some rows between a dataset and packed values in memory. For this folder only. */
#pragma once

#include "sim/h5/library.h"

/* `type` is that of the values. A negative result means failure, as in HDF5. */
herr_t podsim_h5_rows_read(hid_t dataset, const podsim_h5_shape *shape, podsim_range rows,
                           hid_t type, void *values);
herr_t podsim_h5_rows_write(hid_t dataset, const podsim_h5_shape *shape, podsim_range rows,
                            hid_t type, const void *values);
