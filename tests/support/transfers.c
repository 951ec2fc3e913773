#include "tests/support/transfers.h"

#include <podsim/internal/compare.h>

#include "tests/support/check.h"

/* One subgroup of one level of one lane. */
typedef struct {
    const podsim_plan *plan;
    int64_t count;
    const int32_t *entry_of; /* [core]: its entry in the plan's groups. */
    const podsim_part *part;
    int32_t first_hole_buffer; /* Of the part. Its lanes share them, as their ranges are apart. */
    int32_t lane_number;
    const podsim_lane *lane;
    podsim_subgroup shape;
    test_transfer label; /* With the level, the subgroup and the chain in hand. */
    test_transfers *out;
} subgroup;

static int32_t index_of(const subgroup *s, int32_t digit) {
    return s->shape.first + (digit % s->shape.size + s->shape.size) % s->shape.size * s->shape.step;
}

static int32_t buffer_of(const subgroup *s, int32_t level, int32_t index) {
    int32_t core = s->lane->order.cores[index], stand_in = podsim_lane_core(s->lane, level, index);
    if (core >= 0) return s->entry_of[core];
    while (level > 0 && podsim_lane_core(s->lane, level - 1, index) == stand_in) level--;
    return s->first_hole_buffer + (-1 - core) * podsim_plan_level_count(s->plan) + level;
}

static test_transfer between(const subgroup *s, int32_t step, int32_t from_level, int32_t from,
                             int32_t to_level, int32_t to, test_action action) {
    test_transfer transfer = s->label;
    transfer.step = step;
    transfer.from = buffer_of(s, from_level, index_of(s, from));
    transfer.to = buffer_of(s, to_level, index_of(s, to));
    transfer.from_core = podsim_lane_core(s->lane, from_level, index_of(s, from));
    transfer.to_core = podsim_lane_core(s->lane, to_level, index_of(s, to));
    transfer.action = action;
    return transfer;
}

static void emit(const subgroup *s, test_transfer transfer, podsim_range range) {
    transfer.range = range;
    transfer.to_begin = range.begin;
    PODSIM_APPEND(&s->out->list, transfer);
}

static bool digits_agree(const subgroup *s, int32_t a, int32_t b, int32_t first, int32_t end) {
    for (int32_t level = first; level < end; level++)
        if (podsim_lane_digit(s->lane, level, a) != podsim_lane_digit(s->lane, level, b))
            return false;
    return true;
}

/* What an index holds after so many levels. */
static void emit_cell(const subgroup *s, test_transfer transfer, int32_t index, int32_t levels) {
    const podsim_plan *plan = s->plan;
    const podsim_member_order *order = &s->lane->order;
    if (plan->op == PODSIM_ALL_REDUCE || plan->op == PODSIM_BROADCAST) {
        podsim_range range = podsim_plan_lane_range(plan, s->part, s->lane_number, s->count);
        for (int32_t l = 0; l < levels; l++)
            range = podsim_plan_shard(plan, &s->lane->levels[l], range,
                                      podsim_lane_digit(s->lane, l, index));
        emit(s, transfer, range);
        return;
    }
    const test_action action = transfer.action;
    int32_t first = index - index % order->positions;
    for (int32_t other = first; other < first + order->positions; other++) {
        if (!digits_agree(s, index, other, 0, levels)) continue;
        int32_t core = order->cores[other];
        podsim_range block = podsim_share(s->count, s->part->size,
                                          core < 0 ? 0 : s->entry_of[core] % plan->groups.size);
        podsim_range own =
            podsim_plan_lane_range(plan, s->part, s->lane_number, podsim_range_length(block));
        transfer.action = core < 0 ? TEST_PADDING : action;
        emit(s, transfer, (podsim_range){block.begin + own.begin, block.begin + own.end});
    }
}

static void start_chain(subgroup *s) {
    s->label.chain = s->out->chain_count++;
}

/* Passes the shard of digit `owner` on from digit `from`, so many places, rising (+1) or falling
 * (-1). Step 0 is left for handovers. */
static void relay(subgroup *s, int32_t step, int32_t from, int32_t direction, int32_t length,
                  int32_t owner, test_action action) {
    int32_t level = s->label.level;
    bool is_whole = !s->label.gathers && podsim_plan_is_pipelined_broadcast(s->plan);
    start_chain(s);
    for (; length > 0; length--, from += direction)
        emit_cell(s, between(s, ++step, level, from, level, from + direction, action),
                  index_of(s, owner), level + !is_whole);
}

