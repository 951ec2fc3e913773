/* The `workload` section: a step written as figures, for a model too large to compute. The rows of
 * sections/workload.c give each field's meaning. */
#pragma once

#include <podsim/step.h>

#include "sim/config/hlo.h"
#include "sim/config/transformer.h"

enum { PODSIM_MAX_WORKLOAD_ENTRIES = 100000 };

/* The `type` of an entry is a podsim_collective_op, or one of these. */
enum {
    PODSIM_ENTRY_COMPUTE = PODSIM_COLLECTIVE_OPS,
    PODSIM_ENTRY_TO_HOST,
    PODSIM_ENTRY_FROM_HOST,
    PODSIM_ENTRY_BLOCK,
    PODSIM_ENTRY_PIPELINE
};

const char *podsim_entry_type_name(int32_t type);

static inline bool podsim_entry_is_block(int32_t type) {
    return type == PODSIM_ENTRY_BLOCK || type == PODSIM_ENTRY_PIPELINE;
}

enum { PODSIM_LAST_STAGE = -2 };

typedef struct podsim_entry_config {
    int32_t type;
    const char *name;
    double bytes, bytes_per_example;
    const char *split;
    int64_t repeat;
    podsim_texts after;
    bool overlap;
    int32_t stage;

    double flops, flops_per_example;
    podsim_ints product;
    double efficiency, duration;
    bool recomputed;
    const char *policy;

    const char *over;
    int32_t group_size, shift;
    podsim_ints pairs;
    const char *algorithm;

    PODSIM_ARRAY(struct podsim_entry_config) entries;
    bool reverse;
} podsim_entry_config;

typedef struct {
    podsim_buffer_content name;
    double bytes, bytes_per_example;
    const char *split;
} podsim_memory_config;

typedef struct {
    PODSIM_ARRAY(podsim_entry_config) entries;
    PODSIM_ARRAY(podsim_memory_config) memory;

    podsim_transformer_config transformer;
    double total_tokens;

    const char *hlo;
    podsim_loops_config loops;
    podsim_custom_calls_config custom_calls;
    podsim_loaded_hlo loaded_hlo;
} podsim_workload_config;
