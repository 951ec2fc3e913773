#include "tests/support/transfers.h"

#include "tests/support/check.h"

/* One team of one level of one lane of one group. */
typedef struct {
    const podsim_plan *plan;
    int64_t count;
    int32_t group, lane, level;
    int32_t first, stride; /* Its member of digit d is at position first + d * stride. */
    int32_t phase;
    test_transfers *out;
} team;

static const podsim_lane *lane_of(const team *t) {
    return &t->plan->lanes[t->lane];
}

static podsim_level level_of(const team *t) {
    return lane_of(t)->levels[t->level];
}

static int32_t member_at(const team *t, int32_t position) {
    return lane_of(t)->order[t->group * t->plan->groups.size + position];
}

static int32_t member_of_digit(const team *t, int32_t digit) {
    int32_t size = level_of(t).size;
    return member_at(t, t->first + (digit % size + size) % size * t->stride);
}

static void emit(const team *t, int32_t step, int32_t from, int32_t to, podsim_range range,
                 test_action action) {
    PODSIM_APPEND(t->out,
                  (test_transfer){t->phase, step, t->lane, t->group, member_of_digit(t, from),
                                  member_of_digit(t, to), range, range.begin, action});
}

/* Sends the shard of digit `owner` from one digit to another. */
static void send_shard(const team *t, int32_t step, int32_t from, int32_t to, int32_t owner,
                       test_action action) {
    const podsim_plan *plan = t->plan;
    int32_t digits = t->first % t->stride + owner * t->stride; /* Up to this level's. */
    if (plan->op == PODSIM_REDUCE_SCATTER || plan->op == PODSIM_ALL_GATHER) {
        for (int32_t p = digits; p < plan->groups.size; p += t->stride * level_of(t).size) {
            podsim_range block = podsim_share(t->count, plan->groups.size, member_at(t, p));
            podsim_range part = podsim_plan_lane_range(plan, t->lane, podsim_range_length(block));
            emit(t, step, from, to,
                 (podsim_range){block.begin + part.begin, block.begin + part.end}, action);
        }
        return;
    }
    podsim_range range = podsim_plan_lane_range(plan, t->lane, t->count);
    for (int32_t l = 0; l <= t->level; l++) {
        podsim_level level = lane_of(t)->levels[l];
        range = podsim_plan_shard(plan, level, range, digits % level.size);
        digits /= level.size;
    }
    emit(t, step, from, to, range, action);
}

static void exchange(const team *t) {
    for (int32_t to = 0; to < level_of(t).size; to++)
        for (int32_t from = 0; from < level_of(t).size; from++)
            send_shard(t, 0, from, to, 0, from ? TEST_APPEND : TEST_COPY);
}

/* The two arms of a shard are timed to reach its owner in the same step. */
static void reduce(const team *t) {
    podsim_level level = level_of(t);
    if (level.pattern == PODSIM_PATTERN_EXCHANGE) {
        exchange(t);
        return;
    }
    for (int32_t owner = 0; owner < level.size; owner++) {
        int32_t rising = podsim_level_rising_arm(level, owner), falling = level.size - 1 - rising;
        int32_t steps = PODSIM_MAX(rising, falling);
        for (int32_t away = rising; away > 0; away--)
            send_shard(t, steps - away, owner - away, owner - away + 1, owner, TEST_REDUCE);
        for (int32_t away = falling; away > 0; away--)
            send_shard(t, steps - away, owner + away, owner + away - 1, owner, TEST_REDUCE);
    }
}

/* How many members a shard that starts at digit `from` reaches by rising. */
static int32_t rising_reach(podsim_level level, int32_t from) {
    return level.pattern == PODSIM_PATTERN_LINE ? level.size - 1 - from
                                                : podsim_level_rising_arm(level, from);
}

/* Copies a shard `length` members onward from digit `from`, rising (+1) or falling (-1). */
static void relay(const team *t, int32_t from, int32_t direction, int32_t length, int32_t owner) {
    for (int32_t step = 0; step < length; step++)
        send_shard(t, step, from + direction * step, from + direction * (step + 1), owner,
                   TEST_COPY);
}

static void gather(const team *t) {
    podsim_level level = level_of(t);
    if (level.pattern == PODSIM_PATTERN_EXCHANGE) return;
    for (int32_t owner = 0; owner < level.size; owner++) {
        send_shard(t, 0, owner, owner, owner, TEST_COPY);
        relay(t, owner, +1, rising_reach(level, owner), owner);
        relay(t, owner, -1, level.size - 1 - rising_reach(level, owner), owner);
    }
}

