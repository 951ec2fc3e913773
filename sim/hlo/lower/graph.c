/* Walks a module from its entry, through calls, fusions, conditionals and loops. */
#include "sim/hlo/lower/builder.h"

#include "sim/hlo/read/scan.h"

podsim_status podsim_hlo_check_count(podsim_hlo_builder *b, podsim_hlo_op op, int32_t found,
                                     int32_t expected) {
    if (found == expected) return PODSIM_OK;
    return PODSIM_HLO_REFUSE(b->module, op->name.at, b->err,
                             "the shape of '%.*s' has %d arrays, but it is given %d",
                             PODSIM_HLO_SHOW(op->name), expected, found);
}

static podsim_status lower_parameter(podsim_hlo_builder *b, podsim_hlo_op op,
                                     podsim_hlo_arguments given, podsim_hlo_values *out) {
    int32_t index = podsim_hlo_index(b->module, op);
    if (given.count == PODSIM_HLO_NONE) {
        *out = podsim_hlo_add_results(b, op, PODSIM_HLO_NONE);
        for (int32_t i = 0; i < out->count; i++) {
            podsim_hlo_value *input = podsim_hlo_value_at(b, *out, i);
            input->is_input = input->is_steady = true;
        }
    } else if (index < given.count) {
        *out = given.caller ? podsim_hlo_operand_values(b, given.caller, given.first + index)
                            : given.state;
    } else {
        return PODSIM_HLO_REFUSE(b->module, op->name.at, b->err,
                                 "parameter %d, but the caller gives only %d", index, given.count);
    }
    return PODSIM_OK;
}

static podsim_status lower_call(podsim_hlo_builder *b, podsim_hlo_op op, podsim_hlo_values *out) {
    podsim_hlo_arguments given = {op, .count = op->operand_count};
    int32_t callee = 0;
    if (op->opcode.kind == PODSIM_HLO_CONDITIONAL) {
        callee = podsim_hlo_detail(b->program, op);
        given = (podsim_hlo_arguments){op, .first = 1 + callee, .count = 1};
    }
    PODSIM_TRY(
        podsim_hlo_lower_computation(b, podsim_hlo_callee(b->module, op, callee), given, out));
    PODSIM_TRY(podsim_hlo_make_room(b, (int64_t)out->count + op->shape.array_count));
    if (op->opcode.phase != PODSIM_HLO_START) return PODSIM_OK;
    podsim_hlo_values result = *out, range = podsim_hlo_result_range(b->module, op);
    PODSIM_TRY(podsim_hlo_check_count(b, op, result.count, range.count));
    *out = podsim_hlo_add_results(b, op, PODSIM_HLO_NONE);
    memcpy(&b->ids.items[out->first + range.first], &b->ids.items[result.first],
           (size_t)result.count * sizeof(int32_t));
    return PODSIM_OK;
}

static podsim_status lower_fusion(podsim_hlo_builder *b, podsim_hlo_op op, podsim_hlo_values *out) {
    bool is_whole_fusion = op->opcode.kind == PODSIM_HLO_FUSION;
    int32_t first = b->fusion = podsim_hlo_add_task(b, PODSIM_HLO_TASK_KERNEL, op);
    if (is_whole_fusion)
        PODSIM_TRY(lower_call(b, op, out));
    else
        *out = podsim_hlo_lower_compute(b, op);
    PODSIM_TRY(podsim_hlo_check_count(b, op, out->count, op->shape.array_count));
    *out = podsim_hlo_store(b, *out);
    for (int32_t i = 0; i < out->count; i++) {
        podsim_hlo_value *value = podsim_hlo_value_at(b, *out, i);
        if (value->maker < first) continue;
        value->is_stored = true;
        value->array.space = podsim_hlo_arrays(b->module, op)[i].space;
    }
    b->fusion = PODSIM_HLO_NONE;
    if (is_whole_fusion && !b->is_async) podsim_hlo_wait_for(b, op, *out);
    return PODSIM_OK;
}

static bool is_on_host(const podsim_hlo_builder *b, podsim_hlo_op op) {
    podsim_hlo_values range = podsim_hlo_result_range(b->module, op);
    return range.count && podsim_hlo_arrays(b->module, op)[range.first].space == PODSIM_HLO_ON_HOST;
}

