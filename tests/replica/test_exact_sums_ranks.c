/* Every collective against its definition, on small integers whose sums are exact in every type.
 * The oracle knows nothing of plans. PODSIM_COLLECTIVES sets how many random ones are drawn. */
#include "tests/support/check.h"

#include <podsim/internal/arena.h>

#include "kernels/storage.h"
#include "replica/executor.h"
#include "tests/replica/hosting.h"
#include "tests/support/scene.h"
#include "tests/support/transfers.h"

enum { FLOATING_TYPES = PODSIM_FLOAT64 + 1, TYPE_CHOICES = 2 * FLOATING_TYPES * FLOATING_TYPES };

static podsim_comm *world;

/* Groups on a pod, spread over the ranks. */
typedef struct {
    test_scene scene;
    podsim_hosting hosting;
} setup;

typedef struct {
    const setup *setup;
    podsim_collective collective;
    podsim_payload payload;
    uint32_t largest_sum; /* Every integer up to this is exact in all the payload's types. */
    uint32_t salt;        /* Makes each run's inputs new, so that a stale value is a wrong one. */
} trial;

static int32_t size_of(const trial *t, int32_t group) {
    return podsim_groups_size_of(&t->setup->scene.groups, group);
}

/* Positive where the types have room for that, so that no lost part can hide. */
static double input(const trial *t, int32_t group, int32_t member, int64_t index) {
    uint32_t size = (uint32_t)t->setup->scene.groups.size, top = t->largest_sum / size;
    uint32_t hash = ((uint32_t)index * 40503U + (uint32_t)group * 977U + t->salt) * 2654435761U;
    if (top == 0) return ((hash >> 8) + (uint32_t)member) % (size / t->largest_sum + 1) == 0;
    hash = (hash ^ hash >> 15 ^ (uint32_t)member) * 2246822519U;
    return 1 + (double)((uint64_t)hash * top >> 32);
}

static double sum(const trial *t, int32_t group, int64_t index) {
    double total = 0;
    for (int32_t member = 0; member < size_of(t, group); member++)
        total += input(t, group, member, index);
    return total;
}

static double expected(const trial *t, int32_t group, int32_t member, int64_t index) {
    int64_t block = t->payload.count / size_of(t, group);
    switch (t->collective.op) {
    case PODSIM_ALL_REDUCE: return sum(t, group, index);
    case PODSIM_REDUCE_SCATTER: return sum(t, group, member * block + index);
    case PODSIM_ALL_GATHER: return input(t, group, (int32_t)(index / block), index % block);
    case PODSIM_ALL_TO_ALL:
        return input(t, group, (int32_t)(index / block), member * block + index % block);
    case PODSIM_BROADCAST: return input(t, group, 0, index);
    default:
        if (t->collective.targets) {
            int32_t source = size_of(t, group) - 1 - member;
            return source % 3 ? input(t, group, source, index) : 0;
        }
        return input(t, group,
                     (member + 2 * size_of(t, group) - t->collective.shift) % size_of(t, group),
                     index);
    }
}

/* The member's index among this rank's cores, or -1. */
static int32_t hosted_core(const trial *t, int32_t group, int32_t member) {
    const podsim_groups *groups = &t->setup->scene.groups;
    return test_hosted_at(&t->setup->hosting, groups, (int64_t)group * groups->size + member);
}

static int64_t length_unless_block(const trial *t, int32_t group, podsim_collective_op blocked) {
    return t->payload.count / (t->collective.op == blocked ? size_of(t, group) : 1);
}

static void fill_inputs(const trial *t, void *inputs) {
    for (int32_t group = 0; group < t->setup->scene.groups.count; group++)
        for (int32_t member = 0; member < size_of(t, group); member++) {
            int64_t first = hosted_core(t, group, member) * t->payload.count;
            int64_t length = length_unless_block(t, group, PODSIM_ALL_GATHER);
            for (int64_t i = 0; first >= 0 && i < length; i++) {
                if (t->payload.carrier == PODSIM_FLOAT32)
                    ((float *)inputs)[first + i] = (float)input(t, group, member, i);
                else
                    ((double *)inputs)[first + i] = input(t, group, member, i);
            }
        }
}

