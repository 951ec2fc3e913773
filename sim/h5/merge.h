/* Copying from one open file into another. For this folder only. */
#pragma once

#include <podsim/internal/names.h>

#include "sim/h5/library.h"

/* Copies every object, link and attribute that `to` lacks, whatever its type, but for the objects
 * whose full paths are `omitted`. References then lead to the same paths in `to`. Returns a
 * negative value on failure. */
herr_t podsim_h5_merge(hid_t from, hid_t to, podsim_names omitted);
