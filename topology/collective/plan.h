/* A collective as data. An algorithm emits a plan; topology prices it and replica runs it.
 *
 * Groups of one shape form a part of the plan. The buffer is cut into lanes, which travel at the
 * same time. A lane lays each group out as a grid of positions, with one axis for each of its
 * levels. A subgroup of a level is a line of that grid, and a position's digit is its place there.
 * Level l of all parts and lanes is one phase.
 *
 * Reducing goes through the levels from first to last. At each, a subgroup cuts the range that it
 * holds into one shard for each position; a shard flows to its owner along two arms, gathering each
 * position's values on the way, and the owner carries only that shard to the next level. Gathering
 * goes through the levels from last to first, and copies each shard onward from its owner: round a
 * ring in the directions that reducing took, along a line to both ends. All-reduce does both.
 *
 * Subgroups may be unequal. A position with no member is a hole: its input is the identity of the
 * reduction, and a member stands in for it. Where the stand-in changes from one level to the next,
 * the hole's shard is handed over, on the wire. A subgroup that would only reduce the inputs of
 * holes has no stand-ins and does nothing. A ring that a fault has broken may run as a line.
 *
 * Reduce-scatter and all-gather cut by blocks: a shard is the blocks of the positions whose digit
 * is its owner's, and a hole's block is padding. Broadcast scatters in place of reducing: in each
 * subgroup that has the data, its holder sends every shard to its owner, by the way that its own
 * shard will take in gathering.
 *
 * A broadcast with only RING and LINE levels is pipelined. There the holder sends its whole range
 * that way, so its subgroup has nothing to gather, and each piece moves on as soon as it arrives.
 *
 * A plan takes memory in proportion to the cores, whatever the number of transfers. */
#pragma once

#include <math.h>

#include <podsim/internal/integer.h>

#include "topology/collective/groups.h"
#include "topology/collective/permute.h"

static inline bool podsim_op_reduces(podsim_collective_op op) {
    return op == PODSIM_ALL_REDUCE || op == PODSIM_REDUCE_SCATTER;
}

/* Whether its blocks go straight to their ends, so that its plan needs no parts. */
static inline bool podsim_op_is_direct(podsim_collective_op op) {
    return op == PODSIM_ALL_TO_ALL || op == PODSIM_PERMUTE;
}

typedef enum {
    PODSIM_PATTERN_RING,    /* One arm, all the way round in rising order. */
    PODSIM_PATTERN_HALFWAY, /* Two arms round a ring; the rising one is the longer. */
    PODSIM_PATTERN_LINE,    /* Two arms, from the ends. */
    /* All-reduce and broadcast only. Nothing is cut: every position gets all values straight from
     * their holders, each rounded for the wire, and folds them in order. No gathering follows. */
    PODSIM_PATTERN_EXCHANGE
} podsim_pattern;

/* What the subgroups of a level span. */
typedef enum {
    PODSIM_SPANS_CHIPS, /* Any chips of one slice. */
    PODSIM_SPANS_CORES, /* Those of one chip. */
    PODSIM_SPANS_AXIS,  /* The chips along a whole axis of the group. */
    PODSIM_SPANS_SLICES
} podsim_level_span;

/* The members of a part's groups, in some order. An "index" is one into `cores`. */
typedef struct {
    int32_t group_count, positions; /* A group's positions run slice by slice. */
    int32_t *cores;                 /* [group][position]: the core there; or -1 - h for hole h. */
    int32_t hole_count;
    int32_t *holes; /* [hole]: its index. */
    /* The pod has several slices, all alike, each with the runs of positions of the first. */
    bool repeats_in_slices;
} podsim_member_order;

typedef struct {
    int32_t size;   /* At least 2. The sizes of a lane's levels multiply to its positions. */
    int32_t stride; /* In the lane's order, from one position of a subgroup to the next. */
    podsim_pattern pattern;
    podsim_level_span spans;
    /* NULL, or [subgroup][is_backward]: the digit at which a broken ring starts as a line; -1 if it
     * is whole. */
    const int32_t *line_starts;
    /* For a floor on the price: an index in a subgroup that a fault slows, if there is one; and if
     * subgroups interleave along an axis, that axis's stride. */
    int32_t sample, interleaving;
} podsim_level;

enum { PODSIM_MAX_LEVELS = 24, PODSIM_MAX_LANES = 12, PODSIM_MAX_PHASES = 6 };

typedef struct {
    double share;     /* Of the buffer. The shares of a part's lanes sum to 1. */
    bool is_backward; /* It is the lane before, with every digit counted against the order. */
    podsim_member_order order;
    const int32_t *stand_ins; /* [hole][level]: a core, or PODSIM_NO_CORE. */
    int32_t level_count;
    podsim_level levels[PODSIM_MAX_LEVELS];
} podsim_lane;

typedef struct {
    int32_t size;          /* Members in each group. */
    const int32_t *groups; /* For each group of a lane's order, its number in the plan. */
    int32_t slices;        /* That each group lies in. */
    int32_t lane_count;
    podsim_lane lanes[PODSIM_MAX_LANES];
} podsim_part;

/* The price of one phase, or of several that stream into each other, for a buffer of one byte. */
typedef struct {
    double latency_seconds, bandwidth_seconds;
    double *bytes; /* [resource] */
} podsim_phase;

