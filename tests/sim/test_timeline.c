/* The parts and the limit of a step, against times worked out by hand. */
#include "sim/timing/limit.h"
#include "tests/support/round_ring.h"

static const podsim_copy two_copies[] = {{0, 1, 1e6}, {0, 2, 2e6}};

/* clang-format off */
static const struct example {
    const char *name;
    int32_t count;
    podsim_step_node nodes[3];
    bool in_turn;
    double compute, communication, bubble, waiting;
    const char *limit;
    podsim_fault fault;
} examples[] = {
    {"a ring makes 14 steps of an eighth", 1, {{COLLECTIVE(.op = PODSIM_ALL_REDUCE, .bytes = 8e6)}},
     .communication = 1e-5 + 14 * (1e-6 + 1e-3),
     .limit = "link bandwidth: communication round the ring is 100"},
    {"every repeat pays for its launch", 1, {{COLLECTIVE(.op = PODSIM_ALL_REDUCE), .repeat = 5}},
     .communication = 5 * (1e-5 + 14e-6), .limit = "latency"},
    {"a join is free", 1, {{.kind = PODSIM_STEP_JOIN}}, .limit = "nothing"},
    {"nodes follow each other", 2, {{COMPUTE_MS(2)}, {SHIFT_MB(1, 3)}}, .in_turn = true,
     .compute = 2e-3, .communication = 3.011e-3, .limit = "link bandwidth"},
    {"compute hides part of a transfer", 2, {{COMPUTE_MS(2)}, {SHIFT_MB(1, 3)}},
     .compute = 2e-3, .communication = 1.011e-3, .limit = "arithmetic"},
    {"compute does not overlap compute", 3, {{SHIFT_MB(1, 3)}, {COMPUTE_MS(2)}, {COMPUTE_MS(2)}},
     .compute = 4e-3, .limit = "arithmetic"},
    {"transfers on the same links add up", 2, {{SHIFT_MB(1, 3)}, {SHIFT_MB(1, 1)}},
     .communication = 4.011e-3, .limit = "link bandwidth"},
    {"a stage waits for the others", 3,
     {{COMPUTE_MS(3), .core_class = 1}, {COMPUTE_MS(2), .core_class = 2},
      {COMPUTE_MS(2), .core_class = 3}}, .in_turn = true,
     .compute = 3e-3, .bubble = 4e-3, .limit = "the pipeline's bubble"},
    /* Both leave chip 0 by one link, and the farther goes two hops. */
    {"copies share the links of their source", 1,
     {{.kind = PODSIM_STEP_COPY, .copies = two_copies, .copy_count = 2}},
     .communication = 1e-5 + 2e-6 + 3e-3, .limit = "link bandwidth: copying"},
    {"the step waits for a slow core", 1, {{COMPUTE_MS(2)}},
     .compute = 2e-3, .waiting = 2e-3, .limit = "slow core 3,0,0,0", .fault = HALF_SPEED_CORE},
    {"a slow core slows only its stage", 2,
     {{COMPUTE_MS(5), .core_class = 1}, {COMPUTE_MS(2), .core_class = 2}},
     .compute = 5e-3, .limit = "arithmetic", .fault = HALF_SPEED_CORE},
    {"a transfer hides part of the wait", 2, {{COMPUTE_MS(2)}, {SHIFT_MB(1, 3)}},
     .compute = 2e-3, .communication = 1.011e-3, .waiting = 0.989e-3, .limit = "arithmetic",
     .fault = HALF_SPEED_CORE},
    {"a slow link is named", 1, {{SHIFT_MB(1, 1)}}, .communication = 10.011e-3,
     .limit = "slow link 2,0,0:+x",
     .fault = {.kind = PODSIM_SLOW_LINK, .chip = {2, 0, 0}, .speed = 0.1}},
};
/* clang-format on */

static void test_example(void **state) {
    const struct example *example = *state;
    podsim_error err;
    podsim_machine machine = {.pod = round_ring_create(example->fault)};
    assert_ok(podsim_planner_create(machine.pod, &machine.planner, &err));
    podsim_workload workload = {.step = round_ring_step(4)};
    for (int32_t i = 0; i < example->count; i++) {
        podsim_step_add(workload.step, &example->nodes[i], "node");
        if (example->in_turn) podsim_step_depend_on_all(workload.step, i);
    }
    podsim_timeline *timeline;
    assert_ok(podsim_timeline_create(&machine, &workload, "ring", &timeline, &err));
    const podsim_step_totals totals = timeline->totals;
    const podsim_limit limit = podsim_timeline_limit(timeline);
    const podsim_step_parts parts = podsim_timeline_split(timeline);
    podsim_timeline_destroy(timeline);
    podsim_workload_release(&workload);
    podsim_planner_destroy(machine.planner);
    podsim_pod_destroy(machine.pod);

    double sum = 0;
    for (int32_t i = 0; i < parts.count; i++) sum += parts.items[i].seconds;
    assert_same_time(totals.compute_seconds, example->compute);
    assert_same_time(totals.communication_seconds, example->communication);
    assert_same_time(totals.bubble_seconds, example->bubble);
    assert_same_time(totals.waiting_seconds, example->waiting);
    assert_same_time(totals.seconds, sum);
    if (strncmp(limit.text, example->limit, strlen(example->limit)) != 0)
        stop_test("%s", limit.text);
}

int main(void) {
    struct CMUnitTest tests[PODSIM_COUNT_OF(examples)];
    table_cases(tests, examples, test_example);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
