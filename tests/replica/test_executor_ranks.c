/* The executor against the hop-by-hop interpreter, bit for bit, on however many ranks run this. */
#include "tests/support/check.h"

#include <podsim/internal/arena.h>
#include <podsim/internal/fail.h>

#include "tests/replica/interpreter.h"
#include "tests/support/scene.h"

static podsim_comm *world;

typedef struct {
    uint32_t seed;
    test_random random;
    podsim_arena arena;
    podsim_hosting hosting;
    podsim_payload payload;
    size_t element_bytes;
    char *inputs; /* [hosted][payload.count] */
} trial;

static int32_t draw(trial *t, int32_t low, int32_t high) {
    return test_random_int(&t->random, low, high);
}

static void draw_payload(trial *t, const podsim_plan *plan) {
    bool reduces = plan->op == PODSIM_ALL_REDUCE || plan->op == PODSIM_REDUCE_SCATTER;
    podsim_payload *payload = &t->payload;
    payload->reduction =
        reduces && draw(t, 0, 1) ? (podsim_reduction)draw(t, 0, 3) : PODSIM_REDUCE_SUM;
    payload->carrier = draw(t, 0, 3) ? PODSIM_FLOAT32 : PODSIM_FLOAT64;
    payload->wire_type = draw(t, 0, 1) ? payload->carrier : (podsim_dtype)draw(t, 0, 3);
    payload->sum_type = draw(t, 0, 2) ? payload->carrier : (podsim_dtype)draw(t, 0, 3);

    int32_t size = plan->groups.size;
    const int32_t lengths[] = {0, draw(t, 1, size), draw(t, size, 400),
                               size < 4   ? 40000
                               : size < 9 ? 5000
                                          : 77};
    payload->count = lengths[draw(t, 0, 3)];
    if (plan->op != PODSIM_ALL_REDUCE && plan->op != PODSIM_BROADCAST && plan->op != PODSIM_PERMUTE)
        payload->count = podsim_ceil_div(payload->count, size) * size;
    t->element_bytes = test_payload_is_floating(*payload) ? podsim_dtype_bytes(payload->carrier)
                       : payload->reduction == PODSIM_REDUCE_MOMENTS ? sizeof(podsim_moments)
                                                                     : sizeof(int64_t);
}

static test_element draw_element(trial *t) {
    double real = ldexp(test_random_real(&t->random, -1, 1), draw(t, -4, 6));
    switch (t->payload.reduction) {
    case PODSIM_REDUCE_CHECKED_SUM:
        return (test_element){.integer = draw(t, 0, 9) ? draw(t, -99, 99) : INT64_MAX / 3};
    case PODSIM_REDUCE_MOMENTS:
        return (test_element){.moments = draw(t, 0, 5) ? (podsim_moments){draw(t, 1, 9), real, 2}
                                                       : (podsim_moments){0, 0, 0}};
    default: return test_rounded(t->payload, t->payload.carrier, (test_element){.real = real});
    }
}

static void pack(const trial *t, const test_element *elements, int64_t count, char *out) {
    for (int64_t i = 0; i < count; i++, out += t->element_bytes) {
        if (t->element_bytes == sizeof(float))
            memcpy(out, &(float){(float)elements[i].real}, sizeof(float));
        else
            memcpy(out, &elements[i], t->element_bytes);
    }
}

static void compute_input(void *context, int32_t hosted, podsim_range range, const void *addend,
                          void *out) {
    const trial *t = context;
    const char *own =
        t->inputs + (size_t)(hosted * t->payload.count + range.begin) * t->element_bytes;
    if (addend)
        podsim_array_add(t->payload.carrier, podsim_range_length(range), addend, own, out);
    else
        memcpy(out, own, (size_t)podsim_range_length(range) * t->element_bytes);
}

/* The hosted core of entry `index` of the plan's groups, or -1. */
static int32_t hosted_at(const trial *t, const podsim_plan *plan, int64_t index) {
    int32_t hosted = t->hosting.slot_of_core[plan->groups.cores[index]] - t->hosting.first;
    return hosted >= 0 && hosted < t->hosting.count ? hosted : -1;
}

static podsim_range part_of(const podsim_plan *plan, podsim_collective_op blocked, int64_t count,
                            int64_t index) {
    return plan->op == blocked ? podsim_share(count, plan->groups.size, index % plan->groups.size)
                               : (podsim_range){0, count};
}

