#include "replica/api/op_call.h"

#include <inttypes.h>

#include "kernels/array.h"
#include "topology/collective/groups.h"

enum { MAX_VALUE_BYTES = 16 };

void podsim_op_call_blame(const podsim_op_call *op_call, int input, podsim_error *err) {
    const char *name = op_call->inputs[input]->name;
    int rank = op_call->team->comm.rank;
    if (name)
        podsim_error_prefix(err, "%s: '%.100s' on rank %d ", op_call->op, name, rank);
    else
        podsim_error_prefix(err, "%s: input %d on rank %d ", op_call->op, input, rank);
}

podsim_status podsim_op_call_require_floating(const podsim_op_call *op_call, int input,
                                              podsim_error *err) {
    podsim_dtype dtype = op_call->inputs[input]->dtype;
    if (podsim_dtype_is_floating(dtype)) return PODSIM_OK;
    return PODSIM_REFUSE_INPUT(op_call, input, err, "is %s; expected a floating type",
                               podsim_dtype_name(dtype));
}

podsim_status podsim_op_call_require_output(const podsim_op_call *op_call, const void *output,
                                            podsim_error *err) {
    if (output || op_call->inputs[0]->rows == 0 || op_call->inputs[0]->columns == 0)
        return PODSIM_OK;
    return PODSIM_REFUSE_INPUT(op_call, 0, err, "has rows, but the array for the output is NULL");
}

static podsim_status check_tensor(const podsim_op_call *op_call, int input, podsim_error *err) {
    const podsim_tensor *tensor = op_call->inputs[input];
    const podsim_pod *pod = op_call->team->replicas.assignment.pod;
    if ((unsigned)tensor->dtype > PODSIM_COMPLEX128)
        return PODSIM_REFUSE_INPUT(op_call, input, err, "has the unknown dtype %d",
                                   (int)tensor->dtype);
    int64_t row_bytes = podsim_size_mul(tensor->columns, MAX_VALUE_BYTES);
    if (tensor->rows < 0 || tensor->columns < 0 ||
        podsim_size_mul(PODSIM_MAX(tensor->rows, 1), row_bytes) == INT64_MAX)
        return PODSIM_REFUSE_INPUT(op_call, input, err,
                                   "has the impossible shape [%" PRId64 ", %" PRId64 "]",
                                   tensor->rows, tensor->columns);
    if (!tensor->data && tensor->rows > 0 && tensor->columns > 0)
        return PODSIM_REFUSE_INPUT(op_call, input, err, "has rows but no data");
    if (tensor->on_one_core && podsim_core_check(pod, tensor->core, err))
        return PODSIM_REFUSE_INPUT(op_call, input, err,
                                   "is on core %d, which the pod lacks; see podsim_pod_core_at",
                                   tensor->core);
    return PODSIM_OK;
}

/* The first input sets the shares, and the others must have the same. */
static podsim_status check_shares(podsim_op_call *op_call, int input, podsim_error *err) {
    const podsim_tensor *tensor = op_call->inputs[input];
    int32_t replicas = op_call->team->replicas.hosting.count;
    int64_t end = 0;
    for (int32_t hosted = 0; hosted < replicas; hosted++) {
        int64_t rows = podsim_tensor_share(tensor, replicas, hosted);
        if (rows < 0) return PODSIM_REFUSE_INPUT(op_call, input, err, "has a negative share");
        end = podsim_size_add(end, rows);
        if (input == 0) op_call->starts[hosted + 1] = end;
        if (end != op_call->starts[hosted + 1])
            return PODSIM_REFUSE_INPUT(op_call, input, err,
                                       "gives replica %d %" PRId64
                                       " rows, but the first input gives it %" PRId64,
                                       op_call->team->replicas.hosting.first + hosted, rows,
                                       podsim_op_call_rows(op_call, hosted));
    }
    if (end == tensor->rows) return PODSIM_OK;
    return PODSIM_REFUSE_INPUT(op_call, input, err,
                               "has %" PRId64 " rows, but the rank's %d replicas take %" PRId64,
                               tensor->rows, replicas, end);
}

podsim_status podsim_op_call_open(podsim_op_call *op_call, podsim_policy policy,
                                  podsim_error *err) {
    if (!op_call->inputs[0])
        return PODSIM_FAIL(err, PODSIM_EINPUT, "%s: the first tensor is NULL", op_call->op);
    op_call->starts =
        PODSIM_NEW(&op_call->arena, int64_t, op_call->team->replicas.hosting.count + 1);
    if (!op_call->starts) return PODSIM_OUT_OF_MEMORY(err);
    for (int input = 0; input < PODSIM_MAX_INPUTS && op_call->inputs[input]; input++) {
        PODSIM_TRY(check_tensor(op_call, input, err));
        PODSIM_TRY(check_shares(op_call, input, err));
    }
    op_call->compute = podsim_policy_resolve(policy, op_call->inputs[0]->dtype).compute;
    op_call->carrier = podsim_dtype_carrier(op_call->compute);
    return PODSIM_OK;
}

