/* Timelines on a ring of 8 chips with round figures, against times worked out by hand. */
#include "sim/timing/limit.h"
#include "tests/support/check.h"
#include "tests/support/random.h"

enum { CHIPS = 8, MAX_ENTRIES = 4 };

/* 1 TFLOP/s and 100 GB/s of HBM; 1 GB/s a link, 1 us a hop and 10 us a launch. */
static podsim_machine make_ring(podsim_fault fault) {
    podsim_error err;
    podsim_pod_spec spec;
    podsim_machine machine = {0};
    assert_ok(podsim_pod_spec_from_slice("v5e:8x1", NULL, &spec, &err));
    spec.wrap[0] = true;
    spec.chip.peak_flops = 1e12;
    spec.chip.hbm_bandwidth = 1e11;
    spec.chip.link_bandwidth = 1e9;
    spec.chip.link_efficiency = 1;
    spec.chip.hop_latency = 1e-6;
    spec.chip.launch_overhead = 1e-5;
    spec.faults = &fault;
    spec.fault_count = fault.speed > 0;
    assert_ok(podsim_pod_create(&spec, &machine.pod, &err));

    int32_t coordinates[CHIPS][PODSIM_MESH_AXES] = {{0}};
    for (int32_t chip = 0; chip < CHIPS; chip++) coordinates[chip][0] = chip;
    assert_ok(podsim_assignment_create_from(machine.pod, coordinates[0], CHIPS, 1, PODSIM_MESH_AXES,
                                            &machine.assignment, &err));
    return machine;
}

static void release(podsim_machine machine) {
    podsim_assignment_destroy(machine.assignment);
    podsim_pod_destroy(machine.pod);
}

static podsim_timeline *price(const podsim_machine *machine, const podsim_work *entries,
                              int32_t count) {
    podsim_error err;
    podsim_workload workload = {0};
    podsim_timeline *timeline = NULL;
    for (int32_t i = 0; i < count; i++) podsim_workload_add(&workload, entries[i], "entry %d", i);
    assert_ok(podsim_timeline_create(machine, &workload, "ring", &timeline, &err));
    podsim_workload_release(&workload);
    return timeline;
}

/* Sums of a few doubles, in another order. */
static void assert_same_time(double actual, double expected) {
    if (!(fabs(actual - expected) <= 1e-12 * fabs(expected) + 1e-15))
        stop_test("%.15g s, not %.15g s", actual, expected);
}

/* clang-format off */
#define COMPUTE(type, ...) .kind = PODSIM_WORK_COMPUTE, .compute = {.dtype = (type), __VA_ARGS__}
#define COMPUTE_MS(ms)     COMPUTE(PODSIM_BFLOAT16, .flops = (ms) * 1e9)
#define COLLECTIVE(...)    .kind = PODSIM_WORK_COLLECTIVE, .collective = {__VA_ARGS__}
/* Puts so many MB on each link of one direction: that many ms, and 11 us. */
#define SHIFT_MB(by, mb)   COLLECTIVE(.op = PODSIM_PERMUTE, .shift = (by), .bytes = (mb) * 1e6)
#define HALF_SPEED_CORE    {PODSIM_SLOW_CORE, {3, 0, 0}, 0, .speed = 0.5}

