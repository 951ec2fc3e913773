/* What the reader and the writer share of HDF5. For this folder only. */
#pragma once

#include <hdf5.h>

#include <podsim/dtype.h>

#include "sim/h5/shape.h"

/* Comes before any other use of HDF5. It may be called again. */
void podsim_h5_start(void);

/* Closes an identifier of any kind, unless it is invalid. The record of the last failure stays. */
void podsim_h5_drop(hid_t id);

/* False for an invalid identifier too. */
bool podsim_h5_attribute_is_single(hid_t attribute);

/* The root cause of the last failed HDF5 call. */
typedef struct {
    bool missing, truncated;
    char text[200];
} podsim_h5_cause;
podsim_h5_cause podsim_h5_last_cause(void);

/* The caller drops each identifier below. */

/* A file, for reading. */
hid_t podsim_h5_open_unlocked(const char *path);
/* As this host's memory holds the dtype. HDF5 has no bfloat16. */
hid_t podsim_h5_type_create(podsim_dtype dtype);
/* The same for a complex dtype, with its parts named as those of the type `stored` are. */
hid_t podsim_h5_complex_type_create(podsim_dtype dtype, hid_t stored);
/* UTF-8 text, padded with zeros to `bytes`; or of any length, for H5T_VARIABLE. */
hid_t podsim_h5_text_type_create(size_t bytes);
hid_t podsim_h5_space_create(const podsim_h5_shape *shape);

/* The dtype that holds values of a file's type. Returns false if there is none. */
bool podsim_h5_type_to_dtype(hid_t type, podsim_dtype *dtype);
