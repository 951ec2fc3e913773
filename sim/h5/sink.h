/* An HDF5 file driver whose writes never fail in HDF5's eyes. HDF5 cannot close a file after a
 * failed write, and may crash in trying, so the driver notes the first error and drops the rest. */
#pragma once

#include <hdf5.h>

typedef struct {
    int descriptor; /* An empty file, open to read and write. Borrowed. */
    int error;      /* The first errno, or 0. */
} podsim_h5_sink;

/* Sets file access properties to write to the sink, which must outlive the file. */
herr_t podsim_h5_sink_attach(podsim_h5_sink *sink, hid_t access);
