/* The output of `podsim sweep`. A table of text cannot be resumed from, so while one is unfinished
 * an HDF5 result lies beside it. */
#pragma once

#include <limits.h>

#include "sim/cli/claim.h"
#include "sim/sweep/ranking.h"

/* Zeroed if the command has no output. */
typedef struct {
    const podsim_call *call;
    const char *path;
    char result_path[PATH_MAX];   /* `path` itself, unless that is text. */
    podsim_output *text, *result; /* On rank 0. `text` may be NULL. */
    podsim_result earlier;        /* On every rank, if the sweep is resumed. */
} podsim_sweep_output;

/* Collective. Release *output whatever this returns. */
podsim_status podsim_sweep_output_claim(const podsim_call *call, podsim_sweep_output *output,
                                        podsim_error *err);
void podsim_sweep_output_release(podsim_sweep_output *output);

/* On rank 0. A podsim_sweep_commit_fn, whose context is the output. */
podsim_status podsim_sweep_output_commit(void *context, podsim_ranking *ranking, podsim_error *err);
