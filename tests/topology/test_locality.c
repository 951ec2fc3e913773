/* The locality packer, and what every packer must keep to. */
#include <podsim/collective.h>
#include <podsim/internal/compare.h>

#include "tests/support/check.h"
#include "tests/support/placement.h"
#include "topology/packer/packer.h"

static podsim_packing packing_of(const podsim_pod *pod, podsim_placement placement) {
    podsim_error err;
    podsim_packing packing;
    placement.packer = "locality";
    podsim_assignment *placed = test_place(pod, placement);
    assert_ok(podsim_assignment_measure(placed, placement.group_size, &packing, &err));
    podsim_assignment_destroy(placed);
    return packing;
}

static void assert_rings_close(const podsim_pod_spec *spec, int32_t step) {
    podsim_pod *pod = test_pod_create(spec);
    podsim_placement chips = {.computation_shape = {4, {1, 1, 1, spec->chip.cores}}};
    for (chips.replicas = pod->chip_count; chips.replicas > 1; chips.replicas -= step)
        assert_in_range(packing_of(pod, chips).ring_hops_max, 1, 1 + chips.replicas % 2);
    podsim_pod_destroy(pod);
}

static void test_rings_take_single_hops_at_every_count(void **state) {
    (void)state;
    for (int32_t x = 1; x <= 7; x++)
        for (int32_t y = 1; y <= 7; y++)
            for (int32_t z = 1; z <= 5; z++) {
                podsim_pod_spec spec = test_pod_spec(x, y, z, 1 + (x + z) % 2, (y + z) % 3 == 0);
                if ((x > 1) + (y > 1) + (z > 1) >= 2) assert_rings_close(&spec, 1);
            }
    podsim_pod_spec large = test_pod_spec(16, 20, 28, 2, true),
                    twisted = test_pod_spec(4, 8, 8, 1, true);
    twisted.twisted = true;
    assert_rings_close(&large, 331);
    assert_rings_close(&twisted, 1);
}

/* The lengths, along each axis, of the box round some cores. */
static void bounding_box(const podsim_pod *pod, const int32_t *cores, int32_t count,
                         int32_t box[PODSIM_COORDINATES]) {
    for (int axis = 0; axis < PODSIM_COORDINATES; axis++) {
        int32_t low = INT32_MAX, high = 0, at[PODSIM_COORDINATES];
        for (int32_t i = 0; i < count; i++) {
            podsim_pod_core_coordinates(pod, cores[i], at);
            low = PODSIM_MIN(low, at[axis]);
            high = PODSIM_MAX(high, at[axis]);
        }
        box[axis] = high - low + 1;
    }
}

/* Each replica spans the block that was asked for, turned or not. */
static void assert_shapes_kept(const podsim_assignment *placed, const podsim_placement *placement) {
    int32_t wanted[PODSIM_COORDINATES], box[PODSIM_COORDINATES], width = placed->cores_per_replica;
    for (int axis = 0; axis < PODSIM_COORDINATES; axis++)
        wanted[axis] = 1 + (placement->computation_shape.along[axis] - 1) *
                               placement->computation_stride.along[axis];
    qsort(wanted, PODSIM_AXES, sizeof *wanted, podsim_compare_int32);
    for (ptrdiff_t replica = 0; replica < placed->replica_count; replica++) {
        bounding_box(placed->pod, &placed->cores[replica * width], width, box);
        qsort(box, PODSIM_AXES, sizeof *box, podsim_compare_int32);
        assert_memory_equal(box, wanted, sizeof box);
    }
}

static podsim_placement draw_block(test_random *random, const podsim_pod *pod) {
    podsim_placement placement = {.computation_shape.rank = 4, .computation_stride.rank = 4};
    for (int axis = 0; axis < PODSIM_COORDINATES; axis++) {
        int32_t longest = axis == PODSIM_CORE_AXIS ? pod->spec.chip.cores : 3;
        placement.computation_shape.along[axis] =
            test_random_int(random, 0, 1) ? 1 : test_random_int(random, 1, longest);
        placement.computation_stride.along[axis] = 1 + (test_random_int(random, 0, 11) == 0);
    }
    return placement;
}

