/* Which part of a step takes its time, and why. */
#pragma once

#include "sim/text/units.h"
#include "sim/timing/timeline.h"

/* Of two parts that take equally long, the first is the limit. */
typedef enum {
    PODSIM_PART_WAITING,
    PODSIM_PART_COMPUTE,
    PODSIM_PART_OVER_REPLICAS, /* These three are collectives, in the order of podsim_scope. */
    PODSIM_PART_OVER_GROUP,
    PODSIM_PART_OVER_CORES,
    PODSIM_PART_COPIES
} podsim_part;

enum { PODSIM_PARTS = PODSIM_PART_COPIES + 1 };

typedef struct {
    double seconds;           /* What it adds to the step. The parts sum to the whole. */
    double bandwidth_seconds; /* How much of that is set by the rate of HBM, or of the links. */
    /* The entry that adds most, or the longest if all are hidden; NULL if it has none. */
    const podsim_span *largest;
} podsim_step_part;

void podsim_timeline_split(const podsim_timeline *timeline, podsim_step_part parts[PODSIM_PARTS]);

/* "slow core 1,0,0,1" or "slow link 1,0,0:+x" if one sets this part's pace; otherwise empty. */
podsim_label podsim_timeline_culprit(const podsim_timeline *timeline, const podsim_step_part *part);

/* A singular noun, such as "communication within replicas". */
const char *podsim_part_name(podsim_part part);

typedef struct {
    char text[256];
} podsim_limit;

/* The resource, then the evidence: "latency: communication within groups is 61.0% of the step,
 * most of all 'bn1/statistics'". */
podsim_limit podsim_timeline_limit(const podsim_timeline *timeline);
