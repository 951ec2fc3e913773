#include "replica/api/request.h"

#include <inttypes.h>

#include "kernels/array.h"

enum { MAX_VALUE_BYTES = 16 };

void podsim_request_explain(const podsim_request *request, int input, podsim_error *err,
                            const char *format, ...) {
    const char *name = request->inputs[input]->name;
    va_list args;
    va_start(args, format);
    *err = (podsim_error){.status = PODSIM_EINPUT};
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    if (name)
        podsim_error_prefix(err, "%s: '%.100s' on rank %d ", request->op, name,
                            request->team->comm.rank);
    else
        podsim_error_prefix(err, "%s: input %d on rank %d ", request->op, input,
                            request->team->comm.rank);
}

podsim_status podsim_request_require_floating(const podsim_request *request, int input,
                                              podsim_error *err) {
    podsim_dtype dtype = request->inputs[input]->dtype;
    if (podsim_dtype_is_floating(dtype)) return PODSIM_OK;
    return PODSIM_REFUSE_INPUT(request, input, err, "is %s; expected a floating type",
                               podsim_dtype_name(dtype));
}

podsim_status podsim_request_require_output(const podsim_request *request, const void *output,
                                            podsim_error *err) {
    if (output || request->inputs[0]->rows == 0 || request->inputs[0]->columns == 0)
        return PODSIM_OK;
    return PODSIM_REFUSE_INPUT(request, 0, err, "has rows, but the array for the output is NULL");
}

static podsim_status check_tensor(const podsim_request *request, int input, podsim_error *err) {
    const podsim_tensor *tensor = request->inputs[input];
    const podsim_pod *pod = request->team->replicas.assignment.pod;
    if ((unsigned)tensor->dtype > PODSIM_COMPLEX128)
        return PODSIM_REFUSE_INPUT(request, input, err, "has the unknown dtype %d",
                                   (int)tensor->dtype);
    int64_t row_bytes = podsim_size_mul(tensor->columns, MAX_VALUE_BYTES);
    if (tensor->rows < 0 || tensor->columns < 0 ||
        podsim_size_mul(PODSIM_MAX(tensor->rows, 1), row_bytes) == INT64_MAX)
        return PODSIM_REFUSE_INPUT(request, input, err,
                                   "has the impossible shape [%" PRId64 ", %" PRId64 "]",
                                   tensor->rows, tensor->columns);
    if (!tensor->data && tensor->rows > 0 && tensor->columns > 0)
        return PODSIM_REFUSE_INPUT(request, input, err, "has rows but no data");
    if (tensor->on_one_core && (tensor->core < 0 || tensor->core >= pod->core_count ||
                                !podsim_pod_has_core(pod, tensor->core)))
        return PODSIM_REFUSE_INPUT(request, input, err,
                                   "is on core %d, which the pod lacks; see podsim_pod_core_at",
                                   tensor->core);
    return PODSIM_OK;
}

/* The first input sets the shares, and the others must have the same. */
static podsim_status check_shares(podsim_request *request, int input, podsim_error *err) {
    const podsim_tensor *tensor = request->inputs[input];
    int32_t replicas = request->team->replicas.hosting.count;
    int64_t end = 0;
    for (int32_t hosted = 0; hosted < replicas; hosted++) {
        int64_t rows = podsim_tensor_share(tensor, replicas, hosted);
        if (rows < 0) return PODSIM_REFUSE_INPUT(request, input, err, "has a negative share");
        end = podsim_size_add(end, rows);
        if (input == 0) request->starts[hosted + 1] = end;
        if (end != request->starts[hosted + 1])
            return PODSIM_REFUSE_INPUT(request, input, err,
                                       "gives replica %d %" PRId64
                                       " rows, but the first input gives it %" PRId64,
                                       request->team->replicas.hosting.first + hosted, rows,
                                       podsim_request_rows(request, hosted));
    }
    if (end == tensor->rows) return PODSIM_OK;
    return PODSIM_REFUSE_INPUT(request, input, err,
                               "has %" PRId64 " rows, but the rank's %d replicas take %" PRId64,
                               tensor->rows, replicas, end);
}

podsim_status podsim_request_open(podsim_request *request, podsim_policy policy,
                                  podsim_error *err) {
    if (!request->inputs[0])
        return PODSIM_FAIL(err, PODSIM_EINPUT, "%s: the first tensor is NULL", request->op);
    request->starts =
        PODSIM_NEW(&request->arena, int64_t, request->team->replicas.hosting.count + 1);
    if (!request->starts) return PODSIM_OUT_OF_MEMORY(err);
    for (int input = 0; input < PODSIM_MAX_INPUTS && request->inputs[input]; input++) {
        PODSIM_TRY(check_tensor(request, input, err));
        PODSIM_TRY(check_shares(request, input, err));
    }
    request->compute = podsim_policy_resolve(policy, request->inputs[0]->dtype).compute;
    request->carrier = podsim_dtype_carrier(request->compute);
    return PODSIM_OK;
}

