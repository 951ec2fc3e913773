#include "topology/collective/permute.h"

#include <podsim/internal/fail.h>

static int32_t target_of(const podsim_collective *collective, int32_t size, int32_t member) {
    if (collective->targets) return collective->targets[member];
    return (member + collective->shift % size + size) % size;
}

podsim_status podsim_pairs_make(const podsim_collective *collective, int32_t size,
                                podsim_arena *arena, podsim_pairs *pairs, podsim_error *err) {
    *pairs = (podsim_pairs){0};
    if (collective->op != PODSIM_PERMUTE) return PODSIM_OK;
    int32_t *targets = PODSIM_NEW(arena, int32_t, size),
            *sources = PODSIM_NEW(arena, int32_t, size);
    if (!targets || !sources) return PODSIM_OUT_OF_MEMORY(err);
    for (int32_t member = 0; member < size; member++) sources[member] = -1;
    for (int32_t member = 0; member < size; member++) {
        int32_t target = targets[member] = target_of(collective, size, member);
        if (target == -1) continue;
        if (target < 0 || target >= size)
            return PODSIM_FAIL(err, PODSIM_EINPUT,
                               "member %d sends to %d, but the members of a group are 0 to %d",
                               member, target, size - 1);
        if (sources[target] >= 0)
            return PODSIM_FAIL(err, PODSIM_EINPUT,
                               "members %d and %d both send to %d; in a permute each member "
                               "receives from at most one",
                               sources[target], member, target);
        sources[target] = member;
    }
    *pairs = (podsim_pairs){targets, sources};
    return PODSIM_OK;
}

bool podsim_pairs_match(podsim_pairs pairs, const podsim_collective *collective, int32_t size) {
    for (int32_t member = 0; pairs.targets && member < size; member++)
        if (pairs.targets[member] != target_of(collective, size, member)) return false;
    return true;
}
