/* What a stored run says of the hosts that made it. Any of it may have been deleted. */
#pragma once

#include "sim/h5/reader.h"

/* Where its steps were taken, as seen from this process. */
typedef enum {
    PODSIM_CPU_SAME,
    PODSIM_CPU_OTHER, /* Some of them on another processor or instruction set. */
    PODSIM_CPU_UNKNOWN
} podsim_past_cpu;

/* Zeroed for a new run. */
typedef struct {
    double wall_seconds;
    podsim_past_cpu cpu;
} podsim_past;

/* Local. The instruction set must have been chosen. */
podsim_status podsim_past_read(podsim_h5_file *stored, podsim_past *past, podsim_error *err);
