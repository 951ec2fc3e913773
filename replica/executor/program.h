/* One rank's part of a plan, as a list of rounds. A round waits for its messages, works through
 * its moves, and sends its own. All that goes to one peer is one message, long copies aside. */
#pragma once

#include <podsim/internal/arena.h>
#include <podsim/internal/list.h>

#include "replica/hosting.h"
#include "topology/collective/plan.h"

typedef enum {
    PODSIM_NOWHERE,
    PODSIM_IN_INPUT,  /* Of hosted core `index`. */
    PODSIM_IN_HOLE,   /* The input of a hole: the reduction's identity. */
    PODSIM_IN_RESULT, /* Number `index` of this rank's results. */
    PODSIM_IN_WORK,   /* Buffer `index`. */
    PODSIM_IN_INBOX,  /* Message `index` of the round. */
    PODSIM_IN_OUTBOX
} podsim_space;

typedef struct {
    podsim_space space;
    int32_t index;
    int64_t offset; /* In elements, as are all sizes here. */
} podsim_place;

static inline podsim_place podsim_place_after(podsim_place place, int64_t elements) {
    place.offset += elements;
    return place;
}

/* out = combine(received, own), or the one of the two that is somewhere.
 *
 * An operand is `out` itself or lies in another buffer. So no element of a move depends on another
 * one, and moves may be joined, tiled and vectorized at will. */
typedef struct {
    podsim_place out, received, own;
    int64_t count;
    bool is_received_on_wire, is_own_on_wire; /* Each is then rounded to the wire type. */
} podsim_move;

typedef struct {
    int peer;
    int64_t count;
    podsim_place place; /* In a box, or in a result for a long copy that needs no packing. */
} podsim_message;

typedef PODSIM_LIST(podsim_move) podsim_moves;
typedef PODSIM_LIST(podsim_message) podsim_messages;

typedef struct {
    podsim_messages receives, sends;
    podsim_moves moves;
} podsim_round;

typedef struct {
    const podsim_hosting *hosting;
    const podsim_plan *plan;
    int64_t count; /* Of one core's whole buffer. */
    PODSIM_LIST(podsim_round) rounds;
    int32_t *result_of_core; /* [hosted]. Cores that end with equal values share a result. */
    int32_t result_count;
    int64_t result_length;            /* Of one result. */
    PODSIM_LIST(int64_t) work_starts; /* Of each buffer in the work area. */
    bool has_holes;
    int64_t work_length, inbox_length, outbox_length;
    int64_t most_messages, longest_message; /* The first is of one kind in one round. */
    podsim_arena arena;
} podsim_program;

void podsim_program_release(podsim_program *program);

/* For the compilers. Rounds come into being when first named. Two ranks must reserve the parts
 * of a message between them in the same order. A failed allocation is noticed at the end. */
void podsim_program_move(podsim_program *program, int64_t round, podsim_move move);
podsim_place podsim_program_send(podsim_program *program, int64_t round, int peer, int64_t count);
podsim_place podsim_program_receive(podsim_program *program, int64_t round, int peer,
                                    int64_t count);
podsim_place podsim_program_work(podsim_program *program, int64_t count); /* A new buffer. */
/* Copies between any two ranks, or within one; other ranks do nothing. It takes two rounds. A copy
 * from a result must go to another rank, and is not rounded. */
void podsim_program_copy(podsim_program *program, int64_t round, int from_rank, podsim_place from,
                         int to_rank, podsim_move arrival);

static inline int32_t podsim_program_slot(const podsim_program *program, int32_t group,
                                          int32_t member) {
    const podsim_groups *groups = &program->plan->groups;
    return program->hosting->slot_of_core[groups->cores[(int64_t)group * groups->size + member]];
}

/* Whether all members of a group end with the same values. */
static inline bool podsim_program_shares_results(const podsim_program *program) {
    podsim_collective_op op = program->plan->op;
    return op == PODSIM_ALL_REDUCE || op == PODSIM_ALL_GATHER || op == PODSIM_BROADCAST;
}
