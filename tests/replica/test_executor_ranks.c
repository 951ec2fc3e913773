/* The executor against the hop-by-hop interpreter, bit for bit, on however many ranks run this. */
#include "tests/support/check.h"

#include <podsim/internal/arena.h>
#include <podsim/internal/fail.h>

#include "replica/comm_mpi.h"
#include "tests/replica/hosting.h"
#include "tests/replica/interpreter.h"
#include "tests/support/scene.h"
#include "topology/collective/orders.h"
#include "topology/collective/stand_ins.h"

enum { MOST_ELEMENTS = 120000 }; /* On all cores together. */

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
    podsim_payload *payload = &t->payload;
    payload->reduction = podsim_op_reduces(plan->op) && draw(t, 0, 1)
                             ? (podsim_reduction)draw(t, 0, PODSIM_REDUCE_MOMENTS)
                             : PODSIM_REDUCE_SUM;
    payload->carrier = draw(t, 0, 3) ? PODSIM_FLOAT32 : PODSIM_FLOAT64;
    payload->wire_type = draw(t, 0, 1) ? payload->carrier : (podsim_dtype)draw(t, 0, 3);
    payload->sum_type = draw(t, 0, 2) ? payload->carrier : (podsim_dtype)draw(t, 0, 3);

    if (payload->reduction == PODSIM_REDUCE_CHECKED_SUM)
        payload->carrier = payload->wire_type = payload->sum_type = PODSIM_INT64;

    int32_t size = plan->groups.size;
    const int32_t lengths[] = {0, draw(t, 1, size), draw(t, size, 400),
                               size < 4   ? 40000
                               : size < 9 ? 5000
                                          : 77};
    payload->count = lengths[draw(t, 0, 3)];
    payload->count =
        PODSIM_MIN(payload->count, MOST_ELEMENTS / podsim_groups_core_count(&plan->groups));
    if (plan->op != PODSIM_ALL_REDUCE && plan->op != PODSIM_BROADCAST && plan->op != PODSIM_PERMUTE)
        payload->count = test_whole_blocks(&plan->groups, payload->count);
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

static podsim_range part_of(const podsim_plan *plan, podsim_collective_op blocked, int64_t count,
                            int64_t index) {
    int32_t size = podsim_groups_size_of(&plan->groups, (int32_t)(index / plan->groups.size));
    return plan->op == blocked ? podsim_share(count, size, index % plan->groups.size % size)
                               : (podsim_range){0, count};
}

