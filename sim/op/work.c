#include "sim/op/work.h"

#include "sim/op/tensors.h"

void podsim_op_add_pass(podsim_op *op, const char *name, const podsim_op_tensor *tensor,
                        int trips) {
    double count = (double)podsim_op_most_rows(op) * (double)tensor->row_count;
    const podsim_compute work = {.bytes = trips * count * (double)podsim_dtype_bytes(tensor->dtype),
                                 .dtype = op->policy.compute};
    podsim_workload_append(&op->workload, (podsim_step_node){.compute = work}, name);
}

podsim_status podsim_op_add_all_reduce(podsim_op *op, const char *name, int32_t group_size,
                                       podsim_payload payload, const podsim_plan **plan,
                                       podsim_error *err) {
    bool spans_all = group_size == op->replicas.hosting.replicas;
    podsim_step_node node = {
        .kind = PODSIM_STEP_COLLECTIVE,
        .action = plan,
        .collective = {.op = PODSIM_ALL_REDUCE, .bytes = podsim_payload_bytes(payload)}};
    PODSIM_TRY(podsim_workload_add_groups(&op->workload, &op->replicas.assignment,
                                          spans_all ? PODSIM_OVER_REPLICAS : PODSIM_OVER_GROUP,
                                          group_size, &node.groups, err));
    podsim_workload_append(&op->workload, node, name);
    return PODSIM_OK;
}

podsim_status podsim_op_add_copies(podsim_op *op, const podsim_op_tensor *input,
                                   podsim_error *err) {
    if (!op->arrival.on_one_core) return PODSIM_OK;
    podsim_tensor tensor = {.dtype = input->dtype,
                            .rows = podsim_h5_shape_rows(&input->shape),
                            .columns = input->row_count,
                            .name = input->name,
                            .on_one_core = true,
                            .core = op->arrival.core};
    PODSIM_TRY(
        podsim_device_admit(&op->arrival.rules, &op->replicas.assignment, op->name, &tensor, err));
    podsim_tensor_count_copies(&tensor, &op->replicas.assignment, &op->copies);
    char name[96];
    snprintf(name, sizeof name, "copy %s", input->name);
    int32_t id;
    PODSIM_TRY(podsim_workload_add_copies(&op->workload, &op->replicas.assignment, &tensor, NULL,
                                          name, &id, err));
    podsim_step_depend_on_all(op->workload.step, id);
    return PODSIM_OK;
}

podsim_status podsim_op_price(podsim_op *op, podsim_error *err) {
    PODSIM_TRY(podsim_timeline_create(&op->priced_machine, &op->workload,
                                      op->config->collectives.algorithm, &op->timeline, err));
    for (int32_t id = 0; id < podsim_step_node_count(op->workload.step); id++) {
        const podsim_plan **plan =
            (const podsim_plan **)podsim_step_get_node(op->workload.step, id)->action;
        if (plan) *plan = op->timeline->spans[id].plan;
    }
    return PODSIM_OK;
}
