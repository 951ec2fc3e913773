/* Wiring, hosts, faults and TopologyProto. */
#include "tests/support/check.h"
#include "tests/support/placement.h"

static int32_t chip_at(const podsim_pod *pod, int32_t x, int32_t y, int32_t z) {
    return podsim_pod_chip_at(pod, (int32_t[]){x, y, z});
}

static void test_links_pair_up_and_number_as_the_shape_says(void **state) {
    (void)state;
    test_random random = test_random_seeded(1);
    for (int round = 0; round < 200; round++) {
        podsim_pod_spec spec = test_pod_spec_draw(&random, 5);
        podsim_pod *pod = test_pod_create(&spec);
        int32_t expected = 0, count;
        for (int axis = 0; axis < PODSIM_AXES; axis++) {
            int32_t side = spec.extent[axis],
                    cables = spec.wrap[axis] && side > 2 ? side : side - 1;
            expected += 2 * cables * (podsim_pod_chip_count(pod) / side);
        }
        const podsim_link *links = podsim_pod_links(pod, &count);
        assert_int_equal(count, expected);
        for (int32_t id = 0; id < count; id++) {
            assert_int_equal(pod->sites[links[id].source].links[links[id].port], id);
            const podsim_site *far = &pod->sites[links[id].target];
            assert_int_equal(far->neighbors[podsim_port_opposite(links[id].port)],
                             links[id].source);
        }
        podsim_pod_destroy(pod);
    }
}

static void test_a_twist_moves_half_way_along_the_long_axes(void **state) {
    (void)state;
    podsim_pod_spec spec = test_pod_spec(4, 4, 8, 1, true);
    spec.twisted = true;
    podsim_pod *pod = test_pod_create(&spec);
    assert_int_equal(pod->sites[chip_at(pod, 3, 1, 6)].neighbors[0], chip_at(pod, 0, 1, 2));
    assert_int_equal(pod->sites[chip_at(pod, 2, 0, 1)].neighbors[3], chip_at(pod, 2, 3, 5));
    assert_int_equal(pod->sites[chip_at(pod, 2, 1, 7)].neighbors[4], chip_at(pod, 2, 1, 0));
    podsim_pod_destroy(pod);
    spec.extent[1] = 8;
    pod = test_pod_create(&spec);
    assert_int_equal(pod->sites[chip_at(pod, 3, 1, 6)].neighbors[0], chip_at(pod, 0, 5, 2));
    podsim_pod_destroy(pod);

    podsim_error err;
    spec.wrap[1] = false;
    assert_refused(podsim_pod_create(&spec, &pod, &err), "wraps on every axis");
    spec.extent[0] = 8;
    assert_refused(podsim_pod_create(&spec, &pod, &err), "8x8x8 cannot be twisted");
}

static void test_hosts_drive_blocks_of_chips(void **state) {
    (void)state;
    podsim_pod_spec spec = test_pod_spec(3, 4, 2, 2, false);
    spec.faults = &(podsim_fault){PODSIM_MISSING_CORE, .part = 1};
    spec.fault_count = 1;
    podsim_pod *pod = test_pod_create(&spec);
    assert_int_equal(pod->task_count, 8);
    const int32_t expected[][6] = {/* x, y, z, core, task, ordinal */
                                   {0, 0, 0, 1, -1, -1},
                                   {1, 1, 0, 1, 0, 6},
                                   {2, 1, 0, 0, 1, 2},
                                   {1, 2, 1, 1, 6, 3}};
    for (size_t i = 0; i < PODSIM_COUNT_OF(expected); i++) {
        podsim_core core = pod->cores[podsim_pod_core_at(pod, expected[i])];
        assert_int_equal(core.task, expected[i][4]);
        assert_int_equal(core.ordinal, expected[i][5]);
    }
    podsim_pod_destroy(pod);
}

