#include "replica/executor/program.h"

#include <assert.h>

/* From this many elements on, a message of its own costs less than packing and unpacking. */
enum { LONG_COPY = 8192 };

/* NULL if there is no memory for it. */
static podsim_round *round_at(podsim_program *program, int64_t round) {
    while (program->rounds.count <= round && !program->rounds.failed)
        PODSIM_APPEND(&program->rounds, (podsim_round){0});
    return program->rounds.failed ? NULL : &program->rounds.items[round];
}

static bool follows(podsim_place earlier, int64_t count, podsim_place later) {
    return later.space == earlier.space &&
           (later.space == PODSIM_NOWHERE ||
            (later.index == earlier.index && later.offset == earlier.offset + count));
}

#ifndef NDEBUG
static bool is_in_place_or_apart(podsim_place out, podsim_place operand) {
    return out.space == PODSIM_NOWHERE || operand.space != out.space ||
           operand.index != out.index || operand.offset == out.offset;
}
#endif

/* A move that continues the last one in all three of its buffers is joined to it. */
void podsim_program_move(podsim_program *program, int64_t round, podsim_move move) {
    podsim_round *in = move.count > 0 ? round_at(program, round) : NULL;
    if (!in) return;
    assert(is_in_place_or_apart(move.out, move.received));
    assert(is_in_place_or_apart(move.out, move.own));
    podsim_move *last = in->moves.count ? &in->moves.items[in->moves.count - 1] : NULL;
    if (last && last->is_received_on_wire == move.is_received_on_wire &&
        last->is_own_on_wire == move.is_own_on_wire && follows(last->out, last->count, move.out) &&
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

podsim_place podsim_program_send(podsim_program *program, int64_t round, int peer, int64_t count) {
    podsim_round *in = round_at(program, round);
    return in ? reserve(&in->sends, PODSIM_IN_OUTBOX, peer, count) : (podsim_place){0};
}

podsim_place podsim_program_receive(podsim_program *program, int64_t round, int peer,
                                    int64_t count) {
    podsim_round *in = round_at(program, round);
    return in ? reserve(&in->receives, PODSIM_IN_INBOX, peer, count) : (podsim_place){0};
}

podsim_place podsim_program_work(podsim_program *program, int64_t count) {
    int32_t index = (int32_t)program->work_starts.count;
    PODSIM_APPEND(&program->work_starts, program->work_length);
    program->work_length += count;
    return (podsim_place){PODSIM_IN_WORK, index, 0};
}

void podsim_program_copy(podsim_program *program, int64_t round, int from_rank, podsim_place from,
                         int to_rank, podsim_move arrival) {
    int rank = podsim_comm_rank(program->hosting->comm);
    if (arrival.count == 0 || (rank != from_rank && rank != to_rank)) return;
    if (arrival.count >= LONG_COPY && from.space == PODSIM_IN_RESULT) {
        bool sends = rank == from_rank;
        podsim_round *in = round_at(program, sends ? round : round + 1);
        podsim_message message = {sends ? to_rank : from_rank, arrival.count,
                                  sends ? from : arrival.out};
        if (in) PODSIM_APPEND(sends ? &in->sends : &in->receives, message);
    } else if (to_rank == rank) {
        arrival.own = from_rank == rank
                          ? from
                          : podsim_program_receive(program, round + 1, from_rank, arrival.count);
        podsim_program_move(program, round + 1, arrival);
    } else {
        podsim_place out = podsim_program_send(program, round, to_rank, arrival.count);
        podsim_program_move(program, round,
                            (podsim_move){.out = out, .own = from, .count = arrival.count});
    }
}

void podsim_program_release(podsim_program *program) {
    for (int64_t i = 0; i < program->rounds.count; i++) {
        free(program->rounds.items[i].receives.items);
        free(program->rounds.items[i].sends.items);
        free(program->rounds.items[i].moves.items);
    }
    free(program->rounds.items);
    free(program->work_starts.items);
    podsim_arena_release(program->arena);
}
