/* Pods of several slices: their ids, resources and placements, and closed forms of their prices. */
#include "tests/support/check.h"
#include "tests/support/placement.h"
#include "topology/collective/groups.h"

/* A 4x4x4 torus with a host for every four chips. The figures are round, and all differ. */
enum { CHIPS = 64, HOST_CHIPS = 4 };
static const double LINK = 40e9, HOST_LINK = 5e9, DCN = 2e9, DCN_LATENCY = 30e-6, BYTES = 1e9;

static podsim_pod_spec spec_of(int32_t slices) {
    podsim_pod_spec spec = test_slice_spec("v5p-128");
    spec.slices = slices;
    spec.chip.link_bandwidth = LINK;
    spec.chip.link_efficiency = 1;
    spec.chip.host_bandwidth = HOST_LINK;
    spec.chip.dcn_bandwidth = 2 * DCN;
    spec.chip.dcn_efficiency = 0.5;
    spec.chip.dcn_latency = DCN_LATENCY;
    return spec;
}

/* Closed forms and sums in another order differ by rounding alone. */
#define assert_near(actual, expected) assert_close(actual, expected, 1e-9)

static void test_ids_run_on_and_faults_stay_in_their_slice(void **state) {
    (void)state;
    const podsim_fault faults[] = {{PODSIM_FAILED_CHIP, {1, 0, 0}, .slice = 2},
                                   {PODSIM_SLOW_LINK, {0, 1, 0}, 2, .speed = 0.5}};
    podsim_pod_spec spec = spec_of(4);
    spec.faults = faults;
    spec.fault_count = 2;
    podsim_pod *pod = test_pod_create(&spec);
    assert_int_equal(podsim_pod_core_count(pod), 4 * CHIPS);
    for (int32_t core = 0; core < 4 * CHIPS; core++) {
        assert_int_equal(podsim_pod_core_slice(pod, core), core / CHIPS);
        assert_int_equal(podsim_pod_has_core(pod, core), core != 2 * CHIPS + 1);
    }
    for (int32_t id = 0; id < pod->link_count; id++) {
        podsim_link link = pod->links[id], first = pod->links[id % (6 * CHIPS)];
        assert_int_equal(link.target - link.source, first.target - first.source);
        assert_true((link.speed == 0) ==
                    (link.source == 2 * CHIPS + 1 || link.target == 2 * CHIPS + 1));
        assert_true(link.speed != 0.5 || link.source < CHIPS);
    }
    assert_int_equal(podsim_pod_resource_count(pod),
                     4 * (6 * CHIPS + 2 * CHIPS / HOST_CHIPS + 2 * CHIPS));
    int32_t port = podsim_pod_dcn_port(pod, 33, false), down = podsim_pod_host_link(pod, 70, false);
    assert_string_equal(podsim_pod_resource_name(pod, 6 * 70 + 3).text, "2,1,0,1:-y");
    assert_string_equal(podsim_pod_resource_name(pod, port).text, "host 33:dcn-in");
    assert_string_equal(podsim_pod_resource_name(pod, down).text, "2,1,0,1:from-host");
    assert_near(podsim_pod_resource_bytes_per_s(pod, port), HOST_CHIPS * DCN);
    assert_near(podsim_pod_resource_bytes_per_s(pod, down), HOST_LINK);
    podsim_pod_destroy(pod);
}

static void test_refusals(void **state) {
    (void)state;
    podsim_error err;
    podsim_pod *pod;
    podsim_pod_spec spec = spec_of(1 << 15);
    assert_refused(podsim_pod_create(&spec, &pod, &err), "1 to 16384 slices");
    spec.slices = 2;
    spec.fault_count = 1;
    spec.faults = &(podsim_fault){PODSIM_FAILED_CHIP, .slice = 2};
    assert_refused(podsim_pod_create(&spec, &pod, &err), "last slice is 1");
    spec.faults = &(podsim_fault){PODSIM_FAILED_CHIP, {4, 0, 0}, .slice = 1};
    assert_refused(podsim_pod_create(&spec, &pod, &err), "in slice 1, 4,0,0 lies outside");
    spec.chip.dcn_bandwidth = 0;
    assert_refused(podsim_pod_create(&spec, &pod, &err), "no network between slices");
}

