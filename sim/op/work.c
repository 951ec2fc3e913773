#include "sim/op/work.h"

#include "sim/op/tensors.h"

void podsim_op_add_pass(podsim_op *op, const char *name, const podsim_op_tensor *tensor,
                        double touches, double flops) {
    double count = (double)podsim_op_most_rows(op) * (double)tensor->row_count;
    const podsim_compute work = {.flops = flops * count,
                                 .bytes =
                                     touches * count * (double)podsim_dtype_bytes(tensor->dtype),
                                 .dtype = op->policy.compute};
    podsim_workload_append(&op->workload, (podsim_step_node){.compute = work}, "%s", name);
}

int64_t podsim_op_add_all_reduce(podsim_op *op, const char *name, int32_t group_size,
                                 double bytes) {
    bool spans_all = group_size == op->crew.hosting.replicas;
    podsim_step_node node = {.kind = PODSIM_STEP_COLLECTIVE,
                             .collective = {.op = PODSIM_ALL_REDUCE, .bytes = bytes}};
    podsim_workload_add_groups(&op->workload, &op->crew.assignment,
                               spans_all ? PODSIM_OVER_REPLICAS : PODSIM_OVER_GROUP, group_size,
                               &node.groups, &op->workload.step->mistake);
    return podsim_workload_append(&op->workload, node, "%s", name);
}

podsim_status podsim_op_add_copies(podsim_op *op, const podsim_op_tensor *input,
                                   podsim_error *err) {
    if (op->source_core < 0) return PODSIM_OK;
    podsim_tensor tensor = {.dtype = input->dtype,
                            .rows = podsim_h5_shape_rows(&input->shape),
                            .columns = input->row_count,
                            .name = input->name,
                            .on_one_core = true,
                            .core = op->source_core};
    PODSIM_TRY(
        podsim_device_admit(&op->device_rules, &op->crew.assignment, op->name, &tensor, err));
    podsim_tensor_count_copies(&tensor, &op->crew.assignment, &op->copies);
    double row_bytes = (double)tensor.columns * (double)podsim_dtype_bytes(tensor.dtype);
    char name[96];
    snprintf(name, sizeof name, "copy %s", input->name);
    return podsim_workload_append_scatter(&op->workload, &op->crew.assignment, tensor.core,
                                          tensor.rows, row_bytes, name, err);
}
