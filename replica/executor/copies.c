#include "replica/executor/copies.h"

/* Every block is rounded for the wire, the one that stays at home too, so that all agree. */
static void copy_block(podsim_program *program, int32_t from_slot, int64_t from_offset,
                       int32_t to_slot, int64_t to_offset, int64_t count) {
    const podsim_hosting *hosting = program->hosting;
    int32_t source = podsim_hosting_find(hosting, from_slot);
    int32_t target = podsim_hosting_find(hosting, to_slot);
    if (source < 0 && target < 0) return;
    podsim_place out = {PODSIM_IN_RESULT, target < 0 ? 0 : program->result_of_core[target],
                        to_offset};
    podsim_program_copy(program, 0, podsim_hosting_rank(hosting, from_slot),
                        (podsim_place){PODSIM_IN_INPUT, source, from_offset},
                        podsim_hosting_rank(hosting, to_slot),
                        (podsim_move){.out = out, .count = count, .is_own_on_wire = true});
}

static void fill_result(podsim_program *program, int32_t group, int32_t member) {
    const podsim_plan *plan = program->plan;
    int32_t size = podsim_groups_size_of(&plan->groups, group),
            slot = podsim_program_slot(program, group, member);
    if (plan->op == PODSIM_BROADCAST || plan->op == PODSIM_PERMUTE) {
        int32_t from =
            plan->op == PODSIM_PERMUTE ? podsim_pairs_source(&plan->pairs, size, member) : 0;
        if (from < 0) return; /* Results start as zeros. */
        copy_block(program, podsim_program_slot(program, group, from), 0, slot, 0, program->count);
        return;
    }
    int64_t block = program->count / size;
    for (int32_t from = 0; from < size; from++)
        copy_block(program, podsim_program_slot(program, group, from),
                   plan->op == PODSIM_ALL_TO_ALL ? member * block : 0, slot, from * block, block);
}

void podsim_compile_copies(podsim_program *program) {
    const podsim_plan *plan = program->plan;
    bool shared = podsim_program_shares_results(program);
    /* By rank: one more than the last group whose result it was given. */
    int32_t *served =
        PODSIM_NEW(&program->arena, int32_t, podsim_comm_size(program->hosting->comm));
    if (!served) return;
    for (int32_t group = 0; group < plan->groups.count; group++)
        for (int32_t member = 0, size = podsim_groups_size_of(&plan->groups, group);
             size > 1 && member < size; member++) {
            int rank =
                podsim_hosting_rank(program->hosting, podsim_program_slot(program, group, member));
            if (!shared || served[rank] <= group) fill_result(program, group, member);
            served[rank] = group + 1;
        }
}
