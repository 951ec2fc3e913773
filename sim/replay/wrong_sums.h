/* The stored runs that release 1 may have computed wrongly: its all-reduce dropped some members'
 * parts of small buffers. */
#pragma once

#include "sim/model/describe.h"
#include "sim/result/provenance.h"

#define PODSIM_WRONG_SUMS_CAUSE                                                                    \
    "podsim 1.0.0 dropped some replicas' contributions from the all-reduce of small buffers, so "  \
    "this run's sums are wrong; redo it"
#define PODSIM_DOUBTFUL_SUMS_CAUSE                                                                 \
    "podsim 1.0.0 often dropped some replicas' contributions from all-reduces like this run's, "   \
    "and that cannot be told from a change in rounding; redo the run"

/* Where a dropped contribution would show, from the easiest to see to the hardest. */
typedef enum {
    PODSIM_SUSPECT_NONE,
    PODSIM_SUSPECT_LOSS,      /* In the sum of the losses alone, and there far above rounding. */
    PODSIM_SUSPECT_VARIABLES, /* In gradients or statistics, where it can pass for rounding. */
} podsim_suspect_sums;

/* Local. NONE unless release 1 may have written the run, with an all-reduce of the kind it hit.
 * If `training` is NULL, it assumes the types under which the most was hit. */
podsim_status podsim_find_suspect_sums(podsim_h5_file *stored, const podsim_provenance *made_by,
                                       const podsim_training *training, podsim_suspect_sums *out,
                                       podsim_error *err);
