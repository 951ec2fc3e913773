/* How the price of a collective must answer to a change in its size, its pod or the pod's faults.
 * Each property bounds a ratio of two prices, at every size, on random jobs. */
#include <math.h>
#include <stdio.h>

#include <podsim/collective.h>

#include "tests/support/check.h"
#include "tests/support/placement.h"
#include "topology/chip.h"

static const double SIZES[] = {64, 16 << 10, 1 << 20, 8 << 20, 64 << 20, 1 << 30};
enum { SIZE_COUNT = PODSIM_COUNT_OF(SIZES) };

/* Bounds on ratios. Routes are fixed, so a detour may spread a load a little better by chance. */
static const double ROUNDING = 1 + 1e-9, CHANCE = 1.05;

typedef struct {
    podsim_pod_spec spec;
    podsim_fault fault; /* If the spec has one. */
    podsim_placement placement;
    bool is_along_axes, spans[PODSIM_COORDINATES]; /* In place of the placement. */
    podsim_collective_op op;
} job;

typedef struct {
    double at[SIZE_COUNT];
} prices;

static int broken; /* Properties that have failed; all are listed before the test fails. */

static void expect(const char *property, const job *asked, int size, double a, double b,
                   double most) {
    if (a <= most * b) return;
    const podsim_pod_spec *spec = &asked->spec;
    print_error("%s: %.4g times; %s of %g bytes on %s:%s, wrap %d%d%d, twist %d, fault %d %s, "
                "replicas %d, groups %d, packer %s, axes %d%d%d\n",
                property, a / b, podsim_collective_op_name(asked->op), SIZES[size], spec->chip.name,
                podsim_spell_extent(&spec->chip, spec->extent).text, spec->wrap[0], spec->wrap[1],
                spec->wrap[2], spec->twisted, spec->fault_count ? (int)asked->fault.kind : -1,
                podsim_spell_fault(&asked->fault).text, asked->placement.replicas,
                asked->placement.group_size, asked->placement.packer ? "random" : "tensorflow",
                asked->spans[0], asked->spans[1], asked->spans[2]);
    broken++;
}

static void expect_at_most(const char *property, const job *asked, prices a, prices b,
                           double most) {
    for (int size = 0; size < SIZE_COUNT; size++)
        expect(property, asked, size, a.at[size], b.at[size], most);
}

static void expect_near(const char *property, const job *asked, prices a, prices b, double most) {
    expect_at_most(property, asked, a, b, most);
    expect_at_most(property, asked, b, a, most);
}

/* What holds of the algorithms on one pod. */
static void check_algorithms(const job *asked, podsim_planner *planner, const podsim_groups *groups,
                             prices chosen) {
    podsim_error err;
    for (int size = 0; size < SIZE_COUNT; size++) {
        podsim_collective collective = {asked->op, SIZES[size], .shift = 1};
        const podsim_plan *plan;
        double bound, least = INFINITY;
        assert_ok(podsim_planner_lower_bound(planner, groups, &collective, &bound, &err));
        for (size_t i = 0; (collective.algorithm = podsim_algorithm_name(i)); i++) {
            if (!podsim_algorithm_does(i, asked->op)) continue;
            assert_ok(podsim_planner_plan(planner, groups, &collective, &plan, &err));
            const podsim_cost cost = podsim_plan_cost(plan, SIZES[size]);
            least = fmin(least, podsim_cost_seconds(cost));
            expect("no time is below the lower bound", asked, size, bound,
                   cost.latency_seconds + cost.bandwidth_seconds, ROUNDING);
        }
        expect("auto is no slower than a named algorithm", asked, size, chosen.at[size], least,
               ROUNDING);
        assert_ok(podsim_planner_plan(planner, groups, &collective, &plan, &err));
        expect("auto is the same once all are priced", asked, size, chosen.at[size],
               podsim_plan_seconds(plan, SIZES[size]), ROUNDING);
        if (size)
            expect("more bytes take no less time", asked, size, chosen.at[size - 1],
                   chosen.at[size], ROUNDING);
    }
}

