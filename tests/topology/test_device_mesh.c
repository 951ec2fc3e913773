/* Device meshes: JAX's recorded layouts, groups by their definition, and slices with faults. */
#include <podsim/mesh.h>

#include "tests/support/check.h"
#include "tests/support/json_lines.h"
#include "tests/support/placement.h"
#include "topology/assignment.h"
#include "topology/device_mesh/mesh.h"

static const char *const NAMES[] = {"a", "b", "c", "d", "e", "f"};

static podsim_pod *create_slices(const char *slice, int32_t slices) {
    podsim_pod_spec spec = test_slice_spec(slice);
    spec.slices = slices;
    return test_pod_create(&spec);
}

static int32_t read_axes(const json_t *sizes, podsim_mesh_axis *axes) {
    for (size_t i = 0; i < json_array_size(sizes); i++)
        axes[i] =
            (podsim_mesh_axis){NAMES[i], (int32_t)json_integer_value(json_array_get(sizes, i))};
    return (int32_t)json_array_size(sizes);
}

/* `expected` has "x,y,z,core" or "x,y,z,core,slice" for each position. */
static void assert_coordinates(const podsim_mesh *mesh, const char *expected) {
    for (int32_t position = 0; position < mesh->core_count; position++) {
        int32_t at[PODSIM_COORDINATES + 1] = {0}, count = 0;
        char *end;
        do {
            at[count++] = (int32_t)strtol(expected, &end, 10);
            expected = end + (*end != '\0');
        } while (*end == ',');
        assert_int_equal(mesh->cores[position], podsim_pod_core_at(mesh->pod, at) +
                                                    at[4] * podsim_pod_slice_cores(mesh->pod));
    }
    assert_string_equal(expected, "");
}

static void check_recorded(const json_t *recorded) {
    podsim_pod *pod =
        create_slices(json_string_value(json_object_get(recorded, "slice")),
                      (int32_t)json_integer_value(json_object_get(recorded, "slices")));
    podsim_mesh_axis axes[PODSIM_COUNT_OF(NAMES)], across[PODSIM_COUNT_OF(NAMES)];
    const podsim_mesh_spec spec = {axes, read_axes(json_object_get(recorded, "shape"), axes),
                                   across,
                                   read_axes(json_object_get(recorded, "dcn_shape"), across)};
    const char *refusal = json_string_value(json_object_get(recorded, "refusal"));
    podsim_mesh *mesh;
    podsim_error err;
    if (refusal && strcmp(refusal, "needs_split") != 0) {
        assert_refused(podsim_mesh_create(pod, &spec, &mesh, &err), "would fit");
        assert_string_equal(err.setting,
                            strstr(refusal, "slices") ? "mesh.across_slices" : "mesh.axes");
    } else {
        assert_ok(podsim_mesh_create(pod, &spec, &mesh, &err));
        if (!json_is_true(json_object_get(recorded, "allow_split")))
            assert_int_equal(podsim_mesh_needs_split(mesh), refusal != NULL);
        if (!refusal)
            assert_coordinates(mesh, json_string_value(json_object_get(recorded, "coords")));
    }
    podsim_mesh_destroy(mesh);
    podsim_pod_destroy(pod);
}

static void test_layouts_are_those_of_jax(void **state) {
    (void)state;
    json_t *cases = test_json_lines(TEST_DATA "/mesh/mesh.jsonl", 249);
    for (size_t i = 0; i < json_array_size(cases); i++) check_recorded(json_array_get(cases, i));
    json_decref(cases);
}

static podsim_mesh_spec draw_spec(test_random *random, int32_t cores, podsim_mesh_axis *axes) {
    const int32_t rank = test_random_int(random, 1, 4);
    for (int32_t axis = 0; axis < rank; axis++) axes[axis] = (podsim_mesh_axis){NAMES[axis], 1};
    test_deal_factors(random, cores, axes, rank);
    return (podsim_mesh_spec){.axes = axes, .axis_count = rank};
}

static void assert_valid(const podsim_mesh *mesh) {
    podsim_error err;
    podsim_mesh *copy;
    assert_ok(
        podsim_mesh_create_from(mesh->pod, mesh->axes, mesh->sizes.rank, mesh->cores, &copy, &err));
    podsim_mesh_destroy(copy);
}

