#include "sim/hlo/patterns.h"

#include <math.h>

#include <podsim/internal/integer.h>

typedef const podsim_hlo_instruction *instruction;

/* Keeps a search short, however long a chain of copies is. */
enum { MOST_STEPS = 64 };

/* The instruction that made a value, which copies and tuples only pass on. */
static instruction origin(const podsim_hlo_module *module, instruction value) {
    int32_t wanted[MOST_STEPS], depth = 0;
    instruction found = value;
    for (int step = 0; step < MOST_STEPS; step++) {
        podsim_hlo_kind kind = value->opcode.kind;
        int32_t operand = 0;
        if (depth == 0) found = value;
        if (kind == PODSIM_HLO_GET_ELEMENT)
            wanted[depth++] = podsim_hlo_index(module, value);
        else if (kind == PODSIM_HLO_TUPLE && depth > 0 && wanted[depth - 1] < value->operand_count)
            operand = wanted[--depth];
        else if (kind != PODSIM_HLO_COPY && kind != PODSIM_HLO_IDENTITY &&
                 kind != PODSIM_HLO_RESHAPE)
            break;
        value = podsim_hlo_operand(module, value, operand);
    }
    return found;
}

/* NULL unless a tuple instruction made `tuple`. */
static instruction element_of(const podsim_hlo_module *module, instruction tuple, int32_t index) {
    tuple = origin(module, tuple);
    bool has_it =
        tuple->opcode.kind == PODSIM_HLO_TUPLE && index >= 0 && index < tuple->operand_count;
    return has_it ? origin(module, podsim_hlo_operand(module, tuple, index)) : NULL;
}

/* Which element of its computation's parameter a value is, if any. */
static int32_t state_index(const podsim_hlo_module *module, instruction value) {
    bool is_state =
        value && value->opcode.kind == PODSIM_HLO_GET_ELEMENT &&
        origin(module, podsim_hlo_operand(module, value, 0))->opcode.kind == PODSIM_HLO_PARAMETER;
    return is_state ? podsim_hlo_index(module, value) : PODSIM_HLO_NONE;
}

typedef struct {
    const podsim_hlo_module *module;
    instruction start, next; /* The state before the loop, and after its body. */
} loop_state;

static bool is_constant(instruction value, double *number) {
    return value && value->opcode.kind == PODSIM_HLO_CONSTANT &&
           podsim_hlo_number(value->literal, number) && *number == floor(*number);
}

/* A constant, or a part of the state that starts as one and never changes. */
static bool is_fixed(const loop_state *loop, instruction value, double *number) {
    int32_t index = state_index(loop->module, value);
    if (index == PODSIM_HLO_NONE) return is_constant(value, number);
    return state_index(loop->module, element_of(loop->module, loop->next, index)) == index &&
           is_constant(element_of(loop->module, loop->start, index), number);
}

static instruction input(const loop_state *loop, instruction user, int32_t index) {
    return origin(loop->module, podsim_hlo_operand(loop->module, user, index));
}

static bool is_counter(const loop_state *loop, instruction value, double *start, double *step) {
    int32_t index = state_index(loop->module, value);
    instruction next = element_of(loop->module, loop->next, index);
    if (!next || next->operand_count != 2 ||
        !is_constant(element_of(loop->module, loop->start, index), start))
        return false;
    bool adds = podsim_hlo_is(next->word, "add"), subtracts = podsim_hlo_is(next->word, "subtract");
    for (int side = 0; side < 2 * adds + subtracts; side++)
        if (state_index(loop->module, input(loop, next, side)) == index &&
            is_fixed(loop, input(loop, next, 1 - side), step)) {
            if (subtracts) *step = -*step;
            return *step != 0;
        }
    return false;
}

/* NaN if the loop is of another form, or never ends. */
static double infer_trips(const loop_state *loop, instruction test) {
    podsim_hlo_text direction = podsim_hlo_get(loop->module, test, PODSIM_HLO_direction);
    if (test->operand_count != 2 || direction.length != 2 || *direction.at == 'E') return NAN;
    for (int side = 0; side < 2; side++) {
        double start, step, limit;
        if (!is_counter(loop, input(loop, test, side), &start, &step) ||
            !is_fixed(loop, input(loop, test, 1 - side), &limit))
            continue;
        double steps = (limit - start) / step;
        if (*direction.at == 'N') return steps >= 0 && steps == floor(steps) ? steps : NAN;
        double sign = (*direction.at == 'L') == (side == 0) ? 1 : -1; /* 1 if it must stay below. */
        double room = sign * (limit - start) + (direction.at[1] == 'E');
        return room <= 0 ? 0 : sign * step > 0 ? ceil(room / fabs(step)) : NAN;
    }
    return NAN;
}

int64_t podsim_hlo_trip_count(const podsim_hlo_module *module, instruction loop) {
    podsim_hlo_text config = podsim_hlo_get(module, loop, PODSIM_HLO_backend_config);
    podsim_hlo_text stated = podsim_hlo_field(config, "known_trip_count");
    double trips = 0; /* JSON made from a proto leaves a zero out. */
    if (stated.at) {
        podsim_hlo_number(podsim_hlo_field(stated, "n"), &trips);
    } else {
        const loop_state state = {module, podsim_hlo_operand(module, loop, 0),
                                  podsim_hlo_root(module, podsim_hlo_callee(module, loop, 0))};
        trips = infer_trips(
            &state, origin(module, podsim_hlo_root(module, podsim_hlo_callee(module, loop, 1))));
    }
    return trips >= 0 && trips <= 1e18 ? (int64_t)trips : PODSIM_HLO_UNKNOWN_TRIPS;
}