/* False if the fault cuts the pod in two. */
static bool price(job asked, bool checks_algorithms, prices *out) {
    podsim_pod *pod;
    podsim_planner *planner;
    podsim_groups groups;
    podsim_error err;
    asked.spec.faults = &asked.fault;
    if (podsim_pod_create(&asked.spec, &pod, &err)) return false;
    if (asked.is_along_axes) {
        assert_ok(podsim_groups_over_axes(pod, asked.spans, &groups, &err));
    } else {
        podsim_assignment *placed = test_place(pod, asked.placement);
        assert_ok(podsim_groups_over_replicas(placed, asked.placement.group_size, &groups, &err));
        podsim_assignment_destroy(placed);
    }
    assert_ok(podsim_planner_create(pod, &planner, &err));
    for (int size = 0; size < SIZE_COUNT; size++) {
        const podsim_collective collective = {asked.op, SIZES[size], .shift = 1};
        const podsim_plan *plan;
        assert_ok(podsim_planner_plan(planner, &groups, &collective, &plan, &err));
        out->at[size] = podsim_plan_seconds(plan, SIZES[size]);
    }
    if (checks_algorithms) check_algorithms(&asked, planner, &groups, *out);
    podsim_planner_destroy(planner);
    podsim_groups_release(&groups);
    podsim_pod_destroy(pod);
    return true;
}

static prices times(job asked) {
    prices out;
    if (!price(asked, false, &out)) stop_test("the pod was refused");
    return out;
}

static job with_fault(job asked, podsim_fault fault) {
    asked.fault = fault;
    asked.spec.fault_count = 1;
    return asked;
}

/* A torus of 4 to 256 chips. */
static podsim_pod_spec draw_torus(test_random *random, const int32_t *sides, int32_t side_count) {
    static const char *const names[] = {"v3", "v5e", "v4", "v5p", "tpu7x"};
    const podsim_chip *chip;
    podsim_error err;
    assert_ok(podsim_chip_find(names[test_random_int(random, 0, 4)], &chip, &err));
    podsim_pod_spec spec = {.chip = *chip, .extent = {1, 1, 1}, .wrap = {true, true, true}};
    while (podsim_extent_volume(spec.extent) < 4 || podsim_extent_volume(spec.extent) > 256)
        for (int axis = 0; axis < chip->torus_rank; axis++)
            spec.extent[axis] = sides[test_random_int(random, 0, side_count - 1)];
    return spec;
}

/* On a link that the pod has with or without wraparound. */
static podsim_fault draw_fault(test_random *random, const podsim_pod_spec *spec,
                               podsim_fault_kind kind) {
    podsim_fault fault = {kind, .speed = test_random_real(random, 0.1, 0.9)};
    int32_t along;
    do along = test_random_int(random, 0, PODSIM_AXES - 1);
    while (spec->extent[along] == 1);
    for (int axis = 0; axis < PODSIM_AXES; axis++)
        fault.chip[axis] = test_random_int(random, 0, spec->extent[axis] - 1 - (axis == along));
    if (kind != PODSIM_FAILED_CHIP) fault.part = podsim_port(along, false);
    return fault;
}

static job draw_job(test_random *random) {
    static const int32_t sides[] = {1, 2, 3, 4, 4, 4, 5, 6, 8, 8, 16};
    job asked = {.spec = draw_torus(random, sides, PODSIM_COUNT_OF(sides)),
                 .op = (podsim_collective_op)(test_random_int(random, 0, PODSIM_COLLECTIVE_OPS) %
                                              PODSIM_COLLECTIVE_OPS)};
    podsim_pod_spec *spec = &asked.spec;
    const int32_t wiring = test_random_int(random, 0, 5), rank = spec->chip.torus_rank;
    if (wiring < 3) spec->wrap[1] = spec->wrap[2] = false, spec->wrap[0] = wiring == 0;
    if (wiring == 5 && rank == PODSIM_AXES) {
        spec->twisted = true;
        spec->extent[0] = spec->extent[1] = spec->extent[2] = 4;
        spec->extent[test_random_int(random, 0, 2)] = 8;
    }
    const int32_t cores = (int32_t)podsim_extent_volume(spec->extent) * spec->chip.cores;
    const int32_t way = test_random_int(random, 0, 3);
    podsim_placement *placement = &asked.placement;
    placement->replicas = test_random_int(random, 0, 2) ? cores : test_random_int(random, 2, cores);
    while (way > 1 && (!placement->group_size || placement->replicas % placement->group_size))
        placement->group_size = test_random_int(random, 2, placement->replicas);
    if (way == 3) placement->packer = "random";
    asked.is_along_axes = way == 0;
    for (int i = 0; i < 2 && way == 0; i++)
        asked.spans[test_random_int(random, 0, rank - 1)] = true;
    return asked;
}

