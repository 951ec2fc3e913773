/* Routes against Floyd and Warshall's distances, a plain walk, and published link loads. */
#include <math.h>

#include "tests/support/check.h"
#include "tests/support/placement.h"
#include "topology/route.h"

enum { MOST_CHIPS = 128, MOST_LINKS = 6 * 72 * 6, FAR = 1000 };

static const double rounding = 1e-9; /* Of sums of a few thousand shares, in another order. */

static podsim_router *router_of(const podsim_pod *pod) {
    podsim_error err;
    podsim_router *router;
    assert_ok(podsim_router_create(pod, &router, &err));
    return router;
}

/* Every eighth is twisted, and two in three have failed links or chips. */
static podsim_pod *draw_pod(test_random *random, int round) {
    podsim_pod_spec spec = test_pod_spec_draw(random, 5);
    if (round % 8 == 0) {
        spec = test_pod_spec(4, 4, 4, 1, true);
        spec.extent[test_random_int(random, 0, 2)] = 8;
        spec.twisted = true;
    }
    return test_pod_with_faults(
        random, spec, round % 3 == 1 ? PODSIM_FAILED_CHIP : PODSIM_FAILED_LINK, round % 3 * 4);
}

static int32_t draw_chip(test_random *random, const podsim_pod *pod) {
    for (;;) {
        int32_t core = test_random_int(random, 0, pod->core_count - 1);
        if (podsim_pod_has_core(pod, core)) return podsim_pod_chip_of(pod, core);
    }
}

static void find_distances(const podsim_pod *pod, int32_t hops[MOST_CHIPS][MOST_CHIPS]) {
    int32_t count = pod->chip_count;
    for (int32_t a = 0; a < count; a++)
        for (int32_t b = 0; b < count; b++) hops[a][b] = a == b ? 0 : FAR;
    for (int32_t id = 0; id < pod->link_count; id++)
        if (pod->links[id].speed > 0) hops[pod->links[id].source][pod->links[id].target] = 1;
    for (int32_t via = 0; via < count; via++)
        for (int32_t a = 0; a < count; a++)
            for (int32_t b = 0; b < count; b++)
                hops[a][b] = PODSIM_MIN(hops[a][b], hops[a][via] + hops[via][b]);
}

/* One unit leaves `from` and reaches `to`, by working links that each lead closer. */
static void assert_shortest_flow(const podsim_pod *pod, podsim_route route, int32_t from,
                                 int32_t to, const int32_t *hops_to) {
    double balance[MOST_CHIPS] = {0};
    balance[from] += 1;
    balance[to] -= 1;
    assert_int_equal(route.hops, hops_to[from]);
    for (int32_t i = 0; i < route.step_count; i++) {
        podsim_link link = pod->links[route.steps[i].link];
        assert_true(link.speed > 0 && hops_to[link.target] == hops_to[link.source] - 1);
        balance[link.source] -= route.steps[i].share;
        balance[link.target] += route.steps[i].share;
    }
    for (int32_t chip = 0; chip < pod->chip_count; chip++)
        assert_true(fabs(balance[chip]) < rounding);
}

static void test_routes_are_shortest_and_lose_nothing(void **state) {
    (void)state;
    static int32_t hops[MOST_CHIPS][MOST_CHIPS];
    test_random random = test_random_seeded(2);
    for (int round = 0; round < 150; round++) {
        podsim_pod *pod = draw_pod(&random, round);
        podsim_router *router = router_of(pod);
        find_distances(pod, hops);
        for (int pair = 0; pair < 200; pair++) {
            int32_t from = draw_chip(&random, pod), to = draw_chip(&random, pod);
            assert_shortest_flow(pod, podsim_router_route(router, from, to), from, to, hops[to]);
            int32_t wired = podsim_pod_distance(pod, from, to);
            assert_true(pod->failed_link_count ? wired <= hops[to][from] : wired == hops[to][from]);
        }
        podsim_router_destroy(router);
        podsim_pod_destroy(pod);
    }
}

