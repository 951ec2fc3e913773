#include "topology/collective/stand_ins.h"

#include "topology/collective/orders.h"

enum { UNCHOSEN = PODSIM_NO_CORE - 1 };

/* One subgroup of one level. */
typedef struct {
    const podsim_lane *lane;
    int32_t *stand_ins; /* The lane's. */
    int32_t level;
    podsim_subgroup subgroup;
    bool has_member;
} choice;

static int32_t index_at(const choice *c, int32_t digit) {
    return c->subgroup.first + digit % c->subgroup.size * c->subgroup.step;
}

/* The core at a digit that may stand in for others: a member or, failing any, a stand-in. */
static int32_t candidate_at(const choice *c, int32_t digit) {
    return podsim_lane_core(c->lane, c->has_member ? -1 : c->level - 1, index_at(c, digit));
}

static bool keeps_stand_in(const choice *c, int32_t index) {
    const podsim_lane *lane = c->lane;
    if (podsim_lane_core(lane, c->level - 1, index) == PODSIM_NO_CORE) return false;
    return !c->has_member || lane->levels[c->level].spans != PODSIM_SPANS_AXIS ||
           (lane->levels[0].spans == PODSIM_SPANS_CORES &&
            podsim_lane_core(lane, 0, index) != PODSIM_NO_CORE);
}

/* Offers a core to the holes among the digits [begin, end). */
static void offer(const choice *c, int32_t begin, int32_t end, int32_t core) {
    for (int32_t digit = begin; digit < end; digit++) {
        int32_t index = index_at(c, digit), hole = -1 - c->lane->order.cores[index];
        if (hole < 0) continue;
        c->stand_ins[(int64_t)hole * c->lane->level_count + c->level] =
            keeps_stand_in(c, index) ? podsim_lane_core(c->lane, c->level - 1, index) : core;
    }
}

static void choose_in_subgroup(choice c) {
    int32_t size = c.subgroup.size, first = -1, last = -1;
    for (int32_t digit = 0; digit < size; digit++)
        c.has_member |= c.lane->order.cores[index_at(&c, digit)] >= 0;
    for (int32_t digit = 0; digit < size; digit++) {
        if (candidate_at(&c, digit) == PODSIM_NO_CORE) continue;
        if (first < 0) {
            first = digit;
        } else {
            offer(&c, last, podsim_gap_middle(last, digit), candidate_at(&c, last));
            offer(&c, podsim_gap_middle(last, digit), digit, candidate_at(&c, digit));
        }
        last = digit;
    }
    if (first < 0) {
        offer(&c, 0, size, PODSIM_NO_CORE);
        return;
    }
    bool is_line = c.lane->levels[c.level].pattern == PODSIM_PATTERN_LINE;
    int32_t middle = is_line ? size : podsim_gap_middle(last, first + size);
    offer(&c, last, middle, candidate_at(&c, last));
    offer(&c, middle, first + size, candidate_at(&c, first));
}

void podsim_lane_choose_stand_ins(podsim_lane *lane, podsim_arena *arena) {
    int64_t holes = lane->order.hole_count, levels = lane->level_count;
    int32_t *stand_ins = holes ? PODSIM_NEW(arena, int32_t, holes * levels) : NULL;
    lane->stand_ins = stand_ins;
    if (!stand_ins) return;
    for (int64_t i = 0; i < holes * levels; i++) stand_ins[i] = UNCHOSEN;
    for (int32_t level = 0; level < levels; level++)
        for (int64_t hole = 0; hole < holes; hole++) {
            if (stand_ins[hole * levels + level] != UNCHOSEN) continue;
            int32_t number =
                podsim_level_subgroup_of(&lane->levels[level], lane->order.holes[hole]);
            choose_in_subgroup(
                (choice){lane, stand_ins, level, podsim_lane_subgroup(lane, level, number), false});
        }
}