static void check_job(test_random *random) {
    const job asked = draw_job(random);
    const prices healthy = times(asked);
    job open = asked;
    open.spec.twisted = open.spec.wrap[0] = open.spec.wrap[1] = open.spec.wrap[2] = false;
    const struct {
        const char *property;
        job harmed;
    } harms[] = {{"a slow link does not help",
                  with_fault(asked, draw_fault(random, &asked.spec, PODSIM_SLOW_LINK))},
                 {"a failed link does not help",
                  with_fault(asked, draw_fault(random, &asked.spec, PODSIM_FAILED_LINK))},
                 {"removing wraparound does not help", open},
                 {"a job is its own equal", asked}};
    const int32_t thorough = test_random_int(random, 0, 3);
    for (int32_t i = 0; i < 4; i++) {
        prices harmed;
        /* Where groups are ragged or scattered, other routes may really spread the load. */
        const bool must_hold = i == 0 || asked.is_along_axes;
        if ((must_hold || i == thorough) && price(harms[i].harmed, i == thorough, &harmed) &&
            must_hold)
            expect_at_most(harms[i].property, &harms[i].harmed, healthy, harmed,
                           i ? CHANCE : ROUNDING);
    }
    if (asked.op != PODSIM_ALL_REDUCE) return;
    job half = asked;
    half.op = PODSIM_REDUCE_SCATTER;
    prices halves = times(half);
    half.op = PODSIM_ALL_GATHER;
    const prices second = times(half);
    for (int size = 0; size < SIZE_COUNT; size++) halves.at[size] += second.at[size];
    expect_at_most("reduce-scatter and all-gather do not beat all-reduce", &asked, healthy, halves,
                   CHANCE);
}

/* Axis order[i] becomes axis i. */
static job turn(job asked, const int32_t order[PODSIM_AXES]) {
    job turned = asked;
    for (int32_t axis = 0; axis < PODSIM_AXES; axis++) {
        turned.spec.extent[axis] = asked.spec.extent[order[axis]];
        turned.fault.chip[axis] = asked.fault.chip[order[axis]];
        if (asked.fault.part == podsim_port(order[axis], false))
            turned.fault.part = podsim_port(axis, false);
    }
    return turned;
}

/* A permute is left out: it follows the order of the replicas, which does not turn. */
static void check_torus(test_random *random) {
    static const int32_t sides[] = {4, 4, 6, 8, 16};
    const job asked = {.spec = draw_torus(random, sides, PODSIM_COUNT_OF(sides)),
                       .placement.fill = true,
                       .op = (podsim_collective_op)test_random_int(random, 0, PODSIM_PERMUTE - 1)};
    int32_t order[PODSIM_AXES] = {0, 1, 2};
    test_random_shuffle(random, order, asked.spec.chip.torus_rank);
    const prices healthy = times(asked);
    expect_near("turning a torus changes nothing", &asked, healthy, times(turn(asked, order)),
                1.001);

    const job cut = with_fault(asked, draw_fault(random, &asked.spec, PODSIM_FAILED_LINK));
    prices harmed = times(cut);
    expect_at_most("one failed link costs a plausible amount", &cut, harmed, healthy, 3);
    expect_near("turning a torus with a failed link changes little", &cut, harmed,
                times(turn(cut, order)), 1.25);

    const job holed = with_fault(asked, draw_fault(random, &asked.spec, PODSIM_FAILED_CHIP));
    assert_true(price(holed, true, &harmed));
    expect_at_most("one failed chip costs a plausible amount", &holed, harmed, healthy, 3);
    expect_at_most("one failed chip does not help", &holed, healthy, harmed, CHANCE);
}

static void check_draws(void (*check)(test_random *), int draws) {
    broken = 0;
    for (uint32_t seed = 1; seed <= (getenv("PODSIM_SLOW_TESTS") ? 10 : 1); seed++) {
        test_random random = test_random_seeded(seed);
        for (int draw = 0; draw < draws; draw++) check(&random);
    }
    assert_int_equal(broken, 0);
}

static void test_jobs_of_any_shape(void **state) {
    (void)state;
    check_draws(check_job, 126);
}

static void test_whole_tori(void **state) {
    (void)state;
    check_draws(check_torus, 28);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_jobs_of_any_shape),
                                       cmocka_unit_test(test_whole_tori)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