static void check_payload(trial *t, const podsim_plan *plan) {
    podsim_error err;
    t->element_bytes = podsim_payload_element_bytes(t->payload);
    int64_t count = t->payload.count, cores = (int64_t)plan->groups.count * plan->groups.size;
    size_t stride_bytes = (size_t)count * t->element_bytes;
    test_element *buffers = PODSIM_NEW(&t->arena, test_element, cores * count);
    char *expected = podsim_arena_alloc(&t->arena, count, t->element_bytes);
    t->inputs = podsim_arena_alloc(&t->arena, t->hosting.count, stride_bytes);
    if (t->arena.failed) stop_test("no memory");
    for (int64_t i = 0; i < cores * count; i++) buffers[i] = draw_element(t);
    for (int64_t i = 0; i < cores; i++) {
        podsim_range input = part_of(plan, PODSIM_ALL_GATHER, count, i);
        int32_t hosted = test_hosted_at(&t->hosting, &plan->groups, i);
        if (hosted >= 0)
            pack(t, buffers + i * count + input.begin, podsim_range_length(input),
                 t->inputs + (size_t)hosted * stride_bytes);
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
            int32_t hosted = test_hosted_at(&t->hosting, &plan->groups, i);
            if (hosted >= 0)
                wrong += memcmp(expected, podsim_executor_result(executor, hosted),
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

static void check_plan(trial *t, const podsim_plan *plan) {
    draw_payload(t, plan);
    check_payload(t, plan);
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
    t->hosting =
        test_host_groups(world, groups, draw_orders(t, 1, podsim_groups_core_count(groups)));
}

/* Messages between ranks that share a processor are slow, so each rank count takes a few seeds of
 * its own. */
static podsim_range seeds(int64_t per_scene) {
    int64_t ranks = podsim_comm_size(world), scenes = ranks == 1 ? 30 : 12 / ranks + 1;
    if (getenv("PODSIM_SLOW_TESTS")) scenes *= 4;
    return (podsim_range){(ranks - 1) * 10000, (ranks - 1) * 10000 + scenes * per_scene};
}

static void every_algorithm_on_random_pods(void **state) {
    (void)state;
    for (uint32_t seed = (uint32_t)seeds(1).begin; seed < seeds(1).end; seed++) {
        trial t = {.seed = seed, .random = test_random_seeded(seed)};
        test_scene scene = test_scene_draw(&t.random, 36);
        host(&t, &scene.groups);
        for (size_t algorithm = 0; podsim_algorithm_name(algorithm); algorithm++)
            for (int op = 0; op < PODSIM_COLLECTIVE_OPS; op++) {
                podsim_collective wanted = {.op = (podsim_collective_op)op,
                                            .bytes = draw(&t, 0, 1) ? 1e4 : 1e9,
                                            .shift = draw(&t, -9, 9)};
                const podsim_plan *plan = test_scene_plan(&scene, wanted, algorithm);
                if (plan && test_whole_blocks(&scene.groups, 1) < 400) check_plan(&t, plan);
            }
        test_scene_release(scene);
        end_trial(&t);
    }
}

/* Its members in any order, among some holes. */
static podsim_member_order draw_member_order(trial *t, const podsim_groups *groups,
                                             int32_t positions) {
    podsim_member_order order = podsim_member_order_blank(groups->count, positions, &t->arena);
    const int32_t *places = draw_orders(t, groups->count, positions);
    for (int32_t i = 0; i < groups->count * positions; i++)
        if (places[i] < groups->size)
            order.cores[i] = podsim_groups_members(groups, i / positions)[places[i]];
    podsim_member_order_list_holes(&order, &t->arena);
    return order;
}

static void draw_levels(trial *t, podsim_collective_op op, podsim_lane *lane) {
    int32_t positions = lane->order.positions;
    bool has_exchanged = false; /* Then several subgroups hold the same values, and must agree. */
    for (int32_t left = positions, size; left > 1; left /= size) {
        for (size = draw(t, 2, PODSIM_MIN(left, 5)); left % size;) size++;
        podsim_level level = {size, positions / left,
                              .pattern =
                                  (podsim_pattern)draw(t, 0, op == PODSIM_ALL_REDUCE ? 3 : 2)};
        has_exchanged |= level.pattern == PODSIM_PATTERN_EXCHANGE;
        if (!has_exchanged && draw(t, 0, 3)) level.spans = PODSIM_SPANS_AXIS;
        if (!has_exchanged && level.pattern == PODSIM_PATTERN_HALFWAY) {
            int32_t count = 2 * podsim_member_order_length(&lane->order) / size;
            int32_t *starts = PODSIM_NEW(&t->arena, int32_t, count);
            for (int32_t i = 0; starts && i < count; i++) starts[i] = draw(t, -1, size - 1);
            level.line_starts = starts;
        }
        lane->levels[lane->level_count++] = level;
    }
}

/* Mixtures of levels, holes and broken rings that no algorithm makes, but that the format allows.
 */
static void any_plan_that_the_format_allows(void **state) {
    (void)state;
    for (uint32_t seed = (uint32_t)seeds(15).begin; seed < seeds(15).end; seed++) {
        trial t = {.seed = seed, .random = test_random_seeded(seed)};
        podsim_part part = {draw(&t, 2, 36), (int32_t[]){0, 1}, .lane_count = draw(&t, 1, 3)};
        podsim_plan plan = {.op = draw(&t, 0, 3) ? PODSIM_ALL_REDUCE : PODSIM_REDUCE_SCATTER,
                            .algorithm = "a random plan",
                            .groups = {draw(&t, 1, 2), part.size, NULL},
                            .part_count = 1,
                            .parts = &part};
        plan.groups.cores = draw_orders(&t, 1, podsim_groups_core_count(&plan.groups));
        int32_t positions = part.size + (draw(&t, 0, 1) ? draw(&t, 1, part.size) : 0);
        for (podsim_lane *lane = part.lanes; lane < part.lanes + part.lane_count; lane++) {
            lane->share = 1.0 / part.lane_count;
            lane->order = draw_member_order(&t, &plan.groups, positions);
            draw_levels(&t, plan.op, lane);
            lane->is_backward = draw(&t, 0, 1);
            podsim_lane_choose_stand_ins(lane, &t.arena);
        }
        host(&t, &plan.groups);
        check_plan(&t, &plan);
        end_trial(&t);
    }
}

/* Pieces that end inside an element stand for those of 1 GiB. */
enum { SMALL_PIECE_BYTES = 1001 };

static int use_small_pieces(void **state) {
    static int usual_bytes;
    usual_bytes = world->piece_bytes;
    world->piece_bytes = SMALL_PIECE_BYTES;
    *state = &usual_bytes;
    return 0;
}

static int use_usual_pieces(void **state) {
    world->piece_bytes = *(const int *)*state;
    return 0;
}

static void long_messages_of_a_plan_go_in_pieces(void **state) {
    (void)state;
    for (uint32_t seed = 0; seed < 4; seed++) {
        trial t = {.seed = seed, .random = test_random_seeded(seed)};
        test_scene scene = test_scene_draw(&t.random, 8);
        host(&t, &scene.groups);
        t.payload = (podsim_payload){PODSIM_REDUCE_SUM, PODSIM_FLOAT32, PODSIM_FLOAT32,
                                     PODSIM_FLOAT32, 9000};
        const podsim_collective sum = {.op = PODSIM_ALL_REDUCE, .bytes = 1e9};
        check_payload(&t, test_scene_plan(&scene, sum, 0));
        test_scene_release(scene);
        end_trial(&t);
    }
}

static void long_host_data_goes_in_pieces(void **state) {
    (void)state;
    const int rank = podsim_comm_rank(world), last = podsim_comm_size(world) - 1;
    uint8_t sent[3 * SMALL_PIECE_BYTES];
    for (size_t i = 0; i < sizeof sent; i++) sent[i] = (uint8_t)(1 + i % 251);
    for (size_t bytes = 2 * SMALL_PIECE_BYTES - 1; bytes <= 2 * SMALL_PIECE_BYTES + 1; bytes++) {
        uint8_t want[sizeof sent] = {0}, got[sizeof sent] = {0};
        memcpy(want, sent, bytes);
        podsim_comm_broadcast(world, last, rank == last ? sent : got, (int64_t)bytes);
        if (rank == last) {
            for (int to = 0; to < last; to++) podsim_comm_send(world, to, sent, (int64_t)bytes);
            continue;
        }
        assert_memory_equal(got, want, sizeof want);
        memset(got, 0, sizeof got);
        podsim_comm_receive(world, last, got, (int64_t)bytes);
        assert_memory_equal(got, want, sizeof want);
    }
}

#define small_pieces_test(f) cmocka_unit_test_setup_teardown(f, use_small_pieces, use_usual_pieces)

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_algorithm_on_random_pods),
                                       cmocka_unit_test(any_plan_that_the_format_allows),
                                       small_pieces_test(long_messages_of_a_plan_go_in_pieces),
                                       small_pieces_test(long_host_data_goes_in_pieces)};
    world = podsim_comm_start();
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    podsim_comm_finish(world);
    return failed;
}
