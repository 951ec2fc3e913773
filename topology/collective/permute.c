#include "topology/collective/permute.h"

#include <podsim/internal/fail.h>

podsim_status podsim_pairs_make(const podsim_collective *collective, int32_t size,
                                podsim_arena *arena, podsim_pairs *pairs, podsim_error *err) {
    *pairs = (podsim_pairs){0};
    if (collective->op != PODSIM_PERMUTE) return PODSIM_OK;
    pairs->shift = collective->shift;
    if (!collective->targets) return PODSIM_OK;
    int32_t *targets = podsim_arena_copy(arena, collective->targets, size, sizeof *targets);
    int32_t *sources = PODSIM_NEW(arena, int32_t, size);
    if (!targets || !sources) return PODSIM_OUT_OF_MEMORY(err);
    for (int32_t member = 0; member < size; member++) sources[member] = -1;
    for (int32_t member = 0; member < size; member++) {
        int32_t target = targets[member];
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
    *pairs = (podsim_pairs){0, targets, sources};
    return PODSIM_OK;
}

bool podsim_pairs_match(const podsim_pairs *pairs, const podsim_collective *collective,
                        int32_t size) {
    if (collective->op != PODSIM_PERMUTE) return true;
    if (!pairs->targets || !collective->targets)
        return pairs->targets == collective->targets && pairs->shift == collective->shift;
    return memcmp(pairs->targets, collective->targets, (size_t)size * sizeof *pairs->targets) == 0;
}

uint64_t podsim_pairs_hash(const podsim_collective *collective, int32_t size) {
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    if (collective->op != PODSIM_PERMUTE) return 0;
    if (!collective->targets) return (uint32_t)collective->shift * golden_ratio;
    uint64_t hash = 0;
    for (int32_t i = 0; i < size; i++)
        hash = (hash ^ (uint32_t)collective->targets[i]) * golden_ratio;
    return hash;
}

static int32_t partner(const int32_t *listed, int32_t shift, int32_t size, int32_t member) {
    if (!listed) return (member + shift + size) % size;
    return listed[member] < size ? listed[member] : -1;
}

int32_t podsim_pairs_target(const podsim_pairs *pairs, int32_t size, int32_t member) {
    return partner(pairs->targets, pairs->shift % size, size, member);
}

int32_t podsim_pairs_source(const podsim_pairs *pairs, int32_t size, int32_t member) {
    return partner(pairs->sources, -(pairs->shift % size), size, member);
}

int32_t podsim_pairs_first_sender(const podsim_pairs *pairs, int32_t size) {
    for (int32_t member = 0; member < size; member++) {
        const int32_t target = podsim_pairs_target(pairs, size, member);
        if (target >= 0 && target != member) return member;
    }
    return -1;
}