static void test_plain_routes_go_by_x_then_y_then_z_and_split_ties(void **state) {
    (void)state;
    podsim_pod_spec spec = test_pod_spec(5, 4, 3, 1, true);
    podsim_pod *pod = test_pod_create(&spec);
    podsim_router *router = router_of(pod);
    double loads[MOST_LINKS] = {0};
    int32_t to = podsim_pod_chip_at(pod, (int32_t[]){4, 2, 1});
    assert_int_equal(podsim_router_add_flow(router, 0, to, 10, loads), 4);
    const int32_t expected[][5] = {/* x, y, z, port, bytes */
                                   {0, 0, 0, 1, 10}, {4, 0, 0, 2, 5}, {4, 1, 0, 2, 5},
                                   {4, 0, 0, 3, 5},  {4, 3, 0, 3, 5}, {4, 2, 0, 4, 10}};
    for (size_t i = 0; i < PODSIM_COUNT_OF(expected); i++)
        loads[pod->sites[podsim_pod_chip_at(pod, expected[i])].links[expected[i][3]]] -=
            expected[i][4];
    for (int32_t link = 0; link < pod->link_count; link++) assert_true(loads[link] == 0);
    podsim_router_destroy(router);
    podsim_pod_destroy(pod);
}

/* `send` is podsim_router_add_flow or podsim_router_send. */
typedef int32_t send_fn(podsim_router *router, int32_t from, int32_t to, double bytes,
                        double *link_bytes);

static void assert_all_pairs_equal_each_pair(const podsim_pod *pod, podsim_router *router,
                                             const int32_t *chips, int32_t count, send_fn *send) {
    static double fast[MOST_LINKS], plain[MOST_LINKS];
    memset(fast, 0, sizeof fast);
    memset(plain, 0, sizeof plain);
    int32_t most = 0, diameter = 0;
    for (int32_t a = 0; a < count; a++)
        for (int32_t b = 0; b < count; b++) {
            int32_t hops = send(router, chips[a], chips[b], 3, plain);
            int32_t wired = podsim_pod_distance(pod, chips[a], chips[b]);
            most = PODSIM_MAX(most, hops);
            diameter = PODSIM_MAX(diameter, wired);
        }
    assert_int_equal(podsim_router_add_all_pairs(router, chips, count, 3, fast), most);
    podsim_router_settle(router);
    assert_int_equal(podsim_pod_diameter(pod, chips, count), diameter);
    for (int32_t link = 0; link < pod->link_count; link++)
        assert_true(fabs(fast[link] - plain[link]) <= rounding * plain[link]);
}

/* On some chips, on those moved along x, on some planes, and on all. */
static void check_sets(test_random *random, podsim_pod *pod, send_fn *send) {
    podsim_router *router = router_of(pod);
    int32_t chips[MOST_LINKS], count = test_random_int(random, 0, PODSIM_MIN(40, pod->core_count));
    for (int32_t i = 0; i < count; i++) chips[i] = draw_chip(random, pod);
    assert_all_pairs_equal_each_pair(pod, router, chips, count, send);
    for (int32_t i = 0; i < count; i++) {
        int32_t next = pod->sites[chips[i]].neighbors[0];
        if (next >= 0 && podsim_pod_has_core(pod, next * pod->spec.chip.cores)) chips[i] = next;
    }
    assert_all_pairs_equal_each_pair(pod, router, chips, count, send);
    const int32_t axis = test_random_int(random, 0, PODSIM_AXES - 1);
    for (int32_t planes = 2; planes <= PODSIM_MAX_SIDE; planes += PODSIM_MAX_SIDE - 2) {
        count = 0;
        for (int32_t core = 0; core < pod->core_count; core++) {
            int32_t chip = podsim_pod_chip_of(pod, core);
            if (podsim_pod_has_core(pod, core) && pod->sites[chip].at[axis] < planes)
                chips[count++] = chip;
        }
        assert_all_pairs_equal_each_pair(pod, router, chips, count, send);
    }
    podsim_router_destroy(router);
    podsim_pod_destroy(pod);
}

static void test_all_pairs_equal_each_pair(void **state) {
    (void)state;
    test_random random = test_random_seeded(3);
    for (int round = 0; round < 200; round++)
        check_sets(&random, draw_pod(&random, round),
                   round % 5 ? podsim_router_add_flow : podsim_router_send);
}

