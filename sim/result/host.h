/* The facts under /host that every kind of result has. */
#pragma once

#include "sim/h5/writer.h"

void podsim_host_write(podsim_h5_writer *writer, int ranks, double wall_seconds);
