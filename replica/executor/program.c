#include "replica/executor/program.h"

#include <assert.h>

#include <podsim/internal/fail.h>

/* From this many elements on, a message of its own costs less than packing and unpacking. */
enum { LONG_COPY = 8192 };

/* NULL if there is no memory for it. */
static podsim_step *step_at(podsim_program *program, int64_t step) {
    while (program->steps.count <= step && !program->steps.failed)
        PODSIM_APPEND(&program->steps, (podsim_step){0});
    return program->steps.failed ? NULL : &program->steps.items[step];
}

static bool follows(podsim_place earlier, int64_t count, podsim_place later) {
    return later.space == earlier.space &&
           (later.space == PODSIM_NOWHERE ||
            (later.index == earlier.index && later.offset == earlier.offset + count));
}

static inline bool is_in_place_or_apart(podsim_place out, podsim_place operand) {
    return out.space == PODSIM_NOWHERE || operand.space != out.space ||
           operand.index != out.index || operand.offset == out.offset;
}

/* A move that continues the last one in all three of its buffers is joined to it. */
void podsim_program_move(podsim_program *program, int64_t step, podsim_move move) {
    podsim_step *in = move.count > 0 ? step_at(program, step) : NULL;
    if (!in) return;
    assert(is_in_place_or_apart(move.out, move.received));
    assert(is_in_place_or_apart(move.out, move.own));
    podsim_move *last = in->moves.count ? &in->moves.items[in->moves.count - 1] : NULL;
    if (last && last->on_wire == move.on_wire && follows(last->out, last->count, move.out) &&
        follows(last->received, last->count, move.received) &&
        follows(last->own, last->count, move.own))
        last->count += move.count;
    else
        PODSIM_APPEND(&in->moves, move);
}

static podsim_place reserve(podsim_messages *messages, podsim_space box, int peer, int64_t count) {
    int64_t index = messages->count - 1;
    while (index >= 0 &&
           (messages->items[index].peer != peer || messages->items[index].place.space != box))
        index--;
    if (index < 0) {
        index = messages->count;
        PODSIM_APPEND(messages, (podsim_message){.peer = peer, .place.space = box});
        if (messages->failed) return (podsim_place){0};
    }
    messages->items[index].count += count;
    return (podsim_place){box, (int32_t)index, messages->items[index].count - count};
}

podsim_place podsim_program_send(podsim_program *program, int64_t step, int peer, int64_t count) {
    podsim_step *in = step_at(program, step);
    return in ? reserve(&in->sends, PODSIM_IN_OUTBOX, peer, count) : (podsim_place){0};
}

podsim_place podsim_program_receive(podsim_program *program, int64_t step, int peer,
                                    int64_t count) {
    podsim_step *in = step_at(program, step);
    return in ? reserve(&in->receives, PODSIM_IN_INBOX, peer, count) : (podsim_place){0};
}

podsim_place podsim_program_work(podsim_program *program, int64_t count) {
    int32_t index = (int32_t)program->work_starts.count;
    PODSIM_APPEND(&program->work_starts, program->work_length);
    program->work_length += count;
    return (podsim_place){PODSIM_IN_WORK, index, 0};
}

void podsim_program_copy(podsim_program *program, int64_t step, int from_rank, podsim_place from,
                         int to_rank, podsim_move arrival) {
    int rank = podsim_comm_rank(program->hosting->comm);
    if (arrival.count == 0 || (rank != from_rank && rank != to_rank)) return;
    if (arrival.count >= LONG_COPY && from.space == PODSIM_IN_RESULT) {
        bool sends = rank == from_rank;
        podsim_step *in = step_at(program, sends ? step : step + 1);
        podsim_message message = {sends ? to_rank : from_rank, arrival.count,
                                  sends ? from : arrival.out};
        if (in) PODSIM_APPEND(sends ? &in->sends : &in->receives, message);
    } else if (to_rank == rank) {
        arrival.own = from_rank == rank
                          ? from
                          : podsim_program_receive(program, step + 1, from_rank, arrival.count);
        podsim_program_move(program, step + 1, arrival);
    } else {
        podsim_place out = podsim_program_send(program, step, to_rank, arrival.count);
        podsim_program_move(program, step,
                            (podsim_move){.out = out, .own = from, .count = arrival.count});
    }
}

static void number_results(podsim_program *program) {
    const podsim_plan *plan = program->plan;
    bool shared = plan->op == PODSIM_ALL_REDUCE || plan->op == PODSIM_ALL_GATHER ||
                  plan->op == PODSIM_BROADCAST;
    for (int32_t group = 0; group < plan->groups.count; group++) {
        bool any = false;
        for (int32_t member = 0; member < plan->groups.size; member++) {
            int32_t hosted =
                podsim_program_hosted(program, podsim_program_slot(program, group, member));
            if (hosted < 0) continue;
            program->result_count += !shared || !any;
            program->result_of_core[hosted] = program->result_count - 1;
            any = true;
        }
    }
}

static void keep_inputs(podsim_program *program) {
    for (int32_t core = 0; core < program->hosting->count; core++)
        podsim_program_move(
            program, 0,
            (podsim_move){.out = {PODSIM_IN_RESULT, program->result_of_core[core], 0},
                          .own = {PODSIM_IN_INPUT, core, 0},
                          .count = program->count});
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
        .result_length = plan->op == PODSIM_REDUCE_SCATTER ? count / plan->groups.size : count,
    };
    program->result_of_core = PODSIM_NEW(&program->arena, int32_t, hosting->count);
    if (!program->result_of_core) return PODSIM_OUT_OF_MEMORY(err);
    number_results(program);
    if (plan->groups.size == 1)
        keep_inputs(program);
    else if (plan->op == PODSIM_ALL_REDUCE || plan->op == PODSIM_REDUCE_SCATTER)
        podsim_program_compile_reduction(program);
    else
        podsim_program_compile_copies(program);

    bool whole = !program->arena.failed && !program->steps.failed && !program->work_starts.failed;
    for (int64_t i = 0; i < program->steps.count && whole; i++) {
        podsim_step *step = &program->steps.items[i];
        whole = lay_out(program, &step->receives, &program->inbox_length) &&
                lay_out(program, &step->sends, &program->outbox_length) && !step->moves.failed;
    }
    return whole ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err);
}

void podsim_program_release(podsim_program *program) {
    for (int64_t i = 0; i < program->steps.count; i++) {
        free(program->steps.items[i].receives.items);
        free(program->steps.items[i].sends.items);
        free(program->steps.items[i].moves.items);
    }
    free(program->steps.items);
    free(program->work_starts.items);
    podsim_arena_release(program->arena);
}
