/* Properties of prices on seeded random pods and groups. */
#include "tests/support/check.h"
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

/* Prices one transfer at a time. A byte is an element. */
typedef struct {
    const podsim_pod *pod;
    const podsim_plan *plan;
    podsim_router *router;
    double *phase_bytes, *core_bytes, *link_bytes;
    int32_t steps[PODSIM_MAX_LANES], hops[PODSIM_MAX_LANES]; /* The most, in this phase. */
    podsim_cost cost;
} plain_price;

static void send(plain_price *plain, const test_transfer *transfer) {
    if (transfer->from == transfer->to) return;
    const podsim_groups *groups = &plain->plan->groups;
    int32_t from = groups->cores[transfer->group * groups->size + transfer->from];
    int32_t to = groups->cores[transfer->group * groups->size + transfer->to];
    double bytes = (double)podsim_range_length(transfer->range);
    podsim_route route = podsim_router_route(plain->router, podsim_pod_chip_of(plain->pod, from),
                                             podsim_pod_chip_of(plain->pod, to));
    for (int32_t i = 0; i < route.step_count; i++)
        plain->phase_bytes[route.steps[i].link] += bytes * route.steps[i].share;
    if (route.hops == 0) plain->core_bytes[from] += bytes;
    plain->steps[transfer->lane] = transfer->step + 1;
    plain->hops[transfer->lane] = PODSIM_MAX(plain->hops[transfer->lane], route.hops);
}

static void end_steps(plain_price *plain) {
    const podsim_pod *pod = plain->pod;
    double latency = 0;
    for (int lane = 0; lane < PODSIM_MAX_LANES; lane++) {
        latency =
            fmax(latency, plain->steps[lane] * plain->hops[lane] * pod->spec.chip.hop_latency);
        plain->steps[lane] = plain->hops[lane] = 0;
    }
    plain->cost.latency_seconds += latency;
}

static void empty_links(plain_price *plain) {
    const podsim_pod *pod = plain->pod;
    double seconds = 0;
    for (int32_t link = 0; link < pod->link_count; link++) {
        if (plain->phase_bytes[link] > 0)
            seconds =
                fmax(seconds, plain->phase_bytes[link] / podsim_pod_link_bytes_per_s(pod, link));
        plain->link_bytes[link] += plain->phase_bytes[link];
        plain->phase_bytes[link] = 0;
    }
    for (int32_t core = 0; core < pod->core_count; core++) {
        seconds = fmax(seconds, plain->core_bytes[core] / pod->spec.chip.core_bandwidth);
        plain->core_bytes[core] = 0;
    }
    plain->cost.bandwidth_seconds += seconds;
}

static void equals_plain_pricing(const test_scene *scene, const podsim_plan *plan) {
    const podsim_pod *pod = scene->pod;
    podsim_arena arena = {0};
    podsim_error err;
    plain_price plain = {.pod = pod,
                         .plan = plan,
                         .phase_bytes = PODSIM_NEW(&arena, double, pod->link_count),
                         .core_bytes = PODSIM_NEW(&arena, double, pod->core_count),
                         .link_bytes = PODSIM_NEW(&arena, double, pod->link_count)};
    double *link_bytes = PODSIM_NEW(&arena, double, pod->link_count);
    if (arena.failed) stop_test("out of memory");
    assert_ok(podsim_router_create(pod, &plain.router, &err));

    int64_t count = LONG_BUFFER - LONG_BUFFER % plan->groups.size;
    test_transfers transfers = test_priced_transfers_of(plan, count);
    for (int64_t i = 0; i < transfers.count; i++) {
        if (i && transfers.items[i].phase != transfers.items[i - 1].phase) {
            end_steps(&plain);
            if (!podsim_plan_is_pipelined(plan)) empty_links(&plain);
        }
        send(&plain, &transfers.items[i]);
    }
    end_steps(&plain);
    empty_links(&plain);

    podsim_cost cost = podsim_plan_cost(plan, (double)count);
    assert_near(cost.latency_seconds, plain.cost.latency_seconds, plan);
    assert_near(cost.bandwidth_seconds, plain.cost.bandwidth_seconds, plan);
    podsim_plan_add_link_bytes(plan, (double)count, link_bytes);
    for (int32_t link = 0; link < pod->link_count; link++)
        assert_near(link_bytes[link], plain.link_bytes[link], plan);
    free(transfers.items);
    podsim_router_destroy(plain.router);
    podsim_arena_release(arena);
}

/* At every chip, the bytes on its links balance those that its cores send and receive; and each
 * byte crosses as many links as its ends are apart. */
static void conserves_bytes(const test_scene *scene, const podsim_plan *plan) {
    const podsim_pod *pod = scene->pod;
    int64_t count = LONG_BUFFER - LONG_BUFFER % plan->groups.size;
    double *link_bytes = test_calloc((size_t)pod->link_count + 1, sizeof(double));
    double *surplus = test_calloc((size_t)pod->chip_count, sizeof(double));
    double byte_hops = 0, on_links = 0;
    podsim_router *router;
    podsim_error err;
    assert_ok(podsim_router_create(pod, &router, &err));
    test_transfers transfers = test_priced_transfers_of(plan, count);
    for (const test_transfer *t = transfers.items; t < transfers.items + transfers.count; t++) {
        const int32_t *cores = plan->groups.cores + (ptrdiff_t)t->group * plan->groups.size;
        int32_t from = podsim_pod_chip_of(pod, cores[t->from]);
        int32_t to = podsim_pod_chip_of(pod, cores[t->to]);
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
    free(transfers.items);
    test_free(surplus);
    test_free(link_bytes);
}

static void keeps_to_the_bound(const test_scene *scene, const podsim_plan *plan) {
    podsim_error err;
    for (int shift = 0; shift <= 40; shift += 10) {
        const podsim_collective collective = {
            .op = plan->op, .bytes = ldexp(1, shift), .targets = plan->targets};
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
            .op = plan->op, .bytes = ldexp(1, shift), .targets = plan->targets};
        const podsim_plan *chosen;
        assert_ok(podsim_planner_plan(fresh, &scene->groups, &collective, &chosen, &err));
        double fastest = podsim_plan_seconds(chosen, collective.bytes);
        double seconds = podsim_plan_seconds(plan, collective.bytes);
        if (fastest > seconds) assert_near(fastest, seconds, plan);
    }
    podsim_planner_destroy(fresh);
}

static const struct property {
    const char *name;
    void (*check)(const test_scene *scene, const podsim_plan *plan);
    int32_t scenes, largest_group;
} properties[] = {
    {"the fast pricing equals a plain one", equals_plain_pricing, 200, 36},
    {"link bytes are conserved", conserves_bytes, 100, 24},
    {"no plan beats the lower bound", keeps_to_the_bound, 400, 800},
    {"auto takes the fastest", is_no_faster_than_auto, 60, 200},
};

static void test_property(void **state) {
    const struct property *property = *state;
    test_random random = test_random_seeded((uint32_t)(property - properties));
    for (int32_t i = 0; i < property->scenes; i++) {
        test_scene scene = test_scene_draw(&random, property->largest_group);
        podsim_collective collective = {.shift = test_random_int(&random, -9, 9)};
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
    struct CMUnitTest tests[PODSIM_COUNT_OF(properties)];
    table_cases(tests, properties, test_property);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
