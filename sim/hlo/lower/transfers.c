/* Instructions that move data between devices, or to and from the host. */
#include "sim/hlo/lower/builder.h"

#include "sim/hlo/source.h"

static double bytes_of(const podsim_hlo_builder *b, podsim_hlo_op op) {
    double bytes = 0;
    for (int32_t i = 0; i < op->shape.array_count; i++)
        bytes += podsim_hlo_bytes(podsim_hlo_arrays(b->module, op) + i);
    return bytes;
}

static double operand_bytes(const podsim_hlo_builder *b, podsim_hlo_op op, int32_t index) {
    return index < op->operand_count ? bytes_of(b, podsim_hlo_operand(b->module, op, index)) : 0;
}

static double all_operand_bytes(const podsim_hlo_builder *b, podsim_hlo_op op) {
    double bytes = 0;
    for (int32_t i = 0; i < op->operand_count; i++) bytes += operand_bytes(b, op, i);
    return bytes;
}

/* Within a fusion, a transfer runs beside the fusion's work, unless it sends what that has made. */
static podsim_hlo_task *add_transfer(podsim_hlo_builder *b, podsim_hlo_task_kind kind,
                                     podsim_hlo_op op, podsim_hlo_values inputs, double bytes) {
    int32_t id = podsim_hlo_add_task(b, kind, op), fusion = b->fusion;
    podsim_hlo_task *tasks = b->graph->tasks.items;
    for (int32_t i = 0; i < inputs.count; i++)
        podsim_hlo_add_read(b, id, podsim_hlo_value_at(b, inputs, i), 1);
    tasks[id].bytes = bytes;
    tasks[id].is_async |= op->opcode.phase == PODSIM_HLO_START || fusion != PODSIM_HLO_NONE;
    if (fusion != PODSIM_HLO_NONE) {
        b->fusion = podsim_hlo_add_task(b, PODSIM_HLO_TASK_KERNEL, tasks[fusion].instruction);
        if (!tasks[fusion].has_readers) podsim_hlo_fuse(b, fusion, b->fusion);
    }
    return &tasks[id];
}

static int32_t add_collective(podsim_hlo_builder *b, podsim_hlo_op op, podsim_hlo_values inputs,
                              podsim_collective_op what, int32_t groups, double bytes) {
    podsim_hlo_task *task = add_transfer(b, PODSIM_HLO_TASK_COLLECTIVE, op, inputs, bytes);
    task->op = what;
    task->groups = groups;
    return task->fused_into;
}

void podsim_hlo_wait_for(podsim_hlo_builder *b, podsim_hlo_op op, podsim_hlo_values values) {
    if (!b->program->keeps_order) return;
    int32_t wait = podsim_hlo_add_task(b, PODSIM_HLO_TASK_WAIT, op);
    for (int32_t i = 0; i < values.count; i++)
        podsim_hlo_add_read(b, wait, podsim_hlo_value_at(b, values, i), 0);
}

/* Those of its arrays that hide a reduce-scatter go as one, and the rest as an all-reduce. */
static podsim_status lower_sum(podsim_hlo_builder *b, podsim_hlo_op op, podsim_hlo_values inputs,
                               int32_t groups, podsim_hlo_values *out) {
    int32_t size = b->program->devices.groups.items[groups].size, count = op->shape.array_count;
    const podsim_hlo_array *arrays = podsim_hlo_arrays(b->module, op);
    bool *is_scattered = malloc((size_t)count + 1);
    if (!is_scattered) return PODSIM_OUT_OF_MEMORY(b->err);
    podsim_hlo_find_scattered(b->module, op, size, is_scattered);
    double scattered = 0, whole = all_operand_bytes(b, op);
    for (int32_t i = 0; i < count; i++)
        scattered += is_scattered[i] ? podsim_hlo_bytes(&arrays[i]) : 0;
    int32_t tasks[2] = {PODSIM_HLO_NONE, PODSIM_HLO_NONE};
    if (scattered < whole || scattered == 0)
        tasks[false] = add_collective(b, op, inputs, PODSIM_ALL_REDUCE, groups, whole - scattered);
    if (scattered > 0)
        tasks[true] = add_collective(b, op, inputs, PODSIM_REDUCE_SCATTER, groups, scattered);
    *out = podsim_hlo_add_results(b, op, tasks[false]);
    for (int32_t i = 0; i < count; i++) {
        podsim_hlo_value *result = podsim_hlo_value_at(b, *out, i);
        if (!is_scattered[i]) continue;
        result->maker = tasks[true];
        result->array.elements /= size;
        result->read_bytes = result->array.stored_bytes /= size;
    }
    free(is_scattered);
    return PODSIM_OK;
}

