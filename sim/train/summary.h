/* What `run` says at its end. Rank 0's. */
#pragma once

#include "sim/train/run.h"

podsim_status podsim_run_print(const podsim_run *run, const char *path, FILE *out,
                               podsim_error *err);
podsim_status podsim_run_print_json(const podsim_run *run, const char *path, FILE *out,
                                    podsim_error *err);
