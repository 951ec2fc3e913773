#include "topology/collective/plan.h"

const char *podsim_plan_algorithm(const podsim_plan *plan) {
    return plan->algorithm;
}

podsim_cost podsim_plan_cost(const podsim_plan *plan, double bytes) {
    podsim_cost cost = plan->unit_cost;
    cost.bandwidth_seconds *= bytes;
    return cost;
}

double podsim_plan_seconds(const podsim_plan *plan, double bytes) {
    return podsim_cost_seconds(podsim_plan_cost(plan, bytes));
}

static void add_bytes(const podsim_plan *plan, double bytes, int32_t resources, double *totals) {
    for (int32_t phase = 0; phase < plan->phase_count; phase++)
        for (int32_t id = 0; id < resources; id++)
            totals[id] += bytes * plan->phases[phase].bytes[id];
}

void podsim_plan_add_link_bytes(const podsim_plan *plan, double bytes, double *link_bytes) {
    add_bytes(plan, bytes, plan->link_count, link_bytes);
}

void podsim_plan_add_resource_bytes(const podsim_plan *plan, double bytes, double *resource_bytes) {
    add_bytes(plan, bytes, plan->resource_count, resource_bytes);
}

int32_t podsim_plan_level_count(const podsim_plan *plan) {
    int32_t most = 0;
    for (const podsim_part *part = plan->parts; part < plan->parts + plan->part_count; part++)
        for (int32_t i = 0; i < part->lane_count; i++)
            most = PODSIM_MAX(most, part->lanes[i].level_count);
    return most;
}

bool podsim_plan_is_pipelined_broadcast(const podsim_plan *plan) {
    bool is_pipelined = plan->op == PODSIM_BROADCAST;
    for (const podsim_part *part = plan->parts; part < plan->parts + plan->part_count; part++)
        for (const podsim_lane *lane = part->lanes; lane < part->lanes + part->lane_count; lane++)
            for (int32_t l = 0; l < lane->level_count; l++)
                is_pipelined &= lane->levels[l].pattern == PODSIM_PATTERN_RING ||
                                lane->levels[l].pattern == PODSIM_PATTERN_LINE;
    return is_pipelined;
}

podsim_range podsim_plan_lane_range(const podsim_plan *plan, const podsim_part *part, int32_t lane,
                                    int64_t count) {
    int64_t grain = podsim_plan_grain(plan, count, part->lane_count), grains = count / grain;
    double before = 0;
    for (int32_t i = 0; i < lane; i++) before += part->lanes[i].share;
    double through = before + part->lanes[lane].share;
    return (podsim_range){llround(before * (double)grains) * grain,
                          lane + 1 == part->lane_count ? count
                                                       : llround(through * (double)grains) * grain};
}