/* Long along one axis, so that its routes lie on both sides of every threshold. */
static podsim_pod *draw_long_pod(test_random *random, int round) {
    int32_t extent[PODSIM_AXES] = {2, 2, 2}, long_axis = test_random_int(random, 0, 2);
    extent[(long_axis + 1) % PODSIM_AXES] = test_random_int(random, 1, 3);
    extent[long_axis] = test_random_int(random, 30, 72);
    podsim_pod_spec spec = test_pod_spec(extent[0], extent[1], extent[2], 1, round % 2);
    return test_pod_with_faults(
        random, spec, round % 3 == 1 ? PODSIM_FAILED_CHIP : PODSIM_FAILED_LINK, round % 3 * 3);
}

static void test_all_pairs_equal_each_pair_on_long_pods(void **state) {
    (void)state;
    test_random random = test_random_seeded(4);
    for (int round = 0; round < 24; round++)
        check_sets(&random, draw_long_pod(&random, round), podsim_router_send);
}

static podsim_pod *draw_wide_twisted_pod(test_random *random, int round) {
    podsim_pod_spec spec = test_pod_spec(12, 12, 12, 1, true);
    for (int doubled = 0; doubled < 2; doubled++) spec.extent[test_random_int(random, 0, 2)] = 24;
    spec.twisted = true;
    return test_pod_with_faults(random, spec, PODSIM_FAILED_CHIP, round % 3 * 100);
}

/* The bytes leave one chip and reach the other over working links; without faults, by as few as
 * any route takes, and on a plain pod by just those of the exact route. */
static void test_long_transfers_lose_nothing(void **state) {
    (void)state;
    test_random random = test_random_seeded(5);
    for (int round = 0; round < 48; round++) {
        podsim_pod *pod = (round % 8 ? draw_long_pod : draw_wide_twisted_pod)(&random, round);
        podsim_router *router = router_of(pod);
        double *loads = test_calloc((size_t)pod->link_count, sizeof *loads), hops = 0;
        double *exact = test_calloc((size_t)pod->link_count, sizeof *exact);
        double *balance = test_calloc((size_t)pod->chip_count, sizeof *balance);
        for (int pair = 0; pair < 2000; pair++) {
            int32_t from = draw_chip(&random, pod), to = draw_chip(&random, pod);
            double bytes = test_random_real(&random, 0.5, 1);
            hops += bytes * podsim_router_send(router, from, to, bytes, loads);
            if (!pod->failed_link_count && !pod->spec.twisted)
                podsim_router_add_flow(router, from, to, bytes, exact);
            balance[from] += bytes;
            balance[to] -= bytes;
        }
        podsim_router_settle(router);
        for (int32_t id = 0; id < pod->link_count; id++) {
            assert_true(loads[id] >= 0 && (pod->links[id].speed > 0 || loads[id] == 0));
            if (!pod->failed_link_count && !pod->spec.twisted)
                assert_true(fabs(loads[id] - exact[id]) <= rounding * exact[id]);
            balance[pod->links[id].source] -= loads[id];
            balance[pod->links[id].target] += loads[id];
            hops -= loads[id];
        }
        for (int32_t chip = 0; chip < pod->chip_count; chip++)
            assert_true(fabs(balance[chip]) < rounding);
        assert_true(pod->failed_link_count || fabs(hops) < 1e3 * rounding);
        test_free(balance);
        test_free(exact);
        test_free(loads);
        podsim_router_destroy(router);
        podsim_pod_destroy(pod);
    }
}

/* Plain loads are (N / n) * floor(n^2 / 4), halved on a ring. Twisted ones are the sum of all hops
 * over the links, which only a perfectly even spread reaches. */
static const struct all_to_all {
    const char *name;
    int32_t extent[PODSIM_AXES];
    bool wraps, twisted;
    int32_t diameter;
    double busiest;
} all_to_alls[] = {
    {"a ring of 6", {6, 1, 1}, true, false, 3, 4.5},
    {"a line of 7", {1, 7, 1}, false, false, 6, 12},
    {"4x4x8", {4, 4, 8}, true, false, 8, 128},
    {"4x8x8", {4, 8, 8}, true, false, 10, 256},
    {"16x20x28", {16, 20, 28}, true, false, 32, 31360},
    {"4x4x8 twisted", {4, 4, 8}, true, true, 6, 440.0 / 6},
    {"8x4x8 twisted", {8, 4, 8}, true, true, 6, 184},
    {"8x8x16 twisted", {8, 8, 16}, true, true, 12, 7136.0 / 6},
    {"8x16x16 twisted", {8, 16, 16}, true, true, 12, 2976},
};

