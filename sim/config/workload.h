/* The `workload` section: a step written as figures, for a model too large to compute. The rows of
 * sections/workload.c give each field's meaning. */
#pragma once

#include <podsim/collective.h>

#include "sim/config/setting.h"

enum { PODSIM_MAX_WORKLOAD_ENTRIES = 100000 };

/* Which cores form the groups of a collective. Members are in order of replica, or of logical
 * core. */
typedef enum {
    PODSIM_OVER_REPLICAS, /* The same logical core of every replica. */
    PODSIM_OVER_GROUP,    /* The same logical core of `group_size` consecutive replicas. */
    PODSIM_OVER_CORES     /* The logical cores of one replica. */
} podsim_scope;

/* Who shares out a figure, a bit for each. */
enum { PODSIM_SPLIT_CORES = 1, PODSIM_SPLIT_REPLICAS = 2 };

/* The `type` of an entry is a podsim_collective_op, or this. */
enum { PODSIM_ENTRY_COMPUTE = PODSIM_COLLECTIVE_OPS };

typedef struct {
    int32_t type;
    const char *name;
    double bytes, bytes_per_example;
    int32_t split;
    int64_t repeat;
    bool overlap;

    double flops, flops_per_example;
    podsim_ints product;
    double efficiency;
    const char *policy;

    podsim_scope over;
    int32_t group_size, shift;
    const char *algorithm;
} podsim_entry_config;

typedef enum {
    PODSIM_HOLDS_VARIABLES,
    PODSIM_HOLDS_GRADIENTS,
    PODSIM_HOLDS_OPTIMIZER,
    PODSIM_HOLDS_ACTIVATIONS
} podsim_memory_content;

typedef struct {
    podsim_memory_content name;
    double bytes, bytes_per_example;
    int32_t split;
} podsim_memory_config;

typedef struct {
    PODSIM_ARRAY(podsim_entry_config) entries;
    PODSIM_ARRAY(podsim_memory_config) memory;
} podsim_workload_config;
