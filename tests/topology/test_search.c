/* Searches for a placement, against the step built anew on the winner and on every other layout. */
#include <math.h>

#include <podsim/search.h>

#include "tests/support/check.h"
#include "tests/support/placement.h"
#include "topology/device_mesh/layout.h"
#include "topology/device_mesh/mesh.h"

enum { RANK = 3 };

/* A collective over each axis in turn. */
typedef struct {
    podsim_collective collectives[RANK];
    bool has_short_groups; /* The first of each axis lacks its last member. */
    podsim_planner *planner;
    podsim_step *step;
    podsim_schedule *schedule;
} job;

static void release_step(job *own) {
    podsim_schedule_destroy(own->schedule);
    podsim_step_destroy(own->step);
    own->schedule = NULL;
    own->step = NULL;
}

static double price(job *own, const podsim_mesh *mesh) {
    podsim_error err;
    release_step(own);
    assert_ok(podsim_step_create(mesh->cores, mesh->core_count, &own->step, &err));
    for (int32_t axis = 0; axis < mesh->sizes.rank; axis++) {
        podsim_groups groups;
        assert_ok(
            podsim_groups_over_mesh(mesh, &(podsim_mesh_selection){1, {axis}}, &groups, &err));
        if (own->has_short_groups && groups.count > 1 && groups.size > 1)
            groups.cores[groups.size - 1] = PODSIM_NO_CORE;
        const podsim_step_node node = {.kind = PODSIM_STEP_COLLECTIVE,
                                       .collective = own->collectives[axis],
                                       .groups = podsim_step_add_groups(own->step, &groups, "")};
        if (node.collective.bytes > 0)
            podsim_step_depend_on_all(own->step, podsim_step_add(own->step, &node, ""));
        podsim_groups_release(&groups);
    }
    assert_ok(podsim_schedule_create(own->planner, own->step, "auto", &own->schedule, &err));
    return podsim_schedule_time(own->schedule)->seconds;
}

static podsim_search search_of(const job *own) {
    return (podsim_search){own->planner, own->step, "auto", own->schedule, 0};
}

static job draw_job(test_random *random, const podsim_pod *pod) {
    job own = {0};
    podsim_error err;
    for (int axis = 0; axis < RANK; axis++)
        own.collectives[axis] = (podsim_collective){
            .op = (podsim_collective_op)test_random_int(random, 0, PODSIM_COLLECTIVE_OPS - 1),
            .bytes = exp2(test_random_int(random, 10, 30)),
            .shift = 1};
    assert_ok(podsim_planner_create(pod, &own.planner, &err));
    return own;
}

static void release_job(job *own) {
    release_step(own);
    podsim_planner_destroy(own->planner);
}

static podsim_mesh *draw_mesh(test_random *random, const podsim_pod *pod) {
    podsim_mesh_axis axes[RANK] = {{"a", 1}, {"b", 1}, {"c", 1}};
    test_deal_factors(random, podsim_pod_slice_cores(pod), axes, RANK);
    axes[0].size = -1;
    podsim_mesh *mesh;
    podsim_error err;
    const podsim_mesh_spec spec = {axes, RANK, &(podsim_mesh_axis){"a", -1}, 1};
    return podsim_mesh_create(pod, &spec, &mesh, &err) ? NULL : mesh;
}

/* Returns the time on the best layout, which a step built there must take. */
static double check_best(job *own, const podsim_mesh *first) {
    const double before = price(own, first);
    const podsim_search search = search_of(own);
    podsim_mesh *best;
    double seconds;
    podsim_error err;
    assert_ok(podsim_mesh_create_best(first, &search, &best, &seconds, &err));
    assert_true(best ? seconds < before && seconds == price(own, best) : seconds == before);
    podsim_mesh_destroy(best);
    return seconds;
}

static void test_the_best_layout_is_never_slower_and_takes_what_it_says(void **state) {
    (void)state;
    test_random random = test_random_seeded(3);
    for (int draw = 0; draw < 200; draw++) {
        podsim_pod_spec spec = test_pod_spec_draw(&random, 4);
        spec.slices = draw % 5 ? 1 : 2;
        podsim_pod *pod = test_pod_with_faults(
            &random, spec, draw % 2 ? PODSIM_FAILED_CHIP : PODSIM_SLOW_LINK, draw % 3 == 0);
        podsim_mesh *mesh = draw_mesh(&random, pod);
        job own = draw_job(&random, pod);
        own.has_short_groups = draw % 4 == 1;
        if (mesh) check_best(&own, mesh);
        release_job(&own);
        podsim_mesh_destroy(mesh);
        podsim_pod_destroy(pod);
    }
}

