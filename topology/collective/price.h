/* What a plan costs.
 *
 * Level l of all lanes and all groups is one phase, and phases take turns. A phase costs its steps
 * times the latency of its longest transfer, plus the bytes of its busiest link over that link's
 * rate. Bytes are a fluid: shards are not rounded to whole elements. Each pair of team neighbours
 * is routed once, for all the steps together.
 *
 * The phases of a pipelined plan add up their latencies too, but load the links all at once. */
#pragma once

#include "topology/collective/meter.h"
#include "topology/collective/plan.h"

/* The cost of a buffer of one byte. Adds what it puts on each link to link_bytes. */
podsim_cost podsim_plan_price(const podsim_plan *plan, podsim_meter *meter, double *link_bytes);

/* The cost of the first team of each level alone. That is far quicker to find, never more in any
 * part, and for most plans on a regular layout just as much. */
podsim_cost podsim_plan_price_floor(const podsim_plan *plan, podsim_meter *meter);

/* More than that of any plan, at any size. */
#define PODSIM_ENDLESS_COST ((podsim_cost){.launch_seconds = INFINITY})

/* The cost of one launch, these hops, and this time on the busiest links. */
static inline podsim_cost podsim_cost_on(const podsim_pod *pod, int64_t hops,
                                         double bandwidth_seconds) {
    const podsim_chip *chip = &pod->spec.chip;
    return (podsim_cost){chip->launch_overhead, (double)hops * chip->hop_latency,
                         bandwidth_seconds};
}
