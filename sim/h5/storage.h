/* HDF5 reads zeros, and reports nothing, where a dataset's storage is missing. This finds such
 * places before they are read. For this folder only. */
#pragma once

#include <podsim/error.h>

#include "sim/h5/library.h"

/* Refuses a dataset with values that were never written, or that lie in a file that is missing or
 * too short, unless it has a fill value for them. The message is a predicate that lacks its
 * subject, as in "was never written". */
podsim_status podsim_h5_storage_check(hid_t dataset, podsim_error *err);
