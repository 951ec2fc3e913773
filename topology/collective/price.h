/* What a plan costs.
 *
 * Phases take turns. Each costs the latency of its longest chain of transfers, plus the bytes of
 * its busiest resource over that resource's rate. Bytes are a fluid: shards are not rounded to
 * whole elements, and a piece moves on as soon as it arrives.
 *
 * Phases that stream into each other add up their latencies too, but load the resources all at
 * once. Those are the reducing and the gathering of one level in an all-reduce, and all phases of a
 * pipelined broadcast. */
#pragma once

#include "topology/collective/meter.h"
#include "topology/collective/plan.h"

/* Sets the plan's phases and cost. Their loads come from the arena, which may fail. */
void podsim_plan_price(podsim_plan *plan, podsim_meter *meter, podsim_arena *arena);

/* The cost of a few subgroups of each level alone. That is far quicker to find, never more in any
 * term, and for most plans on a regular layout just as much. */
podsim_cost podsim_plan_price_floor(const podsim_plan *plan, podsim_meter *meter);
/* Another floor: the cost of the last group alone. Where groups are irregular it is much closer,
 * all the more since a packer gives the last one what is left. */
podsim_cost podsim_plan_price_last_group(const podsim_plan *plan, podsim_meter *meter);

/* The least time in which all hosts of a pod together can send so many bytes to other slices. */
double podsim_dcn_floor_seconds(const podsim_pod *pod, double bytes);
