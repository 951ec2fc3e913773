/* Properties of prices on seeded random pods and groups. */
#include "tests/support/check.h"
#include "tests/support/placement.h"
#include "tests/support/scene.h"
#include "tests/support/transfers.h"
#include "topology/route.h"

/* Sums in another order differ by rounding. Whole elements differ from a fluid by one in the
 * smallest shard, which is under 1e-9 of it in a buffer this long. */
static const double TOLERANCE = 1e-8;
static const int64_t LONG_BUFFER = INT64_C(1) << 44;

static void assert_near(double actual, double expected, const podsim_plan *plan) {
    if (!(fabs(actual - expected) <= TOLERANCE * fabs(expected)))
        stop_test("%s by %s on %d groups of %d: %.12g, expected %.12g",
                  podsim_collective_op_name(plan->op), plan->algorithm, plan->groups.count,
                  plan->groups.size, actual, expected);
}

/* The longest chain of one subgroup in one pass, and its longest handover. */
typedef struct {
    double chain_seconds, handover_seconds;
} pass_latency;

/* Prices one transfer at a time. A byte is an element. */
typedef struct {
    const podsim_pod *pod;
    const podsim_plan *plan;
    test_transfers transfers;
    podsim_router *router;
    double *phase_bytes, *core_bytes, *resource_bytes;
    double *chain_seconds;     /* [chain] */
    pass_latency (*passes)[2]; /* [subgroup][gathers], in this phase. */
    podsim_cost cost;
} plain_price;

static bool crosses_slices(const podsim_pod *pod, const test_transfer *transfer) {
    return podsim_pod_core_slice(pod, transfer->from_core) !=
           podsim_pod_core_slice(pod, transfer->to_core);
}

/* Returns the latency. */
static double send(plain_price *plain, const test_transfer *transfer) {
    const podsim_pod *pod = plain->pod;
    const int32_t cores[] = {transfer->to_core, transfer->from_core};
    double bytes = (double)podsim_range_length(transfer->range);
    if (cores[0] == cores[1]) return 0;
    if (crosses_slices(pod, transfer)) {
        for (int sends = 0; sends < 2; sends++) {
            int32_t chip = podsim_pod_chip_of(pod, cores[sends]);
            plain->phase_bytes[podsim_pod_host_link(pod, chip, sends)] += bytes;
            plain->phase_bytes[podsim_pod_dcn_port(pod, pod->cores[cores[sends]].task, sends)] +=
                bytes;
        }
        return pod->spec.chip.dcn_latency;
    }
    podsim_route route = podsim_router_route(plain->router, podsim_pod_chip_of(pod, cores[1]),
                                             podsim_pod_chip_of(pod, cores[0]));
    for (int32_t i = 0; i < route.step_count; i++)
        plain->phase_bytes[route.steps[i].link] += bytes * route.steps[i].share;
    if (route.hops == 0) plain->core_bytes[cores[1]] += bytes;
    return route.hops * pod->spec.chip.hop_latency;
}

/* Sends the transfers of a level, in one pass or in both. */
static void send_level(plain_price *plain, int32_t level, bool reducing, bool gathering) {
    const test_transfer *all = plain->transfers.list.items;
    for (const test_transfer *t = all; t < all + plain->transfers.list.count; t++) {
        if (t->level != level || !(t->gathers ? gathering : reducing)) continue;
        double seconds = send(plain, t);
        if (t > all && t[-1].chain == t->chain && t[-1].step == t->step) continue;
        pass_latency *pass = &plain->passes[t->subgroup][t->gathers];
        double *longest = t->is_handover ? &pass->handover_seconds : &pass->chain_seconds;
        *longest = fmax(*longest, plain->chain_seconds[t->chain] += seconds);
    }
    double latency = 0;
    for (int32_t i = 0; i < plain->transfers.subgroup_count; i++) {
        pass_latency *own = plain->passes[i];
        latency = fmax(latency, own[0].chain_seconds + own[0].handover_seconds +
                                    own[1].chain_seconds + own[1].handover_seconds);
        own[0] = own[1] = (pass_latency){0, 0};
    }
    plain->cost.latency_seconds += latency;
}

static void empty_resources(plain_price *plain) {
    const podsim_pod *pod = plain->pod;
    double seconds = 0;
    for (int32_t id = 0; id < podsim_pod_resource_count(pod); id++) {
        if (plain->phase_bytes[id] > 0)
            seconds =
                fmax(seconds, plain->phase_bytes[id] / podsim_pod_resource_bytes_per_s(pod, id));
        plain->resource_bytes[id] += plain->phase_bytes[id];
        plain->phase_bytes[id] = 0;
    }
    for (int32_t core = 0; core < pod->core_count; core++) {
        seconds = fmax(seconds, plain->core_bytes[core] / pod->spec.chip.core_bandwidth);
        plain->core_bytes[core] = 0;
    }
    plain->cost.bandwidth_seconds += seconds;
}

