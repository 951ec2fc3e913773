#include "replica/executor/gather.h"

/* Every block is rounded for the wire, the one that stays at home too, so that all agree. */
static void fill_result(podsim_program *program, int32_t group, int32_t slot) {
    const podsim_hosting *hosting = program->hosting;
    int32_t size = podsim_groups_size_of(&program->plan->groups, group);
    int32_t target = podsim_hosting_find(hosting, slot);
    int32_t result = target < 0 ? 0 : program->result_of_core[target];
    int64_t block = program->count / size;
    for (int32_t member = 0; member < size; member++) {
        int32_t from = podsim_program_slot(program, group, member);
        podsim_place input = {PODSIM_IN_INPUT, podsim_hosting_find(hosting, from), 0};
        if (input.index < 0 && target < 0) continue;
        podsim_move arrival = {.out = {PODSIM_IN_RESULT, result, member * block},
                               .count = block,
                               .is_own_on_wire = true};
        podsim_program_copy(program, 0, podsim_hosting_rank(hosting, from), input,
                            podsim_hosting_rank(hosting, slot), arrival);
    }
}

void podsim_compile_gather(podsim_program *program) {
    const podsim_groups *groups = &program->plan->groups;
    /* By rank: one more than the last group whose result it was given. */
    int32_t *served =
        PODSIM_NEW(&program->arena, int32_t, podsim_comm_size(program->hosting->comm));
    if (!served) return;
    for (int32_t group = 0; group < groups->count; group++)
        for (int32_t member = 0, size = podsim_groups_size_of(groups, group);
             size > 1 && member < size; member++) {
            int32_t slot = podsim_program_slot(program, group, member);
            int rank = podsim_hosting_rank(program->hosting, slot);
            if (served[rank] <= group) fill_result(program, group, slot);
            served[rank] = group + 1;
        }
}
