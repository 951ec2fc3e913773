/* Builds the forward pass of a model under FSDP as a step graph, and prices it with and without
 * gathering each layer's weights early. It needs no MPI. */
#include <stdio.h>
#include <stdlib.h>

#include <podsim/podsim.h>

static podsim_error err;

static void check(podsim_status status) {
    if (status == PODSIM_OK) return;
    fprintf(stderr, "error: %s\n", err.message);
    exit(EXIT_FAILURE);
}

static void price(podsim_planner *planner, const podsim_groups *all, bool prefetches) {
    podsim_step *step;
    podsim_schedule *schedule;
    check(podsim_step_create(all->cores, all->size, &step, &err));
    const podsim_step_node gather = {.kind = PODSIM_STEP_COLLECTIVE,
                                     .collective = {.op = PODSIM_ALL_GATHER, .bytes = 1.7e9},
                                     .groups = podsim_step_add_groups(step, all, "over fsdp")};
    const podsim_step_node layer = {
        .kind = PODSIM_STEP_COMPUTE,
        .compute = {.product = {8192, 104448, 8192}, .dtype = PODSIM_BFLOAT16}};

    podsim_step_open_block(step, 80, false, "layers");
    int32_t gathered = podsim_step_add(step, &gather, "weights");
    int32_t computed = podsim_step_add(step, &layer, "layer");
    if (!prefetches) podsim_step_depend(step, computed, gathered);
    podsim_step_close_block(step);

    check(podsim_schedule_create(planner, step, "auto", &schedule, &err));
    const podsim_step_time *time = podsim_schedule_time(schedule);
    printf("%-16s %.2f s, of which %.2f s is exposed communication\n",
           prefetches ? "gathered early:" : "gathered late:", time->seconds,
           time->communication_seconds);
    podsim_schedule_destroy(schedule);
    podsim_step_destroy(step);
}

int main(void) {
    podsim_pod *pod;
    podsim_planner *planner;
    podsim_groups all;
    check(podsim_pod_create_slice("v6e-256", &pod, &err));
    check(podsim_planner_create(pod, &planner, &err));
    check(podsim_groups_over_axes(pod, (bool[]){true, true, true, true}, &all, &err));
    price(planner, &all, false);
    price(planner, &all, true);
    podsim_groups_release(&all);
    podsim_planner_destroy(planner);
    podsim_pod_destroy(pod);
    return EXIT_SUCCESS;
}