static void check_plan(trial *t, const podsim_plan *plan) {
    podsim_error err;
    draw_payload(t, plan);
    int64_t count = t->payload.count, cores = (int64_t)plan->groups.count * plan->groups.size;
    size_t stride_bytes = (size_t)count * t->element_bytes;
    test_element *buffers = PODSIM_NEW(&t->arena, test_element, cores * count);
    char *expected = podsim_arena_alloc(&t->arena, count, t->element_bytes);
    t->inputs = podsim_arena_alloc(&t->arena, t->hosting.count, stride_bytes);
    if (t->arena.failed) stop_test("no memory");
    for (int64_t i = 0; i < cores * count; i++) buffers[i] = draw_element(t);
    for (int64_t i = 0; i < cores; i++) {
        podsim_range input = part_of(plan, PODSIM_ALL_GATHER, count, i);
        if (hosted_at(t, plan, i) >= 0)
            pack(t, buffers + i * count + input.begin, podsim_range_length(input),
                 t->inputs + (size_t)hosted_at(t, plan, i) * stride_bytes);
    }
    test_interpret(plan, t->payload, buffers);

    podsim_executor *executor;
    int64_t wrong = 0;
    assert_ok(podsim_executor_create(&t->hosting, plan, t->payload, &executor, &err));
    for (int run = 0; run < 2; run++) {
        if (run == 1 && test_payload_is_floating(t->payload))
            podsim_executor_run_on_demand(executor, compute_input, t);
        else
            podsim_executor_run(executor, t->inputs, stride_bytes);
        for (int64_t i = 0; i < cores; i++) {
            podsim_range result = part_of(plan, PODSIM_REDUCE_SCATTER, count, i);
            pack(t, buffers + i * count + result.begin, podsim_range_length(result), expected);
            if (hosted_at(t, plan, i) >= 0)
                wrong += memcmp(expected, podsim_executor_result(executor, hosted_at(t, plan, i)),
                                (size_t)podsim_range_length(result) * t->element_bytes) != 0;
        }
    }
    podsim_executor_destroy(executor);
    podsim_comm_max(world, &wrong, 1);
    if (wrong)
        stop_test("seed %u: %s by %s, %d groups of %d, %ld elements, reduction %d, types %d %d %d",
                  t->seed, podsim_collective_op_name(plan->op), plan->algorithm, plan->groups.count,
                  plan->groups.size, (long)count, t->payload.reduction, t->payload.carrier,
                  t->payload.wire_type, t->payload.sum_type);
}

static void end_trial(trial *t) {
    podsim_hosting_release(&t->hosting);
    podsim_arena_release(t->arena);
}

static int32_t *draw_orders(trial *t, int32_t count, int32_t size) {
    int32_t *orders = PODSIM_NEW(&t->arena, int32_t, (int64_t)count * size);
    if (!orders) stop_test("no memory");
    for (int32_t i = 0; i < count * size; i++) orders[i] = i % size;
    for (int64_t i = 0; i < count; i++)
        if (draw(t, 0, 1)) test_random_shuffle(&t->random, orders + i * size, size);
    return orders;
}

/* Hosts the groups' cores, in their order or shuffled. */
static void host(trial *t, const podsim_groups *groups) {
    podsim_error err;
    int32_t count = groups->count * groups->size, *cores = draw_orders(t, 1, count);
    for (int32_t i = 0; i < count; i++) cores[i] = groups->cores[cores[i]];
    assert_ok(podsim_hosting_init(&t->hosting, world, count, 1, cores, &err));
}

static void every_algorithm_on_random_pods(void **state) {
    (void)state;
    for (uint32_t seed = 0; seed < 30; seed++) {
        trial t = {.seed = seed, .random = test_random_seeded(seed)};
        test_scene scene = test_scene_draw(&t.random, 36);
        host(&t, &scene.groups);
        for (size_t algorithm = 0; podsim_algorithm_name(algorithm); algorithm++)
            for (int op = 0; op < PODSIM_COLLECTIVE_OPS; op++) {
                podsim_collective wanted = {
                    .op = (podsim_collective_op)op, .bytes = 1e6, .shift = draw(&t, -9, 9)};
                const podsim_plan *plan = test_scene_plan(&scene, wanted, algorithm);
                if (plan) check_plan(&t, plan);
            }
        test_scene_release(scene);
        end_trial(&t);
    }
}

/* Mixtures of levels that no algorithm makes today, but that the format allows. */
static void any_plan_that_the_format_allows(void **state) {
    (void)state;
    for (uint32_t seed = 0; seed < 300; seed++) {
        trial t = {.seed = seed, .random = test_random_seeded(seed)};
        podsim_plan plan = {.op = draw(&t, 0, 3) ? PODSIM_ALL_REDUCE : PODSIM_REDUCE_SCATTER,
                            .algorithm = "a random plan",
                            .groups = {draw(&t, 1, 2), draw(&t, 2, 36), NULL},
                            .lane_count = draw(&t, 1, 3)};
        int32_t cores = plan.groups.count * plan.groups.size;
        plan.groups.cores = draw_orders(&t, 1, cores);
        for (podsim_lane *lane = plan.lanes; lane < plan.lanes + plan.lane_count; lane++) {
            lane->share = 1.0 / plan.lane_count;
            lane->order = draw_orders(&t, plan.groups.count, plan.groups.size);
            for (int32_t left = plan.groups.size, size; left > 1; left /= size) {
                for (size = draw(&t, 2, PODSIM_MIN(left, 5)); left % size;) size++;
                lane->levels[lane->level_count++] = (podsim_level){
                    size, (podsim_pattern)draw(&t, 0, plan.op == PODSIM_ALL_REDUCE ? 3 : 2)};
            }
        }
        host(&t, &plan.groups);
        check_plan(&t, &plan);
        end_trial(&t);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_algorithm_on_random_pods),
                                       cmocka_unit_test(any_plan_that_the_format_allows)};
    world = podsim_comm_start();
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    podsim_comm_finish(world);
    return failed;
}
