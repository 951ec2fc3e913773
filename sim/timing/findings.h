/* What a step loses to its placement, to faults, and to a batch that the replicas do not divide. */
#pragma once

#include "sim/h5/reader.h"
#include "sim/h5/writer.h"
#include "sim/text/json.h"
#include "sim/text/table.h"

enum { PODSIM_MAX_PRICED_FAULTS = 16 };

/* The step on some pod. With more cores, it may have a larger batch. */
typedef struct {
    double seconds;
    int64_t examples;
} podsim_pace;

typedef struct {
    char name[64];       /* "failed link 1,0,0:+x" */
    podsim_pace without; /* With all the other faults. */
} podsim_fault_cost;

/* Zeroed, it has found nothing. It holds no pointer. */
typedef struct {
    podsim_pace own;

    char better_flags[64]; /* Empty unless they would be faster by over PODSIM_NOTABLE_LOSS. */
    double better_seconds;
    bool is_better_estimated; /* From the shapes of its groups, and not priced. */

    podsim_pace healthy; /* Its time is 0 without faults. */
    int32_t fault_count; /* 0 too if there are too many to price one by one. */
    podsim_fault_cost faults[PODSIM_MAX_PRICED_FAULTS];

    int64_t uneven_replicas; /* How many share the batch, if they do so notably unevenly; or 0. */
} podsim_findings;

/* A loss of up to this part of the better time goes unmentioned. */
#define PODSIM_NOTABLE_LOSS 0.05

/* How many times as long as at the other pace an example takes; or a step, if it has none. */
static inline double podsim_slowdown(podsim_pace pace, podsim_pace other) {
    const double more_work = pace.examples ? (double)other.examples / (double)pace.examples : 1;
    return pace.seconds / other.seconds * more_work;
}

typedef struct {
    char text[256];
} podsim_finding;

/* Each is empty if there is nothing to say. */

/* "placement: --packer locality would take 4.90 ms, not 29.0 ms" */
podsim_finding podsim_findings_placement(const podsim_findings *findings);
/* "12.5% slower than on the healthy pod, which takes 41.2 us" */
podsim_finding podsim_findings_faults(const podsim_findings *findings);
/* "a global batch of 5 leaves 3 of the 8 replicas idle, with no example" */
podsim_finding podsim_describe_idle_replicas(int64_t examples, int64_t replicas);
/* That, or "uneven: of 511 replicas, all wait for the 1 with 2 examples; ..." */
podsim_finding podsim_findings_batch(const podsim_findings *findings);

/* Adds the faults and the batch. The placement belongs in the step's limit. */
void podsim_findings_add_facts(const podsim_findings *findings, podsim_table *table);
/* Adds better_placement, fault_cost and uneven_batch to an object; each is null if not found. */
void podsim_findings_add_json(const podsim_findings *findings, json_t *object);

/* /findings of a result, which has only what was found. Reading leaves `own` alone. */
void podsim_findings_write(const podsim_findings *findings, podsim_h5_writer *writer);
podsim_status podsim_findings_read(podsim_h5_file *file, podsim_findings *findings,
                                   podsim_error *err);
