/* Compares a run that is being recomputed with its stored self. All calls are rank 0's. */
#pragma once

#include "sim/result/difference.h"
#include "sim/train/run.h"

/* How far a recomputed run may lie from the stored one. */
typedef struct {
    double tolerance; /* 0 demands equal bits. */
    /* The tolerance holds only once the variables' hashes differ. Until then rounding cannot have
     * built up, and far less is allowed. */
    bool follows_hashes;
    /* Training magnifies rounding without bound. So the tolerance grows with the gaps seen, and
     * once the hashes differ only the losses and evaluations must agree. The stored variables must
     * match their own hashes instead. */
    bool allows_drift;
    /* A wrong sum can pass for drift, so none is allowed until an update has had the same bits. */
    bool doubts_sums;
    bool allows_new_price; /* The steps' times need only match the file's own /step. */
} podsim_audit_rules;

typedef struct {
    podsim_h5_file *file;
    podsim_history stored;
    podsim_audit_rules rules;
    bool scales_loss;               /* Dynamically. */
    double tolerance;               /* For what is being compared now. */
    bool same_bits, same_hashes;    /* So far. */
    bool has_same_update;           /* A step has changed the variables, to the stored bits. */
    int64_t drift_step;             /* The first whose hashes differ, unless `same_hashes`. */
    double loss_drift;              /* The largest |a - b| / (1 + max(|a|, |b|)) so far. */
    bool has_drifted;               /* Some of the state is outside the tolerance, and may be. */
    double stored_seconds, seconds; /* Of a step, if it has a new price; else 0. */

    /* The first difference. */
    bool differs;
    int64_t step;      /* -1 if it shows only in the end state. */
    char tensor[512];  /* Its dataset in the result. */
    char detail[1024]; /* By how much, in words. */
    double gap;        /* The largest; NaN while only a hash is known to differ. */
} podsim_audit;

/* The run's config has the stored steps. Release the audit even if this fails. */
podsim_status podsim_audit_init(podsim_audit *audit, const podsim_run *run, podsim_h5_file *file,
                                podsim_audit_rules rules, podsim_error *err);
void podsim_audit_release(podsim_audit *audit);

/* Takes in the step that the run has just made. */
void podsim_audit_add_step(podsim_audit *audit, const podsim_run *run);
/* After the last stored step: batch statistics, times and the state. */
podsim_status podsim_audit_add_end(podsim_audit *audit, const podsim_run *run, podsim_error *err);
/* Then any evaluations. If the run may have drifted, its last must be of the stored variables. */
podsim_status podsim_audit_add_evaluations(podsim_audit *audit, const podsim_run *run,
                                           podsim_error *err);

static inline bool podsim_audit_may_drift(const podsim_audit *audit) {
    return audit->rules.allows_drift && !audit->same_hashes &&
           (audit->has_same_update || !audit->rules.doubts_sums);
}

/* The stored run diverged in the step after its last, and the recomputed one did not. */
void podsim_audit_miss_divergence(podsim_audit *audit, int64_t step);

/* A hash says that a variable differs but not by how much, which only the end state can. */
static inline bool podsim_audit_is_settled(const podsim_audit *audit) {
    return audit->differs && !isnan(audit->gap);
}
