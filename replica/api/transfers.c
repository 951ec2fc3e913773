/* The calls that only move values: the explicit copy and all-reduce. */
#include "replica/api/request.h"

static const podsim_policy own_type = {.infers = true};

podsim_status podsim_team_copy(podsim_team *team, podsim_tensor *tensor, podsim_error *err) {
    podsim_request request = {.team = team, .op = "copy", .inputs = {tensor}};
    podsim_status status = podsim_request_open(&request, own_type, err);
    status = podsim_request_agree(&request, status, PODSIM_DEVICE_SILENT, NULL, 0, err);
    if (!status) tensor->on_one_core = false;
    podsim_arena_release(request.arena);
    return status;
}

static podsim_status check_rows(podsim_request *request, const void *sums, podsim_error *err) {
    PODSIM_TRY(podsim_request_open(request, own_type, err));
    PODSIM_TRY(podsim_request_require_floating(request, 0, err));
    for (int32_t hosted = 0; hosted < request->team->replicas.hosting.count; hosted++)
        if (podsim_request_rows(request, hosted) != 1)
            return PODSIM_REFUSE_INPUT(request, 0, err,
                                       "must have one row for each of the rank's %d replicas",
                                       request->team->replicas.hosting.count);
    return podsim_request_require_output(request, sums, err);
}

podsim_status podsim_team_all_reduce(podsim_team *team, int32_t group_size, podsim_tensor *x,
                                     void *sums, podsim_error *err) {
    podsim_request request = {.team = team, .op = "all_reduce", .inputs = {x}};
    podsim_status status = check_rows(&request, sums, err);
    const void *rows = status ? NULL : podsim_request_input(&request, 0);
    const podsim_term group = {"the group size", group_size};
    PODSIM_CHECK(
        podsim_request_agree(&request, status, podsim_device_policy_get(), &group, 1, err));

    podsim_payload payload;
    const podsim_plan *plan;
    const podsim_executor *executor;
    size_t row_bytes = (size_t)x->columns * podsim_dtype_bytes(request.carrier);
    PODSIM_CHECK(podsim_payload_parse(request.carrier, team->options.wire_type,
                                      team->options.sum_type, &payload, err));
    payload.count = x->columns;
    PODSIM_CHECK(podsim_team_plan(team, group_size, podsim_payload_bytes(payload), &plan, err));
    PODSIM_CHECK(
        podsim_replica_set_reduce(&team->replicas, plan, payload, rows, row_bytes, &executor, err));
    podsim_team_charge(team, plan, podsim_payload_bytes(payload));
    for (int32_t hosted = 0; hosted < x->rows && row_bytes > 0; hosted++)
        memcpy((char *)sums + (size_t)hosted * row_bytes, podsim_executor_result(executor, hosted),
               row_bytes);
done:
    podsim_arena_release(request.arena);
    return status;
}
