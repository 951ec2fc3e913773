/* One entry's figures, scaled to one core of a machine. */
#pragma once

#include "sim/machine/machine.h"
#include "sim/timing/workload.h"

/* Where an entry stands. */
typedef struct {
    const podsim_config *config;
    const podsim_machine *machine;
    podsim_workload *workload;
    int64_t batch;        /* Of one replica, or of a microbatch of it. */
    int64_t microbatches; /* Of the pipeline round it; else 0. */
    int32_t stage;        /* The pipeline stage that runs it; PODSIM_UNSET for all cores. */
    int32_t next_stage;   /* In a pipeline, the one that a permute sends to; else PODSIM_UNSET. */
    bool is_pinned;       /* No other stage has a share of its figures. */
} podsim_entry_place;

/* Whether this is a permute from one stage to another. */
bool podsim_entry_passes_on(const podsim_entry_config *entry);

/* Adds the node of an entry that is no block. It depends on nothing yet. */
podsim_status podsim_entry_add(const podsim_entry_place *place, const podsim_entry_config *entry,
                               const char *name, int32_t *id, podsim_error *err);

podsim_status podsim_entry_hold(const podsim_entry_place *place, const podsim_memory_config *item,
                                podsim_error *err);
