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

void podsim_plan_add_link_bytes(const podsim_plan *plan, double bytes, double *link_bytes) {
    for (int32_t link = 0; link < plan->link_count; link++)
        link_bytes[link] += bytes * plan->unit_link_bytes[link];
}