/* Whatever fills the pod can also be had in part, and in groups; one more is refused. */
static void assert_any_count_fits(test_random *random, const podsim_pod *pod,
                                  podsim_placement placement) {
    podsim_error err;
    podsim_assignment *placed;
    placement.fill = true;
    if (podsim_assignment_create(pod, &placement, &placed, &err)) return;
    test_assert_valid(placed);
    int32_t most = placed->replica_count;
    podsim_assignment_destroy(placed);
    placement.fill = false;
    placement.replicas = most + 1;
    assert_refused(podsim_assignment_create(pod, &placement, &placed, &err), "not fit");
    for (int round = 0; round < 3; round++) {
        placement.group_size = round ? test_random_int(random, 1, PODSIM_MIN(most, 12)) : 0;
        placement.replicas =
            round == 1 ? most : test_random_int(random, PODSIM_MAX(placement.group_size, 1), most);
        if (round) placement.replicas -= placement.replicas % placement.group_size;
        placed = test_place(pod, placement);
        assert_int_equal(placed->replica_count, placement.replicas);
        if (strcmp(placement.packer, "tensorflow") != 0 || pod->missing_core_count == 0)
            assert_shapes_kept(placed, &placement);
        podsim_assignment_destroy(placed);
    }
}

static void test_every_packer_places_validly(void **state) {
    (void)state;
    const podsim_fault_kind kinds[] = {PODSIM_MISSING_CORE, PODSIM_FAILED_CHIP, PODSIM_FAILED_LINK,
                                       PODSIM_SLOW_LINK};
    podsim_names packers = podsim_packer_names();
    test_random random = test_random_seeded(4);
    for (int round = 0; round < 1500; round++) {
        podsim_pod_spec spec = test_pod_spec_draw(&random, 7);
        podsim_pod *pod = test_pod_with_faults(&random, spec, kinds[round % 4], round % 3 * 5);
        podsim_placement placement = draw_block(&random, pod);
        for (size_t i = 0; i < packers.count; i++) {
            placement.packer = podsim_names_at(packers, i);
            assert_any_count_fits(&random, pod, placement);
        }
        podsim_pod_destroy(pod);
    }
}

static void test_groups_fill_power_of_two_blocks(void **state) {
    (void)state;
    const char *slices[] = {"v3-128", "v5e-128", "v5e-256", "v4-256", "v4-1024", "tpu7x-128"};
    for (size_t i = 0; i < PODSIM_COUNT_OF(slices); i++) {
        podsim_error err;
        podsim_pod *pod;
        assert_ok(podsim_pod_create_slice(slices[i], &pod, &err));
        for (int32_t size = 2; size <= 64; size *= 2) {
            podsim_assignment *placed =
                test_place(pod, (podsim_placement){"locality", .fill = true, .group_size = size});
            for (int32_t first = 0; first < placed->replica_count; first += size) {
                int32_t box[PODSIM_COORDINATES];
                bounding_box(pod, &placed->cores[first], size, box);
                assert_int_equal(box[0] * box[1] * box[2] * box[3], size);
                qsort(box, PODSIM_AXES, sizeof *box, podsim_compare_int32);
                assert_true(box[2] <= 2 * box[PODSIM_AXES - pod->spec.chip.torus_rank]);
            }
            podsim_packing packing;
            assert_ok(podsim_assignment_measure(placed, size, &packing, &err));
            assert_int_equal(packing.ring_hops_max, 1);
            podsim_assignment_destroy(placed);
        }
        podsim_pod_destroy(pod);
    }
}

static const struct fill {
    const char *name;
    int32_t extent[PODSIM_AXES], shape[PODSIM_AXES];
    int32_t missing_x; /* Of a chip in the first row; or -1. */
    int32_t replicas;
} fills[] = {
    {"a block that fits only turned", {2, 8, 1}, {4, 1, 1}, -1, 4},
    {"turning fits more", {6, 4, 1}, {4, 2, 1}, -1, 3},
    {"turns are mixed", {5, 5, 1}, {2, 1, 1}, -1, 12},
    {"a block stands on end", {2, 2, 6}, {3, 2, 1}, -1, 4},
    {"blocks shift past a missing chip", {7, 1, 1}, {2, 1, 1}, 0, 3},
    {"a missing chip spoils one block", {4, 4, 1}, {2, 2, 1}, 1, 3},
};

