/* IDX files, MNIST's format, plain or gzipped. All calls are local. */
#pragma once

#include "sim/h5/reader.h"

typedef struct podsim_idx podsim_idx;

/* Reads the header. The path is borrowed. *out is NULL on failure. */
podsim_status podsim_idx_open(const char *path, podsim_idx **out, podsim_h5_info *info,
                              podsim_error *err);
void podsim_idx_close(podsim_idx *file); /* Accepts NULL. */
/* Fills values[] with the next ones, in this host's byte order. After the last it checks that the
 * file ends, and its checksum. */
podsim_status podsim_idx_read(podsim_idx *file, int64_t count, void *values, podsim_error *err);
