/* Compares a run that is being recomputed with its stored self. All calls are rank 0's. */
#pragma once

#include "sim/result/difference.h"
#include "sim/train/run.h"

typedef struct {
    podsim_h5_file *file;
    podsim_history stored;
    double tolerance; /* 0 demands equal bits. */
    bool same_bits;   /* So far. */

    /* The first difference. */
    bool differs;
    int64_t step;      /* -1 if it shows only in the end state. */
    char tensor[512];  /* Its dataset in the result. */
    char detail[1024]; /* By how much, in words. */
    double gap;        /* The largest; NaN while only a hash is known to differ. */
} podsim_audit;

/* The run's config has the stored steps. Release the audit even if this fails. */
podsim_status podsim_audit_init(podsim_audit *audit, const podsim_run *run, podsim_h5_file *file,
                                double tolerance, podsim_error *err);
void podsim_audit_release(podsim_audit *audit);

/* Takes in the step that the run has just made. */
void podsim_audit_add_step(podsim_audit *audit, const podsim_run *run);
/* After the last stored step: batch statistics, times, the state and any evaluation. */
podsim_status podsim_audit_add_end(podsim_audit *audit, const podsim_run *run, podsim_error *err);

/* A hash says that a variable differs but not by how much, which only the end state can. */
static inline bool podsim_audit_is_settled(const podsim_audit *audit) {
    return audit->differs && !isnan(audit->gap);
}
