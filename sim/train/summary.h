/* What `run` says at its end. Rank 0's. */
#pragma once

#include "sim/train/run.h"

/* Warns of what would make its figures mislead. */
void podsim_run_warn(const podsim_run *run);
podsim_status podsim_run_print(const podsim_run *run, const char *path, FILE *out,
                               podsim_error *err);
podsim_status podsim_run_print_json(const podsim_run *run, const char *path, FILE *out,
                                    podsim_error *err);
