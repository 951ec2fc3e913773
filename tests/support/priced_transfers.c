/* A pipelined broadcast's transfers, written from the prose of plan.h. */
#include "tests/support/check.h"
#include "tests/support/transfers.h"

/* The level of a gathering transfer; -1 for one that scatters. */
static int32_t gathered_level(const test_transfer *transfer) {
    return transfer->phase < PODSIM_MAX_LEVELS ? -1 : 2 * PODSIM_MAX_LEVELS - 1 - transfer->phase;
}

static int32_t position_of(const podsim_plan *plan, const test_transfer *transfer, int32_t member) {
    const int32_t *order = plan->lanes[transfer->lane].order;
    int32_t position = 0;
    while (order[transfer->group * plan->groups.size + position] != member) position++;
    return position;
}

/* Whether a gathering transfer lies in a team that has the root's digits above its level. */
static bool is_in_holding_team(const podsim_plan *plan, const test_transfer *transfer) {
    int32_t span = 1;
    for (int32_t l = 0; l <= gathered_level(transfer); l++)
        span *= plan->lanes[transfer->lane].levels[l].size;
    return position_of(plan, transfer, transfer->to) / span ==
           position_of(plan, transfer, 0) / span;
}

/* Makes a scattering transfer that reaches its shard's owner carry the holder's whole range.
 * Returns false for one whose shard goes farther. */
static bool widen(const podsim_plan *plan, int64_t count, test_transfer *transfer) {
    podsim_range held = {0}, shard = podsim_plan_lane_range(plan, transfer->lane, count);
    int32_t digits = position_of(plan, transfer, transfer->to);
    for (int32_t l = 0; l <= transfer->phase; l++) {
        podsim_level level = plan->lanes[transfer->lane].levels[l];
        held = shard;
        shard = podsim_plan_shard(plan, level, held, digits % level.size);
        digits /= level.size;
    }
    if (transfer->range.begin != shard.begin || transfer->range.end != shard.end) return false;
    transfer->range = held;
    transfer->to_begin = held.begin;
    return true;
}

test_transfers test_priced_transfers_of(const podsim_plan *plan, int64_t count) {
    test_transfers all = test_transfers_of(plan, count);
    if (!podsim_plan_is_pipelined(plan)) return all;
    int64_t kept = 0;
    for (int64_t i = 0; i < all.count; i++) {
        test_transfer transfer = all.items[i];
        if (gathered_level(&transfer) < 0 ? widen(plan, count, &transfer)
                                          : !is_in_holding_team(plan, &transfer))
            all.items[kept++] = transfer;
    }
    all.count = kept;
    return all;
}
