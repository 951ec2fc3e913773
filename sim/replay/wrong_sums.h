/* The stored runs that release 1 may have computed wrongly: its all-reduce dropped some members'
 * parts of small buffers. */
#pragma once

#include "sim/model/describe.h"
#include "sim/result/provenance.h"

#define PODSIM_WRONG_SUMS_CAUSE                                                                    \
    "podsim 1.0.0 dropped some replicas' contributions from the all-reduce of small buffers, so "  \
    "this run's sums are wrong; redo it"

/* Local. Whether release 1 may have written the run, with an all-reduce of the kind that it hit. */
podsim_status podsim_may_have_wrong_sums(podsim_h5_file *stored, const podsim_provenance *made_by,
                                         const podsim_training *training, bool *out,
                                         podsim_error *err);
