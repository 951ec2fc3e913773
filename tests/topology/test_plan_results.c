/* Every plan of every op leaves the right integers in every buffer. */
#include "tests/support/check.h"
#include "tests/support/placement.h"
#include "tests/support/scene.h"
#include "tests/support/transfers.h"

enum { SCENES = 120, LARGEST_GROUP = 40 };

typedef struct {
    const podsim_plan *plan;
    int64_t count;
    uint64_t *values; /* [buffer][count] */
} buffers;

static uint64_t *buffer_of(const buffers *all, int32_t group, int32_t member) {
    return all->values + ((int64_t)group * all->plan->groups.size + member) * all->count;
}

/* Irregular, so that a part that is lost cannot be made up by one that is counted twice. */
static uint64_t input(int32_t group, int32_t member, int64_t index) {
    uint64_t key = ((uint64_t)group << 40 | (uint64_t)member << 20 | (uint64_t)index) + 1;
    return key * key * 0x9e3779b97f4a7c15 >> 16;
}

static void apply(const buffers *all, const test_transfer *transfer, const uint64_t *before) {
    const uint64_t *from = before + transfer->from * all->count;
    uint64_t *to = all->values + transfer->to * all->count + transfer->to_begin;
    if (transfer->action == TEST_PADDING) return;
    for (int64_t i = transfer->range.begin; i < transfer->range.end; i++, to++)
        *to = from[i] + (transfer->action == TEST_COPY ? 0 : *to);
}

static void interpret(const buffers *all, const test_transfers *transfers, size_t bytes) {
    uint64_t *before = test_malloc(bytes);
    for (int64_t i = 0; i < transfers->list.count;) {
        memcpy(before, all->values, bytes);
        for (int64_t end = test_transfers_step_end(transfers, i); i < end; i++)
            apply(all, &transfers->list.items[i], before);
    }
    test_free(before);
}

static uint64_t expected(const buffers *all, int32_t group, int32_t member, int64_t index) {
    int32_t size = podsim_groups_size_of(&all->plan->groups, group);
    int32_t block = (int32_t)podsim_share_of(all->count, size, index);
    uint64_t sum = 0;
    switch (all->plan->op) {
    case PODSIM_ALL_GATHER: return input(group, block, index);
    case PODSIM_ALL_TO_ALL:
        return input(group, block, index + (member - block) * all->count / size);
    case PODSIM_BROADCAST: return input(group, 0, index);
    case PODSIM_PERMUTE:
        return input(group, ((member - all->plan->pairs.shift) % size + size) % size, index);
    default:
        for (int32_t m = 0; m < size; m++) sum += input(group, m, index);
        return sum;
    }
}

static void check_member(const buffers *all, int32_t group, int32_t member) {
    const podsim_plan *plan = all->plan;
    podsim_range kept = {0, all->count};
    if (plan->op == PODSIM_REDUCE_SCATTER)
        kept = podsim_share(all->count, podsim_groups_size_of(&plan->groups, group), member);
    for (int64_t i = kept.begin; i < kept.end; i++)
        if (buffer_of(all, group, member)[i] != expected(all, group, member, i))
            stop_test("%s: element %d of member %d of %d is wrong", plan->algorithm, (int)i, member,
                      plan->groups.size);
}

static void check_plan(const podsim_plan *plan, int64_t count) {
    const podsim_groups *groups = &plan->groups;
    const test_transfers transfers = test_transfers_of(plan, count);
    size_t bytes = (size_t)(count * transfers.buffer_count + 1) * sizeof(uint64_t);
    const buffers all = {plan, count, test_calloc(1, bytes)};
    for (int32_t g = 0; g < groups->count; g++)
        for (int32_t m = 0; m < groups->size; m++)
            for (int64_t i = 0; i < count; i++) buffer_of(&all, g, m)[i] = input(g, m, i);
    interpret(&all, &transfers, bytes);
    free(transfers.list.items);
    for (int32_t g = 0; g < groups->count; g++)
        for (int32_t m = 0; m < podsim_groups_size_of(groups, g); m++) check_member(&all, g, m);
    test_free(all.values);
}

static void check_scene(const test_scene *scene, podsim_collective_op op, test_random *random) {
    int32_t size = scene->groups.size;
    const podsim_collective collective = {.op = op,
                                          .bytes = ldexp(1, test_random_int(random, 10, 30)),
                                          .shift = test_random_int(random, -50, 50)};
    for (size_t i = 0; podsim_algorithm_name(i); i++) {
        const podsim_plan *plan = test_scene_plan(scene, collective, i);
        int64_t count = test_random_int(random, 0, 4 * size);
        if (plan)
            check_plan(plan,
                       op == PODSIM_ALL_TO_ALL ? test_whole_blocks(&scene->groups, count) : count);
    }
}

static void test_op(void **state) {
    podsim_collective_op op = *(podsim_collective_op *)*state;
    test_random random = test_random_seeded(op);
    for (int i = 0; i < SCENES; i++) {
        test_scene scene = test_scene_draw(&random, LARGEST_GROUP);
        check_scene(&scene, op, &random);
        test_scene_release(scene);
    }
}

/* Only in groups too large for the above do rings pass through twisted links, or holes lie on three
 * rings. Each pod has one fault, on chip 1,0,0. */
static const struct whole_pod {
    const char *name, *slice;
    bool twisted;
    podsim_fault_kind fault;
} whole_pods[] = {
    {"plain 4x4x8 with a slow link", "v4:4x4x8", false, PODSIM_SLOW_LINK},
    {"twisted 4x4x8 with a slow link", "v4:4x4x8", true, PODSIM_SLOW_LINK},
    {"twisted 4x8x8 with a slow link", "v4:4x8x8", true, PODSIM_SLOW_LINK},
    {"plain 4x4x4 less a chip", "v4:4x4x4", false, PODSIM_FAILED_CHIP},
    {"twisted 4x4x8 less a chip", "v4:4x4x8", true, PODSIM_FAILED_CHIP},
    {"8x8 less a chip of two cores", "v3:8x8", false, PODSIM_FAILED_CHIP},
};

static void test_whole_pod(void **state) {
    const struct whole_pod *row = *state;
    test_random random = test_random_seeded(1);
    podsim_pod_spec spec = test_slice_spec(row->slice);
    spec.twisted = row->twisted;
    spec.faults = &(podsim_fault){.kind = row->fault, .chip = {1, 0, 0}, .speed = 0.1};
    spec.fault_count = 1;
    const test_scene scene = test_scene_whole(&spec);
    check_scene(&scene, PODSIM_BROADCAST, &random);
    check_scene(&scene, PODSIM_ALL_REDUCE, &random);
    test_scene_release(scene);
}

int main(void) {
    static podsim_collective_op ops[PODSIM_COLLECTIVE_OPS];
    struct CMUnitTest tests[PODSIM_COLLECTIVE_OPS + PODSIM_COUNT_OF(whole_pods)];
    table_cases(tests + PODSIM_COLLECTIVE_OPS, whole_pods, test_whole_pod);
    for (int i = 0; i < PODSIM_COLLECTIVE_OPS; i++) {
        ops[i] = (podsim_collective_op)i;
        tests[i] =
            (struct CMUnitTest){podsim_collective_op_name(ops[i]), test_op, NULL, NULL, &ops[i]};
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