static void hand_over(subgroup *s) {
    int32_t level = s->label.level;
    for (int32_t digit = 0; digit < s->shape.size; digit++) {
        if (level + 1 == s->lane->level_count ||
            podsim_lane_core(s->lane, level, index_of(s, digit)) ==
                podsim_lane_core(s->lane, level + 1, index_of(s, digit)))
            continue;
        start_chain(s);
        test_transfer transfer =
            s->label.gathers ? between(s, 0, level + 1, digit, level, digit, TEST_COPY)
                             : between(s, INT32_MAX, level, digit, level + 1, digit, TEST_COPY);
        transfer.is_handover = true;
        emit_cell(s, transfer, index_of(s, digit), level + 1);
    }
}

/* Everyone knows the identity, and the stand-in of a position that brings only that gets the values
 * for its own. */
static void send_whole(subgroup *s, int32_t from, int32_t to, test_action action) {
    int32_t level = s->label.level;
    start_chain(s);
    test_transfer transfer = between(s, 1, level, from, level, to, action);
    if (podsim_lane_core(s->lane, level - 1, index_of(s, from)) == PODSIM_NO_CORE ||
        podsim_lane_core(s->lane, level - 1, index_of(s, to)) == PODSIM_NO_CORE)
        transfer.from_core = transfer.to_core;
    emit_cell(s, transfer, index_of(s, from), level);
}

/* The two arms of a shard are timed to reach its owner in the same step. */
static void reduce(subgroup *s) {
    for (int32_t owner = 0, size = s->shape.size; owner < size; owner++) {
        if (s->shape.pattern == PODSIM_PATTERN_EXCHANGE) {
            for (int32_t from = 0; from < size; from++)
                send_whole(s, from, owner, from ? TEST_APPEND : TEST_COPY);
            continue;
        }
        int32_t rising = podsim_subgroup_rising_arm(s->shape, owner), falling = size - 1 - rising;
        int32_t steps = PODSIM_MAX(rising, falling);
        relay(s, steps - rising, owner - rising, +1, rising, owner, TEST_REDUCE);
        relay(s, steps - falling, owner + falling, -1, falling, owner, TEST_REDUCE);
    }
}

/* How many positions a shard that starts at digit `from` reaches by rising. */
static int32_t rising_reach(podsim_subgroup shape, int32_t from) {
    int32_t arm = podsim_subgroup_rising_arm(shape, from);
    return shape.pattern == PODSIM_PATTERN_LINE ? shape.size - 1 - arm : arm;
}

/* Copies a shard from a digit to all others, and rounds it there. */
static void spread(subgroup *s, int32_t from) {
    int32_t rising = rising_reach(s->shape, from);
    relay(s, 0, from, 0, 1, from, TEST_COPY);
    relay(s, 0, from, +1, rising, from, TEST_COPY);
    relay(s, 0, from, -1, s->shape.size - 1 - rising, from, TEST_COPY);
}

static void scatter(subgroup *s, int32_t holder) {
    if (podsim_plan_is_pipelined_broadcast(s->plan)) {
        spread(s, holder);
        return;
    }
    int32_t size = s->shape.size, rising = rising_reach(s->shape, holder);
    for (int32_t ahead = 0; ahead < size; ahead++) {
        if (s->shape.pattern == PODSIM_PATTERN_EXCHANGE)
            send_whole(s, holder, holder + ahead, TEST_COPY);
        else if (ahead <= rising)
            relay(s, 0, holder, +1, ahead, holder + ahead, TEST_COPY);
        else
            relay(s, 0, holder, -1, size - ahead, holder + ahead, TEST_COPY);
    }
}

static void expand_subgroup(subgroup *s) {
    const podsim_member_order *order = &s->lane->order;
    int32_t level = s->label.level, root = s->shape.first - s->shape.first % order->positions;
    if (podsim_lane_core(s->lane, level, s->shape.first) == PODSIM_NO_CORE) return;
    while (order->cores[root] < 0 || s->entry_of[order->cores[root]] % s->plan->groups.size) root++;
    bool has_root = digits_agree(s, root, s->shape.first, level + 1, s->lane->level_count);
    if (s->label.gathers) {
        if (s->shape.pattern == PODSIM_PATTERN_EXCHANGE) return;
        if (has_root && podsim_plan_is_pipelined_broadcast(s->plan)) return;
        for (int32_t owner = 0; owner < s->shape.size; owner++) spread(s, owner);
    } else if (s->plan->op != PODSIM_BROADCAST) {
        reduce(s);
    } else if (has_root) {
        scatter(s, podsim_lane_digit(s->lane, level, root));
    } else {
        return;
    }
    hand_over(s);
}

