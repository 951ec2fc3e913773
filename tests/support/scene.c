#include "tests/support/scene.h"

#include "tests/support/check.h"
#include "tests/support/placement.h"
#include "topology/collective/groups.h"
#include "topology/pod.h"

enum { MOST_FAULTS = 4 };

static bool one_in(test_random *random, int32_t odds) {
    return test_random_int(random, 1, odds) == 1;
}

static podsim_pod_spec draw_wiring(test_random *random) {
    bool twisted = one_in(random, 12);
    podsim_pod_spec spec = test_slice_spec(one_in(random, 4) ? "v4:4x8x8" : "v4:4x4x8");
    spec.twisted = twisted;
    spec.chip.cores = spec.chip.tensor_cores =
        one_in(random, 2) ? 1 : test_random_int(random, 2, 3);
    for (int axis = 0; !twisted && axis < PODSIM_AXES; axis++) {
        spec.extent[axis] = test_random_int(random, 1, 8 - 2 * axis);
        spec.wrap[axis] = one_in(random, 2);
    }
    if (spec.extent[0] * spec.extent[1] * spec.extent[2] <= 32 && one_in(random, 3))
        spec.slices = test_random_int(random, 2, 4);
    return spec;
}

static podsim_fault draw_fault(test_random *random, const podsim_pod_spec *spec) {
    const podsim_fault_kind kinds[] = {PODSIM_MISSING_CORE, PODSIM_FAILED_CHIP, PODSIM_FAILED_CHIP,
                                       PODSIM_FAILED_LINK, PODSIM_SLOW_LINK};
    podsim_fault fault = {.kind = kinds[test_random_int(random, 0, 4)],
                          .slice = spec->slices > 1 && one_in(random, 2)};
    for (int axis = 0; axis < PODSIM_AXES; axis++)
        fault.chip[axis] = test_random_int(random, 0, spec->extent[axis] - 1);
    if (fault.kind >= PODSIM_FAILED_LINK) fault.part = test_random_int(random, 0, PODSIM_PORTS - 1);
    if (fault.kind == PODSIM_SLOW_LINK) fault.speed = test_random_real(random, 0.05, 0.9);
    return fault;
}

/* Draws again whenever the faults are refused: they may name no link, or cut the pod in two. */
static podsim_pod *draw_pod(test_random *random) {
    podsim_pod_spec spec = draw_wiring(random);
    podsim_fault faults[MOST_FAULTS];
    podsim_pod *pod;
    podsim_error err;
    spec.faults = faults;
    for (int32_t most = one_in(random, 2) ? MOST_FAULTS : 0;;) {
        spec.fault_count = test_random_int(random, 0, most);
        for (int32_t i = 0; i < spec.fault_count; i++) faults[i] = draw_fault(random, &spec);
        if (podsim_pod_create(&spec, &pod, &err) == PODSIM_OK) return pod;
        if (!spec.fault_count) stop_test("%s", err.message);
    }
}

/* Runs of the pod's cores, in their order or shuffled. At times the first is shorter. */
static podsim_groups draw_runs(test_random *random, const podsim_pod *pod, int32_t largest) {
    podsim_groups groups = {.cores = calloc((size_t)pod->core_count, sizeof(int32_t))};
    int32_t present = 0;
    if (!groups.cores) stop_test("no memory");
    for (int32_t core = 0; core < pod->core_count; core++)
        if (podsim_pod_has_core(pod, core)) groups.cores[present++] = core;
    if (one_in(random, 2)) test_random_shuffle(random, groups.cores, present);
    groups.size = PODSIM_MIN(present, largest);
    if (!one_in(random, 4)) groups.size = test_random_int(random, 1, groups.size);
    if (groups.size < 1) stop_test("the pod has no core");
    groups.count = test_random_int(random, 1, present / groups.size);
    if (groups.count > 1 && one_in(random, 5))
        for (int32_t m = test_random_int(random, 1, groups.size); m < groups.size; m++)
            groups.cores[m] = PODSIM_NO_CORE;
    return groups;
}

static podsim_groups draw_groups(test_random *random, const podsim_pod *pod, int32_t largest) {
    bool spans[PODSIM_COORDINATES];
    podsim_groups groups;
    podsim_error err;
    if (one_in(random, 2)) return draw_runs(random, pod, largest);
    for (int axis = 0; axis < PODSIM_COORDINATES; axis++) spans[axis] = !one_in(random, 3);
    if (podsim_groups_over_axes(pod, spans, &groups, &err) || groups.size > largest) {
        podsim_groups_release(&groups);
        return draw_runs(random, pod, largest);
    }
    if (one_in(random, 3))
        test_random_shuffle(random, groups.cores, podsim_groups_size_of(&groups, 0));
    return groups;
}

test_scene test_scene_draw(test_random *random, int32_t largest_group) {
    test_scene scene = {.pod = draw_pod(random)};
    podsim_error err;
    scene.groups = draw_groups(random, scene.pod, largest_group);
    assert_ok(podsim_planner_create(scene.pod, &scene.planner, &err));
    return scene;
}

test_scene test_scene_along(const podsim_pod_spec *spec, const bool spans[PODSIM_COORDINATES]) {
    test_scene scene = {.pod = test_pod_create(spec)};
    podsim_error err;
    assert_ok(podsim_groups_over_axes(scene.pod, spans, &scene.groups, &err));
    assert_ok(podsim_planner_create(scene.pod, &scene.planner, &err));
    return scene;
}

test_scene test_scene_whole(const podsim_pod_spec *spec) {
    return test_scene_along(spec, (const bool[]){true, true, true, true});
}

void test_scene_release(test_scene scene) {
    podsim_planner_destroy(scene.planner);
    podsim_groups_release(&scene.groups);
    podsim_pod_destroy(scene.pod);
}

double test_scene_seconds(const test_scene *scene, podsim_collective_op op, double bytes) {
    const podsim_plan *plan;
    podsim_error err;
    assert_ok(podsim_planner_plan(scene->planner, &scene->groups,
                                  &(podsim_collective){op, .bytes = bytes}, &plan, &err));
    return podsim_plan_seconds(plan, bytes);
}

const podsim_plan *test_scene_plan(const test_scene *scene, podsim_collective collective,
                                   size_t algorithm) {
    const podsim_plan *plan;
    podsim_error err;
    if (!podsim_algorithm_does(algorithm, collective.op)) return NULL;
    collective.algorithm = podsim_algorithm_name(algorithm);
    assert_ok(podsim_planner_plan(scene->planner, &scene->groups, &collective, &plan, &err));
    return plan;
}
