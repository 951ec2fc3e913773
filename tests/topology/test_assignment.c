/* An assignment's lookups, measures and refusals, and the random packer. */
#include "tests/support/check.h"
#include "tests/support/placement.h"

/* Each test gets a v3-32, which is 4x4 chips of two cores. */
static int create_pod(void **state) {
    podsim_error err;
    return (int)podsim_pod_create_slice("v3-32", (podsim_pod **)state, &err);
}

static int destroy_pod(void **state) {
    podsim_pod_destroy(*state);
    return 0;
}

static const int32_t own[3][2][3] = {
    {{0, 0, 0}, {3, 0, 1}}, {{1, 1, 1}, {0, 1, 0}}, {{3, 3, 0}, {2, 0, 0}}};

static void test_lookups(void **state) {
    podsim_error err;
    podsim_assignment *placed;
    assert_ok(podsim_assignment_create_from(*state, **own, 3, 2, 3, &placed, &err));
    assert_int_equal(podsim_assignment_replica_count(placed), 3);
    assert_int_equal(podsim_assignment_cores_per_replica(placed), 2);
    int32_t found[PODSIM_COORDINATES] = {0};
    assert_int_equal(podsim_assignment_coordinates(placed, 0, 1, found), 3);
    assert_memory_equal(found, own[0][1], sizeof own[0][1]);
    assert_int_equal(podsim_assignment_core(placed, 1, 0), 11);
    assert_int_equal(podsim_assignment_host_task(placed, 2, 0), 3);
    assert_int_equal(podsim_assignment_tpu_ordinal(placed, 2, 0), 6);
    assert_int_equal(podsim_assignment_lookup_replicas(placed, 1, 1, found, 2), 2);
    assert_true(found[0] == 0 && found[1] == 2);
    assert_int_equal(podsim_assignment_lookup_replicas(placed, 0, 0, NULL, 0), 2);

    assert_int_equal(podsim_assignment_coordinates(placed, 3, 0, found), -1);
    assert_int_equal(podsim_assignment_host_task(placed, 0, 2), -1);
    assert_int_equal(podsim_assignment_tpu_ordinal(placed, -1, 0), -1);
    assert_int_equal(podsim_assignment_lookup_replicas(placed, 4, 0, found, 2), -1);
    podsim_assignment_destroy(placed);
}

static void test_measures(void **state) {
    podsim_error err;
    podsim_assignment *placed;
    podsim_packing packing;
    assert_ok(podsim_assignment_create_from(*state, **own, 3, 2, 3, &placed, &err));
    assert_ok(podsim_assignment_measure(placed, 0, &packing, &err));
    assert_true(packing.ring_hops_max == 6 && packing.ring_hops_mean == (2 + 4 + 6) / 3.0);
    assert_true(packing.replica_diameter == 4 && packing.group_diameter == 6);
    assert_int_equal(packing.unused_cores, 26);
    assert_ok(podsim_assignment_measure(placed, 2, &packing, &err));
    assert_int_equal(packing.group_diameter, 4);
    podsim_assignment_destroy(placed);
}

static void test_own_placements_are_checked(void **state) {
    podsim_error err;
    podsim_assignment *placed;
    const int32_t twice[] = {1, 2, 0, 1, 1, 2, 0, 1}, outside[] = {0, 0, 0, 2};
    assert_refused(podsim_assignment_create_from(*state, twice, 2, 1, 4, &placed, &err),
                   "1,2,0,1 is given twice, to replica 0 and to replica 1");
    assert_refused(podsim_assignment_create_from(*state, outside, 1, 1, 4, &placed, &err),
                   "outside");
    assert_refused(podsim_assignment_create_from(*state, twice, 1, 1, 2, &placed, &err), "not 2");
    assert_refused(
        podsim_assignment_create_from(*state, twice, INT32_MAX, INT32_MAX, 4, &placed, &err),
        "do not fit");
    assert_null(placed);
}

static void test_random_follows_its_seed(void **state) {
    podsim_placement placement = {"random", .fill = true, .seed = 7};
    podsim_assignment *first = test_place(*state, placement),
                      *again = test_place(*state, placement);
    placement.seed++;
    podsim_assignment *other = test_place(*state, placement);
    assert_memory_equal(first->cores, again->cores, 32 * sizeof(int32_t));
    assert_memory_not_equal(first->cores, other->cores, 32 * sizeof(int32_t));
    podsim_assignment_destroy(first);
    podsim_assignment_destroy(again);
    podsim_assignment_destroy(other);
}

/* Each of 32 cores is due 100 of 3200 draws, with a standard deviation of 10. */
static void test_random_is_uniform(void **state) {
    int32_t draws[32] = {0};
    for (uint64_t seed = 0; seed < 3200; seed++) {
        podsim_assignment *placed =
            test_place(*state, (podsim_placement){"random", 2, .seed = seed});
        draws[placed->cores[1]]++;
        podsim_assignment_destroy(placed);
    }
    for (size_t core = 0; core < PODSIM_COUNT_OF(draws); core++)
        assert_in_range(draws[core], 60, 140);
}

static void test_bad_requests(void **state) {
    podsim_error err;
    podsim_assignment *placed;
    podsim_placement placement = {"tightest", .replicas = 6};
    assert_refused(podsim_assignment_create(*state, &placement, &placed, &err),
                   "tensorflow, locality");
    placement = (podsim_placement){"locality", 6, .group_size = 4};
    assert_refused(podsim_assignment_create(*state, &placement, &placed, &err), "not divide the 6");
    placement = (podsim_placement){"locality", .replicas = 33};
    assert_refused(podsim_assignment_create(*state, &placement, &placed, &err),
                   "v3-64 (4x8 chips)");
}

/* Several faults may meet in one request, and the first in TensorFlow's order is reported. */
static void test_recorded_refusals_come_in_order(void **state) {
    (void)state;
    json_t *words =
        json_pack("{ss ss ss ss ss ss ss}", "bad_mesh", "mesh shape", "wrong_rank",
                  "entries on this mesh", "not_positive", "every entry of", "does_not_fit",
                  "does not fit the mesh", "too_many_replicas", "not fit: the mesh",
                  "bad_replica_count", "the number of replicas", "ring_impossible", "ring order");
    json_t *cases = test_recorded_cases(), *recorded;
    size_t index;
    json_array_foreach(cases, index, recorded) {
        const char *kind = json_string_value(json_object_get(recorded, "error"));
        if (!kind) continue;
        podsim_error err;
        podsim_pod *pod;
        podsim_assignment *placed;
        podsim_placement placement = test_recorded_placement(recorded);
        podsim_status status = test_recorded_pod(recorded, &pod, &err);
        if (!status) status = podsim_assignment_create(pod, &placement, &placed, &err);
        assert_refused(status, json_string_value(json_object_get(words, kind)));
        podsim_pod_destroy(pod);
    }
    json_decref(cases);
    json_decref(words);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_lookups),
                                       cmocka_unit_test(test_measures),
                                       cmocka_unit_test(test_own_placements_are_checked),
                                       cmocka_unit_test(test_random_follows_its_seed),
                                       cmocka_unit_test(test_random_is_uniform),
                                       cmocka_unit_test(test_bad_requests),
                                       cmocka_unit_test(test_recorded_refusals_come_in_order)};
    return cmocka_run_group_tests(tests, create_pod, destroy_pod);
}
