/* Steps whose times and memory have closed forms, and steps that are refused. */
#include "tests/support/round_ring.h"

static const double LATENCY = 11e-6; /* Of a shift by one. */

typedef struct {
    podsim_pod *pod;
    podsim_planner *planner;
    podsim_schedule *schedule;
    podsim_step *step;
    const podsim_span *spans;
    podsim_step_time time;
} scene;

static int set_up(void **state) {
    podsim_error err;
    scene *s = *state = calloc(1, sizeof *s);
    if (!s) return 1;
    s->pod = round_ring_create((podsim_fault){0});
    return podsim_planner_create(s->pod, &s->planner, &err) != PODSIM_OK;
}

static podsim_step *start_step(scene *s, int32_t stages) {
    podsim_schedule_destroy(s->schedule);
    podsim_step_destroy(s->step);
    s->schedule = NULL;
    return s->step = round_ring_step(stages);
}

static int tear_down(void **state) {
    scene *s = *state;
    podsim_schedule_destroy(s->schedule);
    podsim_step_destroy(s->step);
    podsim_planner_destroy(s->planner);
    podsim_pod_destroy(s->pod);
    free(s);
    return 0;
}

static podsim_status try_schedule(scene *s, podsim_error *err) {
    return podsim_schedule_create(s->planner, s->step, "ring", &s->schedule, err);
}

static void schedule(scene *s) {
    podsim_error err;
    assert_ok(try_schedule(s, &err));
    s->spans = podsim_schedule_spans(s->schedule);
    s->time = *podsim_schedule_time(s->schedule);
}

#define ADD(step, after, ...) add(step, after, (podsim_step_node){__VA_ARGS__})

static int32_t add(podsim_step *step, int32_t after, podsim_step_node node) {
    int32_t id = podsim_step_add(step, &node, "node");
    podsim_step_depend(step, id, after);
    return id;
}

static void test_a_later_transfer_shares_the_link_from_its_start(void **state) {
    scene *s = *state;
    podsim_step *step = start_step(s, 0);
    int32_t early = ADD(step, PODSIM_NO_NODE, SHIFT_MB(1, 5));
    int32_t late = ADD(step, ADD(step, PODSIM_NO_NODE, COMPUTE_MS(2)), SHIFT_MB(1, 1));
    int32_t other_way = ADD(step, PODSIM_NO_NODE, SHIFT_MB(-1, 4));
    schedule(s);
    assert_same_time(s->spans[late].end_seconds, 2e-3 + LATENCY + 2e-3);
    assert_same_time(s->spans[early].end_seconds, LATENCY + 6e-3);
    assert_same_time(s->spans[other_way].end_seconds, LATENCY + 4e-3);
    assert_same_time(s->spans[early].exposed_seconds, LATENCY + 4e-3);
    assert_same_time(s->spans[late].exposed_seconds, 0);
    assert_same_time(s->time.hidden_seconds, 2e-3);
}

static void test_a_pipeline_takes_m_plus_p_minus_one_turns(void **state) {
    static const int64_t counts[] = {1, 2, 3, 7, 23, 24, 25, 47, 48, 49, 71, 72, 73, 1000, 1000000};
    scene *s = *state;
    for (int32_t stages = 1; stages <= RING_CHIPS; stages *= 2)
        for (size_t i = 0; i < PODSIM_COUNT_OF(counts); i++) {
            podsim_step *step = start_step(s, stages);
            podsim_step_open_block(step, counts[i], true, "pipeline");
            for (int32_t stage = 0, last = PODSIM_NO_NODE; stage < stages; stage++)
                last = ADD(step, last, COMPUTE_MS(3), .core_class = stage + 1);
            podsim_step_close_block(step);
            schedule(s);
            assert_same_time(s->time.seconds, 3e-3 * (double)(counts[i] + stages - 1));
            assert_same_time(s->time.compute_seconds, 3e-3 * (double)counts[i]);
            assert_true(fabs(s->time.bubble_seconds - 3e-3 * (stages - 1)) < 1e-9);
        }
}

