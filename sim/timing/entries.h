/* The nodes of a step as listings and results show them. Joins are left out, and so are collectives
 * over groups of one core, which cost nothing. */
#pragma once

#include "sim/timing/timeline.h"

#define PODSIM_PIPELINE_KIND "pipeline"

typedef struct {
    const char *name;
    const char *kind; /* As podsim_step_kind_name gives it; or PODSIM_PIPELINE_KIND. */
    int64_t node;
    int64_t block;  /* The index of the entry that holds it; or -1. */
    int64_t stage;  /* The pipeline stage that runs it; -1 for all cores. */
    int64_t repeat; /* Its runs in a step, whatever blocks they come from. */
    double start_seconds, end_seconds, seconds, waiting_seconds, exposed_seconds;

    /* Of a collective. The others have a NULL op. */
    const char *op, *algorithm, *over;
    int64_t groups, group_size;
    double bytes;
    int64_t plan; /* Counts the distinct plans in order of first use; -1 if it is not known. */
} podsim_entry;

/* Starts zeroed; release it with free(entries.items). */
typedef PODSIM_LIST(podsim_entry) podsim_entries;

/* The texts are borrowed from the timeline's workload. */
podsim_status podsim_entries_list(const podsim_timeline *timeline, podsim_entries *entries,
                                  podsim_error *err);

/* The time that an entry must exceed for a place in a list of `room`; -1 if all fit. */
podsim_status podsim_entries_find_cutoff(const podsim_entries *entries, int64_t room,
                                         double *cutoff_seconds, podsim_error *err);

static inline bool podsim_entry_is(const podsim_entry *entry, podsim_step_kind kind) {
    return strcmp(entry->kind, podsim_step_kind_name(kind)) == 0;
}

static inline bool podsim_entry_holds_others(const podsim_entry *entry) {
    return podsim_entry_is(entry, PODSIM_STEP_BLOCK) ||
           strcmp(entry->kind, PODSIM_PIPELINE_KIND) == 0;
}

/* A new JSON object. */
json_t *podsim_entry_json(const podsim_entry *entry);

/* Whether a node has an entry. */
bool podsim_step_lists(const podsim_step *step, int32_t node);
