/* Tables of ids and coordinates. */
#pragma once

#include "sim/h5/reader.h"

/* Loads int32 values. Every extent must be at least 1, and fit an int32_t. */
podsim_status podsim_h5_load_table(podsim_h5_file *file, const char *name, int rank,
                                   podsim_arena *arena, podsim_h5_array *out, podsim_error *err);