const void *podsim_op_call_load(podsim_op_call *op_call, podsim_dtype dtype, int64_t count,
                                const void *values, podsim_dtype rounding) {
    podsim_dtype carrier = op_call->carrier;
    if (!values || (dtype == carrier && rounding == carrier)) return values;
    void *converted = podsim_arena_alloc(&op_call->arena, count, podsim_dtype_bytes(carrier));
    if (!converted) return NULL;
    podsim_array_load(carrier, dtype, count, values, 1, 0, converted);
    if (rounding != carrier) podsim_array_round(carrier, rounding, count, converted, converted);
    return converted;
}

const void *podsim_op_call_input(podsim_op_call *op_call, int input) {
    const podsim_tensor *tensor = op_call->inputs[input];
    return podsim_op_call_load(op_call, tensor->dtype, tensor->rows * tensor->columns, tensor->data,
                               op_call->compute);
}

podsim_output_buffer podsim_op_call_output(podsim_op_call *op_call, int64_t count, void *target) {
    podsim_output_buffer output = {target, target, count};
    if (target && op_call->inputs[0]->dtype != op_call->carrier)
        output.values =
            podsim_arena_alloc(&op_call->arena, count, podsim_dtype_bytes(op_call->carrier));
    return output;
}

void podsim_op_call_store(const podsim_op_call *op_call, podsim_output_buffer output) {
    if (output.values && op_call->compute != op_call->carrier)
        podsim_array_round(op_call->carrier, op_call->compute, output.count, output.values,
                           output.values);
    if (output.values != output.target)
        podsim_array_store(op_call->carrier, op_call->inputs[0]->dtype, output.count, output.values,
                           output.target);
}

static void gather_shares(podsim_op_call *op_call) {
    podsim_team *team = op_call->team;
    const podsim_hosting *hosting = &team->replicas.hosting;
    memset(team->replica_rows, 0, (size_t)hosting->replicas * sizeof *team->replica_rows);
    for (int32_t hosted = 0; hosted < hosting->count; hosted++)
        team->replica_rows[hosting->first + hosted] = podsim_op_call_rows(op_call, hosted);
    podsim_comm_max(&team->comm, team->replica_rows, hosting->replicas);
    for (int32_t replica = 0; replica < hosting->replicas; replica++) {
        if (replica == hosting->first) op_call->rows_before = op_call->all_rows;
        op_call->all_rows = podsim_size_add(op_call->all_rows, team->replica_rows[replica]);
    }
}

/* An input as the device policy sees it, with the rows of all replicas. */
static podsim_tensor whole_input(const podsim_op_call *op_call, int input) {
    podsim_tensor whole = *op_call->inputs[input];
    whole.rows = op_call->all_rows;
    whole.replica_rows = op_call->team->replica_rows;
    return whole;
}

static bool is_on_one_core(const podsim_op_call *op_call, int input) {
    return op_call->inputs[input] && op_call->inputs[input]->on_one_core;
}

/* Copies are counted only if the device policy allows every input on every rank. */
static podsim_status bring_inputs(podsim_op_call *op_call, podsim_device_policy policy,
                                  podsim_error *err) {
    podsim_team *team = op_call->team;
    const podsim_device_rules rules = {policy, team->options.warn, team->options.warn_context};
    for (int input = 0; input < PODSIM_MAX_INPUTS; input++) {
        if (!is_on_one_core(op_call, input)) continue;
        podsim_tensor whole = whole_input(op_call, input);
        podsim_status status =
            podsim_device_admit(&rules, &team->replicas.assignment, op_call->op, &whole, err);
        op_call->inputs[input]->warned = whole.warned;
        PODSIM_TRY(podsim_comm_agree(&team->comm, status, err));
    }
    for (int input = 0; input < PODSIM_MAX_INPUTS; input++) {
        if (!is_on_one_core(op_call, input)) continue;
        podsim_tensor whole = whole_input(op_call, input);
        PODSIM_TRY(
            podsim_comm_agree(&team->comm, podsim_team_charge_copies(team, &whole, err), err));
    }
    return PODSIM_OK;
}

podsim_status podsim_op_call_agree(podsim_op_call *op_call, podsim_status status,
                                   podsim_device_policy policy, const podsim_term *terms,
                                   size_t count, podsim_error *err) {
    podsim_term all[PODSIM_MAX_TERMS] = {{"the precision policy", op_call->compute}};
    size_t used = 1;
    for (size_t i = 0; i < count; i++) all[used++] = terms[i];
    for (int input = 0; input < PODSIM_MAX_INPUTS && op_call->inputs[input]; input++) {
        const podsim_tensor *tensor = op_call->inputs[input];
        all[used++] = (podsim_term){"a tensor's dtype", tensor->dtype};
        all[used++] = (podsim_term){"a tensor's columns", tensor->columns};
        all[used++] = (podsim_term){"a tensor's core", tensor->on_one_core ? tensor->core : -1};
    }
    if (!status && op_call->arena.failed) status = PODSIM_OUT_OF_MEMORY(err);
    PODSIM_TRY(podsim_team_agree(op_call->team, status, all, used, err));
    gather_shares(op_call);
    return bring_inputs(op_call, policy, err);
}