static const struct step {
    const char *name;
    int32_t count;
    podsim_work entries[MAX_ENTRIES];
    double compute, communication, waiting;
    const char *limit;
    podsim_fault fault;
} steps[] = {
    {"arithmetic hides less HBM traffic", 1, {{COMPUTE(PODSIM_BFLOAT16, .flops = 2e9, .bytes = 1e8)}},
     .compute = 2e-3, .limit = "arithmetic"},
    {"HBM traffic hides less arithmetic", 1, {{COMPUTE(PODSIM_FLOAT16, .flops = 2e9, .bytes = 3e8)}},
     .compute = 3e-3, .limit = "HBM bandwidth"},
    {"float32 takes six passes", 1, {{COMPUTE(PODSIM_FLOAT32, .flops = 1e9)}},
     .compute = 6e-3, .limit = "arithmetic"},
    {"efficiency lowers the rate", 1, {{COMPUTE(PODSIM_BFLOAT16, .flops = 1e9, .efficiency = 0.25)}},
     .compute = 4e-3, .limit = "arithmetic"},
    {"a product is padded to the MXU", 1, {{COMPUTE(PODSIM_BFLOAT16, .product = {1, 129, 256})}},
     .compute = 2 * 128 * 256 * 256 / 1e12, .limit = "arithmetic"},
    {"a ring makes 14 steps of an eighth", 1, {{COLLECTIVE(.op = PODSIM_ALL_REDUCE, .bytes = 8e6)}},
     .communication = 1e-5 + 14 * (1e-6 + 1e-3), .limit = "link bandwidth"},
    {"every repeat pays for its launch", 1, {{COLLECTIVE(.op = PODSIM_ALL_REDUCE), .repeat = 5}},
     .communication = 5 * (1e-5 + 14e-6), .limit = "latency"},
    {"a group of one core is free", 1, {{COLLECTIVE(.scope = PODSIM_OVER_CORES, .bytes = 1e9)}},
     .limit = "nothing"},
    {"entries follow each other", 2, {{COMPUTE_MS(2)}, {SHIFT_MB(1, 3)}},
     .compute = 2e-3, .communication = 3.011e-3, .limit = "link bandwidth"},
    {"compute hides part of a transfer", 2, {{COMPUTE_MS(2)}, {SHIFT_MB(1, 3), .overlap = true}},
     .compute = 2e-3, .communication = 1.011e-3, .limit = "arithmetic"},
    {"compute does not overlap compute", 3,
     {{SHIFT_MB(1, 3)}, {COMPUTE_MS(2), .overlap = true}, {COMPUTE_MS(2), .overlap = true}},
     .compute = 4e-3, .limit = "arithmetic"},
    {"transfers on the same links add up", 2, {{SHIFT_MB(1, 3)}, {SHIFT_MB(1, 1), .overlap = true}},
     .communication = 4.011e-3, .limit = "link bandwidth"},
    {"transfers on other links do not", 2, {{SHIFT_MB(1, 3)}, {SHIFT_MB(-1, 1), .overlap = true}},
     .communication = 3.011e-3, .limit = "link bandwidth"},
    /* Seven shares leave chip 0, three and a half each way; the farthest goes four hops. */
    {"copies share the links of their source", 1,
     {{.kind = PODSIM_WORK_COPY, .copy = {.source_core = 0, .rows = 16, .row_bytes = 5e5}}},
     .communication = 1e-5 + 4e-6 + 3.5e-3, .limit = "link bandwidth: copying"},
    {"the step waits for a slow core", 1, {{COMPUTE_MS(2)}},
     .compute = 2e-3, .waiting = 2e-3, .limit = "slow core 3,0,0,0", .fault = HALF_SPEED_CORE},
    {"a transfer hides part of the wait", 2, {{COMPUTE_MS(2)}, {SHIFT_MB(1, 3), .overlap = true}},
     .compute = 2e-3, .communication = 1.011e-3, .waiting = 0.989e-3, .limit = "arithmetic",
     .fault = HALF_SPEED_CORE},
    {"a slow link is named", 1, {{SHIFT_MB(1, 1)}}, .communication = 10.011e-3,
     .limit = "slow link 2,0,0:+x", .fault = {PODSIM_SLOW_LINK, {2, 0, 0}, 0, .speed = 0.1}},
};
/* clang-format on */

static void test_step(void **state) {
    const struct step *step = *state;
    podsim_machine machine = make_ring(step->fault);
    podsim_timeline *timeline = price(&machine, step->entries, step->count);
    podsim_step_totals totals = timeline->totals;
    podsim_limit limit = podsim_timeline_limit(timeline);
    podsim_timeline_destroy(timeline);
    release(machine);

    assert_same_time(totals.compute_seconds, step->compute);
    assert_same_time(totals.communication_seconds, step->communication);
    assert_same_time(totals.waiting_seconds, step->waiting);
    assert_same_time(totals.seconds, step->compute + step->communication + step->waiting);
    if (strncmp(limit.text, step->limit, strlen(step->limit)) != 0) stop_test("%s", limit.text);
}