/* order[] starts with the selected axes; the next, if `is_fixed`, is held at `index`. */
static void check_groups(const podsim_mesh *mesh, const int32_t *order, int32_t selected,
                         bool is_fixed, int32_t index) {
    podsim_mesh_selection over = {.count = selected};
    int32_t role[PODSIM_MAX_MESH_RANK] = {0}, at[PODSIM_MAX_MESH_RANK] = {0}, found = 0;
    for (int32_t i = 0; i < selected + is_fixed; i++) role[over.axes[i] = order[i]] = 1;
    const int32_t fixed = is_fixed ? order[selected] : PODSIM_NO_AXIS;
    podsim_groups groups;
    podsim_error err;
    assert_ok(podsim_groups_over_mesh_at(mesh, &over, fixed, index, &groups, &err));
    assert_int_equal(groups.size, podsim_mesh_selection_size(mesh, &over));
    for (int32_t i = 0; i < mesh->core_count; i++, podsim_mesh_advance(&mesh->sizes, at)) {
        if (is_fixed && at[fixed] != index) continue;
        int32_t slot = 0;
        for (int32_t axis = 0; axis < mesh->sizes.rank; axis++)
            if (!role[axis]) slot = slot * mesh->sizes.along[axis] + at[axis];
        for (int32_t k = 0; k < selected; k++)
            slot = slot * mesh->sizes.along[order[k]] + at[order[k]];
        assert_int_equal(groups.cores[slot], mesh->cores[i]);
        found++;
    }
    assert_int_equal(found, groups.count * groups.size);
    podsim_groups_release(&groups);
}

static void test_groups_follow_their_definition(void **state) {
    (void)state;
    test_random random = test_random_seeded(1);
    for (int draw = 0; draw < 2000; draw++) {
        const podsim_pod_spec pod_spec = test_pod_spec_draw(&random, 6);
        podsim_pod *pod = test_pod_create(&pod_spec);
        podsim_mesh_axis axes[PODSIM_COUNT_OF(NAMES)];
        const podsim_mesh_spec spec = draw_spec(&random, pod->core_count, axes);
        podsim_mesh *mesh;
        podsim_error err;
        assert_ok(podsim_mesh_create(pod, &spec, &mesh, &err));
        assert_valid(mesh);
        int32_t order[] = {0, 1, 2, 3, 4};
        test_random_shuffle(&random, order, spec.axis_count);
        const int32_t selected = test_random_int(&random, 0, spec.axis_count);
        const bool is_fixed = selected < spec.axis_count && test_random_int(&random, 0, 1);
        check_groups(mesh, order, selected, is_fixed,
                     is_fixed ? test_random_int(&random, 0, axes[order[selected]].size - 1) : 0);
        podsim_mesh_destroy(mesh);
        podsim_pod_destroy(pod);
    }
}

/* Reads the mesh that a refusal offers, as in "...; a=4,b=2 would fit". */
static void take_offer(const podsim_error *err, podsim_mesh_axis *axes, int32_t count) {
    const char *cursor = strrchr(err->message, ';');
    for (int32_t axis = 0; axis < count; axis++) {
        cursor = cursor ? strchr(cursor, '=') : NULL;
        if (!cursor) stop_test("no offer in: %s", err->message);
        axes[axis].size = (int32_t)strtol(++cursor, NULL, 10);
    }
}

static void test_any_sizes_fit_or_get_an_offer_that_does(void **state) {
    (void)state;
    test_random random = test_random_seeded(2);
    for (int draw = 0; draw < 3000; draw++) {
        podsim_pod *pod = test_pod_with_faults(&random, test_pod_spec_draw(&random, 5),
                                               draw % 2 ? PODSIM_FAILED_CHIP : PODSIM_MISSING_CORE,
                                               test_random_int(&random, 0, 4));
        podsim_mesh_axis axes[PODSIM_COUNT_OF(NAMES)];
        const podsim_mesh_spec spec = draw_spec(&random, pod->core_count, axes);
        if (draw % 3 == 0) axes[0].size = test_random_int(&random, 1, 9);
        if (draw % 5 < 2) axes[test_random_int(&random, 0, spec.axis_count - 1)].size = -1;
        podsim_mesh *mesh;
        podsim_error err;
        if (podsim_mesh_create(pod, &spec, &mesh, &err)) {
            take_offer(&err, axes, spec.axis_count);
            assert_ok(podsim_mesh_create(pod, &spec, &mesh, &err));
        }
        assert_valid(mesh);
        if (!pod->missing_core_count) assert_int_equal(mesh->core_count, pod->core_count);
        podsim_mesh_destroy(mesh);
        podsim_pod_destroy(pod);
    }
}

static void test_a_failed_chip_costs_one_index_and_moves_no_other(void **state) {
    (void)state;
    podsim_pod_spec pod_spec = test_pod_spec(4, 4, 4, 1, true);
    podsim_pod *healthy = test_pod_create(&pod_spec);
    pod_spec.faults = &(podsim_fault){PODSIM_FAILED_CHIP, .chip = {1, 2, 3}};
    pod_spec.fault_count = 1;
    podsim_pod *damaged = test_pod_create(&pod_spec);
    const podsim_mesh_axis axes[] = {{"data", -1}, {"tensor", 4}};
    const podsim_mesh_spec spec = {.axes = axes, .axis_count = 2};
    podsim_mesh *whole, *less;
    podsim_error err;
    assert_ok(podsim_mesh_create(healthy, &spec, &whole, &err));
    assert_ok(podsim_mesh_create(damaged, &spec, &less, &err));
    assert_int_equal(podsim_mesh_axis_size(less, "data"), 15);
    const int32_t lost = 4 * (2 * 4 + 3); /* The tensor axis lies along x, and data is y, then z. */
    for (int32_t i = 0; i < 60; i++)
        assert_int_equal(less->cores[i], whole->cores[i < lost ? i : i + 4]);
    podsim_mesh_destroy(whole);
    podsim_mesh_destroy(less);
    podsim_pod_destroy(healthy);
    podsim_pod_destroy(damaged);
}

