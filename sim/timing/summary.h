/* What every command says about a step, whether it has just been priced or is read from a file. */
#pragma once

#include "sim/text/json.h"
#include "sim/text/table.h"
#include "sim/timing/limit.h"
#include "sim/timing/traffic.h"

enum { PODSIM_BUSIEST_LINKS = 5 };

/* It needs no release. */
typedef struct {
    const podsim_machine *machine; /* Borrowed. */
    podsim_step_totals totals;
    char evidence[PODSIM_EVIDENCE_BYTES]; /* Or empty. */
    podsim_limit limit;
    podsim_findings findings;
    double link_bytes; /* Over all links. */
    int32_t busiest_count;
    podsim_link_load busiest[PODSIM_BUSIEST_LINKS]; /* Longest busy first; none is idle. */
} podsim_step_summary;

podsim_step_summary podsim_timeline_summarize(const podsim_timeline *timeline);
/* Local. The summary of a stored timeline; `machine` is the one restored from the same file. */
podsim_status podsim_step_summary_read(podsim_h5_file *file, const podsim_machine *machine,
                                       podsim_step_summary *out, podsim_error *err);

/* Adds facts for the step's time and its parts, its limit, HBM, and up to `links` busiest links. */
void podsim_step_summary_add_facts(const podsim_step_summary *summary, int32_t links,
                                   podsim_table *table);
/* Adds a fact for each of the front end's notes. */
void podsim_workload_add_notes(const podsim_workload *workload, podsim_table *table);
/* Adds step_seconds, compute_seconds, communication_seconds, waiting_seconds, limit, memory,
 * busiest_links and the rest to a JSON object. */
void podsim_step_summary_add_json(const podsim_step_summary *summary, json_t *object);

/* "1.20 GiB of 16.0 GiB a core", or "does not fit: needs 20.0 GiB a core, has 16.0 GiB". */
podsim_machine_text podsim_step_describe_memory(const podsim_step_totals *totals);

/* Adds a fact for each load, the first under `label`: "1,0,0:+x carries 1.75 MiB, busy for 80.0% of
 * the step", where `whole` is "step" and lasts so many seconds. */
void podsim_link_loads_add_facts(const podsim_machine *machine, const podsim_link_load *loads,
                                 int32_t count, const char *label, const char *whole,
                                 double seconds, podsim_table *table);
/* A new JSON array. */
json_t *podsim_link_loads_json(const podsim_machine *machine, const podsim_link_load *loads,
                               int32_t count);
/* Examples a second: "0.125", "12.5", "1,250,000". */
podsim_label podsim_format_rate(double rate);
