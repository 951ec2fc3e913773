/* One step as a list of things that take simulated time. A model describes its step so, and so
 * does the `workload` section of a configuration; the timeline prices either. */
#pragma once

#include <stdbool.h>

#include <podsim/collective.h>
#include <podsim/dtype.h>
#include <podsim/internal/fail.h>
#include <podsim/internal/list.h>

#include "sim/config/workload.h"

/* What the busiest core of a replica does. Its time is a roofline on these. */
typedef struct {
    double flops;       /* Besides those of the product. */
    double bytes;       /* Read from and written to HBM. */
    int64_t product[3]; /* m, n and k of a matrix product, before padding to the MXU; or zeros. */
    podsim_dtype dtype; /* Of the operands. */
    double efficiency;  /* The part of the peak arithmetic rate that it reaches; 0 stands for 1. */
} podsim_compute_work;

typedef struct {
    podsim_collective_op op;
    podsim_scope scope;
    int32_t group_size; /* For PODSIM_OVER_GROUP. */
    int32_t shift;      /* Of a permute. */
    double bytes;       /* One core's whole buffer, on the wire. */
    /* NULL for the configured one. Borrowed. */
    const char *algorithm;
} podsim_collective_work;

/* One core sends each replica's first core its share of a batch, all at once. */
typedef struct {
    int32_t source_core;
    int64_t rows; /* Dealt to the replicas by podsim_share. */
    double row_bytes;
} podsim_copy_work;

typedef enum { PODSIM_WORK_COMPUTE, PODSIM_WORK_COLLECTIVE, PODSIM_WORK_COPY } podsim_work_kind;

typedef struct {
    char name[96];
    podsim_work_kind kind;
    union {
        podsim_compute_work compute;
        podsim_collective_work collective;
        podsim_copy_work copy;
    };
    int64_t repeat; /* At least 1. */
    bool overlap;   /* Runs beside the entry before it, not after. */
} podsim_work;

/* One core's HBM, in bytes. */
typedef struct {
    double variables, gradients, optimizer, activations;
} podsim_memory_use;

static inline double podsim_memory_total(podsim_memory_use use) {
    return use.variables + use.gradients + use.optimizer + use.activations;
}

/* Starts zeroed. */
typedef struct {
    PODSIM_LIST(podsim_work) entries;
    podsim_memory_use memory;
    int64_t examples; /* The global batch. */
} podsim_workload;

/* Appends `work` under a formatted name, and returns its index. A repeat of 0 becomes 1. If memory
 * runs out, podsim_timeline_create says so. */
PODSIM_PRINTF(3, 4)
int64_t podsim_workload_add(podsim_workload *workload, podsim_work work, const char *format, ...);
void podsim_workload_release(podsim_workload *workload);

/* "compute", "collective" or "copy". */
const char *podsim_work_kind_name(podsim_work_kind kind);
