/* A while, as a task that holds those of its body. */
#include "sim/hlo/lower/builder.h"

static const double MOST_RUNS = 1e18;

static int64_t find_trips(podsim_hlo_builder *b, podsim_hlo_op op) {
    podsim_hlo_loop loop = {op, .trips = podsim_hlo_trip_count(b->module, op)};
    for (int32_t i = 0; i < b->loop_settings.count; i++)
        if (podsim_hlo_matches(b, op, b->loop_settings.items[i].name)) {
            loop.trips = b->loop_settings.items[i].trips;
            loop.is_given = b->was_used[i] = true;
        }
    PODSIM_APPEND(&b->graph->loops, loop);
    return loop.trips == PODSIM_HLO_UNKNOWN_TRIPS ? 1 : loop.trips;
}

/* Leaves the array in the host's memory if a trip updates it with what it has sent there. */
static void follow_to_host(podsim_hlo_builder *b, podsim_hlo_value *start, podsim_hlo_value *after,
                           podsim_hlo_value *result) {
    if (after->array.space != PODSIM_HLO_ON_HOST) return;
    result->array.space = PODSIM_HLO_ON_HOST;
    if (podsim_hlo_id_of(b, start) != 0) start->array.space = PODSIM_HLO_ON_HOST;
}

/* An array that the body only passes on stays what it was; the others are updated in place. */
static podsim_hlo_values end_loop(podsim_hlo_builder *b, podsim_hlo_op op, podsim_hlo_values start,
                                  podsim_hlo_values before, podsim_hlo_values after) {
    int32_t loop = b->loop, end = podsim_hlo_add_task(b, PODSIM_HLO_TASK_LOOP_END, op);
    b->graph->tasks.items[loop].end = end;
    podsim_hlo_values results = podsim_hlo_add_results(b, op, loop);
    for (int32_t i = 0; i < results.count; i++) {
        podsim_hlo_carry carry = {b->ids.items[before.first + i], b->ids.items[after.first + i]};
        podsim_hlo_value *state = podsim_hlo_value_at(b, before, i),
                         *result = podsim_hlo_value_at(b, results, i);
        state->is_steady = carry.before == carry.after ||
                           (state->array.elements == 1 && !state->array.is_floating);
        if (carry.before == carry.after) {
            b->ids.items[results.first + i] = b->ids.items[start.first + i];
            continue;
        }
        PODSIM_APPEND(&b->graph->carries, carry);
        podsim_hlo_add_read(b, end, podsim_hlo_value_at(b, after, i), 0);
        result->reuses = b->ids.items[start.first + i];
        result->is_stored = true;
        follow_to_host(b, podsim_hlo_value_at(b, start, i), podsim_hlo_value_at(b, after, i),
                       result);
    }
    return results;
}

static podsim_status unroll(podsim_hlo_builder *b, podsim_hlo_op op, int64_t trips,
                            podsim_hlo_values *state) {
    *state = podsim_hlo_operand_values(b, op, 0);
    for (int64_t trip = 0; trip < trips; trip++) {
        PODSIM_TRY(podsim_hlo_lower_computation(b, podsim_hlo_callee(b->module, op, 0),
                                                (podsim_hlo_arguments){.count = 1, .state = *state},
                                                state));
    }
    return PODSIM_OK;
}

/* The condition runs once before the loop, and after each trip. */
podsim_status podsim_hlo_lower_loop(podsim_hlo_builder *b, podsim_hlo_op op,
                                    podsim_hlo_values *out) {
    int32_t body = podsim_hlo_callee(b->module, op, 0),
            condition = podsim_hlo_callee(b->module, op, 1);
    int64_t trips = find_trips(b, op);
    double outer_runs = b->runs;
    if (b->fusion != PODSIM_HLO_NONE || op->opcode.phase != PODSIM_HLO_SYNC)
        return PODSIM_HLO_REFUSE(b->module, op->name.at, b->err,
                                 "a while cannot be fused or asynchronous");
    if (!b->program->keeps_order && podsim_hlo_is_threefry(b->module, op))
        return unroll(b, op, podsim_hlo_trip_count(b->module, op), out);
    if (outer_runs * (double)trips > MOST_RUNS)
        return PODSIM_HLO_REFUSE(
            b->module, op->name.at, b->err,
            "with the loops round it, this makes more than %g trips, which is podsim's limit",
            MOST_RUNS);
    podsim_hlo_values start = podsim_hlo_store(b, podsim_hlo_operand_values(b, op, 0)), test, after;
    PODSIM_TRY(podsim_hlo_check_count(b, op, start.count, op->shape.array_count));
    PODSIM_TRY(podsim_hlo_lower_computation(
        b, condition, (podsim_hlo_arguments){.count = 1, .state = start}, &test));
    *out = start;
    if (trips == 0) return PODSIM_OK;

    PODSIM_TRY(podsim_hlo_make_room(b, start.count));
    int32_t loop = podsim_hlo_add_task(b, PODSIM_HLO_TASK_LOOP, op), outer_loop = b->loop;
    b->graph->tasks.items[loop].trips = trips;
    podsim_hlo_values before = podsim_hlo_add_results(b, op, PODSIM_HLO_NONE);
    for (int32_t i = 0; i < start.count; i++) {
        podsim_hlo_add_read(b, loop, podsim_hlo_value_at(b, start, i), 0);
        podsim_hlo_value_at(b, before, i)->is_state = true;
    }
    b->loop = loop;
    b->runs *= (double)trips;
    PODSIM_TRY(podsim_hlo_lower_computation(
        b, body, (podsim_hlo_arguments){.count = 1, .state = before}, &after));
    PODSIM_TRY(podsim_hlo_check_count(b, op, after.count, start.count));
    PODSIM_TRY(podsim_hlo_make_room(b, start.count));
    after = podsim_hlo_store(b, after);
    PODSIM_TRY(podsim_hlo_lower_computation(
        b, condition, (podsim_hlo_arguments){.count = 1, .state = after}, &test));
    PODSIM_TRY(podsim_hlo_make_room(b, start.count));
    *out = end_loop(b, op, start, before, after);
    b->loop = outer_loop;
    b->runs = outer_runs;
    return PODSIM_OK;
}
