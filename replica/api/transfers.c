/* The calls that only move values: the explicit copy and all-reduce. */
#include "replica/api/op_call.h"

static const podsim_policy own_type = {.infers = true};

podsim_status podsim_team_copy(podsim_team *team, podsim_tensor *tensor, podsim_error *err) {
    podsim_op_call op_call = {.team = team, .op = "copy", .inputs = {tensor}};
    podsim_status status = podsim_op_call_open(&op_call, own_type, err);
    status = podsim_op_call_agree(&op_call, status, PODSIM_DEVICE_SILENT, NULL, 0, err);
    if (!status) tensor->on_one_core = false;
    podsim_arena_release(op_call.arena);
    return status;
}

static podsim_status check_rows(podsim_op_call *op_call, const void *sums, podsim_error *err) {
    PODSIM_TRY(podsim_op_call_open(op_call, own_type, err));
    PODSIM_TRY(podsim_op_call_require_floating(op_call, 0, err));
    for (int32_t hosted = 0; hosted < op_call->team->replicas.hosting.count; hosted++)
        if (podsim_op_call_rows(op_call, hosted) != 1)
            return PODSIM_REFUSE_INPUT(op_call, 0, err,
                                       "must have one row for each of the rank's %d replicas",
                                       op_call->team->replicas.hosting.count);
    return podsim_op_call_require_output(op_call, sums, err);
}

podsim_status podsim_team_all_reduce(podsim_team *team, int32_t group_size, podsim_tensor *x,
                                     void *sums, podsim_error *err) {
    podsim_op_call op_call = {.team = team, .op = "all_reduce", .inputs = {x}};
    podsim_status status = check_rows(&op_call, sums, err);
    const void *rows = status ? NULL : podsim_op_call_input(&op_call, 0);
    const podsim_term group = {"the group size", group_size};
    PODSIM_CHECK(
        podsim_op_call_agree(&op_call, status, podsim_device_policy_get(), &group, 1, err));

    podsim_payload payload;
    const podsim_plan *plan;
    const podsim_executor *executor;
    size_t row_bytes = (size_t)x->columns * podsim_dtype_bytes(op_call.carrier);
    PODSIM_CHECK(podsim_payload_parse(op_call.carrier, team->options.wire_type,
                                      team->options.sum_type, &payload, err));
    payload.count = x->columns;
    PODSIM_CHECK(podsim_team_plan(team, group_size, payload, &plan, err));
    PODSIM_CHECK(
        podsim_replica_set_reduce(&team->replicas, plan, payload, rows, row_bytes, &executor, err));
    podsim_team_charge(team, plan, payload);
    for (int32_t hosted = 0; hosted < x->rows && row_bytes > 0; hosted++)
        memcpy((char *)sums + (size_t)hosted * row_bytes, podsim_executor_result(executor, hosted),
               row_bytes);
done:
    podsim_arena_release(op_call.arena);
    return status;
}
