/* Groups, and the planner as a user's program calls it. */
#include <math.h>

#include <podsim/collective.h>

#include "tests/support/check.h"

/* v3-8: 2x2 chips of two cores, with the second core of the last chip missing. */
enum { LINKS = 8, MISSING = 7 };

static podsim_pod *pod;
static podsim_planner *planner;
static podsim_error err;

static int set_up(void **state) {
    (void)state;
    podsim_pod_spec spec;
    assert_ok(podsim_pod_spec_from_slice("v3-8", NULL, &spec, &err));
    spec.faults = &(podsim_fault){.kind = PODSIM_MISSING_CORE, .chip = {1, 1, 0}, .part = 1};
    spec.fault_count = 1;
    spec.chip.link_bandwidth = 8;
    spec.chip.link_efficiency = 0.5;
    spec.chip.core_bandwidth = 16;
    spec.chip.hop_latency = 1;
    spec.chip.launch_overhead = 100;
    assert_ok(podsim_pod_create(&spec, &pod, &err));
    assert_ok(podsim_planner_create(pod, &planner, &err));
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    podsim_planner_destroy(planner);
    podsim_pod_destroy(pod);
    return 0;
}

static void expect_groups(podsim_groups groups, int32_t count, int32_t size, const int32_t *cores) {
    assert_int_equal(groups.count, count);
    assert_int_equal(groups.size, size);
    assert_memory_equal(groups.cores, cores, (size_t)(count * size) * sizeof *cores);
    podsim_groups_release(&groups);
}

static void test_groups_of_an_assignment(void **state) {
    (void)state;
    /* Four replicas, on chips 3, 2, 1 and 0 of a whole v3-8. */
    const int32_t places[] = {1, 1, 0, 1, 1, 1, 0, 1, 0, 0, 1, 1,
                              1, 0, 0, 1, 0, 1, 0, 0, 0, 0, 0, 1};
    podsim_pod *whole;
    podsim_assignment *assignment;
    podsim_groups groups;
    assert_ok(podsim_pod_create_slice("v3-8", &whole, &err));
    assert_ok(podsim_assignment_create_from(whole, places, 4, 2, 3, &assignment, &err));
    assert_ok(podsim_groups_over_replicas(assignment, 0, &groups, &err));
    expect_groups(groups, 2, 4, (int32_t[]){6, 4, 2, 0, 7, 5, 3, 1});
    assert_ok(podsim_groups_over_replicas(assignment, 2, &groups, &err));
    expect_groups(groups, 4, 2, (int32_t[]){6, 4, 7, 5, 2, 0, 3, 1});
    assert_ok(podsim_groups_over_cores(assignment, &groups, &err));
    expect_groups(groups, 4, 2, (int32_t[]){6, 7, 4, 5, 2, 3, 0, 1});
    assert_refused(podsim_groups_over_replicas(assignment, 3, &groups, &err), "does not divide");
    assert_refused(podsim_groups_over_replicas(assignment, -2, &groups, &err), "does not divide");

    assert_ok(podsim_groups_over_axes(whole, (bool[]){false, true, false, false}, &groups, &err));
    expect_groups(groups, 4, 2, (int32_t[]){0, 4, 1, 5, 2, 6, 3, 7});
    podsim_assignment_destroy(assignment);
    podsim_pod_destroy(whole);
}

static void test_axes_leave_out_missing_cores(void **state) {
    (void)state;
    podsim_groups groups;
    assert_ok(podsim_groups_over_axes(pod, (bool[]){true, true, true, true}, &groups, &err));
    expect_groups(groups, 1, 7, (int32_t[]){0, 1, 2, 3, 4, 5, 6});
    assert_ok(podsim_groups_over_axes(pod, (bool[]){true, false, false, false}, &groups, &err));
    expect_groups(groups, 4, 2, (int32_t[]){0, 2, 1, 3, 4, 6, 5, PODSIM_NO_CORE});
}

static void test_op_names(void **state) {
    (void)state;
    const char *spellings[] = {"all-to-all", "all_to_all", "AllToAll"};
    podsim_collective_op op;
    for (size_t i = 0; i < PODSIM_COUNT_OF(spellings); i++) {
        assert_ok(podsim_collective_op_find(spellings[i], &op, &err));
        assert_int_equal(op, PODSIM_ALL_TO_ALL);
    }
    assert_refused(podsim_collective_op_find("all", &op, &err), "all-reduce, reduce-scatter");
    assert_refused(podsim_collective_op_find("permutes", &op, &err), "'permutes'");
}

static const podsim_plan *plan_on(podsim_groups groups, podsim_collective collective) {
    const podsim_plan *plan;
    assert_ok(podsim_planner_plan(planner, &groups, &collective, &plan, &err));
    return plan;
}

static void test_a_plan_is_kept_and_serves_every_size(void **state) {
    (void)state;
    int32_t cores[] = {0, 2, 6, 4};
    const podsim_groups square = {1, 4, cores};
    const podsim_plan *plan = plan_on(square, (podsim_collective){.algorithm = "ring"});
    assert_ptr_equal(plan, plan_on(square, (podsim_collective){.algorithm = "ring", .bytes = 9}));
    assert_true(podsim_plan_seconds(plan, 0) == 100 + 6);
    assert_true(podsim_plan_seconds(plan, 8) == 100 + 6 + 3);

    cores[2] = 4;
    cores[3] = 6;
    const podsim_plan *crossed = plan_on(square, (podsim_collective){.algorithm = "ring"});
    assert_true(podsim_plan_seconds(crossed, 0) == 100 + 2 * (2 + 1 + 2));
}

