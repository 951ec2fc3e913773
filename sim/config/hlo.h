/* What a user knows of an HLO module that its text does not say. The rows of sections/workload.c
 * give each field's meaning. */
#pragma once

#include "sim/config/setting.h"

typedef struct {
    const char *name;
    double flops, bytes, seconds;
} podsim_custom_call_config;

typedef struct {
    const char *name;
    int64_t trips;
} podsim_loop_config;

typedef PODSIM_ARRAY(podsim_custom_call_config) podsim_custom_calls_config;
typedef PODSIM_ARRAY(podsim_loop_config) podsim_loops_config;

/* No setting: the module of workload.hlo, if the command has already read it. */
typedef struct {
    const char *path; /* That very pointer of workload.hlo, so that any new value outdates this. */
    const struct podsim_hlo_program *program; /* Borrowed. */
} podsim_loaded_hlo;