static void send_all(plain_price *plain) {
    bool streams = plain->plan->op == PODSIM_ALL_REDUCE;
    for (int32_t level = 0; level <= podsim_plan_level_count(plain->plan); level++)
        for (int gathers = streams; gathers < 2; gathers++) {
            send_level(plain, level, streams || !gathers, gathers);
            if (!podsim_plan_is_pipelined_broadcast(plain->plan)) empty_resources(plain);
        }
    empty_resources(plain);
}

static void equals_plain_pricing(const test_scene *scene, const podsim_plan *plan) {
    if (plan->is_dimension_ordered) return; /* It takes other routes; the next property holds. */
    const podsim_pod *pod = scene->pod;
    podsim_arena arena = {0};
    podsim_error err;
    int32_t resources = podsim_pod_resource_count(pod);
    int64_t count = test_whole_blocks(&plan->groups, LONG_BUFFER);
    const test_transfers transfers = test_transfers_of(plan, count);
    plain_price plain = {
        .pod = pod,
        .plan = plan,
        .transfers = transfers,
        .phase_bytes = PODSIM_NEW(&arena, double, resources),
        .core_bytes = PODSIM_NEW(&arena, double, pod->core_count),
        .resource_bytes = PODSIM_NEW(&arena, double, resources),
        .chain_seconds = PODSIM_NEW(&arena, double, transfers.chain_count),
        .passes = podsim_arena_alloc(&arena, transfers.subgroup_count, sizeof *plain.passes)};
    double *resource_bytes = PODSIM_NEW(&arena, double, resources);
    if (arena.failed) stop_test("out of memory");
    assert_ok(podsim_router_create(pod, &plain.router, &err));
    send_all(&plain);

    podsim_cost cost = podsim_plan_cost(plan, (double)count), by_phases = {0};
    assert_near(cost.latency_seconds, plain.cost.latency_seconds, plan);
    assert_near(cost.bandwidth_seconds, plain.cost.bandwidth_seconds, plan);
    for (int32_t i = 0; i < plan->phase_count; i++) {
        by_phases.latency_seconds += plan->phases[i].latency_seconds;
        by_phases.bandwidth_seconds += plan->phases[i].bandwidth_seconds * (double)count;
    }
    assert_near(podsim_cost_seconds(by_phases), cost.latency_seconds + cost.bandwidth_seconds,
                plan);
    podsim_plan_add_resource_bytes(plan, (double)count, resource_bytes);
    for (int32_t id = 0; id < resources; id++)
        assert_near(resource_bytes[id], plain.resource_bytes[id], plan);
    free(transfers.list.items);
    podsim_router_destroy(plain.router);
    podsim_arena_release(arena);
}

/* At every chip, the bytes on its links balance those that its cores send and receive; and each
 * byte crosses as many links as its ends are apart. */
static void conserves_bytes(const test_scene *scene, const podsim_plan *plan) {
    const podsim_pod *pod = scene->pod;
    int64_t count = test_whole_blocks(&plan->groups, LONG_BUFFER);
    double *link_bytes = test_calloc((size_t)pod->link_count + 1, sizeof(double));
    double *surplus = test_calloc((size_t)pod->chip_count, sizeof(double));
    double byte_hops = 0, on_links = 0;
    podsim_router *router;
    podsim_error err;
    assert_ok(podsim_router_create(pod, &router, &err));
    const test_transfers transfers = test_transfers_of(plan, count);
    for (int64_t i = 0; i < transfers.list.count; i++) {
        const test_transfer *t = &transfers.list.items[i];
        if (crosses_slices(pod, t)) continue;
        int32_t from = podsim_pod_chip_of(pod, t->from_core),
                to = podsim_pod_chip_of(pod, t->to_core);
        double bytes = (double)podsim_range_length(t->range);
        surplus[from] += bytes;
        surplus[to] -= bytes;
        byte_hops += bytes * podsim_router_route(router, from, to).hops;
    }
    podsim_plan_add_link_bytes(plan, (double)count, link_bytes);
    for (int32_t link = 0; link < pod->link_count; link++) {
        if (pod->links[link].speed == 0) assert_true(link_bytes[link] == 0);
        surplus[pod->links[link].source] -= link_bytes[link];
        surplus[pod->links[link].target] += link_bytes[link];
        on_links += link_bytes[link];
    }
    assert_near(on_links, byte_hops, plan);
    for (int32_t chip = 0; chip < pod->chip_count; chip++)
        assert_true(fabs(surplus[chip]) <= TOLERANCE * (double)count);
    podsim_router_destroy(router);
    free(transfers.list.items);
    test_free(surplus);
    test_free(link_bytes);
}