static void test_hops_and_names(void **state) {
    (void)state;
    podsim_pod *pod = create_slices("v5e:16x8", 1); /* Only x wraps. */
    const podsim_mesh_axis axes[] = {{"data", 8}, {"tensor", -1}};
    podsim_mesh *mesh;
    podsim_error err;
    assert_ok(
        podsim_mesh_create(pod, &(podsim_mesh_spec){.axes = axes, .axis_count = 2}, &mesh, &err));
    podsim_axis_hops hops[2];
    assert_ok(podsim_mesh_measure(mesh, hops, &err));
    assert_true(hops[0].hops_max == 1 && hops[0].closing_hops_max == 7 && hops[0].diameter == 7);
    assert_true(hops[1].hops_mean == 1 && hops[1].closing_hops_max == 1 && hops[1].diameter == 8);

    podsim_mesh_selection over;
    assert_ok(podsim_mesh_select(mesh, "tensor, data", &over, &err));
    assert_true(over.count == 2 && over.axes[0] == 1 && over.axes[1] == 0);
    assert_refused(podsim_mesh_select(mesh, "tensr", &over, &err), "one of: data, tensor");
    assert_refused(podsim_mesh_select(mesh, "data,data", &over, &err), "twice");
    assert_refused(podsim_mesh_select(mesh, "", &over, &err), "one of");
    assert_int_equal(podsim_mesh_axis_size(mesh, "expert"), 1);
    podsim_mesh_destroy(mesh);
    podsim_pod_destroy(pod);
}

static void test_a_slice_that_an_axis_returns_to_counts_once(void **state) {
    (void)state;
    podsim_error err;
    podsim_pod_spec spec;
    podsim_pod *pod;
    podsim_mesh *mesh;
    assert_ok(podsim_pod_spec_from_slice("v4:2x2x1", NULL, &spec, &err));
    spec.slices = 3;
    assert_ok(podsim_pod_create(&spec, &pod, &err));
    assert_ok(podsim_mesh_create_from(pod, &(podsim_mesh_axis){"data", 6}, 1,
                                      (int32_t[]){8, 0, 9, 1, 4, 2}, &mesh, &err));
    assert_int_equal(podsim_mesh_axis_slices(mesh, 0), 3);
    podsim_mesh_destroy(mesh);
    podsim_pod_destroy(pod);
}

static void test_a_replica_is_the_cores_at_one_index_of_an_axis(void **state) {
    (void)state;
    podsim_pod *pod = create_slices("v5e:2x4", 1);
    const podsim_mesh_axis axes[] = {{"data", 2}, {"tensor", 3}};
    podsim_mesh *mesh;
    podsim_assignment *assignment;
    podsim_error err;
    assert_ok(podsim_mesh_create_from(pod, axes, 2, (int32_t[]){7, 0, 5, 2, 1, 4}, &mesh, &err));
    const struct {
        int32_t axis, replicas, cores[6];
    } cases[] = {
        {PODSIM_NO_AXIS, 1, {7, 0, 5, 2, 1, 4}},
        {0, 2, {7, 0, 5, 2, 1, 4}},
        {1, 3, {7, 2, 0, 1, 5, 4}},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_ok(podsim_assignment_create_from_mesh(mesh, cases[i].axis, &assignment, &err));
        assert_int_equal(assignment->replica_count, cases[i].replicas);
        assert_memory_equal(assignment->cores, cases[i].cores, sizeof cases[i].cores);
        podsim_assignment_destroy(assignment);
    }
    assert_refused(podsim_assignment_create_from_mesh(mesh, 2, &assignment, &err), "0 to 1");
    assert_refused(podsim_assignment_create_from_mesh(mesh, -2, &assignment, &err), "not -2");
    assert_null(assignment);
    podsim_mesh_destroy(mesh);
    podsim_pod_destroy(pod);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_layouts_are_those_of_jax),
        cmocka_unit_test(test_groups_follow_their_definition),
        cmocka_unit_test(test_any_sizes_fit_or_get_an_offer_that_does),
        cmocka_unit_test(test_a_failed_chip_costs_one_index_and_moves_no_other),
        cmocka_unit_test(test_hops_and_names),
        cmocka_unit_test(test_a_slice_that_an_axis_returns_to_counts_once),
        cmocka_unit_test(test_a_replica_is_the_cores_at_one_index_of_an_axis),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