/* Visits every subgroup of level s.label.level, in the lanes that have such a level. */
static void expand_level(subgroup s) {
    int32_t level = s.label.level;
    s.first_hole_buffer = podsim_groups_core_count(&s.plan->groups);
    for (s.part = s.plan->parts; s.part < s.plan->parts + s.plan->part_count; s.part++) {
        for (s.lane_number = 0; s.lane_number < s.part->lane_count; s.lane_number++) {
            s.lane = &s.part->lanes[s.lane_number];
            if (level >= s.lane->level_count) continue;
            int32_t length = s.lane->order.group_count * s.lane->order.positions;
            for (int32_t number = 0; number < length / s.lane->levels[level].size; number++) {
                s.shape = podsim_lane_subgroup(s.lane, level, number);
                expand_subgroup(&s);
                s.label.subgroup++;
            }
        }
        s.first_hole_buffer += s.part->lanes[0].order.hole_count * podsim_plan_level_count(s.plan);
    }
    s.out->buffer_count = s.first_hole_buffer;
    s.out->subgroup_count = PODSIM_MAX(s.out->subgroup_count, s.label.subgroup);
}

static void expand_levels(const podsim_plan *plan, int64_t count, test_transfers *out) {
    int32_t entries = podsim_groups_core_count(&plan->groups), last_core = 0;
    for (int32_t i = 0; i < entries; i++) last_core = PODSIM_MAX(last_core, plan->groups.cores[i]);
    int32_t *entry_of = test_calloc((size_t)last_core + 1, sizeof *entry_of);
    for (int32_t i = 0; i < entries; i++)
        if (plan->groups.cores[i] != PODSIM_NO_CORE) entry_of[plan->groups.cores[i]] = i;
    subgroup s = {plan, count, entry_of, .out = out};
    for (s.label.level = 0; s.label.level < podsim_plan_level_count(plan); s.label.level++) {
        s.label.gathers = false;
        if (plan->op != PODSIM_ALL_GATHER) expand_level(s);
        s.label.gathers = true;
        if (plan->op != PODSIM_REDUCE_SCATTER) expand_level(s);
    }
    test_free(entry_of);
}

static void expand_direct(const podsim_plan *plan, int64_t count, test_transfers *out) {
    const podsim_groups *groups = &plan->groups;
    test_transfer copy = {.range = {0, count}, .action = TEST_COPY};
    for (int32_t group = 0; group < groups->count; group++) {
        int32_t size = podsim_groups_size_of(groups, group);
        for (int32_t pair = 0; size > 1 && pair < size * size; pair++) {
            int32_t from = pair / size, to = pair % size;
            if (plan->op == PODSIM_ALL_TO_ALL) {
                copy.range = podsim_share(count, size, to);
                copy.to_begin = podsim_share(count, size, from).begin;
            } else if (to != podsim_pairs_target(&plan->pairs, size, from)) {
                continue;
            }
            copy.chain = out->chain_count++;
            copy.from_core = groups->cores[copy.from = group * groups->size + from];
            copy.to_core = groups->cores[copy.to = group * groups->size + to];
            PODSIM_APPEND(&out->list, copy);
        }
    }
}

static int compare_times(const test_transfer *p, const test_transfer *q) {
    if (p->gathers != q->gathers) return p->gathers - q->gathers;
    if (p->level != q->level) return p->gathers ? q->level - p->level : p->level - q->level;
    return PODSIM_COMPARE(p->step, q->step);
}

/* Chains are numbered as they were made, which is the order in which they apply. */
static int by_time(const void *a, const void *b) {
    const test_transfer *p = a, *q = b;
    return compare_times(p, q) ? compare_times(p, q) : p->chain - q->chain;
}

test_transfers test_transfers_of(const podsim_plan *plan, int64_t count) {
    test_transfers all = {.buffer_count = podsim_groups_core_count(&plan->groups),
                          .subgroup_count = 1};
    if (plan->op == PODSIM_ALL_TO_ALL || plan->op == PODSIM_PERMUTE)
        expand_direct(plan, count, &all);
    else
        expand_levels(plan, count, &all);
    assert_false(all.list.failed);
    if (all.list.items)
        qsort(all.list.items, (size_t)all.list.count, sizeof *all.list.items, by_time);
    return all;
}

int64_t test_transfers_step_end(const test_transfers *transfers, int64_t first) {
    const test_transfer *items = transfers->list.items;
    int64_t end = first;
    while (end < transfers->list.count && compare_times(&items[end], &items[first]) == 0) end++;
    return end;
}

int64_t test_whole_blocks(const podsim_groups *groups, int64_t count) {
    int64_t multiple = 1;
    for (int32_t group = 0; group < groups->count; group++)
        for (int64_t step = multiple; multiple % podsim_groups_size_of(groups, group);)
            multiple += step;
    return podsim_round_up(count, multiple);
}
