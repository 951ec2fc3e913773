/* Carries out a compiled program: its moves with the kernels, its messages with MPI. */
#include "replica/executor.h"

#include <podsim/internal/fail.h>

#include "kernels/array.h"
#include "replica/comm_mpi.h"
#include "replica/executor/compile.h"

/* Moves that round or convert go in tiles of this many elements, which stay in the cache. */
enum { TILE = 4096 };
/* In elements, so that each result starts on a cache line. */
enum { RESULT_ALIGNMENT = PODSIM_CACHE_LINE_BYTES / sizeof(float) };

struct podsim_executor {
    podsim_program program;
    podsim_payload payload;
    podsim_dtype working; /* The carrier, or float64 if the sums need it. */
    bool widens, rounds_wire, rounds_sum;
    size_t input_element_bytes, element_bytes, result_stride_bytes;
    char *work, *inbox, *outbox, *results;
    char *identities; /* A whole input of them, if the plan has holes. */
    char *narrowed;   /* The results in the carrier, if it is not the working type. */
    char *tiles[3];
    MPI_Request *requests;
    podsim_arena arena;
};

typedef struct {
    const char *stored;
    size_t stride_bytes;
    podsim_input_fn *compute; /* Or NULL if they are stored. */
    void *context;
} input_source;

static void choose_types(podsim_executor *e) {
    const podsim_payload *payload = &e->payload;
    e->input_element_bytes = e->element_bytes = podsim_payload_element_bytes(*payload);
    if (payload->reduction != PODSIM_REDUCE_SUM) return;
    bool travels = e->program.plan->groups.size > 1;
    bool sums = travels && podsim_op_reduces(e->program.plan->op);
    e->working = sums && payload->sum_type == PODSIM_FLOAT64 ? PODSIM_FLOAT64 : payload->carrier;
    e->element_bytes = podsim_dtype_bytes(e->working);
    e->widens = e->working != payload->carrier;
    e->rounds_wire = travels && podsim_dtype_bytes(payload->wire_type) < e->element_bytes;
    e->rounds_sum = sums && podsim_dtype_bytes(payload->sum_type) < e->element_bytes;
}

/* Zeroed memory holds the identity of the reductions that are not floating. */
static void make_identities(podsim_executor *e) {
    e->identities = podsim_arena_alloc(&e->arena, e->program.count, e->element_bytes);
    if (e->identities && e->payload.reduction == PODSIM_REDUCE_SUM)
        podsim_array_fill(e->working, e->program.count, -0.0, e->identities);
}

static void allocate(podsim_executor *e) {
    const podsim_program *program = &e->program;
    int64_t result_length = podsim_round_up(program->result_length, RESULT_ALIGNMENT);
    int64_t results = podsim_size_mul(result_length, program->result_count);
    e->result_stride_bytes = (size_t)result_length * e->element_bytes;
    e->results = podsim_arena_alloc(&e->arena, results, e->element_bytes);
    if (e->widens) e->narrowed = podsim_arena_alloc(&e->arena, results, e->input_element_bytes);
    e->work = podsim_arena_alloc(&e->arena, program->work_length, e->element_bytes);
    e->inbox = podsim_arena_alloc(&e->arena, program->inbox_length, e->element_bytes);
    e->outbox = podsim_arena_alloc(&e->arena, program->outbox_length, e->element_bytes);
    if (program->has_holes) make_identities(e);
    for (size_t i = 0; i < PODSIM_COUNT_OF(e->tiles); i++)
        e->tiles[i] = podsim_arena_alloc(&e->arena, TILE, sizeof(double));
    int64_t pieces = podsim_ceil_div(program->longest_message * (int64_t)e->element_bytes,
                                     program->hosting->comm->piece_bytes);
    e->requests = PODSIM_NEW(&e->arena, MPI_Request, 2 * program->most_messages * pieces);
}