static podsim_status remember(podsim_hlo_builder *b, podsim_hlo_table *table, podsim_hlo_text key,
                              podsim_hlo_values values) {
    if (!key.at || values.count == 0) return PODSIM_OK;
    int32_t *slot = podsim_hlo_table_enter(table, key);
    if (slot) *slot = values.first;
    return slot ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(b->err);
}

static podsim_hlo_values recall(const podsim_hlo_table *table, podsim_hlo_text key) {
    int32_t first = key.at ? podsim_hlo_table_find(table, key) : PODSIM_HLO_NONE;
    return first == PODSIM_HLO_NONE ? (podsim_hlo_values){0, 0} : (podsim_hlo_values){first, 1};
}

/* Only the end of a chain needs what its start gathers. */
static podsim_hlo_values continue_chain(podsim_hlo_builder *b, podsim_hlo_op op,
                                        podsim_hlo_text chain) {
    podsim_hlo_op user = &b->module->instructions.items[op->last_user];
    podsim_hlo_values started = recall(&b->chains, chain);
    if (podsim_hlo_is(podsim_hlo_target(b->module, user), "AsyncCollectiveDone") &&
        started.count == op->shape.array_count &&
        b->graph->tasks.items[podsim_hlo_value_at(b, started, 0)->maker].loop == b->loop)
        return started;
    return podsim_hlo_add_results(b, op, PODSIM_HLO_NONE);
}

podsim_status podsim_hlo_lower_collective(podsim_hlo_builder *b, podsim_hlo_op op,
                                          podsim_hlo_values *out) {
    podsim_hlo_text chain = podsim_hlo_frontend_field(b->module, op, "chain_id");
    if (b->program->continues_chain[op - b->module->instructions.items]) {
        *out = continue_chain(b, op, chain);
        return PODSIM_OK;
    }
    podsim_collective_op what = op->opcode.collective;
    int32_t groups = podsim_hlo_detail(b->program, op);
    podsim_hlo_values inputs = podsim_hlo_store(b, podsim_hlo_join_operands(b, op));
    if (what == PODSIM_ALL_REDUCE) {
        PODSIM_TRY(lower_sum(b, op, inputs, groups, out));
    } else {
        /* A ragged all-to-all's other operands are its output and its offsets. */
        double bytes =
            podsim_hlo_is_ragged(op) ? operand_bytes(b, op, 0) : all_operand_bytes(b, op);
        *out = podsim_hlo_add_results(b, op, add_collective(b, op, inputs, what, groups, bytes));
    }
    bool has_maker = podsim_hlo_value_at(b, *out, 0)->maker != PODSIM_HLO_NONE;
    return has_maker ? remember(b, &b->chains, chain, *out) : PODSIM_OK;
}

podsim_hlo_values podsim_hlo_lower_host_transfer(podsim_hlo_builder *b, podsim_hlo_op op,
                                                 bool to_host) {
    podsim_hlo_values inputs = podsim_hlo_store(b, podsim_hlo_join_operands(b, op));
    bool is_received = op->opcode.kind == PODSIM_HLO_RECEIVE;
    podsim_hlo_task *task = add_transfer(b, PODSIM_HLO_TASK_HOST_TRANSFER, op, inputs,
                                         is_received ? bytes_of(b, op) : operand_bytes(b, op, 0));
    task->to_host = to_host;
    task->is_async |= podsim_hlo_is(op->word, "send") || podsim_hlo_is(op->word, "recv");
    podsim_hlo_values results = podsim_hlo_add_results(b, op, task->fused_into);
    for (int32_t i = 0; i < results.count; i++)
        podsim_hlo_value_at(b, results, i)->array.space =
            to_host ? PODSIM_HLO_ON_HOST : PODSIM_HLO_IN_HBM;
    return results;
}