/* The first stage starts `lag` microbatches, 2 ms apart, and then waits for the first to return. */
static void test_a_lag_bounds_the_iterations_under_way(void **state) {
    scene *s = *state;
    const int32_t trip_ms = 2 * RING_CHIPS;
    for (int32_t lag = 1; lag <= 2 * RING_CHIPS; lag++)
        for (int64_t count = 1; count <= 1000000; count *= 10) {
            podsim_step *step = start_step(s, RING_CHIPS);
            podsim_step_open_block(step, count, true, "pipeline");
            int32_t first = ADD(step, PODSIM_NO_NODE, COMPUTE_MS(2), .core_class = 1), last = first;
            for (int32_t stage = 2; stage <= RING_CHIPS; stage++)
                last = ADD(step, last, COMPUTE_MS(2), .core_class = stage);
            podsim_step_depend_lagged(step, first, last, lag);
            podsim_step_close_block(step);
            schedule(s);
            int64_t last_start_ms =
                (count - 1) / lag * PODSIM_MAX(trip_ms, 2 * lag) + 2 * ((count - 1) % lag);
            assert_same_time(s->time.seconds, 1e-3 * (double)(last_start_ms + trip_ms));
        }
}

static void test_nested_blocks_multiply(void **state) {
    scene *s = *state;
    podsim_step *step = start_step(s, 0);
    int32_t first = ADD(step, PODSIM_NO_NODE, COMPUTE_MS(1));
    podsim_step_open_block(step, 1000000, false, "outer");
    int32_t inner = podsim_step_open_block(step, 126, false, "inner");
    int32_t compute = ADD(step, first, COMPUTE_MS(2));
    int32_t gather = ADD(step, PODSIM_NO_NODE, SHIFT_MB(1, 1), .repeat = 3);
    podsim_step_close_block(step);
    podsim_step_close_block(step);
    int32_t last = ADD(step, compute, SHIFT_MB(-1, 1));
    schedule(s);

    double runs = 126e6, iteration = 3 * (1e-3 + LATENCY);
    assert_true(s->spans[gather].runs == 3 * runs);
    assert_same_time(s->spans[gather].start_seconds, 1e-3);
    assert_same_time(s->spans[inner].seconds, runs * iteration);
    assert_same_time(s->spans[gather].exposed_seconds, runs * (iteration - 2e-3));
    assert_same_time(s->spans[last].start_seconds, 1e-3 + runs * iteration);
    assert_same_time(s->time.hidden_seconds, runs * 2e-3);

    int32_t count;
    const podsim_link *links = podsim_pod_links(s->pod, &count);
    double link_bytes[2 * RING_CHIPS] = {0};
    podsim_schedule_add_link_bytes(s->schedule, inner, link_bytes);
    for (int32_t i = 0; i < count; i++)
        assert_true(link_bytes[i] == (links[i].port ? 0 : 3e6 * runs));
}

static void test_a_block_leaves_to_others_what_it_does_not_use(void **state) {
    scene *s = *state;
    podsim_step *step = start_step(s, 0);
    int32_t block = podsim_step_open_block(step, 100, false, "layers");
    ADD(step, PODSIM_NO_NODE, COMPUTE_MS(4));
    ADD(step, PODSIM_NO_NODE, SHIFT_MB(1, 1));
    podsim_step_close_block(step);
    int32_t beside = ADD(step, PODSIM_NO_NODE, SHIFT_MB(1, 150));
    schedule(s);
    assert_same_time(s->spans[block].seconds, 0.4);
    assert_same_time(s->spans[beside].seconds, LATENCY + 0.150 / 0.75);
    assert_same_time(s->time.seconds, 0.4);
}

static void test_a_block_and_a_transfer_cannot_overload_a_link(void **state) {
    scene *s = *state;
    podsim_step *step = start_step(s, 0);
    podsim_step_open_block(step, 10, false, "sends");
    int32_t within = ADD(step, PODSIM_NO_NODE, SHIFT_MB(1, 10));
    podsim_step_close_block(step);
    ADD(step, PODSIM_NO_NODE, SHIFT_MB(1, 50));
    schedule(s);
    assert_true(s->time.seconds >= 0.150 && s->time.seconds <= 0.150 + 11 * LATENCY);
    assert_same_time(s->spans[within].exposed_seconds, s->time.seconds);
}