podsim_status podsim_executor_create(const podsim_hosting *hosting, const podsim_plan *plan,
                                     podsim_payload payload, podsim_executor **out,
                                     podsim_error *err) {
    podsim_executor *e = *out = calloc(1, sizeof *e);
    if (!e) return PODSIM_OUT_OF_MEMORY(err);
    e->payload = payload;
    PODSIM_TRY(podsim_program_compile(&e->program, hosting, plan, payload.count, err));
    choose_types(e);
    allocate(e);
    return e->arena.failed ? PODSIM_OUT_OF_MEMORY(err) : PODSIM_OK;
}

void podsim_executor_destroy(podsim_executor *executor) {
    if (!executor) return;
    podsim_program_release(&executor->program);
    podsim_arena_release(executor->arena);
    free(executor);
}

double podsim_executor_bytes(const podsim_executor *executor) {
    return executor ? executor->arena.bytes + executor->program.arena.bytes : 0;
}

/* Of any place but an input. */
static char *address(const podsim_executor *e, const podsim_round *round, podsim_place place) {
    size_t at = (size_t)place.offset * e->element_bytes;
    if (place.space == PODSIM_IN_WORK)
        return e->work + (size_t)e->program.work_starts.items[place.index] * e->element_bytes + at;
    if (place.space == PODSIM_IN_HOLE) return e->identities + at;
    if (place.space == PODSIM_IN_RESULT)
        return e->results + (size_t)place.index * e->result_stride_bytes + at;
    bool is_in = place.space == PODSIM_IN_INBOX;
    const podsim_message *message = &(is_in ? round->receives : round->sends).items[place.index];
    return (is_in ? e->inbox : e->outbox) + (size_t)message->place.offset * e->element_bytes + at;
}

static const void *rounded(const podsim_executor *e, podsim_dtype dtype, int64_t count,
                           const void *values, void *out) {
    podsim_array_round(e->working, dtype, count, values, out);
    return out;
}

/* Part of a core's input, in the sum type. */
static const void *read_input(const podsim_executor *e, const input_source *in, podsim_place place,
                              int64_t count) {
    const void *values = e->tiles[2];
    if (in->compute)
        in->compute(in->context, place.index, (podsim_range){place.offset, place.offset + count},
                    NULL, e->tiles[2]);
    else
        values = in->stored + (size_t)place.index * in->stride_bytes +
                 (size_t)place.offset * e->input_element_bytes;
    if (e->widens) {
        podsim_array_load(e->working, e->payload.carrier, count, values, 1, 0, e->tiles[1]);
        return e->tiles[1];
    }
    return e->rounds_sum ? rounded(e, e->payload.sum_type, count, values, e->tiles[1]) : values;
}

static void combine(const podsim_executor *e, int64_t count, const void *received, const void *own,
                    void *out) {
    switch (e->payload.reduction) {
    case PODSIM_REDUCE_SUM: podsim_array_add(e->working, count, received, own, out); break;
    case PODSIM_REDUCE_CHECKED_SUM: podsim_array_add_checked(count, received, own, out); break;
    case PODSIM_REDUCE_MOMENTS: podsim_moments_merge(count, received, own, out); break;
    }
    if (e->rounds_sum) rounded(e, e->payload.sum_type, count, out, out);
}

static void make_tile(const podsim_executor *e, const podsim_round *round, const input_source *in,
                      const podsim_move *move, int64_t at, int64_t count) {
    void *out = address(e, round, podsim_place_after(move->out, at));
    bool receives = move->received.space != PODSIM_NOWHERE;
    const void *received =
        receives ? address(e, round, podsim_place_after(move->received, at)) : NULL;
    podsim_place place = podsim_place_after(move->own, at);
    if (e->rounds_wire && move->is_received_on_wire && receives)
        received = rounded(e, e->payload.wire_type, count, received, e->tiles[0]);
    bool rounds_own = e->rounds_wire && move->is_own_on_wire;
    if (place.space == PODSIM_IN_INPUT && in->compute && !rounds_own && !e->widens &&
        !e->rounds_sum) {
        in->compute(in->context, place.index, (podsim_range){place.offset, place.offset + count},
                    received, out);
        return;
    }
    const void *own =
        place.space == PODSIM_IN_INPUT ? read_input(e, in, place, count) : address(e, round, place);
    if (rounds_own) own = rounded(e, e->payload.wire_type, count, own, e->tiles[1]);
    if (receives)
        combine(e, count, received, own, out);
    else if (own != out)
        memcpy(out, own, (size_t)count * e->element_bytes);
}

