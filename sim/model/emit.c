#include "sim/model/emit.h"

#include "replica/model/fusion.h"
#include "topology/assignment.h"

typedef struct {
    const podsim_tasks *tasks;
    podsim_workload *workload;
    int32_t previous, previous_bucket; /* Nodes. */
    /* The latest groups of each scope, since listing them takes time on a large pod. */
    struct {
        int32_t size, id;
    } groups[PODSIM_OVER_CORES + 1];
} emitter;

typedef struct {
    char text[128];
} node_name;

static node_name name_of(const podsim_tasks *tasks, const podsim_task *task) {
    static const char *const names[] = {
        [PODSIM_TASK_COPY] = "copy",           [PODSIM_TASK_GRADIENTS] = "gradients",
        [PODSIM_TASK_METRICS] = "metrics",     [PODSIM_TASK_NORMS] = "norms",
        [PODSIM_TASK_NORM_SUMS] = "norm sums", [PODSIM_TASK_UPDATE] = "update"};
    node_name name;
    if (task->code)
        snprintf(name.text, sizeof name.text, "%s %s", task->layer->name, task->code->name);
    else if (task->input)
        snprintf(name.text, sizeof name.text, "%s %s", task->input->name, names[task->type]);
    else if (task->type == PODSIM_TASK_GRADIENTS && tasks->buckets.count > 1)
        snprintf(name.text, sizeof name.text, "%s %d", names[task->type], task->bucket + 1);
    else
        snprintf(name.text, sizeof name.text, "%s", names[task->type]);
    return name;
}

static podsim_status find_groups(emitter *e, const podsim_task *task, int32_t *id,
                                 podsim_error *err) {
    int32_t size = task->exchange.group_size;
    podsim_scope scope = size == 0    ? PODSIM_OVER_CORES
                         : task->code ? PODSIM_OVER_GROUP
                                      : PODSIM_OVER_REPLICAS;
    if (e->groups[scope].size != size + 1)
        PODSIM_TRY(podsim_workload_add_groups(e->workload, e->tasks->spec.assignment, scope, size,
                                              &e->groups[scope].id, err));
    e->groups[scope].size = size + 1;
    *id = e->groups[scope].id;
    return PODSIM_OK;
}

/* A core runs its nodes in order. Only the buckets go on beside them, one after another, and the
 * metrics wait for the last. */
static void order(emitter *e, const podsim_task *main, int32_t id) {
    podsim_step_depend(e->workload->step, id, e->previous);
    if (main->type == PODSIM_TASK_GRADIENTS || main->type == PODSIM_TASK_METRICS)
        podsim_step_depend(e->workload->step, id, e->previous_bucket);
    *(main->type == PODSIM_TASK_GRADIENTS ? &e->previous_bucket : &e->previous) = id;
}

static podsim_status add_node(emitter *e, const podsim_task *first, int32_t *id,
                              podsim_error *err) {
    const podsim_task *main = podsim_node_main_task(first);
    const node_name name = name_of(e->tasks, main);
    if (main->input)
        return podsim_workload_add_copies(e->workload, e->tasks->spec.assignment, main->input,
                                          first, name.text, id, err);
    podsim_step_node node = {.action = first};
    if (main->is_collective) {
        node.kind = PODSIM_STEP_COLLECTIVE;
        node.collective = (podsim_collective){
            .op = main->exchange.op, .bytes = podsim_payload_bytes(main->exchange.payload)};
        PODSIM_TRY(find_groups(e, main, &node.groups, err));
    } else {
        node.compute = podsim_node_cost(e->tasks, first);
    }
    *id = podsim_step_add(e->workload->step, &node, name.text);
    return PODSIM_OK;
}

static void hold_variables(const podsim_tasks *tasks, podsim_workload *workload) {
    const podsim_model *model = tasks->model;
    for (int32_t i = 0; i < model->variable_count; i++) {
        const podsim_variable *variable = model->variables[i];
        double count = (double)variable->layout.count;
        double bytes = count * (double)podsim_dtype_bytes(variable->dtype);
        podsim_workload_hold(workload, PODSIM_HOLDS_VARIABLES, bytes);
        if (variable->used_as != variable->dtype)
            podsim_workload_hold(workload, PODSIM_HOLDS_VARIABLES,
                                 count * (double)podsim_dtype_bytes(variable->used_as));
        if (!podsim_variable_is_trained(variable)) continue;
        podsim_workload_hold(workload, PODSIM_HOLDS_GRADIENTS, bytes);
        podsim_workload_hold(workload, PODSIM_HOLDS_OPTIMIZER,
                             count * tasks->spec.optimizer->slot_count *
                                 (double)podsim_dtype_bytes(model->frame.carrier));
    }
}

/* A tensor that lives within one node never reaches HBM. */
static void hold_tensors(const podsim_model *model, const int32_t *node_of_task,
                         podsim_step *step) {
    for (int64_t id = 0; id < model->tensors.count; id++) {
        const podsim_model_tensor *tensor = model->tensors.items[id];
        if (!podsim_model_tensor_is_stored(tensor)) continue;
        podsim_buffer buffer = {podsim_model_tensor_bytes(tensor), PODSIM_HOLDS_ACTIVATIONS,
                                PODSIM_ALL_CORES, node_of_task[tensor->first_task],
                                node_of_task[tensor->last_task]};
        if (buffer.first_node != buffer.last_node) podsim_step_add_buffer(step, buffer);
    }
}

podsim_status podsim_tasks_emit(const podsim_tasks *tasks, podsim_workload *workload,
                                podsim_error *err) {
    podsim_status status;
    emitter e = {tasks, workload, PODSIM_NO_NODE, .previous_bucket = PODSIM_NO_NODE};
    const podsim_task *list = tasks->list.items;
    int32_t *node_of_task = calloc((size_t)tasks->list.count, sizeof *node_of_task);
    if (!node_of_task) return PODSIM_OUT_OF_MEMORY(err);
    for (int64_t i = 0; i < tasks->list.count; i++) {
        if (i > 0 && list[i - 1].next) {
            node_of_task[i] = node_of_task[i - 1];
            continue;
        }
        PODSIM_CHECK(add_node(&e, &list[i], &node_of_task[i], err));
        order(&e, podsim_node_main_task(&list[i]), node_of_task[i]);
    }
    hold_variables(tasks, workload);
    hold_tensors(tasks->model, node_of_task, workload->step);
    podsim_workload_note_passes(workload, &tasks->spec.assignment->pod->spec.chip);
    status = podsim_step_check(workload->step, err);
done:
    free(node_of_task);
    return status;
}
