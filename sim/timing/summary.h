/* What every command says about a step, whether it has just been priced or is read from a file. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "sim/h5/reader.h"
#include "sim/timing/timeline.h"

enum { PODSIM_BUSIEST_LINKS = 5 };

typedef struct {
    int32_t link;
    double bytes, busy_seconds;
} podsim_link_load;

/* It needs no release. */
typedef struct {
    const podsim_machine *machine; /* Borrowed. */
    podsim_step_totals totals;
    char limit[256];   /* What limits the step, in words. */
    double link_bytes; /* Over all links. */
    int32_t busiest_count;
    podsim_link_load busiest[PODSIM_BUSIEST_LINKS]; /* Longest busy first; none is idle. */
} podsim_step_summary;

podsim_step_summary podsim_timeline_summarize(const podsim_timeline *timeline);
/* Local. The summary of a stored timeline; `machine` is the one restored from the same file. */
podsim_status podsim_step_summary_read(podsim_h5_file *file, const podsim_machine *machine,
                                       podsim_step_summary *out, podsim_error *err);

/* Lines for the step's time and its parts, its limit, HBM, and up to `links` busiest links. */
void podsim_step_summary_print(const podsim_step_summary *summary, int32_t links, FILE *stream);
/* Adds step_seconds, compute_seconds, communication_seconds, waiting_seconds, limit, memory,
 * busiest_links and the rest to a JSON object. */
void podsim_step_summary_add_json(const podsim_step_summary *summary, json_t *object);