/* The least time over every factoring, with the axes nested in every one order. */
static double price_all(job *own, const podsim_mesh *first) {
    static const int32_t nestings[][RANK] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2},
                                             {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    const int32_t *extent = first->pod->spec.extent, *sizes = first->sizes.along;
    int32_t layout[2 * 64];
    double least = INFINITY;
    for (int code = 0; code < 1 << 12; code++) { /* Two bits for each factor of two of the axes. */
        podsim_factoring factoring = {.rank = RANK};
        int32_t products[RANK] = {1, 1, 1};
        for (int p = 0; p < PODSIM_AXES; p++) {
            const int32_t a = 1 << (code >> 4 * p & 3), b = 1 << (code >> (4 * p + 2) & 3);
            products[0] *= factoring.factors[0][p] = a;
            products[1] *= factoring.factors[1][p] = b;
            products[2] *= factoring.factors[2][p] = extent[p] / (a * b);
        }
        if (memcmp(products, sizes, sizeof products) != 0) continue;
        for (size_t n = 0; n < PODSIM_COUNT_OF(nestings); n++) {
            for (int axis = 0; axis < RANK; axis++) factoring.factors[axis][PODSIM_CORE_AXIS] = 1;
            for (int p = 0; p < PODSIM_COORDINATES; p++)
                memcpy(factoring.nesting[p], nestings[n], sizeof nestings[n]);
            podsim_layout_factored(first->pod, &factoring, PODSIM_TRAVERSE_IN_RINGS, layout,
                                   layout + 64);
            podsim_mesh *mesh;
            podsim_error err;
            assert_ok(podsim_mesh_create_from(first->pod, first->axes, RANK, layout, &mesh, &err));
            least = fmin(least, price(own, mesh));
            podsim_mesh_destroy(mesh);
        }
    }
    return least;
}

/* The shortlist rests on an estimate, so it is held to within 5% in 19 cases of 20. */
static void test_the_shortlist_holds_a_layout_near_the_best_of_all(void **state) {
    (void)state;
    static const char *const slices[] = {"v5p:4x4x4", "v5p:2x4x4", "v5e:8x8", "v5e:4x8"};
    test_random random = test_random_seeded(4);
    const int draws = getenv("PODSIM_SLOW_TESTS") ? 200 : 20;
    int misses = 0;
    for (int draw = 0; draw < draws; draw++) {
        podsim_pod *pod;
        podsim_error err;
        assert_ok(podsim_pod_create_slice(slices[draw % 4], &pod, &err));
        podsim_mesh *mesh = draw_mesh(&random, pod);
        job own = draw_job(&random, pod);
        misses += check_best(&own, mesh) > 1.05 * price_all(&own, mesh);
        release_job(&own);
        podsim_mesh_destroy(mesh);
        podsim_pod_destroy(pod);
    }
    assert_in_range(misses, 0, draws / 20);
}

/* On a line of 16 chips without wraparound, no step of a folded ring is longer than 2 hops. */
static void test_a_ring_on_a_line_is_folded(void **state) {
    (void)state;
    const podsim_pod_spec spec = test_pod_spec(16, 1, 1, 1, false);
    podsim_pod *pod = test_pod_create(&spec);
    podsim_mesh *first, *best;
    podsim_error err;
    job own = {.collectives = {{PODSIM_PERMUTE, .bytes = 1, .shift = 1}}};
    assert_ok(podsim_planner_create(pod, &own.planner, &err));
    const podsim_mesh_spec ring = {.axes = &(podsim_mesh_axis){"ring", 16}, .axis_count = 1};
    assert_ok(podsim_mesh_create(pod, &ring, &first, &err));
    const double before = price(&own, first);
    const podsim_search search = search_of(&own);
    double seconds;
    assert_ok(podsim_mesh_create_best(first, &search, &best, &seconds, &err));
    assert_int_equal(lround((before - seconds) / spec.chip.hop_latency), 15 - 2);
    release_job(&own);
    podsim_mesh_destroy(best);
    podsim_mesh_destroy(first);
    podsim_pod_destroy(pod);
}

