/* A plan spelled out as its single transfers, written from the prose of plan.h and sharing no code
 * with the pricing or the executor.
 *
 * Every member has one buffer of `count` elements, and block m is podsim_share(count, size, m).
 * All-gather starts with member m's input in its block m; reduce-scatter leaves its result there.
 *
 * To interpret a step, take wire(source range) of all its transfers first, then apply them in the
 * order listed. A transfer from a member to itself crosses no link: it rounds a value for the wire
 * where the others get it so rounded. */
#pragma once

#include <podsim/internal/list.h>

#include "topology/collective/plan.h"

typedef enum {
    TEST_COPY,   /* own = received */
    TEST_REDUCE, /* own = combine(received, own) */
    TEST_APPEND  /* own = combine(own, received) */
} test_action;

typedef struct {
    int32_t phase, step; /* Transfers are sorted by these two; steps count from 0 in each phase. */
    int32_t lane, group;
    int32_t from, to;   /* Member numbers. */
    podsim_range range; /* In the sender's buffer. It may be empty. */
    int64_t to_begin;   /* In the receiver's: range.begin, except in an all-to-all. */
    test_action action;
} test_transfer;

typedef PODSIM_LIST(test_transfer) test_transfers;

/* For an all-to-all the group size must divide `count`. The caller frees .items. */
test_transfers test_transfers_of(const podsim_plan *plan, int64_t count);

/* Those that a plan is priced by: the same, unless it is a pipelined broadcast, whose transfers
 * leave the same values. */
test_transfers test_priced_transfers_of(const podsim_plan *plan, int64_t count);

/* The index after the last transfer of the step that starts at index `first`. */
int64_t test_transfers_step_end(const test_transfers *transfers, int64_t first);