static void keeps_to_the_bound(const test_scene *scene, const podsim_plan *plan) {
    podsim_error err;
    for (int shift = 0; shift <= 40; shift += 10) {
        const podsim_collective collective = {
            .op = plan->op, .bytes = ldexp(1, shift), .shift = plan->pairs.shift};
        podsim_cost cost = podsim_plan_cost(plan, collective.bytes);
        double bound, seconds = fmax(cost.latency_seconds, cost.bandwidth_seconds);
        assert_ok(
            podsim_planner_lower_bound(scene->planner, &scene->groups, &collective, &bound, &err));
        if (!(bound <= seconds)) assert_near(seconds, bound, plan);
    }
}

/* A fresh planner has only floors to go by, and must still find a plan as fast as this one. */
static void is_no_faster_than_auto(const test_scene *scene, const podsim_plan *plan) {
    podsim_planner *fresh;
    podsim_error err;
    assert_ok(podsim_planner_create(scene->pod, &fresh, &err));
    for (int shift = 30; shift >= 0; shift -= 6) {
        const podsim_collective collective = {
            .op = plan->op, .bytes = ldexp(1, shift), .shift = plan->pairs.shift};
        const podsim_plan *chosen;
        assert_ok(podsim_planner_plan(fresh, &scene->groups, &collective, &chosen, &err));
        double fastest = podsim_plan_seconds(chosen, collective.bytes);
        double seconds = podsim_plan_seconds(plan, collective.bytes);
        if (fastest > seconds) assert_near(fastest, seconds, plan);
    }
    podsim_planner_destroy(fresh);
}

/* Releases the scene. */
static void assert_no_slower_than_halves(test_scene scene, int32_t number) {
    for (int shift = 0; shift <= 36; shift += 3) {
        const double bytes = ldexp(1, shift);
        const double whole = test_scene_seconds(&scene, PODSIM_ALL_REDUCE, bytes);
        const double halves = test_scene_seconds(&scene, PODSIM_REDUCE_SCATTER, bytes) +
                              test_scene_seconds(&scene, PODSIM_ALL_GATHER, bytes);
        if (whole > (1 + TOLERANCE) * halves)
            stop_test("scene %d, %g bytes: %g s against %g s", number, bytes, whole, halves);
    }
    test_scene_release(scene);
}

static void all_reduce_is_no_slower_than_its_halves(void **state) {
    (void)state;
    test_random random = test_random_seeded(0);
    for (int32_t i = 0; i < 200; i++)
        assert_no_slower_than_halves(test_scene_draw(&random, 200), i);

    /* Allowing for the handovers of a hole can make the colours' shares worse. */
    for (int32_t length = 3; length <= 9; length++) {
        podsim_pod_spec spec = test_pod_spec(length, 2, 2, 2, true);
        spec.faults = &(podsim_fault){PODSIM_MISSING_CORE, .chip = {2, 1, 1}};
        spec.fault_count = 1;
        assert_no_slower_than_halves(test_scene_whole(&spec), -length);
    }
}

static const struct property {
    const char *name;
    void (*check)(const test_scene *scene, const podsim_plan *plan);
    int32_t scenes, largest_group;
} properties[] = {
    {"the fast pricing equals a plain one", equals_plain_pricing, 150, 30},
    {"link bytes are conserved", conserves_bytes, 60, 24},
    {"no plan beats the lower bound", keeps_to_the_bound, 400, 800},
    {"auto takes the fastest", is_no_faster_than_auto, 60, 200},
};

static void test_property(void **state) {
    const struct property *property = *state;
    test_random random = test_random_seeded((uint32_t)(property - properties));
    for (int32_t i = 0; i < property->scenes; i++) {
        test_scene scene = test_scene_draw(&random, property->largest_group);
        podsim_collective collective = {.shift = test_random_int(&random, -9, 9)};
        collective.bytes = ldexp(1, test_random_int(&random, 10, 30)); /* It picks the variant. */
        for (int op = 0; op < PODSIM_COLLECTIVE_OPS; op++)
            for (size_t algorithm = 0; podsim_algorithm_name(algorithm); algorithm++) {
                collective.op = (podsim_collective_op)op;
                const podsim_plan *plan = test_scene_plan(&scene, collective, algorithm);
                if (plan) property->check(&scene, plan);
            }
        test_scene_release(scene);
    }
}

int main(void) {
    struct CMUnitTest tests[1 + PODSIM_COUNT_OF(properties)] = {
        cmocka_unit_test(all_reduce_is_no_slower_than_its_halves)};
    table_cases(tests + 1, properties, test_property);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