const void *podsim_request_load(podsim_request *request, podsim_dtype dtype, int64_t count,
                                const void *values, podsim_dtype rounding) {
    podsim_dtype carrier = request->carrier;
    if (!values || (dtype == carrier && rounding == carrier)) return values;
    void *staged = podsim_arena_alloc(&request->arena, count, podsim_dtype_bytes(carrier));
    if (!staged) return NULL;
    podsim_array_load(carrier, dtype, count, values, 1, 0, staged);
    if (rounding != carrier) podsim_array_round(carrier, rounding, count, staged, staged);
    return staged;
}

const void *podsim_request_input(podsim_request *request, int input) {
    const podsim_tensor *tensor = request->inputs[input];
    return podsim_request_load(request, tensor->dtype, tensor->rows * tensor->columns, tensor->data,
                               request->compute);
}

podsim_staged_output podsim_request_output(podsim_request *request, int64_t count, void *target) {
    podsim_staged_output output = {target, target, count};
    if (target && request->inputs[0]->dtype != request->carrier)
        output.values =
            podsim_arena_alloc(&request->arena, count, podsim_dtype_bytes(request->carrier));
    return output;
}

void podsim_request_store(const podsim_request *request, podsim_staged_output output) {
    if (output.values && request->compute != request->carrier)
        podsim_array_round(request->carrier, request->compute, output.count, output.values,
                           output.values);
    if (output.values != output.target)
        podsim_array_store(request->carrier, request->inputs[0]->dtype, output.count, output.values,
                           output.target);
}

static void gather_shares(podsim_request *request) {
    podsim_team *team = request->team;
    const podsim_hosting *hosting = &team->replicas.hosting;
    memset(team->replica_rows, 0, (size_t)hosting->replicas * sizeof *team->replica_rows);
    for (int32_t hosted = 0; hosted < hosting->count; hosted++)
        team->replica_rows[hosting->first + hosted] = podsim_request_rows(request, hosted);
    podsim_comm_max(&team->comm, team->replica_rows, hosting->replicas);
    for (int32_t replica = 0; replica < hosting->replicas; replica++) {
        if (replica == hosting->first) request->rows_before = request->all_rows;
        request->all_rows = podsim_size_add(request->all_rows, team->replica_rows[replica]);
    }
}

/* An input as the device policy sees it, with the rows of all replicas. */
static podsim_tensor whole_input(const podsim_request *request, int input) {
    podsim_tensor whole = *request->inputs[input];
    whole.rows = request->all_rows;
    whole.replica_rows = request->team->replica_rows;
    return whole;
}

static bool is_on_one_core(const podsim_request *request, int input) {
    return request->inputs[input] && request->inputs[input]->on_one_core;
}

/* Copies are counted only if the device policy allows every input on every rank. */
static podsim_status bring_inputs(podsim_request *request, podsim_device_policy policy,
                                  podsim_error *err) {
    podsim_team *team = request->team;
    const podsim_device_rules rules = {policy, team->options.warn, team->options.warn_context};
    for (int input = 0; input < PODSIM_MAX_INPUTS; input++) {
        if (!is_on_one_core(request, input)) continue;
        podsim_tensor whole = whole_input(request, input);
        podsim_status status =
            podsim_device_admit(&rules, &team->replicas.assignment, request->op, &whole, err);
        request->inputs[input]->warned = whole.warned;
        PODSIM_TRY(podsim_comm_agree(&team->comm, status, err));
    }
    for (int input = 0; input < PODSIM_MAX_INPUTS; input++) {
        if (!is_on_one_core(request, input)) continue;
        podsim_tensor whole = whole_input(request, input);
        PODSIM_TRY(
            podsim_comm_agree(&team->comm, podsim_team_charge_copies(team, &whole, err), err));
    }
    return PODSIM_OK;
}

podsim_status podsim_request_agree(podsim_request *request, podsim_status status,
                                   podsim_device_policy policy, const podsim_term *terms,
                                   size_t count, podsim_error *err) {
    podsim_term all[PODSIM_MAX_TERMS] = {{"the precision policy", request->compute}};
    size_t used = 1;
    for (size_t i = 0; i < count; i++) all[used++] = terms[i];
    for (int input = 0; input < PODSIM_MAX_INPUTS && request->inputs[input]; input++) {
        const podsim_tensor *tensor = request->inputs[input];
        all[used++] = (podsim_term){"a tensor's dtype", tensor->dtype};
        all[used++] = (podsim_term){"a tensor's columns", tensor->columns};
        all[used++] = (podsim_term){"a tensor's core", tensor->on_one_core ? tensor->core : -1};
    }
    if (!status && request->arena.failed) status = PODSIM_OUT_OF_MEMORY(err);
    PODSIM_TRY(podsim_team_agree(request->team, status, all, used, err));
    gather_shares(request);
    return bring_inputs(request, policy, err);
}
