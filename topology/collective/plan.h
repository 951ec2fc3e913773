/* A collective as data. An algorithm emits a plan; topology prices it and replica runs it.
 *
 * The buffer is cut into lanes, which travel at the same time. A lane lays each group out as a
 * grid, one axis for each of its levels: position = d0 + size0 * (d1 + size1 * (d2 + ...)). A team
 * of level l is the positions that differ in digit l alone, in the order of that digit.
 *
 * Reducing goes through the levels from first to last. At each, a team cuts the range that its
 * members hold into one shard for each; a shard flows to its owner along two arms, gathering each
 * member's part on the way, and the owner carries only that shard to the next level. Gathering
 * goes through the levels from last to first, and copies each shard onward from its owner: round a
 * ring in the directions that reducing took, along a line to both ends. All-reduce does both.
 *
 * Reduce-scatter and all-gather cut by blocks: a shard is the blocks of the members whose digit is
 * its owner's. Broadcast scatters in place of reducing: in each team that has the data, its holder
 * sends every shard to its owner, by the way that its own shard will take in gathering.
 *
 * A broadcast with only RING and LINE levels is pipelined. There the holder sends its whole range
 * that way, so its team has nothing to gather, and each piece moves on as soon as it arrives.
 *
 * A plan takes memory in proportion to cores times lanes, whatever the number of transfers. */
#pragma once

#include <math.h>

#include <podsim/collective.h>
#include <podsim/internal/integer.h>

typedef enum {
    PODSIM_PATTERN_RING,    /* One arm, all the way round in rising order. */
    PODSIM_PATTERN_HALFWAY, /* Two arms round a ring; the rising one is the longer. */
    PODSIM_PATTERN_LINE,    /* Two arms from the ends; nothing passes between last and first. */
    /* All-reduce and broadcast only. Nothing is cut: every member gets every part straight from its
     * holder, each rounded for the wire, and folds them in team order. No gathering follows. */
    PODSIM_PATTERN_EXCHANGE
} podsim_pattern;

typedef struct {
    int32_t size; /* At least 2. The sizes of a lane's levels multiply to the group size. */
    podsim_pattern pattern;
} podsim_level;

enum { PODSIM_MAX_LEVELS = 24, PODSIM_MAX_LANES = 12 };

typedef struct {
    double share; /* Of the buffer. The shares of a plan's lanes sum to 1. */
    int32_t level_count;
    podsim_level levels[PODSIM_MAX_LEVELS];
    int32_t *order; /* [group][position]: the member there. */
} podsim_lane;

struct podsim_plan {
    podsim_collective_op op;
    const char *algorithm;
    podsim_groups groups;
    const int32_t *targets,
        *sources;       /* Of a permute, [member]: whom it sends to, and who sends to it; or -1. */
    int32_t lane_count; /* 0 for all-to-all and permute, whose blocks go straight to their ends. */
    podsim_lane lanes[PODSIM_MAX_LANES];

    /* The price of a buffer of one byte. */
    podsim_cost unit_cost;
    int32_t link_count;
    double *unit_link_bytes; /* [resource], so the links first; NULL for groups of one core. */
};

static inline bool podsim_plan_is_pipelined(const podsim_plan *plan) {
    bool is_pipelined = plan->op == PODSIM_BROADCAST;
    for (const podsim_lane *lane = plan->lanes; lane < plan->lanes + plan->lane_count; lane++)
        for (int32_t l = 0; l < lane->level_count; l++)
            is_pipelined &= lane->levels[l].pattern == PODSIM_PATTERN_RING ||
                            lane->levels[l].pattern == PODSIM_PATTERN_LINE;
    return is_pipelined;
}

/* How many members lie on the rising arm of a shard: owner - length, ..., owner - 1, modulo the
 * size. The rest lie on the falling arm, which ends at owner + 1. Each member computes
 * combine(received, own); the owner does so with the rising arm first. */
static inline int32_t podsim_level_rising_arm(podsim_level level, int32_t owner) {
    switch (level.pattern) {
    case PODSIM_PATTERN_HALFWAY: return level.size / 2;
    case PODSIM_PATTERN_LINE: return owner;
    default: return level.size - 1;
    }
}

/* The unit in which `length` elements are cut into `parts`. An all-reduce cuts long ranges at whole
 * vectors of a TPU, which also keeps the host's loops aligned. */
static inline int64_t podsim_plan_grain(const podsim_plan *plan, int64_t length, int32_t parts) {
    enum { VECTOR = 128, FEWEST_IN_A_PART = 2 };
    return plan->op == PODSIM_ALL_REDUCE && length / parts / VECTOR >= FEWEST_IN_A_PART ? VECTOR
                                                                                        : 1;
}

/* The part of a range that a team's member `owner` carries out of a level. */
static inline podsim_range podsim_plan_shard(const podsim_plan *plan, podsim_level level,
                                             podsim_range range, int32_t owner) {
    if (level.pattern == PODSIM_PATTERN_EXCHANGE) return range;
    int64_t length = podsim_range_length(range),
            grain = podsim_plan_grain(plan, length, level.size);
    podsim_range shard = podsim_share(podsim_ceil_div(length, grain), level.size, owner);
    return (podsim_range){range.begin + shard.begin * grain,
                          range.begin + PODSIM_MIN(shard.end * grain, length)};
}

/* A lane's part of `count` elements. All-reduce and broadcast cut the whole buffer so;
 * reduce-scatter and all-gather cut every member's block. */
static inline podsim_range podsim_plan_lane_range(const podsim_plan *plan, int32_t lane,
                                                  int64_t count) {
    int64_t grain = podsim_plan_grain(plan, count, plan->lane_count), grains = count / grain;
    double before = 0;
    for (int32_t i = 0; i < lane; i++) before += plan->lanes[i].share;
    double through = before + plan->lanes[lane].share;
    return (podsim_range){llround(before * (double)grains) * grain,
                          lane + 1 == plan->lane_count ? count
                                                       : llround(through * (double)grains) * grain};
}
