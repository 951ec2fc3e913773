#include "topology/collective/algorithms/registry.h"

#include <podsim/internal/text.h>

#define NAME(name, draft, ops, uses, guess) #name,
#define ROW(name, draft, ops, uses, guess) {podsim_draft_##draft, ops, PODSIM_USES_##uses, guess},

static const char *const choices[] = {"auto", PODSIM_ALGORITHMS(NAME) "direct"};
static const podsim_algorithm algorithms[PODSIM_ALGORITHM_COUNT] = {PODSIM_ALGORITHMS(ROW)};

const podsim_algorithm *podsim_algorithm_at(size_t index) {
    return &algorithms[index];
}

podsim_names podsim_algorithm_choices(void) {
    return PODSIM_NAMES(choices);
}

const char *podsim_algorithm_name(size_t index) {
    return index < PODSIM_ALGORITHM_COUNT ? choices[index + 1] : NULL;
}

bool podsim_algorithm_does(size_t index, podsim_collective_op op) {
    if (index >= PODSIM_ALGORITHM_COUNT || !podsim_collective_op_name(op)) return false;
    return index == PODSIM_ALGORITHM_DIRECT ? podsim_op_is_direct(op)
                                            : algorithms[index].ops >> op & 1;
}

static podsim_status refuse_op(const podsim_collective *collective, podsim_error *err) {
    char able[256] = "auto";
    for (size_t i = 0; i < PODSIM_ALGORITHM_COUNT; i++) {
        if (podsim_algorithm_does(i, collective->op))
            PODSIM_APPEND_TEXT(able, ", %s", podsim_algorithm_name(i));
    }
    return PODSIM_REFUSE(err, "collectives.algorithm", "'%s' does not do %s; use one of: %s",
                         collective->algorithm, podsim_collective_op_name(collective->op), able);
}

podsim_status podsim_algorithms_allowed(const podsim_collective *collective, uint32_t *allowed,
                                        podsim_error *err) {
    int choice = 0;
    if (collective->algorithm)
        PODSIM_TRY(podsim_names_find(PODSIM_NAMES(choices), "algorithm", collective->algorithm,
                                     &choice, err));
    *allowed = 0;
    for (size_t i = 0; i < PODSIM_ALGORITHM_COUNT; i++)
        *allowed |= (uint32_t)podsim_algorithm_does(i, collective->op) << i;
    const uint32_t named = choice ? 1U << (choice - 1) : 0;
    if (named && !(*allowed & named) && !collective->or_fastest) return refuse_op(collective, err);
    /* A second name for an algorithm need not be tried. */
    *allowed = *allowed & named ? named : *allowed & ~(1U << PODSIM_ALGORITHM_nested_rings);
    return PODSIM_OK;
}
