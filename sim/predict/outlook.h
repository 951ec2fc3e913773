/* What a priced step means for a whole run of training. */
#pragma once

#include "sim/text/json.h"
#include "sim/text/table.h"
#include "sim/timing/timeline.h"

/* A figure that does not apply is NaN. It needs no release. */
typedef struct {
    double parameters, model_flops;
    double tokens_per_second;
    double mfu; /* Model FLOPs over what the pod's chips could do in bfloat16. */
    double total_tokens, days, chip_hours, cost;
    double low_seconds, high_seconds; /* Four of five measured steps lie in such a range. */
} podsim_outlook;

/* Local. For a workload that counts tokens. */
podsim_outlook podsim_outlook_of(const podsim_timeline *timeline);

void podsim_outlook_add_facts(const podsim_timeline *timeline, podsim_table *table);
void podsim_outlook_add_json(const podsim_timeline *timeline, json_t *object);
/* As /step/mfu and so on. */
void podsim_outlook_write(const podsim_timeline *timeline, podsim_h5_writer *writer);