static double busiest_link(const podsim_pod_spec *spec, int32_t *diameter) {
    podsim_pod *pod = test_pod_create(spec);
    podsim_router *router = router_of(pod);
    int32_t *chips = test_calloc((size_t)pod->chip_count, sizeof *chips);
    double *loads = test_calloc((size_t)pod->link_count, sizeof *loads), busiest = 0;
    int32_t count = 0;
    for (int32_t chip = 0; chip < pod->chip_count; chip++)
        if (podsim_pod_has_core(pod, chip)) chips[count++] = chip;
    *diameter = podsim_router_add_all_pairs(router, chips, count, 1, loads);
    podsim_router_settle(router);
    for (int32_t link = 0; link < pod->link_count; link++) busiest = fmax(busiest, loads[link]);
    test_free(loads);
    test_free(chips);
    podsim_router_destroy(router);
    podsim_pod_destroy(pod);
    return busiest;
}

static void test_all_to_all(void **state) {
    const struct all_to_all *row = *state;
    podsim_pod_spec spec =
        test_pod_spec(row->extent[0], row->extent[1], row->extent[2], 1, row->wraps);
    spec.twisted = row->twisted;
    int32_t diameter;
    assert_true(fabs(busiest_link(&spec, &diameter) / row->busiest - 1) < rounding);
    assert_int_equal(diameter, row->diameter);
}

/* With a link down, a v4 cube is published to keep 92% of its all-to-all throughput. A sidestep at
 * the fault itself would add half of the link's load to each of two rows. */
static void test_detours_spread_out(void **state) {
    (void)state;
    for (int32_t side = 4; side <= 8; side *= 2) {
        podsim_pod_spec spec = test_pod_spec(side, side, side, 1, true);
        int32_t diameter;
        double healthy = busiest_link(&spec, &diameter);
        for (int32_t port = 0; port < PODSIM_PORTS; port += 2) {
            spec.faults = &(podsim_fault){PODSIM_FAILED_LINK, .part = port};
            spec.fault_count = 1;
            double kept = healthy / busiest_link(&spec, &diameter);
            assert_true(kept > 0.9 && kept < 1);
        }
    }
    podsim_pod_spec twisted = test_pod_spec(4, 4, 8, 1, true);
    twisted.twisted = true;
    int32_t diameter;
    double healthy = busiest_link(&twisted, &diameter);
    twisted.faults = &(podsim_fault){.kind = PODSIM_FAILED_LINK};
    twisted.fault_count = 1;
    assert_true(healthy / busiest_link(&twisted, &diameter) > 0.88);
}

/* The busiest link, over that of the healthy pod. */
static double twisted_loss(int32_t side, podsim_fault_kind kind) {
    podsim_pod_spec spec = test_pod_spec(side, side, 2 * side, 1, true);
    spec.twisted = true;
    int32_t diameter;
    double healthy = busiest_link(&spec, &diameter);
    spec.faults = &(podsim_fault){.kind = kind};
    spec.fault_count = 1;
    return busiest_link(&spec, &diameter) / healthy;
}

/* 8x8x16 is searched, and 12x12x24 is estimated. The searched loss drifts by 2% between the two. */
static void test_faults_of_wide_twisted_pods_cost_as_those_of_narrow_ones(void **state) {
    (void)state;
    for (podsim_fault_kind kind = PODSIM_FAILED_CHIP; kind <= PODSIM_FAILED_LINK; kind++)
        assert_true(fabs(twisted_loss(12, kind) / twisted_loss(8, kind) - 1) < 0.025);
}

int main(void) {
    struct CMUnitTest tests[7 + PODSIM_COUNT_OF(all_to_alls)] = {
        cmocka_unit_test(test_routes_are_shortest_and_lose_nothing),
        cmocka_unit_test(test_plain_routes_go_by_x_then_y_then_z_and_split_ties),
        cmocka_unit_test(test_all_pairs_equal_each_pair),
        cmocka_unit_test(test_all_pairs_equal_each_pair_on_long_pods),
        cmocka_unit_test(test_long_transfers_lose_nothing),
        cmocka_unit_test(test_faults_of_wide_twisted_pods_cost_as_those_of_narrow_ones),
        cmocka_unit_test(test_detours_spread_out)};
    table_cases(tests + 7, all_to_alls, test_all_to_all);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