/* Slice 1 has lost a chip, and so holds one replica of two fewer. */
static void test_replicas_are_dealt_evenly_and_never_span_slices(void **state) {
    (void)state;
    podsim_pod_spec spec = spec_of(3);
    spec.faults = &(podsim_fault){PODSIM_FAILED_CHIP, .slice = 1};
    spec.fault_count = 1;
    podsim_pod *pod = test_pod_create(&spec);
    const char *const packers[] = {"tensorflow", "locality", "random"};
    podsim_error err;
    podsim_assignment *placed;
    podsim_placement placement = {.computation_shape = {4, {2, 1, 1, 1}}};
    for (placement.replicas = 0; placement.replicas <= 95; placement.replicas++) {
        placement.packer = packers[placement.replicas % 3];
        assert_ok(podsim_assignment_create(pod, &placement, &placed, &err));
        int32_t counts[3] = {0};
        bool is_taken[3 * CHIPS] = {[CHIPS] = true};
        for (int32_t i = 0; i < 2 * placement.replicas; i++) {
            int32_t slice = placed->cores[i] / CHIPS, before = i ? placed->cores[i - 1] / CHIPS : 0;
            assert_true(i % 2 ? slice == before : slice >= before);
            assert_false(is_taken[placed->cores[i]]);
            is_taken[placed->cores[i]] = true;
            counts[slice] += i % 2;
        }
        assert_true(abs(counts[0] - counts[1]) <= 1 && abs(counts[0] - counts[2]) <= 1);
        podsim_assignment_destroy(placed);
    }
    assert_refused(podsim_assignment_create(pod, &placement, &placed, &err), "hold 0 to 95");
    podsim_pod_destroy(pod);
}

/* One group of all cores; or a group of the cores that have the same place in each slice. */
static podsim_cost price(int32_t slices, bool is_whole, podsim_collective collective) {
    const podsim_pod_spec spec = spec_of(slices);
    podsim_pod *pod = test_pod_create(&spec);
    podsim_groups groups = {is_whole ? 1 : CHIPS, is_whole ? slices * CHIPS : slices,
                            test_calloc((size_t)slices * CHIPS, sizeof(int32_t))};
    for (int32_t i = 0; i < slices * CHIPS; i++)
        groups.cores[i] = is_whole ? i : i % slices * CHIPS + i / slices;
    podsim_error err;
    podsim_planner *planner;
    const podsim_plan *plan;
    double bound;
    collective.bytes = BYTES;
    assert_ok(podsim_planner_create(pod, &planner, &err));
    assert_ok(podsim_planner_plan(planner, &groups, &collective, &plan, &err));
    assert_ok(podsim_planner_lower_bound(planner, &groups, &collective, &bound, &err));
    podsim_cost cost = podsim_plan_cost(plan, BYTES);
    assert_true(bound > 0 && bound <= podsim_cost_seconds(cost));
    podsim_planner_destroy(planner);
    test_free(groups.cores);
    podsim_pod_destroy(pod);
    return cost;
}