static void test_faults_hold_both_ways_and_revive_nothing(void **state) {
    (void)state;
    const podsim_fault faults[] = {{PODSIM_SLOW_LINK, {0, 0, 0}, 1, .speed = 0.25},
                                   {PODSIM_FAILED_CHIP, {2, 2, 0}, 0, .speed = 0},
                                   {PODSIM_SLOW_LINK, {2, 2, 0}, 0, .speed = 0.5},
                                   {PODSIM_SLOW_CORE, {2, 2, 0}, 1, .speed = 0.5},
                                   {PODSIM_SLOW_CORE, {0, 0, 0}, 1, .speed = 0.5}};
    podsim_pod_spec spec = test_pod_spec(4, 4, 1, 2, true);
    spec.faults = faults;
    spec.fault_count = PODSIM_COUNT_OF(faults);
    podsim_pod *pod = test_pod_create(&spec);
    assert_true(pod->links[pod->sites[0].links[1]].speed == 0.25);
    assert_true(pod->links[pod->sites[3].links[0]].speed == 0.25);
    assert_true(pod->cores[0].speed == 1 && pod->cores[1].speed == 0.5);
    assert_int_equal(pod->failed_link_count, 8);
    assert_int_equal(pod->missing_core_count, 2);
    podsim_error err;
    int32_t hops;
    assert_refused(podsim_pod_hops(pod, 0, chip_at(pod, 2, 2, 0), &hops, &err), "no working route");
    assert_ok(podsim_pod_hops(pod, chip_at(pod, 1, 2, 0), chip_at(pod, 3, 2, 0), &hops, &err));
    assert_int_equal(hops, 2);
    podsim_pod_destroy(pod);
}

static const struct bad_fault {
    const char *name;
    podsim_fault fault; /* On a line of three chips. */
    const char *words;
} bad_faults[] = {
    {"a core outside", {PODSIM_MISSING_CORE, {0, 0, 0}, 1, .speed = 0}, "last core is 2,0,0,0"},
    {"a chip outside", {PODSIM_FAILED_CHIP, {-1, 0, 0}, 0, .speed = 0}, "-1,0,0 lies outside"},
    {"a link off the edge", {PODSIM_FAILED_LINK, {2, 0, 0}, 0, .speed = 0}, "no link 2,0,0:+x"},
    {"no such port", {PODSIM_FAILED_LINK, {0, 0, 0}, 6, .speed = 0}, "0 to 5"},
    {"a speed of zero", {PODSIM_SLOW_LINK, {0, 0, 0}, 0, .speed = 0}, "use pod.failed_links"},
    {"a link that cuts", {PODSIM_FAILED_LINK, {1, 0, 0}, 0, .speed = 0}, "2 cores, to chip 2,0,0"},
    {"a chip that cuts", {PODSIM_FAILED_CHIP, {1, 0, 0}, 0, .speed = 0}, "cut the pod in two"},
};

static void test_bad_fault(void **state) {
    const struct bad_fault *bad = *state;
    podsim_pod_spec spec = test_pod_spec(3, 1, 1, 1, false);
    spec.faults = &bad->fault;
    spec.fault_count = 1;
    podsim_error err;
    podsim_pod *pod;
    assert_refused(podsim_pod_create(&spec, &pod, &err), bad->words);
}

static void test_a_pod_keeps_its_own_spec(void **state) {
    (void)state;
    podsim_fault fault = {PODSIM_SLOW_CORE, {3, 1, 0}, .speed = 0.5};
    podsim_pod_spec spec = test_pod_spec(4, 2, 1, 1, true);
    spec.faults = &fault;
    spec.fault_count = 1;
    podsim_pod *pod = test_pod_create(&spec);
    fault.speed = 2;
    const podsim_pod_spec *kept = podsim_pod_get_spec(pod);
    assert_memory_equal(kept->extent, spec.extent, sizeof spec.extent);
    assert_true(kept->wrap[0] && !kept->wrap[1] && kept->slices == 1);
    assert_true(kept->fault_count == 1 && kept->faults->speed == 0.5);
    podsim_pod_destroy(pod);
}

