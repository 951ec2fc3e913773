/* Random steps against a plain simulation, against their unrolled selves, and against bounds. */
#include "tests/support/random.h"
#include "tests/support/round_ring.h"

enum { STAGES = 4, MOST_NODES = 14, DRAWS = 3000 };

static podsim_planner *planner;

/* Compute on a class, or a shift by one in either direction. */
typedef struct {
    int32_t count;
    podsim_step_node nodes[MOST_NODES];
    bool waits[MOST_NODES][MOST_NODES]; /* [later][earlier] */
} graph;

static graph draw_graph(test_random *random, int32_t first_class) {
    graph g = {.count = test_random_int(random, 1, MOST_NODES)};
    int32_t sparseness = test_random_int(random, 1, 5);
    for (int32_t i = 0; i < g.count; i++) {
        double size = test_random_real(random, 0.1, 9);
        g.nodes[i] =
            test_random_int(random, 0, 1)
                ? (podsim_step_node){SHIFT_MB(2 * test_random_int(random, 0, 1) - 1, size)}
                : (podsim_step_node){COMPUTE_MS(size),
                                     .core_class = test_random_int(random, first_class, STAGES)};
        for (int32_t j = 0; j < i; j++) g.waits[i][j] = !test_random_int(random, 0, sparseness);
    }
    return g;
}

static int32_t add_graph(podsim_step *step, const graph *g) {
    int32_t first = podsim_step_node_count(step);
    for (int32_t i = 0; i < g->count; i++) {
        podsim_step_add(step, &g->nodes[i], "node");
        for (int32_t j = 0; j < i; j++)
            if (g->waits[i][j]) podsim_step_depend(step, first + i, first + j);
    }
    return first;
}

static podsim_schedule *schedule_of(const podsim_step *step) {
    podsim_error err;
    podsim_schedule *schedule;
    assert_ok(podsim_schedule_create(planner, step, "auto", &schedule, &err));
    return schedule;
}

/* Destroys the step. */
static podsim_step_time time_of(podsim_step *step) {
    podsim_schedule *schedule = schedule_of(step);
    podsim_step_time time = *podsim_schedule_time(schedule);
    podsim_schedule_destroy(schedule);
    podsim_step_destroy(step);
    return time;
}

typedef struct {
    enum { WAITING, DELAYED, WORKING, DONE } state;
    double left, end;
} progress;

static bool is_ready(const graph *g, const progress *p, int32_t i) {
    for (int32_t j = 0; j < i; j++)
        if (g->waits[i][j] && p[j].state != DONE) return false;
    return p[i].state == WAITING;
}

static bool may_compute(const graph *g, const progress *p, int32_t i) {
    for (int32_t j = 0; j < g->count; j++) {
        int32_t own = g->nodes[i].core_class, other = g->nodes[j].core_class;
        if (g->nodes[j].kind != PODSIM_STEP_COMPUTE || (own && other && own != other)) continue;
        if (p[j].state == WORKING || (j < i && is_ready(g, p, j))) return false;
    }
    return true;
}

static double speed_of(const graph *g, const progress *p, int32_t i) {
    if (p[i].state == WAITING || p[i].state == DONE) return 0;
    if (p[i].state == DELAYED || g->nodes[i].kind == PODSIM_STEP_COMPUTE) return 1;
    double sharers = 0;
    for (int32_t j = 0; j < g->count; j++)
        sharers += p[j].state == WORKING && g->nodes[j].kind == PODSIM_STEP_COLLECTIVE &&
                   g->nodes[j].collective.shift == g->nodes[i].collective.shift;
    return 1 / sharers;
}