static void test_the_smaller_transfer_gets_half_of_the_link(void **state) {
    (void)state;
    podsim_machine machine = make_ring((podsim_fault){0});
    const podsim_work entries[] = {
        {COMPUTE_MS(1)}, {SHIFT_MB(1, 3)}, {SHIFT_MB(1, 1), .overlap = true}, {COMPUTE_MS(1)}};
    podsim_timeline *timeline = price(&machine, entries, MAX_ENTRIES);
    assert_same_time(timeline->spans[2].start_seconds, 1e-3);
    assert_same_time(timeline->spans[2].seconds, 2.011e-3);
    assert_same_time(timeline->spans[3].start_seconds, 5.011e-3);
    assert_ptr_equal(timeline->spans[1].plan, timeline->spans[2].plan);
    podsim_timeline_destroy(timeline);
    release(machine);
}

static podsim_work random_work(test_random *random) {
    podsim_work work = {COMPUTE_MS(test_random_real(random, 0, 9))};
    if (test_random_int(random, 0, 2))
        work = (podsim_work){
            COLLECTIVE(.op = (podsim_collective_op)test_random_int(random, 0, PODSIM_PERMUTE),
                       .scope = PODSIM_OVER_GROUP, .group_size = 1 << test_random_int(random, 0, 3),
                       .shift = test_random_int(random, 0, 7), .algorithm = "auto",
                       .bytes = test_random_real(random, 0, 9e6))};
    work.repeat = test_random_int(random, 1, 3);
    work.overlap = test_random_int(random, 0, 1);
    return work;
}

static void check_against_serial(const podsim_timeline *step, const podsim_timeline *serial) {
    const podsim_pod *pod = step->machine->pod;
    double slack = 1 + 1e-12, sum = 0;
    assert_true(step->totals.seconds <= serial->totals.seconds * slack);
    for (int64_t i = 0; i < step->span_count; i++) {
        const podsim_span *span = &step->spans[i];
        assert_true(span->seconds * slack >= serial->spans[i].seconds);
        assert_true(span->start_seconds + span->seconds <= step->totals.seconds * slack);
    }
    for (int32_t link = 0; link < pod->link_count; link++) {
        assert_true(step->link_bytes[link] == serial->link_bytes[link]);
        assert_true(step->link_bytes[link] / 1e9 <= step->totals.seconds * slack);
    }
    podsim_step_part parts[PODSIM_PARTS];
    podsim_timeline_split(step, parts);
    for (int i = 0; i < PODSIM_PARTS; i++) sum += parts[i].seconds;
    assert_same_time(sum, step->totals.seconds);
}

static void test_overlap_never_loses_time_or_overloads_a_link(void **state) {
    (void)state;
    podsim_machine machine = make_ring((podsim_fault)HALF_SPEED_CORE);
    for (uint32_t seed = 0; seed < 300; seed++) {
        test_random random = test_random_seeded(seed);
        podsim_work entries[12];
        int32_t count = test_random_int(&random, 1, PODSIM_COUNT_OF(entries));
        for (int32_t i = 0; i < count; i++) entries[i] = random_work(&random);
        podsim_timeline *step = price(&machine, entries, count);
        for (int32_t i = 0; i < count; i++) entries[i].overlap = false;
        podsim_timeline *serial = price(&machine, entries, count);
        check_against_serial(step, serial);
        podsim_timeline_destroy(step);
        podsim_timeline_destroy(serial);
    }
    release(machine);
}

int main(void) {
    struct CMUnitTest tests[2 + PODSIM_COUNT_OF(steps)] = {
        cmocka_unit_test(test_the_smaller_transfer_gets_half_of_the_link),
        cmocka_unit_test(test_overlap_never_loses_time_or_overloads_a_link)};
    table_cases(tests + 2, steps, test_step);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