static podsim_status lower_work(podsim_hlo_builder *b, podsim_hlo_op op, podsim_hlo_values *out) {
    podsim_hlo_kind kind = op->opcode.kind;
    bool is_fused = b->fusion != PODSIM_HLO_NONE, is_compiled = is_fused || b->program->keeps_order;
    podsim_hlo_op ragged_rows = is_compiled ? NULL : podsim_hlo_ragged_rows(b->module, op);
    /* What a copy or a slice reads is its first operand, and what an update writes its second. */
    bool moves = kind == PODSIM_HLO_COPY || kind == PODSIM_HLO_SLICE ||
                 kind == PODSIM_HLO_DYNAMIC_SLICE || kind == PODSIM_HLO_UPDATE_SLICE;
    if (moves &&
        is_on_host(b, op) !=
            is_on_host(b, podsim_hlo_operand(b->module, op, kind == PODSIM_HLO_UPDATE_SLICE)))
        *out = podsim_hlo_lower_host_transfer(b, op, is_on_host(b, op));
    else if (kind == PODSIM_HLO_FUSION && is_fused)
        return lower_call(b, op, out);
    else if (kind == PODSIM_HLO_FUSION || (is_compiled && !is_fused))
        return lower_fusion(b, op, out);
    else if (!is_compiled && op->opcode.phase == PODSIM_HLO_SYNC &&
             (kind == PODSIM_HLO_COPY || kind == PODSIM_HLO_RESHAPE))
        *out =
            podsim_hlo_operand_values(b, op, 0); /* The compiler will see that they move nothing. */
    else if (ragged_rows)
        *out = b->results[ragged_rows - b->module->instructions.items];
    else
        *out = podsim_hlo_lower_compute(b, op);
    return PODSIM_OK;
}

static podsim_status lower_instruction(podsim_hlo_builder *b, podsim_hlo_op op,
                                       podsim_hlo_arguments given, podsim_hlo_values *out) {
    switch (op->opcode.kind) {
    case PODSIM_HLO_PARAMETER: return lower_parameter(b, op, given, out);
    case PODSIM_HLO_CONSTANT:
        *out = podsim_hlo_add_results(b, op, PODSIM_HLO_NONE);
        return PODSIM_OK;
    case PODSIM_HLO_TUPLE: *out = podsim_hlo_join_operands(b, op); return PODSIM_OK;
    case PODSIM_HLO_GET_ELEMENT: {
        podsim_hlo_shape tuple = podsim_hlo_operand(b->module, op, 0)->shape;
        int32_t index = podsim_hlo_index(b->module, op),
                first = podsim_hlo_offset(b->module, tuple, index);
        *out = (podsim_hlo_values){podsim_hlo_operand_values(b, op, 0).first + first,
                                   podsim_hlo_offset(b->module, tuple, index + 1) - first};
        return PODSIM_OK;
    }
    case PODSIM_HLO_IDENTITY:
        *out = op->opcode.phase == PODSIM_HLO_DONE ? podsim_hlo_lower_done(b, op)
                                                   : podsim_hlo_operand_values(b, op, 0);
        return PODSIM_OK;
    case PODSIM_HLO_COLLECTIVE: return podsim_hlo_lower_collective(b, op, out);
    case PODSIM_HLO_SEND:
    case PODSIM_HLO_RECEIVE: return podsim_hlo_lower_message(b, op, out);
    case PODSIM_HLO_OTHER:
    case PODSIM_HLO_CUSTOM_CALL: return podsim_hlo_lower_opaque(b, op, out);
    case PODSIM_HLO_CALL:
    case PODSIM_HLO_CONDITIONAL: return lower_call(b, op, out);
    case PODSIM_HLO_WHILE: return podsim_hlo_lower_loop(b, op, out);
    default: return lower_work(b, op, out);
    }
}

podsim_status podsim_hlo_lower_computation(podsim_hlo_builder *b, int32_t computation,
                                           podsim_hlo_arguments given, podsim_hlo_values *out) {
    const podsim_hlo_computation *c = &b->module->computations.items[computation];
    bool is_async = b->is_async;
    for (int32_t id = c->first; id < c->first + c->count; id++) {
        podsim_hlo_op op = &b->module->instructions.items[id];
        int64_t arrays = op->shape.array_count;
        for (int32_t i = 0; i < op->operand_count; i++)
            arrays += podsim_hlo_operand_values(b, op, i).count;
        PODSIM_TRY(podsim_hlo_make_room(b, arrays));
        b->is_async = is_async || op->opcode.phase == PODSIM_HLO_START;
        PODSIM_TRY(lower_instruction(b, op, given, &b->results[id]));
        PODSIM_TRY(podsim_hlo_check_count(b, op, b->results[id].count, op->shape.array_count));
    }
    b->is_async = is_async;
    *out = b->results[c->root];
    return PODSIM_OK;
}