static int64_t count_wrong(const trial *t, const podsim_executor *executor) {
    podsim_collective_op op = t->collective.op;
    bool all_alike = op == PODSIM_ALL_REDUCE || op == PODSIM_ALL_GATHER || op == PODSIM_BROADCAST;
    int64_t wrong = 0;
    for (int32_t group = 0; group < t->setup->scene.groups.count; group++) {
        const void *checked = NULL;
        int64_t length = length_unless_block(t, group, PODSIM_REDUCE_SCATTER);
        for (int32_t member = 0; member < size_of(t, group); member++) {
            int32_t hosted = hosted_core(t, group, member);
            const void *result = hosted < 0 ? NULL : podsim_executor_result(executor, hosted);
            if (!result || (all_alike && result == checked)) continue;
            checked = result;
            for (int64_t i = 0; i < length; i++)
                wrong +=
                    expected(t, group, member, i) != podsim_value_at(t->payload.carrier, result, i);
        }
    }
    return wrong;
}

static podsim_payload payload_of(int32_t types, int64_t count) {
    return (podsim_payload){.carrier = types % 2 ? PODSIM_FLOAT64 : PODSIM_FLOAT32,
                            .wire_type = (podsim_dtype)(types / 2 % FLOATING_TYPES),
                            .sum_type = (podsim_dtype)(types / 2 / FLOATING_TYPES % FLOATING_TYPES),
                            .count = count};
}

static uint32_t largest_exact(podsim_dtype dtype) {
    return dtype == PODSIM_BFLOAT16 ? 1U << 8 : dtype == PODSIM_FLOAT16 ? 1U << 11 : 1U << 24;
}

/* A permute that mirrors the group, but in which every third member sends nothing. NULL if the
 * groups are unequal. */
static const int32_t *mirror_targets(const trial *t, podsim_arena *arena) {
    const podsim_groups *groups = &t->setup->scene.groups;
    for (int32_t group = 0; group < groups->count; group++)
        if (size_of(t, group) != groups->size) return NULL;
    int32_t *targets = PODSIM_NEW(arena, int32_t, groups->size);
    for (int32_t m = 0; targets && m < groups->size; m++)
        targets[m] = m % 3 ? groups->size - 1 - m : -1;
    return targets;
}

/* `length` is that of a block if the op has blocks. `types` picks among TYPE_CHOICES. */
static void check(const setup *s, podsim_collective_op op, size_t algorithm, int64_t length,
                  int32_t types) {
    static uint32_t runs;
    int32_t size = s->scene.groups.size;
    bool has_blocks = op != PODSIM_ALL_REDUCE && op != PODSIM_BROADCAST && op != PODSIM_PERMUTE;
    trial t = {
        .setup = s,
        .collective = {.op = op, .bytes = runs % 5 < 3 ? 1e9 : 1e4, .shift = (int32_t)(runs % 3)},
        .payload = payload_of(types, has_blocks ? test_whole_blocks(&s->scene.groups, length * size)
                                                : length)};
    t.largest_sum =
        PODSIM_MIN(largest_exact(t.payload.wire_type), largest_exact(t.payload.sum_type));
    if (!podsim_algorithm_does(algorithm, op)) return;

    podsim_error err;
    podsim_executor *executor;
    podsim_arena arena = {0};
    if (op == PODSIM_PERMUTE && runs % 2) t.collective.targets = mirror_targets(&t, &arena);
    const podsim_plan *plan = test_scene_plan(&s->scene, t.collective, algorithm);
    size_t stride_bytes = (size_t)t.payload.count * podsim_dtype_bytes(t.payload.carrier);
    void *inputs = podsim_arena_alloc(&arena, s->hosting.count, stride_bytes);
    if (!inputs) stop_test("no memory");
    assert_ok(podsim_executor_create(&s->hosting, plan, t.payload, &executor, &err));
    int64_t wrong = 0;
    for (int again = runs % 4 == 0; again >= 0; again--) {
        t.salt = runs + (uint32_t)again * 7919;
        fill_inputs(&t, inputs);
        podsim_executor_run(executor, inputs, stride_bytes);
        wrong += count_wrong(&t, executor);
    }
    runs++;
    podsim_executor_destroy(executor);
    podsim_arena_release(arena);
    podsim_comm_max(world, &wrong, 1);
    if (wrong)
        stop_test("%s by %s, %d groups of %d, %ld elements, carrier %d, wire %d, sums %d",
                  podsim_collective_op_name(op), podsim_algorithm_name(algorithm),
                  s->scene.groups.count, size, (long)t.payload.count, t.payload.carrier,
                  t.payload.wire_type, t.payload.sum_type);
}

