/* A plan spelled out as its single transfers, written from the prose of plan.h and sharing no code
 * with the pricing or the executor.
 *
 * Every member has one buffer of `count` elements, and block m is podsim_share(count, size, m).
 * All-gather starts with member m's input in its block m; reduce-scatter leaves its result there.
 * A member's buffer has the number of its entry in the plan's groups. Each stand-in has a further
 * buffer for each of its holes, which starts as the identity; so values can only pass from one core
 * to another by a transfer.
 *
 * To interpret a step, take wire(source range) of all its transfers first, then apply them in the
 * order listed. A transfer from a core to itself crosses no link: it rounds a value for the wire
 * where the others get it so rounded. */
#pragma once

#include <podsim/internal/list.h>

#include "topology/collective/plan.h"

typedef enum {
    TEST_COPY,   /* own = received */
    TEST_REDUCE, /* own = combine(received, own) */
    TEST_APPEND, /* own = combine(own, received) */
    TEST_PADDING /* Takes room on the links, and is thrown away. */
} test_action;

typedef struct {
    /* Transfers are sorted by these three: the levels rise, and then fall while gathering. */
    bool gathers;
    int32_t level, step;
    int32_t subgroup; /* Numbered through the level. */
    int32_t chain;    /* Transfers of one chain follow each other; those of one step go together. */
    bool is_handover;
    int32_t from, to; /* Buffers. */
    int32_t from_core, to_core;
    podsim_range range; /* In the sender's buffer. It may be empty. */
    int64_t to_begin;   /* In the receiver's: range.begin, except in an all-to-all. */
    test_action action;
} test_transfer;

typedef struct {
    PODSIM_LIST(test_transfer) list;                   /* The caller frees its items. */
    int32_t buffer_count, chain_count, subgroup_count; /* The last is the most of a level. */
} test_transfers;

/* For an all-to-all every group's size must divide `count`. */
test_transfers test_transfers_of(const podsim_plan *plan, int64_t count);

/* The index after the last transfer of the step that starts at index `first`. */
int64_t test_transfers_step_end(const test_transfers *transfers, int64_t first);

/* The least multiple of every group's size that is at least `count`. */
int64_t test_whole_blocks(const podsim_groups *groups, int64_t count);
