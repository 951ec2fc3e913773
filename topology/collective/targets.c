#include "topology/collective/targets.h"

#include <stdlib.h>

#include <podsim/internal/fail.h>

podsim_status podsim_targets_from_pairs(const int32_t *pairs, int32_t count, int32_t size,
                                        int32_t *targets, podsim_error *err) {
    podsim_status status = PODSIM_OK;
    bool *receives = calloc((size_t)size, sizeof *receives);
    if (!receives) return PODSIM_OUT_OF_MEMORY(err);
    for (int32_t member = 0; member < size; member++) targets[member] = -1;
    for (const int32_t *pair = pairs; pair < pairs + 2 * (int64_t)count; pair += 2) {
        int32_t source = pair[0], target = pair[1];
        PODSIM_REQUIRE(source >= 0 && source < size && target >= 0 && target < size, err,
                       PODSIM_EINPUT,
                       "the pair %d,%d lies outside a group, whose members are 0 to %d", source,
                       target, size - 1);
        PODSIM_REQUIRE(targets[source] < 0 && !receives[target], err, PODSIM_EINPUT,
                       "the pair %d,%d repeats a source or a target; each member may send once and "
                       "receive once",
                       source, target);
        targets[source] = target;
        receives[target] = true;
    }
done:
    free(receives);
    return status;
}
