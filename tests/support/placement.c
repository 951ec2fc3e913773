#include "tests/support/placement.h"

#include "tests/support/check.h"
#include "tests/support/json_lines.h"
#include "topology/coordinates.h"
#include "topology/faults.h"

enum { MOST_FAULTS = 256 };

podsim_pod_spec test_slice_spec(const char *slice) {
    podsim_error err;
    podsim_pod_spec spec;
    assert_ok(podsim_pod_spec_from_slice(slice, NULL, &spec, &err));
    return spec;
}

podsim_pod_spec test_pod_spec(int32_t x, int32_t y, int32_t z, int32_t cores, bool wraps) {
    podsim_error err;
    const podsim_chip *chip;
    assert_ok(podsim_chip_find("v4", &chip, &err));
    podsim_pod_spec spec = {.chip = *chip, .extent = {x, y, z}, .wrap = {wraps, wraps, wraps}};
    spec.chip.cores = cores;
    return spec;
}

podsim_pod *test_pod_create(const podsim_pod_spec *spec) {
    podsim_error err;
    podsim_pod *pod;
    assert_ok(podsim_pod_create(spec, &pod, &err));
    return pod;
}

podsim_assignment *test_place(const podsim_pod *pod, podsim_placement placement) {
    podsim_error err;
    podsim_assignment *assignment;
    assert_ok(podsim_assignment_create(pod, &placement, &assignment, &err));
    test_assert_valid(assignment);
    return assignment;
}

podsim_pod_spec test_pod_spec_draw(test_random *random, int32_t longest) {
    podsim_pod_spec spec = test_pod_spec(1, 1, 1, test_random_int(random, 1, 2), false);
    for (int axis = 0; axis < PODSIM_AXES; axis++) {
        spec.extent[axis] = test_random_int(random, 1, longest);
        spec.wrap[axis] = test_random_int(random, 0, 1);
    }
    return spec;
}

podsim_pod *test_pod_with_faults(test_random *random, podsim_pod_spec spec, podsim_fault_kind kind,
                                 int32_t most) {
    podsim_fault faults[MOST_FAULTS];
    podsim_pod *pod = test_pod_create(&spec);
    spec.faults = faults;
    for (int32_t i = 0; i < PODSIM_MIN(most, MOST_FAULTS); i++) {
        podsim_fault *fault = &faults[spec.fault_count++];
        int32_t parts = podsim_fault_is_on_core(kind) ? spec.chip.cores : PODSIM_PORTS;
        *fault = (podsim_fault){kind, .part = test_random_int(random, 0, parts - 1), .speed = 0.5};
        for (int axis = 0; axis < PODSIM_AXES; axis++)
            fault->chip[axis] = test_random_int(random, 0, spec.extent[axis] - 1);
        podsim_pod *worse;
        podsim_error err;
        if (podsim_pod_create(&spec, &worse, &err)) {
            spec.fault_count--;
        } else {
            podsim_pod_destroy(pod);
            pod = worse;
        }
    }
    return pod;
}

void test_deal_factors(test_random *random, int32_t cores, podsim_mesh_axis *axes, int32_t count) {
    for (int32_t prime = 2; cores > 1; prime++)
        for (; cores % prime == 0; cores /= prime)
            axes[test_random_int(random, 0, count - 1)].size *= prime;
}

void test_assert_valid(const podsim_assignment *assignment) {
    const podsim_pod *pod = assignment->pod;
    bool *is_used = test_calloc((size_t)pod->core_count, sizeof *is_used);
    for (int32_t i = 0; i < assignment->replica_count * assignment->cores_per_replica; i++) {
        int32_t core = assignment->cores[i];
        assert_in_range(core, 0, pod->core_count - 1);
        assert_true(podsim_pod_has_core(pod, core) && !is_used[core]);
        is_used[core] = true;
    }
    test_free(is_used);
}

json_t *test_recorded_cases(void) {
    return test_json_lines(TEST_DATA "/placement/placement.jsonl", 400);
}

static podsim_mesh_vector vector_of(const json_t *list) {
    podsim_mesh_vector vector = {.rank = (int32_t)json_array_size(list)};
    for (size_t axis = 0; axis < PODSIM_COORDINATES; axis++)
        vector.along[axis] = (int32_t)json_integer_value(json_array_get(list, axis));
    return vector;
}

podsim_status test_recorded_pod(const json_t *recorded, podsim_pod **pod, podsim_error *err) {
    podsim_mesh_vector mesh = vector_of(json_object_get(recorded, "mesh_shape"));
    podsim_topology topology = {.rank = mesh.rank};
    memcpy(topology.mesh_shape, mesh.along, sizeof mesh.along);
    podsim_pod_spec spec;
    *pod = NULL;
    if (podsim_pod_spec_from_topology(&topology, NULL, &spec, err)) return err->status;

    const json_t *missing = json_object_get(recorded, "missing_devices");
    podsim_fault *faults = test_calloc(json_array_size(missing), sizeof *faults);
    for (size_t i = 0; i < json_array_size(missing); i++) {
        podsim_mesh_vector given = vector_of(json_array_get(missing, i));
        int32_t at[PODSIM_COORDINATES];
        podsim_vector_widen(given.along, mesh.rank, 0, at);
        faults[spec.fault_count++] =
            (podsim_fault){PODSIM_MISSING_CORE, {at[0], at[1], at[2]}, .part = at[3]};
    }
    spec.faults = faults;
    podsim_status status = podsim_pod_create(&spec, pod, err);
    test_free(faults);
    return status;
}

podsim_placement test_recorded_placement(const json_t *recorded) {
    const char *order = json_string_value(json_object_get(recorded, "device_order_mode"));
    podsim_placement placement = {
        .replicas = (int32_t)json_integer_value(json_object_get(recorded, "num_replicas")),
        .computation_shape = vector_of(json_object_get(recorded, "computation_shape")),
        .computation_stride = vector_of(json_object_get(recorded, "computation_stride"))};
    if (order && strcmp(order, "ring") == 0) placement.order = PODSIM_ORDER_RING;
    if (order && strcmp(order, "mesh") == 0) placement.order = PODSIM_ORDER_MESH;
    return placement;
}
