/* IDX files, MNIST's format, plain or gzipped. All calls are local. */
#pragma once

#include "sim/h5/reader.h"

/* Reads the header alone. */
podsim_status podsim_idx_describe(const char *path, podsim_h5_info *info, podsim_error *err);
/* Fills values[], in this host's byte order, from a file that must still be as described. */
podsim_status podsim_idx_read(const char *path, const podsim_h5_info *info, void *values,
                              podsim_error *err);