static void test_memory_is_the_peak_of_what_is_live(void **state) {
    podsim_error err;
    podsim_step *step = start_step(*state, 2);
    int32_t first = ADD(step, PODSIM_NO_NODE, COMPUTE_MS(1));
    int32_t block = podsim_step_open_block(step, 5, false, "layers");
    int32_t within = ADD(step, first, COMPUTE_MS(1));
    podsim_step_close_block(step);
    int32_t last = ADD(step, block, COMPUTE_MS(1));
    const podsim_buffer buffers[] = {
        {100, PODSIM_HOLDS_VARIABLES, PODSIM_ALL_CORES, PODSIM_NO_NODE, PODSIM_NO_NODE},
        {30, PODSIM_HOLDS_ACTIVATIONS, PODSIM_ALL_CORES, first, block},
        {20, PODSIM_HOLDS_ACTIVATIONS, 1, within, within},
        {21, PODSIM_HOLDS_OPTIMIZER, 2, within, within},
        {50, PODSIM_HOLDS_GRADIENTS, PODSIM_ALL_CORES, last, PODSIM_NO_NODE}};
    for (size_t i = 0; i < PODSIM_COUNT_OF(buffers); i++) podsim_step_add_buffer(step, buffers[i]);
    podsim_memory_use peak;
    assert_ok(podsim_step_peak_memory(step, &peak, &err));
    assert_true(podsim_memory_total(peak) == 151 && peak.bytes[PODSIM_HOLDS_OPTIMIZER] == 21);
}

static void test_mistakes_are_reported(void **state) {
    scene *s = *state;
    podsim_error err;
    ADD(start_step(s, 0), 0, COMPUTE_MS(1));
    assert_refused(try_schedule(s, &err), "only for earlier ones");
    ADD(start_step(s, 0), PODSIM_NO_NODE, COMPUTE_MS(-1));
    assert_refused(try_schedule(s, &err), "negative or not finite");
    ADD(start_step(s, 0), PODSIM_NO_NODE, SHIFT_MB(1, 1), .groups = 1);
    assert_refused(try_schedule(s, &err), "does not have");
    podsim_step_open_block(start_step(s, 0), 2, false, "layers");
    assert_refused(try_schedule(s, &err), "'layers' was never closed");
    ADD(s->step, 0, COMPUTE_MS(1));
    assert_refused(try_schedule(s, &err), "which holds it");
    ADD(start_step(s, 0), PODSIM_NO_NODE, COMPUTE_MS(1));
    podsim_step_depend_lagged(s->step, 0, 0, 0);
    assert_refused(try_schedule(s, &err), "with a lag of 0");
    podsim_step_open_block(start_step(s, 0), 2, false, "loop");
    ADD(s->step, PODSIM_NO_NODE, COMPUTE_MS(1));
    podsim_step_depend_lagged(s->step, 1, 1, -1);
    assert_refused(try_schedule(s, &err), "only in a pipelined block");
    ADD(start_step(s, 0), PODSIM_NO_NODE, .compute = {.dtype = (podsim_dtype)99});
    assert_refused(try_schedule(s, &err), "a type");
    podsim_step_open_block(start_step(s, 0), 2, true, "pipeline");
    ADD(s->step, PODSIM_NO_NODE, COMPUTE_MS(1));
    podsim_step_depend_lagged(s->step, 1, 1, -1);
    podsim_step_close_block(s->step);
    assert_refused(try_schedule(s, &err), "in a cycle");
    podsim_step_add_class(start_step(s, 2), (int32_t[]){7}, 1);
    assert_refused(try_schedule(s, &err), "core 7 of class 3 is in another class");

    start_step(s, 0);
    for (int i = 0; i < 20; i++) podsim_step_open_block(s->step, INT64_MAX, false, "long");
    ADD(s->step, PODSIM_NO_NODE, COMPUTE_MS(1));
    for (int i = 0; i < 20; i++) podsim_step_close_block(s->step);
    assert_refused(try_schedule(s, &err), "the limit is");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_later_transfer_shares_the_link_from_its_start),
        cmocka_unit_test(test_a_pipeline_takes_m_plus_p_minus_one_turns),
        cmocka_unit_test(test_a_lag_bounds_the_iterations_under_way),
        cmocka_unit_test(test_nested_blocks_multiply),
        cmocka_unit_test(test_a_block_leaves_to_others_what_it_does_not_use),
        cmocka_unit_test(test_a_block_and_a_transfer_cannot_overload_a_link),
        cmocka_unit_test(test_memory_is_the_peak_of_what_is_live),
        cmocka_unit_test(test_mistakes_are_reported)};
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
