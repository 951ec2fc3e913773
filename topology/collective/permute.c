#include "topology/collective/permute.h"

#include <podsim/internal/fail.h>

/* The pairs entered so far. Both arrays are [member], with -1 for nobody. */
typedef struct {
    int32_t size, *targets, *sources;
} pair_table;

/* Its sources are NULL without memory. */
static pair_table blank_table(int32_t size, int32_t *targets, podsim_arena *arena) {
    const pair_table table = {size, targets, targets ? PODSIM_NEW(arena, int32_t, size) : NULL};
    for (int32_t m = 0; table.sources && m < size; m++) targets[m] = table.sources[m] = -1;
    return table;
}

static podsim_status enter(const pair_table *table, int32_t source, int32_t target,
                           podsim_error *err) {
    if (PODSIM_MIN(source, target) < 0 || PODSIM_MAX(source, target) >= table->size)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "the pair %d,%d lies outside a group, whose members are 0 to %d", source,
                           target, table->size - 1);
    if (table->targets[source] >= 0 || table->sources[target] >= 0)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "the pair %d,%d repeats a source or a target; each member may send once "
                           "and receive once",
                           source, target);
    table->targets[source] = target;
    table->sources[target] = source;
    return PODSIM_OK;
}

podsim_status podsim_targets_from_pairs(const int32_t *pairs, int32_t count, int32_t size,
                                        int32_t *targets, podsim_error *err) {
    podsim_arena scratch = {0};
    const pair_table table = blank_table(size, targets, &scratch);
    podsim_status status = table.sources ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err);
    for (int64_t i = 0; i < count && !status; i++)
        status = enter(&table, pairs[2 * i], pairs[2 * i + 1], err);
    podsim_arena_release(scratch);
    return status;
}

podsim_status podsim_pairs_make(const podsim_collective *collective, int32_t size,
                                podsim_arena *arena, podsim_pairs *pairs, podsim_error *err) {
    *pairs = (podsim_pairs){0};
    if (collective->op != PODSIM_PERMUTE) return PODSIM_OK;
    pairs->shift = collective->shift;
    if (!collective->targets) return PODSIM_OK;
    const pair_table table = blank_table(size, PODSIM_NEW(arena, int32_t, size), arena);
    if (!table.sources) return PODSIM_OUT_OF_MEMORY(err);
    for (int32_t member = 0; member < size; member++)
        if (collective->targets[member] != -1)
            PODSIM_TRY(enter(&table, member, collective->targets[member], err));
    *pairs = (podsim_pairs){0, table.targets, table.sources};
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