/* One group on a whole box of `size` cores, as near to a cube as the factors allow. */
static setup box_of(int32_t size) {
    setup s;
    podsim_pod_spec spec;
    podsim_error err;
    assert_ok(podsim_pod_spec_from_slice("v4:1x1x1", NULL, &spec, &err));
    spec.chip.cores = spec.chip.tensor_cores = size % 4 ? 1 : 2;
    for (int32_t left = size / spec.chip.cores, factor = 2, axis = 0; left > 1; axis++) {
        while (left % factor) factor++;
        spec.extent[axis % PODSIM_AXES] *= factor;
        spec.wrap[axis % PODSIM_AXES] = size % 3 != 1;
        left /= factor;
    }
    assert_ok(podsim_pod_create(&spec, &s.scene.pod, &err));
    assert_ok(podsim_groups_over_axes(s.scene.pod, (bool[]){true, true, true, true},
                                      &s.scene.groups, &err));
    assert_ok(podsim_planner_create(s.scene.pod, &s.scene.planner, &err));
    s.hosting = test_host_groups(world, &s.scene.groups, NULL);
    return s;
}

static void release(setup s) {
    podsim_hosting_release(&s.hosting);
    test_scene_release(s.scene);
}

/* Messages between ranks that share a processor are slow, so several ranks take a sample of the
 * cases, another for each rank count. All ranks make the same choices. */
static bool is_sampled(test_random *random) {
    int32_t odds = getenv("PODSIM_SLOW_TESTS") ? 4 : 30;
    return podsim_comm_size(world) == 1 || test_random_int(random, 1, odds) == 1;
}

static test_random seeded(void) {
    return test_random_seeded((uint32_t)podsim_comm_size(world));
}

static int32_t any_types(test_random *random) {
    return test_random_int(random, 0, TYPE_CHOICES - 1);
}

static void check_every_algorithm(const setup *s, podsim_collective_op op, int64_t length,
                                  test_random *random) {
    for (size_t algorithm = 0; podsim_algorithm_name(algorithm); algorithm++)
        if (is_sampled(random)) check(s, op, algorithm, length, any_types(random));
}

static void every_group_size(void **state) {
    (void)state;
    test_random random = seeded();
    for (int32_t size = 1; size <= 130; size++) {
        setup s = box_of(size);
        for (int op = 0; op < PODSIM_COLLECTIVE_OPS; op++)
            check_every_algorithm(&s, (podsim_collective_op)op,
                                  test_random_int(&random, 1, PODSIM_MAX(1, 80 / size)), &random);
        check_every_algorithm(&s, PODSIM_ALL_REDUCE, test_random_int(&random, 2, 3 * size),
                              &random);
        release(s);
    }
}

static void large_groups(void **state) {
    (void)state;
    const int32_t sizes[] = {256, 510, 1024, 4096};
    test_random random = seeded();
    for (size_t i = 0; i < PODSIM_COUNT_OF(sizes); i++) {
        setup s = box_of(sizes[i]);
        check_every_algorithm(&s, PODSIM_ALL_REDUCE, 1, &random);
        check_every_algorithm(&s, PODSIM_ALL_REDUCE, 37, &random);
        for (int op = 1; sizes[i] == 256 && op < PODSIM_COLLECTIVE_OPS; op++)
            check_every_algorithm(&s, (podsim_collective_op)op, 1, &random);
        release(s);
    }
}

