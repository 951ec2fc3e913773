/* The facts under /host of a result. */
#pragma once

#include "sim/h5/reader.h"
#include "sim/h5/writer.h"
#include "sim/host/host.h"

/* Those that every kind of result has. */
void podsim_host_write(podsim_h5_writer *writer, int ranks, double wall_seconds);

/* A text such as "/host/cpu". It is empty if the result lacks it: people delete these facts before
 * they share a file, so no command may need them. */
podsim_status podsim_host_read_name(podsim_h5_file *file, const char *dataset,
                                    podsim_host_name *name, podsim_error *err);