/* As an HLO program's do. The search must find what it would with the axes named. */
static void test_groups_may_span_parts_of_one_axis(void **state) {
    (void)state;
    podsim_pod *pod;
    podsim_mesh *flat, *named, *best;
    podsim_error err;
    assert_ok(podsim_pod_create_slice("v5e:8x16", &pod, &err));
    const podsim_mesh_axis all = {"all", 128}, axes[] = {{"a", 4}, {"b", 4}, {"c", 8}};
    assert_ok(
        podsim_mesh_create(pod, &(podsim_mesh_spec){.axes = &all, .axis_count = 1}, &flat, &err));
    assert_ok(podsim_mesh_create_from(pod, axes, RANK, flat->cores, &named, &err));
    job own = {.collectives = {{PODSIM_ALL_GATHER, .bytes = 1e9},
                               {PODSIM_ALL_REDUCE, .bytes = 1e7},
                               {PODSIM_ALL_TO_ALL, .bytes = 1e6}}};
    assert_ok(podsim_planner_create(pod, &own.planner, &err));
    price(&own, named);
    const podsim_search search = search_of(&own);
    double seconds;
    assert_ok(podsim_mesh_create_best(flat, &search, &best, &seconds, &err));
    podsim_mesh_destroy(named);
    assert_ok(podsim_mesh_create(pod, &(podsim_mesh_spec){.axes = axes, .axis_count = RANK}, &named,
                                 &err));
    assert_true(best && seconds <= check_best(&own, named));
    release_job(&own);
    podsim_mesh_destroy(named);
    podsim_mesh_destroy(best);
    podsim_mesh_destroy(flat);
    podsim_pod_destroy(pod);
}

/* The replicas as groups x members x cores. */
static double price_packing(job *own, const podsim_assignment *placed, int32_t group_size) {
    const podsim_mesh_axis axes[] = {{"groups", placed->replica_count / group_size},
                                     {"members", group_size},
                                     {"cores", placed->cores_per_replica}};
    podsim_mesh *mesh;
    podsim_error err;
    assert_ok(podsim_mesh_create_from(placed->pod, axes, RANK, placed->cores, &mesh, &err));
    const double seconds = price(own, mesh);
    podsim_mesh_destroy(mesh);
    return seconds;
}

static void test_the_best_packing_is_never_slower_than_tensorflows(void **state) {
    (void)state;
    test_random random = test_random_seeded(5);
    for (int draw = 0; draw < 200; draw++) {
        const podsim_pod_spec spec = test_pod_spec_draw(&random, 5);
        podsim_pod *pod = test_pod_with_faults(
            &random, spec, draw % 2 ? PODSIM_FAILED_LINK : PODSIM_MISSING_CORE, draw % 3 == 0);
        const int32_t cores = pod->core_count - pod->missing_core_count;
        podsim_placement placement = {.group_size =
                                          test_random_int(&random, 1, PODSIM_MIN(cores, 8))};
        placement.replicas =
            placement.group_size * test_random_int(&random, 1, cores / placement.group_size);
        podsim_assignment *plain = test_place(pod, placement), *best;
        placement.packer = "locality";
        podsim_assignment *first = test_place(pod, placement);
        job own = draw_job(&random, pod);
        const double of_tensorflow = price_packing(&own, plain, placement.group_size);
        price_packing(&own, first, placement.group_size);
        const podsim_search search = search_of(&own);
        double seconds;
        podsim_error err;
        assert_ok(podsim_assignment_create_best(first, &placement, &search, &best, &seconds, &err));
        assert_true(seconds == price_packing(&own, best ? best : first, placement.group_size));
        assert_true(seconds <= of_tensorflow * (1 + 1e-9));
        release_job(&own);
        podsim_assignment_destroy(best);
        podsim_assignment_destroy(first);
        podsim_assignment_destroy(plain);
        podsim_pod_destroy(pod);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_best_layout_is_never_slower_and_takes_what_it_says),
        cmocka_unit_test(test_the_shortlist_holds_a_layout_near_the_best_of_all),
        cmocka_unit_test(test_a_ring_on_a_line_is_folded),
        cmocka_unit_test(test_groups_may_span_parts_of_one_axis),
        cmocka_unit_test(test_the_best_packing_is_never_slower_than_tensorflows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