static void scatter(const team *t) {
    podsim_level level = level_of(t);
    int32_t root = 0, span = t->stride * level.size;
    while (member_at(t, root) != 0) root++;
    if (root / span != t->first / span) return;

    int32_t holder = root % span / t->stride, rising = rising_reach(level, holder);
    for (int32_t ahead = 0; ahead < level.size; ahead++) {
        int32_t owner = (holder + ahead) % level.size;
        if (level.pattern == PODSIM_PATTERN_EXCHANGE)
            send_shard(t, 0, holder, owner, owner, TEST_COPY);
        else if (ahead <= rising)
            relay(t, holder, +1, ahead, owner);
        else
            relay(t, holder, -1, level.size - ahead, owner);
    }
}

/* Visits every team of level t.level, in all groups and in the lanes that have such a level. */
static void for_each_team(team t, void (*visit)(const team *)) {
    for (t.lane = 0; t.lane < t.plan->lane_count; t.lane++) {
        if (t.level >= lane_of(&t)->level_count) continue;
        t.stride = 1;
        for (int32_t l = 0; l < t.level; l++) t.stride *= lane_of(&t)->levels[l].size;
        for (t.group = 0; t.group < t.plan->groups.count; t.group++)
            for (t.first = 0; t.first < t.plan->groups.size; t.first++)
                if (t.first / t.stride % level_of(&t).size == 0) visit(&t);
    }
}

static void expand_levels(const podsim_plan *plan, int64_t count, test_transfers *out) {
    team t = {.plan = plan, .count = count, .out = out};
    if (plan->op != PODSIM_ALL_GATHER)
        for (t.level = 0; t.level < PODSIM_MAX_LEVELS; t.level++, t.phase++)
            for_each_team(t, plan->op == PODSIM_BROADCAST ? scatter : reduce);
    if (plan->op != PODSIM_REDUCE_SCATTER)
        for (t.level = PODSIM_MAX_LEVELS - 1; t.level >= 0; t.level--, t.phase++)
            for_each_team(t, gather);
}

static void expand_direct(const podsim_plan *plan, int64_t count, test_transfers *out) {
    int32_t size = plan->groups.size;
    test_transfer copy = {.range = {0, count}, .action = TEST_COPY};
    for (copy.group = 0; copy.group < plan->groups.count; copy.group++)
        for (copy.from = 0; copy.from < size; copy.from++)
            for (copy.to = 0; copy.to < size; copy.to++) {
                if (plan->op == PODSIM_ALL_TO_ALL) {
                    copy.range = podsim_share(count, size, copy.to);
                    copy.to_begin = podsim_share(count, size, copy.from).begin;
                } else if (copy.to != plan->targets[copy.from]) {
                    continue;
                }
                PODSIM_APPEND(out, copy);
            }
}

/* Orders indexes into the transfers by phase and step, and otherwise leaves them as they are. */
static int by_time(const void *a, const void *b, void *items) {
    int64_t i = *(const int64_t *)a, j = *(const int64_t *)b;
    const test_transfer *p = (test_transfer *)items + i, *q = (test_transfer *)items + j;
    if (p->phase != q->phase) return p->phase - q->phase;
    return p->step != q->step ? p->step - q->step : (i > j) - (i < j);
}

test_transfers test_transfers_of(const podsim_plan *plan, int64_t count) {
    test_transfers found = {0}, sorted = {0};
    if (plan->op == PODSIM_ALL_TO_ALL || plan->op == PODSIM_PERMUTE)
        expand_direct(plan, count, &found);
    else
        expand_levels(plan, count, &found);

    int64_t *order = calloc((size_t)found.count + 1, sizeof *order);
    if (!order || found.failed) stop_test("out of memory");
    for (int64_t i = 0; i < found.count; i++) order[i] = i;
    qsort_r(order, (size_t)found.count, sizeof *order, by_time, found.items);
    for (int64_t i = 0; i < found.count; i++) PODSIM_APPEND(&sorted, found.items[order[i]]);
    assert_false(sorted.failed);
    free(order);
    free(found.items);
    return sorted;
}

int64_t test_transfers_step_end(const test_transfers *transfers, int64_t first) {
    const test_transfer *items = transfers->items;
    int64_t end = first;
    while (end < transfers->count && items[end].phase == items[first].phase &&
           items[end].step == items[first].step)
        end++;
    return end;
}