static instruction only_user(const podsim_hlo_module *module, instruction value) {
    bool has_one = value->use_count == 1 && value->last_user > 0;
    return has_one ? &module->instructions.items[value->last_user] : NULL;
}

static bool is_only_sliced(const podsim_hlo_module *module, instruction value, int32_t group_size) {
    instruction user = only_user(module, value);
    /* A sharding constraint leaves a copy, which the compiler drops. */
    while (user && user->opcode.kind == PODSIM_HLO_COPY) user = only_user(module, value = user);
    return user && user->opcode.kind == PODSIM_HLO_DYNAMIC_SLICE &&
           podsim_hlo_operand(module, user, 0) == value && value->shape.array_count == 1 &&
           user->shape.array_count == 1 &&
           podsim_hlo_arrays(module, user)->elements * group_size ==
               podsim_hlo_arrays(module, value)->elements;
}

void podsim_hlo_find_scattered(const podsim_hlo_module *module, instruction sum, int32_t group_size,
                               bool *is_scattered) {
    int32_t count = sum->shape.array_count, taken = 0;
    memset(is_scattered, 0, (size_t)count);
    while (sum && sum->opcode.phase != PODSIM_HLO_SYNC && sum->opcode.phase != PODSIM_HLO_DONE)
        sum = only_user(module, sum);
    if (!sum || sum->shape.array_count != count || count == 0) return;
    if (sum->shape.element_count != count) {
        *is_scattered = is_only_sliced(module, sum, group_size);
        return;
    }
    /* The elements of a tuple are taken soon after it, and each once. */
    instruction last = &module->instructions.items[sum->last_user];
    for (instruction user = sum + 1; user <= last && user - sum <= MOST_STEPS * (int64_t)count;
         user++)
        if (user->opcode.kind == PODSIM_HLO_GET_ELEMENT &&
            podsim_hlo_operand(module, user, 0) == sum) {
            is_scattered[podsim_hlo_index(module, user)] = is_only_sliced(module, user, group_size);
            taken++;
        }
    if (taken != sum->use_count || taken > count) memset(is_scattered, 0, (size_t)count);
}

/* Accepts NULL. */
static bool is_array_from(instruction value, const char *opcode, int32_t operands) {
    return value && podsim_hlo_is(value->word, opcode) && value->operand_count == operands &&
           value->shape.array_count == 1;
}

/* The array that a broadcast repeats; or NULL. */
static instruction repeated(const podsim_hlo_module *module, instruction value) {
    if (!is_array_from(value, "broadcast", 1)) return NULL;
    instruction source = podsim_hlo_operand(module, value, 0);
    return source->shape.array_count == 1 ? source : NULL;
}

/* Whether a comparison has, on this side, one integer for each group. */
static bool compares_with_groups(const podsim_hlo_module *module, instruction test,
                                 const char *direction, int32_t side, double groups) {
    if (!is_array_from(test, "compare", 2) ||
        !podsim_hlo_is(podsim_hlo_get(module, test, PODSIM_HLO_direction), direction))
        return false;
    instruction bounds = repeated(module, podsim_hlo_operand(module, test, side));
    return bounds && !podsim_hlo_arrays(module, bounds)->is_floating &&
           podsim_hlo_arrays(module, bounds)->elements == groups;
}

/* That is select(starts <= row && row < ends, broadcast(rows), 0). */
instruction podsim_hlo_ragged_rows(const podsim_hlo_module *module, instruction value) {
    if (!is_array_from(value, "select", 3)) return NULL;
    const podsim_hlo_array *copies = podsim_hlo_arrays(module, value);
    instruction mask = podsim_hlo_operand(module, value, 0),
                rows = repeated(module, podsim_hlo_operand(module, value, 1));
    if (!rows || copies->rank < 3 || !is_array_from(mask, "and", 2)) return NULL;
    double groups = (double)podsim_hlo_dim(module, copies, 0);
    bool is_ragged =
        podsim_hlo_arrays(module, rows)->elements * groups == copies->elements &&
        compares_with_groups(module, podsim_hlo_operand(module, mask, 0), "LE", 0, groups) &&
        compares_with_groups(module, podsim_hlo_operand(module, mask, 1), "LT", 1, groups);
    return is_ragged ? rows : NULL;
}

/* Its state is all integers, and ends with two lists of the four rotations of a trip. */
bool podsim_hlo_is_threefry(const podsim_hlo_module *module, instruction loop) {
    enum { TRIPS = 5, ROTATIONS = 4 };
    const podsim_hlo_array *state = podsim_hlo_arrays(module, loop);
    int32_t count = loop->shape.array_count;
    for (int32_t i = 0; i < count; i++)
        if (state[i].is_floating || (i >= count - 2 && state[i].elements != ROTATIONS))
            return false;
    const podsim_hlo_computation *body =
        &module->computations.items[podsim_hlo_callee(module, loop, 0)];
    for (int32_t id = body->first; id < body->first + body->count; id++)
        if (module->instructions.items[id].callee_count) return false;
    return count > 2 && podsim_hlo_trip_count(module, loop) == TRIPS;
}
