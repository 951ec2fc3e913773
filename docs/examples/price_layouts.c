/* Places a replica on each core of a v3-512 with each packer, and prices a 64 MiB ring all-reduce
 * on the result. It needs no MPI. */
#include <stdio.h>
#include <stdlib.h>

#include <podsim/podsim.h>

static podsim_error err;

static void check(podsim_status status) {
    if (status == PODSIM_OK) return;
    fprintf(stderr, "error: %s\n", err.message);
    exit(EXIT_FAILURE);
}

static void price(const podsim_pod *pod, podsim_planner *planner, const char *packer) {
    const podsim_placement placement = {.packer = packer, .fill = true};
    const podsim_collective sum = {.op = PODSIM_ALL_REDUCE, .bytes = 64 << 20, .algorithm = "ring"};
    podsim_assignment *assignment;
    podsim_packing packing;
    podsim_groups groups;
    const podsim_plan *plan;
    check(podsim_assignment_create(pod, &placement, &assignment, &err));
    check(podsim_assignment_measure(assignment, 0, &packing, &err));
    check(podsim_groups_over_replicas(assignment, 0, &groups, &err));
    check(podsim_planner_plan(planner, &groups, &sum, &plan, &err));

    printf("%-10s  %d replicas, at most %2d hops apart: %.2f ms\n", packer, groups.size,
           packing.ring_hops_max, 1e3 * podsim_plan_seconds(plan, sum.bytes));
    podsim_groups_release(&groups);
    podsim_assignment_destroy(assignment);
}

int main(void) {
    podsim_pod *pod;
    podsim_planner *planner;
    check(podsim_pod_create_slice("v3-512", &pod, &err));
    check(podsim_planner_create(pod, &planner, &err));
    price(pod, planner, "tensorflow");
    price(pod, planner, "locality");
    price(pod, planner, "random");
    podsim_planner_destroy(planner);
    podsim_pod_destroy(pod);
    return EXIT_SUCCESS;
}
