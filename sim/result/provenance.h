/* The hosts and the releases that made a stored run. A user may have deleted any of these facts. */
#pragma once

#include "sim/result/host.h"

/* Where its steps were taken, as seen from this process. */
typedef enum {
    PODSIM_CPU_SAME,
    PODSIM_CPU_OTHER, /* Some of them on another processor or instruction set. */
    PODSIM_CPU_UNKNOWN
} podsim_cpu_match;

/* Zeroed for a new run. A release that is not known is "". */
typedef struct {
    podsim_cpu_match cpu;
    podsim_host_name last_release;  /* It wrote the file, and so priced the step. */
    podsim_host_name first_release; /* It took the first steps. */
} podsim_provenance;

/* Local. The instruction set must have been chosen. */
podsim_status podsim_provenance_read(podsim_h5_file *stored, podsim_provenance *out,
                                     podsim_error *err);

/* Whether a release is known, and is not this one. It may price a step or order a sum differently,
 * and may lack settings. */
bool podsim_release_is_other(podsim_host_name release);