static void simulate(const graph *g, progress *p) {
    for (double now = 0;;) {
        double speeds[MOST_NODES], pause = INFINITY;
        for (int32_t i = 0; i < g->count; i++) {
            if (!is_ready(g, p, i)) continue;
            if (g->nodes[i].kind == PODSIM_STEP_COLLECTIVE)
                p[i] = (progress){DELAYED, 11e-6, 0};
            else if (may_compute(g, p, i))
                p[i] = (progress){WORKING, g->nodes[i].compute.seconds, 0};
        }
        for (int32_t i = 0; i < g->count; i++)
            if ((speeds[i] = speed_of(g, p, i)) > 0) pause = fmin(pause, p[i].left / speeds[i]);
        if (pause == INFINITY) return;
        now += pause;
        for (int32_t i = 0; i < g->count; i++) {
            if (speeds[i] == 0 || (p[i].left -= pause * speeds[i]) > 1e-16) continue;
            p[i] = p[i].state == DELAYED
                       ? (progress){WORKING, g->nodes[i].collective.bytes / 1e9, 0}
                       : (progress){DONE, 0, now};
        }
    }
}

static void test_every_node_ends_as_in_a_plain_simulation(void **state) {
    (void)state;
    for (uint32_t seed = 0; seed < DRAWS; seed++) {
        test_random random = test_random_seeded(seed);
        const graph g = draw_graph(&random, PODSIM_ALL_CORES);
        progress expected[MOST_NODES] = {{0}};
        simulate(&g, expected);
        podsim_step *step = round_ring_step(STAGES);
        add_graph(step, &g);
        podsim_schedule *schedule = schedule_of(step);
        for (int32_t i = 0; i < g.count; i++)
            assert_same_time(podsim_schedule_spans(schedule)[i].end_seconds, expected[i].end);
        podsim_schedule_destroy(schedule);
        podsim_step_destroy(step);
    }
}

static podsim_step_time time_as_block(const graph *g, int64_t iterations, bool is_pipelined) {
    podsim_step *step = round_ring_step(STAGES);
    podsim_step_open_block(step, iterations, is_pipelined, "block");
    add_graph(step, g);
    podsim_step_close_block(step);
    return time_of(step);
}

static podsim_step_time time_unrolled(const graph *g, int64_t iterations, bool is_pipelined) {
    podsim_step *step = round_ring_step(STAGES);
    for (int64_t iteration = 0; iteration < iterations; iteration++) {
        const int32_t join = is_pipelined
                                 ? PODSIM_NO_NODE
                                 : podsim_step_depend_on_all(step, podsim_step_add_join(step));
        for (int32_t first = add_graph(step, g), id = first; id < first + g->count; id++)
            podsim_step_depend(step, id, is_pipelined && iteration > 0 ? id - g->count : join);
    }
    return time_of(step);
}

static void test_a_short_block_equals_its_unrolled_self(void **state) {
    (void)state;
    for (uint32_t seed = 0; seed < DRAWS; seed++) {
        test_random random = test_random_seeded(seed);
        const graph g = draw_graph(&random, PODSIM_ALL_CORES);
        int64_t iterations = test_random_int(&random, 1, 9);
        podsim_step_time block = time_as_block(&g, iterations, seed % 2);
        podsim_step_time unrolled = time_unrolled(&g, iterations, seed % 2);
        assert_same_time(block.seconds, unrolled.seconds);
        assert_same_time(block.compute_seconds, unrolled.compute_seconds);
        assert_same_time(block.hidden_seconds, unrolled.hidden_seconds);
    }
}

/* Stages of unequal length, each of which passes something on. */
static graph draw_pipeline(test_random *random) {
    graph g = {.count = 2 * STAGES};
    for (int32_t i = 0; i < g.count; i++) {
        double size = test_random_real(random, 1, 9);
        g.nodes[i] = i % 2 ? (podsim_step_node){SHIFT_MB(1, size / 10)}
                           : (podsim_step_node){COMPUTE_MS(size), .core_class = i / 2 + 1};
        if (i > 0) g.waits[i][i - 1] = true;
    }
    return g;
}

/* The sends share links, so the pace that is found differs by less than one of them in a period. */
static void test_a_long_pipeline_is_near_its_unrolled_self(void **state) {
    (void)state;
    for (uint32_t seed = 0; seed < 200; seed++) {
        test_random random = test_random_seeded(seed);
        const graph g = draw_pipeline(&random);
        int64_t iterations = test_random_int(&random, 40, 400);
        double ratio = time_as_block(&g, iterations, true).seconds /
                       time_unrolled(&g, iterations, true).seconds;
        if (fabs(ratio - 1) > 0.01) stop_test("seed %u: %g times as long", seed, ratio);
    }
}