static void test_fill(void **state) {
    const struct fill *row = *state;
    podsim_pod_spec spec = test_pod_spec(row->extent[0], row->extent[1], row->extent[2], 1, false);
    spec.faults = &(podsim_fault){PODSIM_MISSING_CORE, .chip = {row->missing_x}};
    spec.fault_count = row->missing_x >= 0;
    podsim_pod *pod = test_pod_create(&spec);
    podsim_placement placement = {
        "locality", .fill = true,
        .computation_shape = {4, {row->shape[0], row->shape[1], row->shape[2], 1}}};
    podsim_assignment *placed = test_place(pod, placement);
    assert_int_equal(placed->replica_count, row->replicas);
    podsim_assignment_destroy(placed);
    podsim_pod_destroy(pod);
}

static void test_a_ring_steers_clear_of_a_failed_link(void **state) {
    (void)state;
    test_random random = test_random_seeded(5);
    for (int round = 0; round < 50; round++) {
        podsim_pod *pod =
            test_pod_with_faults(&random, test_pod_spec(4, 4, 8, 1, true), PODSIM_FAILED_LINK, 1);
        assert_int_equal(packing_of(pod, (podsim_placement){.fill = true}).ring_hops_max, 1);
        podsim_pod_destroy(pod);
    }
}

static double ring_seconds(const podsim_pod *pod, podsim_placement placement, const char *packer) {
    const podsim_collective sum = {PODSIM_ALL_REDUCE, 64 << 20, .algorithm = "ring"};
    podsim_error err;
    podsim_groups groups;
    podsim_planner *planner;
    const podsim_plan *plan;
    placement.packer = packer;
    podsim_assignment *placed = test_place(pod, placement);
    assert_ok(podsim_groups_over_replicas(placed, 0, &groups, &err));
    assert_ok(podsim_planner_create(pod, &planner, &err));
    assert_ok(podsim_planner_plan(planner, &groups, &sum, &plan, &err));
    double seconds = podsim_plan_seconds(plan, sum.bytes);
    podsim_planner_destroy(planner);
    podsim_groups_release(&groups);
    podsim_assignment_destroy(placed);
    return seconds;
}

static void assert_never_slower(const podsim_pod *pod, podsim_placement placement) {
    const double rounding = 1e-12; /* Equal loads may be summed in another order. */
    double locality = ring_seconds(pod, placement, "locality");
    assert_true(locality <= ring_seconds(pod, placement, "tensorflow") * (1 + rounding));
}

static void test_recorded_rings_are_never_slower(void **state) {
    (void)state;
    json_t *cases = test_recorded_cases(), *recorded;
    size_t index;
    json_array_foreach(cases, index, recorded) {
        podsim_placement placement = test_recorded_placement(recorded);
        bool is_feasible =
            json_object_get(recorded, "core_assignment") || json_object_get(recorded, "sha256");
        if (!is_feasible || placement.replicas == 0) continue;
        podsim_error err;
        podsim_pod *pod;
        assert_ok(test_recorded_pod(recorded, &pod, &err));
        if (pod->missing_core_count == 0) assert_never_slower(pod, placement);
        podsim_pod_destroy(pod);
    }
    json_decref(cases);
}

static void test_drawn_rings_are_never_slower(void **state) {
    (void)state;
    test_random random = test_random_seeded(6);
    for (int round = 0; round < 2000; round++) {
        podsim_pod_spec spec = test_pod_spec_draw(&random, 8);
        spec.chip.cores = test_random_int(&random, 1, 4);
        podsim_pod *pod = test_pod_create(&spec);
        podsim_placement placement = draw_block(&random, pod);
        podsim_assignment *full;
        podsim_error err;
        placement.fill = true;
        if (!podsim_assignment_create(pod, &placement, &full, &err)) {
            int32_t most = full->replica_count;
            placement.replicas = round % 2 ? most : test_random_int(&random, 1, most);
            placement.fill = false;
            assert_never_slower(pod, placement);
        }
        podsim_assignment_destroy(full);
        podsim_pod_destroy(pod);
    }
}

int main(void) {
    struct CMUnitTest tests[6 + PODSIM_COUNT_OF(fills)] = {
        cmocka_unit_test(test_rings_take_single_hops_at_every_count),
        cmocka_unit_test(test_every_packer_places_validly),
        cmocka_unit_test(test_groups_fill_power_of_two_blocks),
        cmocka_unit_test(test_a_ring_steers_clear_of_a_failed_link),
        cmocka_unit_test(test_recorded_rings_are_never_slower),
        cmocka_unit_test(test_drawn_rings_are_never_slower)};
    table_cases(tests + 6, fills, test_fill);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
