/* HDF5 keeps text of variable length in a "global heap", which has no checksum, and it trusts the
 * sizes there: one changed byte makes it crash or loop for ever. For this folder only. */
#pragma once

#include <stdbool.h>

#include <hdf5.h>

/* Whether HDF5 can safely read this attribute, which holds one text of variable length. */
bool podsim_h5_heap_is_sound(hid_t file, hid_t attribute);