static void add_nested(podsim_step *step, test_random *random, int depth) {
    for (int32_t parts = test_random_int(random, 1, 3); parts > 0; parts--) {
        graph g = draw_graph(random, PODSIM_ALL_CORES);
        g.count = PODSIM_MIN(g.count, 4);
        g.nodes[0] = (podsim_step_node){
            COLLECTIVE(.op = (podsim_collective_op)test_random_int(random, 0, PODSIM_PERMUTE),
                       .shift = 3, .bytes = test_random_int(random, 0, 3) * 1e6),
            .repeat = test_random_int(random, 1, 3)};
        add_graph(step, &g);
        if (depth == 0 || test_random_int(random, 0, 1)) continue;
        int32_t block = podsim_step_open_block(step, test_random_int(random, 1, 70),
                                               test_random_int(random, 0, 1), "block");
        if (test_random_int(random, 0, 1)) podsim_step_depend_on_all(step, block);
        add_nested(step, random, depth - 1);
        podsim_step_close_block(step);
    }
}

static void check_accounts(const podsim_step *step, const podsim_schedule *schedule) {
    const podsim_step_time *time = podsim_schedule_time(schedule);
    double slack = 1 + 1e-9, sum = 0, link_bytes[2 * RING_CHIPS] = {0};
    assert_same_time(time->compute_seconds + time->communication_seconds + time->bubble_seconds +
                         time->waiting_seconds,
                     time->seconds);
    assert_true(time->hidden_seconds <= time->compute_seconds * slack);
    for (int32_t id = 0; id < podsim_step_node_count(step); id++) {
        const podsim_span *span = &podsim_schedule_spans(schedule)[id];
        assert_true(span->start_seconds >= 0 && span->exposed_seconds >= 0);
        assert_true(span->end_seconds <= time->seconds * slack);
        assert_true(span->seconds <= time->seconds * slack);
        if (podsim_step_get_node(step, id)->kind != PODSIM_STEP_BLOCK)
            sum += span->exposed_seconds + span->waiting_seconds;
    }
    assert_same_time(sum, time->seconds);
    podsim_schedule_add_link_bytes(schedule, PODSIM_NO_NODE, link_bytes);
    for (int32_t link = 0; link < 2 * RING_CHIPS; link++)
        assert_true(link_bytes[link] / 1e9 <= time->seconds * slack);
}

static void test_the_parts_add_up_and_no_link_is_overloaded(void **state) {
    (void)state;
    podsim_error err;
    podsim_pod *slow_pod = round_ring_create((podsim_fault)HALF_SPEED_CORE);
    podsim_planner *slowed;
    assert_ok(podsim_planner_create(slow_pod, &slowed, &err));
    for (uint32_t seed = 0; seed < DRAWS; seed++) {
        test_random random = test_random_seeded(seed);
        podsim_step *step = round_ring_step(STAGES);
        add_nested(step, &random, 2);
        podsim_schedule *schedule;
        assert_ok(
            podsim_schedule_create(seed % 2 ? slowed : planner, step, "auto", &schedule, &err));
        check_accounts(step, schedule);
        podsim_schedule_destroy(schedule);
        podsim_step_destroy(step);
    }
    podsim_planner_destroy(slowed);
    podsim_pod_destroy(slow_pod);
}

int main(void) {
    podsim_error err;
    podsim_pod *pod = round_ring_create((podsim_fault){0});
    if (podsim_planner_create(pod, &planner, &err)) return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_node_ends_as_in_a_plain_simulation),
        cmocka_unit_test(test_a_short_block_equals_its_unrolled_self),
        cmocka_unit_test(test_a_long_pipeline_is_near_its_unrolled_self),
        cmocka_unit_test(test_the_parts_add_up_and_no_link_is_overloaded)};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    podsim_planner_destroy(planner);
    podsim_pod_destroy(pod);
    return failures;
}