static void test_a_topology_must_match_its_pod(void **state) {
    (void)state;
    podsim_pod_spec spec = test_pod_spec(2, 2, 1, 2, false);
    spec.topology = (podsim_topology){.rank = 3, .mesh_shape = {2, 4, 2}};
    podsim_error err;
    podsim_pod *pod;
    assert_refused(podsim_pod_create(&spec, &pod, &err), "2,4,1,2, but the pod's is 2,2,1,2");
}

#define BYTES(text) text, sizeof(text) - 1
#define MESH "\x0a\x03\x02\x01\x01" /* 2,1,1 */

static const struct message {
    const char *name, *bytes;
    size_t length;
    const char *words; /* NULL if it has one task, whose only device is on the second chip. */
} messages[] = {
    {"packed", BYTES(MESH "\x10\x01\x18\x01\x22\x03\x01\x00\x00"), NULL},
    {"unpacked, in pieces, with unknown fields",
     BYTES("\x08\x02\x0a\x02\x01\x01\x2a\x02\x08\x01\x10\x01\x18\x01\x20\x01\x48\x07\x22\x02\x00"
           "\x00"),
     NULL},
    {"empty", BYTES(""), "not 0"},
    {"text", BYTES("mesh_shape: 2"), "not a binary TopologyProto"},
    {"cut short", BYTES(MESH "\x10\x01\x18\x01\x22\x03\x01"), "cut short"},
    {"a mesh of rank 5", BYTES("\x0a\x05\x01\x01\x01\x01\x01"), "not 5"},
    {"a side of zero", BYTES("\x0a\x03\x02\x00\x01"), "at least 1"},
    {"a negative count", BYTES(MESH "\x10\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01\x18\x01"),
     "-1 tasks"},
    {"too few coordinates", BYTES(MESH "\x10\x01\x18\x02\x22\x03\x01\x00\x00"), "need 6"},
    {"a core outside", BYTES(MESH "\x10\x01\x18\x01\x22\x03\x02\x00\x00"), "outside the mesh"},
    {"a core twice", BYTES(MESH "\x10\x02\x18\x01\x22\x06\x01\x00\x00\x01\x00\x00"),
     "listed twice"},
};

static podsim_status pod_of(const struct message *message, podsim_pod **pod, podsim_error *err) {
    podsim_topology *topology;
    podsim_pod_spec spec;
    podsim_status status = podsim_topology_parse(message->bytes, message->length, &topology, err);
    if (!status) status = podsim_pod_spec_from_topology(topology, NULL, &spec, err);
    if (!status) status = podsim_pod_create(&spec, pod, err);
    podsim_topology_destroy(topology);
    return status;
}

static void test_message(void **state) {
    const struct message *message = *state;
    podsim_error err;
    podsim_pod *pod;
    if (message->words) {
        assert_refused(pod_of(message, &pod, &err), message->words);
        return;
    }
    assert_ok(pod_of(message, &pod, &err));
    assert_int_equal(podsim_pod_core_count(pod), 2);
    assert_true(!podsim_pod_has_core(pod, 0) && podsim_pod_has_core(pod, 1));
    podsim_pod_destroy(pod);
}

int main(void) {
    struct CMUnitTest tests[6 + PODSIM_COUNT_OF(bad_faults) + PODSIM_COUNT_OF(messages)] = {
        cmocka_unit_test(test_links_pair_up_and_number_as_the_shape_says),
        cmocka_unit_test(test_a_twist_moves_half_way_along_the_long_axes),
        cmocka_unit_test(test_hosts_drive_blocks_of_chips),
        cmocka_unit_test(test_faults_hold_both_ways_and_revive_nothing),
        cmocka_unit_test(test_a_pod_keeps_its_own_spec),
        cmocka_unit_test(test_a_topology_must_match_its_pod)};
    table_cases(tests + 6, bad_faults, test_bad_fault);
    table_cases(tests + 6 + PODSIM_COUNT_OF(bad_faults), messages, test_message);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