/* What pairs a send with its recv. */
static podsim_hlo_text channel_of(const podsim_hlo_builder *b, podsim_hlo_op op) {
    podsim_hlo_text name =
        podsim_hlo_frontend_field(b->module, op, "_xla_host_transfer_rendezvous");
    return name.at ? name : podsim_hlo_get(b->module, op, PODSIM_HLO_channel_id);
}

podsim_status podsim_hlo_lower_message(podsim_hlo_builder *b, podsim_hlo_op op,
                                       podsim_hlo_values *out) {
    podsim_hlo_text type = podsim_hlo_frontend_field(b->module, op, PODSIM_HLO_TRANSFER_TYPE);
    bool is_send = op->opcode.kind == PODSIM_HLO_SEND;
    int32_t groups = type.at ? PODSIM_HLO_ACROSS_SLICES : podsim_hlo_detail(b->program, op);
    bool is_with_host =
        !type.at &&
        (podsim_hlo_contains(op->word, "feed") ||
         podsim_hlo_is(podsim_hlo_get(b->module, op, PODSIM_HLO_is_host_transfer), "true"));
    if (is_with_host) {
        *out = podsim_hlo_lower_host_transfer(b, op, is_send);
        return PODSIM_OK;
    }
    if (!is_send) { /* The send stands for both. */
        *out = podsim_hlo_add_results(b, op, PODSIM_HLO_NONE);
        return PODSIM_OK;
    }
    if (groups == PODSIM_HLO_NONE) return podsim_hlo_lower_opaque(b, op, out);
    podsim_collective_op what = PODSIM_PERMUTE;
    if (type.at && podsim_collective_op_find(podsim_hlo_printable(type).text, &what, b->err))
        what = PODSIM_PERMUTE;
    podsim_hlo_values inputs = podsim_hlo_store(b, podsim_hlo_operand_values(b, op, 0));
    int32_t task = add_collective(b, op, inputs, what, groups, operand_bytes(b, op, 0));
    b->graph->tasks.items[task].is_async = true;
    *out = podsim_hlo_add_results(b, op, task);
    return remember(b, &b->sends, channel_of(b, op), *out);
}

podsim_hlo_values podsim_hlo_lower_done(podsim_hlo_builder *b, podsim_hlo_op op) {
    podsim_hlo_op start = podsim_hlo_operand(b->module, op, 0);
    podsim_hlo_values started = podsim_hlo_operand_values(b, op, 0);
    podsim_hlo_values sent = recall(&b->sends, channel_of(b, start));
    int32_t sender = podsim_hlo_value_at(b, sent, 0)->maker;
    if (start->opcode.kind == PODSIM_HLO_RECEIVE && sender != PODSIM_HLO_NONE &&
        b->graph->tasks.items[sender].loop == b->loop) {
        podsim_hlo_wait_for(b, op, sent);
        return podsim_hlo_add_results(b, op, sender);
    }
    podsim_hlo_wait_for(b, op, started);
    /* Each of its arrays is the start's next of that size. */
    podsim_hlo_values results = podsim_hlo_add_results(b, op, PODSIM_HLO_NONE);
    for (int32_t i = 0, next = 0; i < results.count && next < started.count; next++) {
        int32_t id = b->ids.items[started.first + next];
        if (id != 0 && podsim_hlo_arrays(b->module, start)[next].elements ==
                           podsim_hlo_arrays(b->module, op)[i].elements)
            b->ids.items[results.first + i++] = id;
    }
    return results;
}
