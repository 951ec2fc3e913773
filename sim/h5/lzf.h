/* Decodes `compression="lzf"`, which h5py carries itself and the HDF5 library lacks. */
#pragma once

#include <hdf5.h>

extern const H5Z_class2_t podsim_h5_lzf_filter;