struct podsim_plan {
    podsim_collective_op op;
    const char *algorithm;
    podsim_groups groups;
    podsim_pairs pairs; /* Of a permute. */
    /* Of a permute on a twisted pod: a block goes along x, then y, then z, if that is no longer. */
    bool is_dimension_ordered;
    int32_t part_count; /* A group of one core is in none. */
    podsim_part *parts;

    podsim_cost unit_cost; /* Of a buffer of one byte: a launch, and the sum of the phases. */
    int32_t link_count, resource_count;
    int32_t phase_count; /* 0 if no group has two cores. The last takes in any beyond the most. */
    podsim_phase phases[PODSIM_MAX_PHASES];
};

/* As podsim_plan_add_link_bytes, for every resource. */
void podsim_plan_add_resource_bytes(const podsim_plan *plan, double bytes, double *resource_bytes);

int32_t podsim_plan_level_count(const podsim_plan *plan); /* The most of any lane. */
bool podsim_plan_is_pipelined_broadcast(const podsim_plan *plan);

/* One line of a lane's grid. Digit d lies at index first + d * step. */
typedef struct {
    int32_t first, step, size;
    podsim_pattern pattern;
    int32_t start; /* A line runs from this digit on, modulo the size. Otherwise 0. */
} podsim_subgroup;

/* Subgroups are numbered by their lowest index. */
static inline int32_t podsim_level_subgroup_of(const podsim_level *level, int32_t index) {
    return index / (level->stride * level->size) * level->stride + index % level->stride;
}

static inline podsim_subgroup podsim_lane_subgroup(const podsim_lane *lane, int32_t level,
                                                   int32_t number) {
    const podsim_level *own = &lane->levels[level];
    podsim_subgroup s = {number / own->stride * own->stride * own->size + number % own->stride,
                         own->stride, own->size, own->pattern, 0};
    if (own->line_starts && own->line_starts[2 * number + lane->is_backward] >= 0) {
        s.pattern = PODSIM_PATTERN_LINE;
        s.start = own->line_starts[2 * number + lane->is_backward];
    }
    if (lane->is_backward) {
        s.first += (s.size - 1) * s.step;
        s.step = -s.step;
    }
    return s;
}

static inline int32_t podsim_lane_digit(const podsim_lane *lane, int32_t level, int32_t index) {
    const podsim_level *own = &lane->levels[level];
    int32_t digit = index / own->stride % own->size;
    return lane->is_backward ? own->size - 1 - digit : digit;
}

/* The core that acts for an index at a level, or PODSIM_NO_CORE. Level -1 is the input. */
static inline int32_t podsim_lane_core(const podsim_lane *lane, int32_t level, int32_t index) {
    int32_t core = lane->order.cores[index];
    if (core >= 0) return core;
    return level < 0 ? PODSIM_NO_CORE
                     : lane->stand_ins[(int64_t)(-1 - core) * lane->level_count + level];
}

/* Whether the shard that an index has from a level goes to another core for the next. */
static inline bool podsim_lane_hands_over(const podsim_lane *lane, int32_t level, int32_t index) {
    int32_t core = podsim_lane_core(lane, level, index);
    return core != PODSIM_NO_CORE && level + 1 < lane->level_count &&
           core != podsim_lane_core(lane, level + 1, index);
}

/* How many positions lie on the rising arm of a shard: owner - length, ..., owner - 1, modulo the
 * size. The rest lie on the falling arm, which ends at owner + 1. Each computes
 * combine(received, own); the owner does so with the rising arm first. */
static inline int32_t podsim_subgroup_rising_arm(podsim_subgroup subgroup, int32_t owner) {
    switch (subgroup.pattern) {
    case PODSIM_PATTERN_HALFWAY: return subgroup.size / 2;
    case PODSIM_PATTERN_LINE:
        return owner - subgroup.start + (owner < subgroup.start ? subgroup.size : 0);
    default: return subgroup.size - 1;
    }
}

/* The unit in which `length` elements are cut into `pieces`. An all-reduce cuts long ranges at
 * whole vectors of a TPU, which also keeps the host's loops aligned. */
static inline int64_t podsim_plan_grain(const podsim_plan *plan, int64_t length, int32_t pieces) {
    enum { VECTOR = 128, FEWEST_IN_A_PIECE = 2 };
    bool is_long = length / pieces / VECTOR >= FEWEST_IN_A_PIECE;
    return plan->op == PODSIM_ALL_REDUCE && is_long ? VECTOR : 1;
}

/* What the position of digit `owner` carries out of a level, of the range that it brought. */
static inline podsim_range podsim_plan_shard(const podsim_plan *plan, const podsim_level *level,
                                             podsim_range range, int32_t owner) {
    if (level->pattern == PODSIM_PATTERN_EXCHANGE) return range;
    int64_t length = podsim_range_length(range),
            grain = podsim_plan_grain(plan, length, level->size);
    podsim_range shard = podsim_share(podsim_ceil_div(length, grain), level->size, owner);
    return (podsim_range){range.begin + shard.begin * grain,
                          range.begin + PODSIM_MIN(shard.end * grain, length)};
}

/* A lane's range of `count` elements. All-reduce and broadcast cut the whole buffer so;
 * reduce-scatter and all-gather cut every member's block. */
podsim_range podsim_plan_lane_range(const podsim_plan *plan, const podsim_part *part, int32_t lane,
                                    int64_t count);
