/* A training step as a workload: what the timeline prices. */
#include "sim/train/describe.h"

static double bytes_of(podsim_dtype dtype, double elements) {
    return elements * (double)podsim_dtype_bytes(dtype);
}

static podsim_work work_of(podsim_demand demand) {
    double bytes = bytes_of(demand.dtype, demand.elements);
    if (!demand.is_collective)
        return (podsim_work){
            .kind = PODSIM_WORK_COMPUTE,
            .compute = {.flops = demand.flops,
                        .bytes = bytes,
                        .product = {demand.product[0], demand.product[1], demand.product[2]},
                        .dtype = demand.dtype}};
    podsim_scope scope = demand.group_size ? PODSIM_OVER_GROUP : PODSIM_OVER_CORES;
    return (podsim_work){
        .kind = PODSIM_WORK_COLLECTIVE,
        .collective = {
            .op = demand.op, .scope = scope, .group_size = demand.group_size, .bytes = bytes}};
}

static void add_copies(podsim_training *training) {
    for (size_t i = 0; i < PODSIM_COUNT_OF(training->inputs); i++) {
        const podsim_tensor *input = &training->inputs[i];
        podsim_copy_work copy = {input->core, input->rows,
                                 bytes_of(input->dtype, (double)input->columns)};
        if (input->on_one_core)
            podsim_workload_add(&training->workload,
                                (podsim_work){.kind = PODSIM_WORK_COPY, .copy = copy}, "%s copy",
                                input->name);
    }
}

static int64_t add_all_reduce(podsim_training *training, const char *name, podsim_dtype dtype,
                              int64_t count) {
    podsim_work work = {.kind = PODSIM_WORK_COLLECTIVE,
                        .collective = {.op = PODSIM_ALL_REDUCE,
                                       .scope = PODSIM_OVER_REPLICAS,
                                       .bytes = bytes_of(dtype, (double)count)}};
    return podsim_workload_add(&training->workload, work, "%s", name);
}

static podsim_memory_use memory_of(const podsim_training *training) {
    const podsim_model *model = training->model;
    podsim_memory_use use = {0};
    for (int32_t i = 0; i < model->variable_count; i++) {
        const podsim_variable *variable = model->variables[i];
        double count = (double)variable->layout.count, bytes = bytes_of(variable->dtype, count);
        use.variables += bytes;
        if (variable->used_as != variable->dtype)
            use.variables += bytes_of(variable->used_as, count);
        if (variable->role == PODSIM_VARIABLE_MOVING) continue;
        use.gradients += bytes;
        use.optimizer += bytes_of(model->frame.carrier, count * training->optimizer->slot_count);
    }
    /* Each tensor waits for the backward pass, which holds two gradients at a time. */
    double largest = 0;
    use.activations = bytes_of(model->stages->compute_type, (double)model->input.count);
    for (int32_t i = 0; i + 1 < model->stage_count; i++) {
        const podsim_stage *stage = &model->stages[i];
        double bytes = bytes_of(stage->compute_type, (double)stage->output.count);
        if (!stage->in_place) use.activations += bytes;
        largest = fmax(largest, bytes);
    }
    use.activations = (use.activations + 2 * largest) * (double)model->frame.rows;
    return use;
}

podsim_status podsim_training_list_work(podsim_training *training, podsim_error *err) {
    const podsim_model *model = training->model;
    podsim_workload *workload = &training->workload;
    training->entry_of_action = calloc((size_t)model->actions.count, sizeof(int64_t));
    if (!training->entry_of_action) return PODSIM_OUT_OF_MEMORY(err);
    workload->examples = training->global_batch;
    workload->memory = memory_of(training);

    add_copies(training);
    for (int64_t i = 0; i < model->actions.count; i++) {
        const podsim_stage *stage = &model->stages[model->actions.items[i].stage];
        const podsim_task *task = model->actions.items[i].task;
        training->entry_of_action[i] =
            task->demand ? podsim_workload_add(workload, work_of(task->demand(stage)), "%s %s",
                                               stage->name, task->name)
                         : -1;
    }
    training->gradient_entry =
        add_all_reduce(training, "gradients", training->wire_type, model->trained_count);
    training->metrics_entry =
        add_all_reduce(training, "metrics", PODSIM_FLOAT64, model->metrics_count);

    /* The update reads the gradient, and reads and writes the variable and each slot. */
    double trained = (double)model->trained_count, arrays = 1 + training->optimizer->slot_count;
    podsim_demand update = {.dtype = model->frame.carrier,
                            .elements = (1 + 2 * arrays) * trained,
                            .flops = 4 * arrays * trained};
    podsim_workload_add(workload, work_of(update), "update");
    return PODSIM_OK;
}