/* From input_output_alias={ {0}: (0, {}, may-alias), ... }, whose keys index the outputs. */
static podsim_status mark_donated(podsim_hlo_builder *b, podsim_hlo_values outputs) {
    podsim_hlo_shape shape = podsim_hlo_root(b->module, b->module->entry)->shape;
    podsim_hlo_scanner s = {
        b->module, podsim_hlo_get(b->module, &b->module->header, PODSIM_HLO_input_output_alias).at,
        b->err};
    if (!s.at || !podsim_hlo_accept(&s, '{') || podsim_hlo_accept(&s, '}')) return PODSIM_OK;
    do {
        int64_t index[PODSIM_HLO_MAX_RANK];
        int depth;
        podsim_hlo_text input;
        PODSIM_TRY(podsim_hlo_scan_integers(&s, "{}", INT32_MAX, index, &depth));
        PODSIM_TRY(podsim_hlo_scan_value(&s, &input));
        if (depth == 0 || (depth == 1 && index[0] < shape.element_count))
            podsim_hlo_value_at(b, outputs,
                                depth ? podsim_hlo_offset(b->module, shape, (int32_t)index[0]) : 0)
                ->is_donated = true;
    } while (podsim_hlo_accept(&s, ','));
    return PODSIM_OK;
}

static podsim_status lower_entry(podsim_hlo_builder *b) {
    podsim_hlo_values outputs;
    PODSIM_TRY(podsim_hlo_make_room(b, 1));
    podsim_hlo_add_value(b, &b->module->header, &(podsim_hlo_array){0}, PODSIM_HLO_NONE);
    PODSIM_TRY(podsim_hlo_lower_computation(
        b, b->module->entry, (podsim_hlo_arguments){.count = PODSIM_HLO_NONE}, &outputs));
    PODSIM_TRY(podsim_hlo_make_room(b, outputs.count));
    outputs = podsim_hlo_store(b, outputs);
    for (int32_t i = 0; i < outputs.count; i++) {
        podsim_hlo_value *output = podsim_hlo_value_at(b, outputs, i);
        output->is_output = output->is_stored = true;
    }
    return mark_donated(b, outputs);
}

static podsim_status check_settings(const podsim_hlo_builder *b) {
    for (int32_t i = 0; i < b->loop_settings.count; i++)
        if (!b->was_used[i])
            return PODSIM_REFUSE(b->err, "workload.loops",
                                 "no loop of the module is called '%.100s'; a prediction without "
                                 "this setting lists them",
                                 b->loop_settings.items[i].name);
    for (int32_t i = 0; i < b->call_settings.count; i++)
        if (!b->was_used[b->loop_settings.count + i])
            return PODSIM_REFUSE(b->err, "workload.custom_calls",
                                 "no custom call of the module is called '%.100s'; a prediction "
                                 "without this setting lists them",
                                 b->call_settings.items[i].name);
    return PODSIM_OK;
}

podsim_status podsim_hlo_graph_build(const podsim_hlo_program *program, podsim_loops_config loops,
                                     podsim_custom_calls_config custom_calls, podsim_hlo_graph *out,
                                     podsim_error *err) {
    podsim_status status;
    *out = (podsim_hlo_graph){.program = program};
    podsim_hlo_builder b = {out,
                            program,
                            program->module,
                            err,
                            loops,
                            custom_calls,
                            .loop = PODSIM_HLO_NONE,
                            .runs = 1,
                            .fusion = PODSIM_HLO_NONE};
    b.results = calloc((size_t)b.module->instructions.count, sizeof *b.results);
    b.was_used = calloc((size_t)loops.count + (size_t)custom_calls.count + 1, sizeof *b.was_used);
    PODSIM_CHECK(b.results && b.was_used ? lower_entry(&b) : PODSIM_OUT_OF_MEMORY(err));
    PODSIM_CHECK(check_settings(&b));
    PODSIM_CHECK(podsim_hlo_count_traffic(out, err));
    if (!program->keeps_order) PODSIM_CHECK(podsim_hlo_find_overlap(out, err));
done:
    free(b.results);
    free(b.was_used);
    free(b.ids.items);
    free(b.chains.slots);
    free(b.sends.slots);
    for (size_t i = 0; i < PODSIM_COUNT_OF(b.opaques); i++) free(b.opaques[i].slots);
    return status;
}

void podsim_hlo_graph_release(podsim_hlo_graph *graph) {
    free(graph->values.items);
    free(graph->tasks.items);
    free(graph->reads.items);
    free(graph->products.items);
    free(graph->carries.items);
    free(graph->opaques.items);
    free(graph->loops.items);
    *graph = (podsim_hlo_graph){0};
}