static void every_short_length(void **state) {
    (void)state;
    const int32_t sizes[] = {2, 6, 16, 32};
    test_random random = seeded();
    for (size_t i = 0; i < PODSIM_COUNT_OF(sizes); i++) {
        setup s = box_of(sizes[i]);
        for (int op = 0; op < (sizes[i] < 32 ? PODSIM_COLLECTIVE_OPS : 1); op++)
            for (int64_t length = 0; length <= 40; length++)
                check_every_algorithm(&s, (podsim_collective_op)op, length, &random);
        release(s);
    }
}

static void every_choice_of_types(void **state) {
    (void)state;
    test_random random = seeded();
    setup s = box_of(32);
    for (size_t algorithm = 0; podsim_algorithm_name(algorithm); algorithm++)
        for (int op = 0; op < PODSIM_COLLECTIVE_OPS; op++)
            for (int32_t types = 0; types < TYPE_CHOICES; types++)
                if (is_sampled(&random))
                    check(&s, (podsim_collective_op)op, algorithm, op ? 1 : 100, types);
    release(s);
}

/* Shards are cut at whole vectors from 256 elements, moves are tiled by 4096, and copies of 8192
 * are not packed. Each is met by a whole buffer, and by a half and a quarter of one. */
static void lengths_round_each_threshold(void **state) {
    (void)state;
    const int64_t thresholds[] = {256, 512, 1024, 4096, 8192, 16384, 32768};
    test_random random = seeded();
    setup small = box_of(4), large = box_of(16);
    for (size_t i = 0; i < PODSIM_COUNT_OF(thresholds); i++)
        for (int64_t length = thresholds[i] - 1; length <= thresholds[i] + 1; length++) {
            check_every_algorithm(length < 5000 ? &large : &small, PODSIM_ALL_REDUCE, length,
                                  &random);
            for (int op = 1; thresholds[i] == 4096 && op < PODSIM_COLLECTIVE_OPS; op++)
                check_every_algorithm(&small, (podsim_collective_op)op, length, &random);
        }
    release(small);
    release(large);
}

static void random_collectives_on_random_pods(void **state) {
    (void)state;
    const char *wanted = getenv("PODSIM_COLLECTIVES");
    long count = wanted ? strtol(wanted, NULL, 10) : podsim_comm_size(world) == 1 ? 3000 : 150;
    test_random random = seeded();
    for (long done = 0; done < count;) {
        setup s = {.scene = test_scene_draw(&random, 130)};
        s.hosting = test_host_groups(world, &s.scene.groups, NULL);
        int32_t cores = s.hosting.replicas;
        for (int draw = 0; draw < 40; draw++) {
            int32_t op = test_random_int(&random, -6, PODSIM_COLLECTIVE_OPS - 1);
            op = PODSIM_MAX(op, PODSIM_ALL_REDUCE); /* The op with the most paths, most often. */
            size_t algorithm = (size_t)test_random_int(&random, 0, 31);
            if (!podsim_algorithm_does(algorithm, (podsim_collective_op)op)) continue;
            int32_t most = test_random_int(&random, 0, 7) ? 2000 : 60000;
            most /= op ? cores * s.scene.groups.size : cores;
            if (op && cores * test_whole_blocks(&s.scene.groups, 1) > 100000) continue;
            check(&s, (podsim_collective_op)op, algorithm, test_random_int(&random, 0, most + 1),
                  any_types(&random));
            done++;
        }
        release(s);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_group_size),
                                       cmocka_unit_test(large_groups),
                                       cmocka_unit_test(every_short_length),
                                       cmocka_unit_test(every_choice_of_types),
                                       cmocka_unit_test(lengths_round_each_threshold),
                                       cmocka_unit_test(random_collectives_on_random_pods)};
    world = podsim_comm_start();
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    podsim_comm_finish(world);
    return failed;
}
