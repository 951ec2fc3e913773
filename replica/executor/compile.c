#include "replica/executor/compile.h"

#include <podsim/internal/fail.h>

#include "replica/executor/copies.h"
#include "replica/executor/reduction.h"

static void number_results(podsim_program *program) {
    const podsim_plan *plan = program->plan;
    for (int32_t group = 0; group < plan->groups.count; group++) {
        bool any = false;
        for (int32_t member = 0, size = podsim_groups_size_of(&plan->groups, group); member < size;
             member++) {
            int32_t hosted =
                podsim_hosting_find(program->hosting, podsim_program_slot(program, group, member));
            if (hosted < 0) continue;
            program->result_count += !podsim_program_shares_results(program) || !any;
            program->result_of_core[hosted] = program->result_count - 1;
            any = true;
        }
    }
}

/* A group of one core keeps its input, unless a permute has it send to nobody. */
static void keep_lone_inputs(podsim_program *program) {
    if (program->plan->op == PODSIM_PERMUTE && podsim_pairs_source(&program->plan->pairs, 1, 0) < 0)
        return;
    for (int32_t group = 0; group < program->plan->groups.count; group++) {
        int32_t core =
            podsim_hosting_find(program->hosting, podsim_program_slot(program, group, 0));
        if (core < 0 || podsim_groups_size_of(&program->plan->groups, group) > 1) continue;
        podsim_program_move(
            program, 0,
            (podsim_move){.out = {PODSIM_IN_RESULT, program->result_of_core[core], 0},
                          .own = {PODSIM_IN_INPUT, core, 0},
                          .count = program->count});
    }
}

static int64_t longest_result(const podsim_plan *plan, int64_t count) {
    if (plan->op != PODSIM_REDUCE_SCATTER) return count;
    int32_t least = plan->groups.size;
    for (int32_t group = 0; group < plan->groups.count; group++) {
        int32_t size = podsim_groups_size_of(&plan->groups, group);
        least = PODSIM_MIN(least, size);
    }
    return count / least;
}

/* Gives the messages their offsets in a box. Returns false if the list is incomplete. */
static bool lay_out(podsim_program *program, podsim_messages *messages, int64_t *box_length) {
    int64_t length = 0;
    for (int64_t i = 0; i < messages->count; i++) {
        program->longest_message = PODSIM_MAX(program->longest_message, messages->items[i].count);
        if (messages->items[i].place.space == PODSIM_IN_RESULT) continue;
        messages->items[i].place.offset = length;
        length += messages->items[i].count;
    }
    *box_length = PODSIM_MAX(*box_length, length);
    program->most_messages = PODSIM_MAX(program->most_messages, messages->count);
    return !messages->failed;
}

podsim_status podsim_program_compile(podsim_program *program, const podsim_hosting *hosting,
                                     const podsim_plan *plan, int64_t count, podsim_error *err) {
    *program = (podsim_program){
        .hosting = hosting,
        .plan = plan,
        .count = count,
        .result_length = longest_result(plan, count),
    };
    program->result_of_core = PODSIM_NEW(&program->arena, int32_t, hosting->count);
    if (!program->result_of_core) return PODSIM_OUT_OF_MEMORY(err);
    number_results(program);
    keep_lone_inputs(program);
    if (podsim_op_reduces(plan->op))
        podsim_compile_reduction(program);
    else
        podsim_compile_copies(program);

    bool whole = !program->arena.failed && !program->rounds.failed && !program->work_starts.failed;
    for (int64_t i = 0; i < program->rounds.count && whole; i++) {
        podsim_round *round = &program->rounds.items[i];
        whole = lay_out(program, &round->receives, &program->inbox_length) &&
                lay_out(program, &round->sends, &program->outbox_length) && !round->moves.failed;
    }
    return whole ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err);
}