/* Shards go half-way round the slices in both directions, and a broadcast all the way in one. */
static void test_each_op_across_slices(void **state) {
    (void)state;
    for (int32_t n = 2; n <= 8; n++) {
        const double others = BYTES * (n - 1) / n / DCN;
        const struct {
            podsim_collective_op op;
            double seconds;
            int32_t steps;
        } rows[] = {{PODSIM_ALL_GATHER, others, n / 2},
                    {PODSIM_REDUCE_SCATTER, others, n / 2},
                    {PODSIM_ALL_REDUCE, 2 * others, 2 * (n / 2)},
                    {PODSIM_BROADCAST, BYTES / DCN, n - 1},
                    {PODSIM_ALL_TO_ALL, others, 1},
                    {PODSIM_PERMUTE, BYTES / DCN, 1}};
        for (size_t i = 0; i < PODSIM_COUNT_OF(rows); i++) {
            podsim_collective ring = {rows[i].op, .algorithm = "ring", .or_fastest = true,
                                      .shift = 1};
            podsim_cost cost = price(n, false, ring);
            assert_near(cost.bandwidth_seconds, rows[i].seconds);
            assert_near(cost.latency_seconds, rows[i].steps * DCN_LATENCY);
        }
        assert_near(price(n, true, (podsim_collective){.op = PODSIM_ALL_TO_ALL}).bandwidth_seconds,
                    others);
    }
}

/* Axis after axis on the links, there and back; in between, each chip's shard crosses the slices.
 */
static void test_an_all_reduce_has_two_levels(void **state) {
    (void)state;
    const double hop = spec_of(1).chip.hop_latency;
    for (int32_t n = 2; n <= 8; n++) {
        const int32_t steps = n / 2;
        const double within = BYTES * (CHIPS - 1) / CHIPS / (2 * LINK);
        const double between = BYTES / CHIPS * (n - 1) / n / DCN;
        podsim_cost cost = price(n, true, (podsim_collective){.algorithm = "torus"});
        assert_near(cost.bandwidth_seconds, 2 * (within + between));
        assert_near(cost.latency_seconds, 2 * (6 * hop + steps * DCN_LATENCY));
        cost = price(n, true, (podsim_collective){.algorithm = "multicolor_torus"});
        assert_near(cost.bandwidth_seconds, 2 * (within / 3 + between));
    }
}

/* One sender has its host's whole port, and so is held back by its host link. Three are not. */
static void test_a_host_pools_the_shares_of_its_chips(void **state) {
    (void)state;
    int32_t targets[2 * CHIPS];
    for (int32_t member = 0; member < 2 * CHIPS; member++) targets[member] = -1;
    const podsim_collective permute = {PODSIM_PERMUTE, .targets = targets};
    targets[0] = CHIPS;
    assert_near(price(2, true, permute).bandwidth_seconds, BYTES / HOST_LINK);
    targets[1] = CHIPS + 2;
    targets[4] = CHIPS + 8;
    assert_near(price(2, true, permute).bandwidth_seconds, 3 * BYTES / (HOST_CHIPS * DCN));
}

static void test_a_permute_refuses_bad_targets(void **state) {
    (void)state;
    const podsim_pod_spec spec = spec_of(1);
    podsim_pod *pod = test_pod_create(&spec);
    podsim_error err;
    podsim_planner *planner;
    const podsim_plan *plan;
    int32_t cores[] = {0, 1, 2}, targets[] = {2, 2, -1};
    const podsim_groups groups = {1, 3, cores};
    const podsim_collective permute = {PODSIM_PERMUTE, .targets = targets};
    assert_ok(podsim_planner_create(pod, &planner, &err));
    assert_refused(podsim_planner_plan(planner, &groups, &permute, &plan, &err),
                   "2 repeats a source or a target");
    targets[1] = 3;
    assert_refused(podsim_planner_plan(planner, &groups, &permute, &plan, &err), "are 0 to 2");
    podsim_planner_destroy(planner);
    podsim_pod_destroy(pod);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_ids_run_on_and_faults_stay_in_their_slice),
        cmocka_unit_test(test_refusals),
        cmocka_unit_test(test_replicas_are_dealt_evenly_and_never_span_slices),
        cmocka_unit_test(test_each_op_across_slices),
        cmocka_unit_test(test_an_all_reduce_has_two_levels),
        cmocka_unit_test(test_a_host_pools_the_shares_of_its_chips),
        cmocka_unit_test(test_a_permute_refuses_bad_targets)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