static void test_auto_goes_by_size_and_breaks_ties_by_the_table(void **state) {
    (void)state;
    const podsim_groups square = {1, 4, (int32_t[]){0, 2, 6, 4}}, pair = {1, 2, square.cores};
    assert_string_equal(podsim_plan_algorithm(plan_on(square, (podsim_collective){.bytes = 1})),
                        "recursive_doubling");
    assert_string_equal(podsim_plan_algorithm(plan_on(square, (podsim_collective){.bytes = 999})),
                        "multicolor_torus");
    assert_string_equal(
        podsim_plan_algorithm(plan_on(pair, (podsim_collective){PODSIM_ALL_GATHER, .bytes = 999})),
        "ring");
}

static void test_an_algorithm_that_cannot_may_give_way(void **state) {
    (void)state;
    const podsim_groups pair = {1, 2, (int32_t[]){0, 2}};
    podsim_collective asked = {PODSIM_ALL_TO_ALL, .algorithm = "ring"};
    const podsim_plan *plan;
    assert_refused(podsim_planner_plan(planner, &pair, &asked, &plan, &err), "auto, direct");
    asked.or_fastest = true;
    assert_string_equal(podsim_plan_algorithm(plan_on(pair, asked)), "direct");
    asked.algorithm = "rnig";
    assert_refused(podsim_planner_plan(planner, &pair, &asked, &plan, &err), "auto, ring, ");
}

static void test_groups_of_one_cost_nothing(void **state) {
    (void)state;
    const podsim_groups singles = {2, 1, (int32_t[]){0, 2}};
    for (int op = 0; op < PODSIM_COLLECTIVE_OPS; op++) {
        const podsim_collective asked = {(podsim_collective_op)op, .bytes = 8, .shift = 1};
        double bound;
        assert_true(podsim_plan_seconds(plan_on(singles, asked), 8) == 0);
        assert_ok(podsim_planner_lower_bound(planner, &singles, &asked, &bound, &err));
        assert_true(bound == 0);
    }
}

static void test_bad_requests_are_refused(void **state) {
    (void)state;
    const struct {
        podsim_groups groups;
        podsim_collective collective;
        const char *words;
    } rows[] = {
        {{0, 2, (int32_t[]){0}}, {0}, "from 1 to 8 cores"},
        {{1 << 20, 1 << 20, (int32_t[]){0}}, {0}, "from 1 to 8 cores"},
        {{1, 2, (int32_t[]){0, 8}}, {0}, "no core 8"},
        {{1, 2, (int32_t[]){0, MISSING}}, {0}, "core 7 is missing"},
        {{1, 2, (int32_t[]){PODSIM_NO_CORE, 0}}, {0}, "no core -1"},
        {{1, 2, (int32_t[]){0, PODSIM_NO_CORE}}, {0}, "the largest has 1"},
        {{2, 2, (int32_t[]){0, 1, 2, 1}}, {0}, "core 1 comes twice"},
        {{1, 1, (int32_t[]){0}}, {.bytes = -1}, "at least 0"},
        {{1, 1, (int32_t[]){0}}, {.bytes = NAN}, "finite"},
        {{1, 1, (int32_t[]){0}}, {.op = (podsim_collective_op)9}, "9 is not"},
    };
    const podsim_plan *plan;
    for (size_t i = 0; i < PODSIM_COUNT_OF(rows); i++)
        assert_refused(
            podsim_planner_plan(planner, &rows[i].groups, &rows[i].collective, &plan, &err),
            rows[i].words);
}

static void test_copies_share_links(void **state) {
    (void)state;
    /* Two leave chip 0 along x, one of them for the far corner; one stays on the chip. */
    const podsim_copy copies[] = {{0, 0, 999}, {0, 1, 32}, {0, 2, 8}, {1, 6, 4}};
    double link_bytes[LINKS] = {0}, total = 0;
    podsim_cost cost;
    assert_ok(podsim_planner_price_copies(planner, copies, 4, &cost, link_bytes, &err));
    assert_true(podsim_cost_seconds(cost) == 100 + 2 + 12. / 4);
    for (int link = 0; link < LINKS; link++) total += link_bytes[link];
    assert_true(total == 8 + 2 * 4);

    assert_ok(podsim_planner_price_copies(planner, copies, 2, &cost, NULL, &err));
    assert_true(podsim_cost_seconds(cost) == 100 + 32. / 16);
    assert_ok(podsim_planner_price_copies(planner, copies, 1, &cost, NULL, &err));
    assert_true(podsim_cost_seconds(cost) == 0);
    assert_refused(
        podsim_planner_price_copies(planner, &(podsim_copy){0, MISSING, 1}, 1, &cost, NULL, &err),
        "missing");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_groups_of_an_assignment),
        cmocka_unit_test(test_axes_leave_out_missing_cores),
        cmocka_unit_test(test_op_names),
        cmocka_unit_test(test_a_plan_is_kept_and_serves_every_size),
        cmocka_unit_test(test_auto_goes_by_size_and_breaks_ties_by_the_table),
        cmocka_unit_test(test_an_algorithm_that_cannot_may_give_way),
        cmocka_unit_test(test_groups_of_one_cost_nothing),
        cmocka_unit_test(test_bad_requests_are_refused),
        cmocka_unit_test(test_copies_share_links),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