static MPI_Request *post(const podsim_executor *e, const podsim_round *round, podsim_space box,
                         MPI_Request *request) {
    const podsim_comm *comm = e->program.hosting->comm;
    bool sending = box == PODSIM_IN_OUTBOX;
    const podsim_messages *messages = sending ? &round->sends : &round->receives;
    for (int32_t i = 0; i < messages->count; i++) {
        const podsim_message *message = &messages->items[i];
        char *data = address(
            e, round, message->place.space == box ? (podsim_place){box, i, 0} : message->place);
        int64_t bytes = message->count * (int64_t)e->element_bytes;
        for (int64_t at = 0; at < bytes; at += comm->piece_bytes) {
            int size = podsim_comm_piece(comm, bytes, at);
            if (sending)
                MPI_Isend(data + at, size, MPI_BYTE, message->peer, PODSIM_TAG_PLAN, comm->mpi,
                          request++);
            else
                MPI_Irecv(data + at, size, MPI_BYTE, message->peer, PODSIM_TAG_PLAN, comm->mpi,
                          request++);
        }
    }
    return request;
}

/* Every rank makes its exchanges in the order of (level, round), so the earliest that is still
 * waiting always finds its peers there, and none can deadlock. */
static void exchange(const podsim_executor *e, const podsim_round *round, bool is_last) {
    MPI_Request *end = is_last ? e->requests : post(e, round + 1, PODSIM_IN_INBOX, e->requests);
    end = post(e, round, PODSIM_IN_OUTBOX, end);
    if (end > e->requests) MPI_Waitall((int)(end - e->requests), e->requests, MPI_STATUSES_IGNORE);
}

static void run(podsim_executor *e, const input_source *in) {
    const podsim_program *program = &e->program;
    bool tiled = e->widens || e->rounds_sum || e->rounds_wire;
    for (int64_t index = 0; index < program->rounds.count; index++) {
        const podsim_round *round = &program->rounds.items[index];
        for (int64_t i = 0; i < round->moves.count; i++) {
            const podsim_move *move = &round->moves.items[i];
            int64_t tile = tiled ? TILE : move->count;
            for (int64_t at = 0; at < move->count; at += tile)
                make_tile(e, round, in, move, at, PODSIM_MIN(tile, move->count - at));
        }
        exchange(e, round, index + 1 == program->rounds.count);
    }
    if (e->widens)
        podsim_array_store(e->working, e->payload.carrier,
                           (int64_t)(e->result_stride_bytes / e->element_bytes) *
                               program->result_count,
                           e->results, e->narrowed);
}

void podsim_executor_run(podsim_executor *executor, const void *inputs, size_t stride_bytes) {
    run(executor, &(input_source){.stored = inputs, .stride_bytes = stride_bytes});
}

void podsim_executor_run_on_demand(podsim_executor *executor, podsim_input_fn *input,
                                   void *context) {
    run(executor, &(input_source){.compute = input, .context = context});
}

const void *podsim_executor_result(const podsim_executor *executor, int32_t hosted) {
    size_t at = (size_t)executor->program.result_of_core[hosted] * executor->result_stride_bytes;
    return executor->widens
               ? executor->narrowed + at / executor->element_bytes * executor->input_element_bytes
               : executor->results + at;
}
