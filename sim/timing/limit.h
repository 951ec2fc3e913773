/* Which part of a step takes its time, and why. */
#pragma once

#include "sim/text/units.h"
#include "sim/timing/timeline.h"

/* Of two parts that take equally long, the first is the limit. After these comes a part for each
 * label of groups, and the last also takes those that find no room. */
enum {
    PODSIM_PART_WAITING,
    PODSIM_PART_COMPUTE,
    PODSIM_PART_BUBBLE,
    PODSIM_PART_COPIES,
    PODSIM_PART_HOST_TRANSFERS,
    PODSIM_FIRST_COMMUNICATION_PART,
    PODSIM_MAX_PARTS = 20
};

typedef struct {
    char name[96];            /* A singular noun, such as "communication within replicas". */
    double seconds;           /* What it adds to the step. The parts sum to the whole. */
    double bandwidth_seconds; /* How much of that is set by the rate of HBM, or of a resource. */
    /* The node that adds most, or the longest if all are hidden; or PODSIM_NO_NODE. */
    int32_t largest;
} podsim_step_part;

typedef struct {
    int32_t count;
    podsim_step_part items[PODSIM_MAX_PARTS];
} podsim_step_parts;

podsim_step_parts podsim_timeline_split(const podsim_timeline *timeline);

static inline bool podsim_span_is_bound_by_bandwidth(const podsim_span *span) {
    return 2 * span->bandwidth_seconds > span->seconds;
}

/* "slow core 1,0,0,1" or "slow link 1,0,0:+x" if one sets this part's pace; otherwise empty. */
podsim_label podsim_timeline_culprit(const podsim_timeline *timeline, const podsim_step_part *part);

typedef struct {
    char text[384];
} podsim_limit;

/* The resource, then the evidence: "latency: communication within groups is 61.0% of the step,
 * led by 'bn1/statistics'". If another placement is notably faster, that comes first. */
podsim_limit podsim_timeline_limit(const podsim_timeline *timeline);
