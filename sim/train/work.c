/* A training step as a workload: what the timeline prices. */
#include "sim/train/describe.h"

static double bytes_of(podsim_dtype dtype, double elements) {
    return elements * (double)podsim_dtype_bytes(dtype);
}

static podsim_status add_collective(podsim_training *training, const podsim_assignment *assignment,
                                    podsim_scope scope, podsim_demand demand, const char *name,
                                    int64_t *id, podsim_error *err) {
    podsim_step_node node = {
        .kind = PODSIM_STEP_COLLECTIVE,
        .collective = {.op = demand.op, .bytes = bytes_of(demand.dtype, demand.elements)}};
    PODSIM_TRY(podsim_workload_add_groups(&training->workload, assignment, scope, demand.group_size,
                                          &node.groups, err));
    *id = podsim_workload_append(&training->workload, node, "%s", name);
    return PODSIM_OK;
}

static int64_t add_compute(podsim_training *training, podsim_demand demand, const char *name) {
    const podsim_compute work = {
        .flops = demand.flops,
        .bytes = bytes_of(demand.dtype, demand.elements),
        .product = {demand.product[0], demand.product[1], demand.product[2]},
        .dtype = demand.dtype};
    return podsim_workload_append(&training->workload, (podsim_step_node){.compute = work}, "%s",
                                  name);
}

static podsim_status add_copies(podsim_training *training, const podsim_assignment *assignment,
                                podsim_error *err) {
    for (size_t i = 0; i < PODSIM_COUNT_OF(training->inputs); i++) {
        const podsim_tensor *input = &training->inputs[i];
        char name[32];
        snprintf(name, sizeof name, "%s copy", input->name);
        if (input->on_one_core)
            PODSIM_TRY(podsim_workload_append_scatter(
                &training->workload, assignment, input->core, input->rows,
                bytes_of(input->dtype, (double)input->columns), name, err));
    }
    return PODSIM_OK;
}

static podsim_memory_use memory_of(const podsim_training *training) {
    const podsim_model *model = training->model;
    podsim_memory_use use = {0};
    for (int32_t i = 0; i < model->variable_count; i++) {
        const podsim_variable *variable = model->variables[i];
        double count = (double)variable->layout.count, bytes = bytes_of(variable->dtype, count);
        use.bytes[PODSIM_HOLDS_VARIABLES] += bytes;
        if (variable->used_as != variable->dtype)
            use.bytes[PODSIM_HOLDS_VARIABLES] += bytes_of(variable->used_as, count);
        if (variable->role == PODSIM_VARIABLE_MOVING) continue;
        use.bytes[PODSIM_HOLDS_GRADIENTS] += bytes;
        use.bytes[PODSIM_HOLDS_OPTIMIZER] +=
            bytes_of(model->frame.carrier, count * training->optimizer->slot_count);
    }
    /* Each tensor waits for the backward pass, which holds two gradients at a time. */
    double largest = 0;
    use.bytes[PODSIM_HOLDS_ACTIVATIONS] =
        bytes_of(model->stages->compute_type, (double)model->input.count);
    for (int32_t i = 0; i + 1 < model->stage_count; i++) {
        const podsim_stage *stage = &model->stages[i];
        double bytes = bytes_of(stage->compute_type, (double)stage->output.count);
        if (!stage->in_place) use.bytes[PODSIM_HOLDS_ACTIVATIONS] += bytes;
        largest = fmax(largest, bytes);
    }
    use.bytes[PODSIM_HOLDS_ACTIVATIONS] =
        (use.bytes[PODSIM_HOLDS_ACTIVATIONS] + 2 * largest) * (double)model->frame.rows;
    return use;
}

podsim_status podsim_training_list_work(podsim_training *training,
                                        const podsim_assignment *assignment, podsim_error *err) {
    const podsim_model *model = training->model;
    podsim_workload *workload = &training->workload;
    training->entry_of_action = calloc((size_t)model->actions.count, sizeof(int64_t));
    if (!training->entry_of_action) return PODSIM_OUT_OF_MEMORY(err);
    PODSIM_TRY(podsim_workload_init(workload, assignment, err));
    workload->examples = training->global_batch;
    const podsim_memory_use memory = memory_of(training);
    for (podsim_buffer_content content = 0; content <= PODSIM_HOLDS_ACTIVATIONS; content++)
        podsim_workload_hold(workload, content, memory.bytes[content]);

    PODSIM_TRY(add_copies(training, assignment, err));
    for (int64_t i = 0; i < model->actions.count; i++) {
        const podsim_stage *stage = &model->stages[model->actions.items[i].stage];
        const podsim_task *task = model->actions.items[i].task;
        int64_t *id = &training->entry_of_action[i];
        *id = -1;
        if (!task->demand) continue;
        char name[256];
        snprintf(name, sizeof name, "%s %s", stage->name, task->name);
        const podsim_demand demand = task->demand(stage);
        if (demand.is_collective)
            PODSIM_TRY(add_collective(training, assignment,
                                      demand.group_size ? PODSIM_OVER_GROUP : PODSIM_OVER_CORES,
                                      demand, name, id, err));
        else
            *id = add_compute(training, demand, name);
    }
    const podsim_demand gradients = {.dtype = training->wire_type,
                                     .elements = (double)model->trained_count};
    const podsim_demand metrics = {.dtype = PODSIM_FLOAT64,
                                   .elements = (double)model->metrics_count};
    PODSIM_TRY(add_collective(training, assignment, PODSIM_OVER_REPLICAS, gradients, "gradients",
                              &training->gradient_entry, err));
    PODSIM_TRY(add_collective(training, assignment, PODSIM_OVER_REPLICAS, metrics, "metrics",
                              &training->metrics_entry, err));

    /* The update reads the gradient, and reads and writes the variable and each slot. */
    double trained = (double)model->trained_count, arrays = 1 + training->optimizer->slot_count;
    podsim_demand update = {.dtype = model->frame.carrier,
                            .elements = (1 + 2 * arrays) * trained,
                            .flops = 4 * arrays * trained};
    add_compute(training, update, "update");
    return PODSIM_OK;
}
