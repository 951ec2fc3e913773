#include "replica/model/fusion.h"

static bool is_free(const podsim_task *task) {
    return task->code && task->code->on_core && !task->code->is_fusible && !task->code->product;
}

/* Whether one of the tasks from `first` up to `end` touches the tensor. */
static bool is_touched(const podsim_task *first, const podsim_task *end, bool counts_free,
                       const podsim_model_tensor *tensor) {
    for (const podsim_task *task = end; task-- > first;)
        for (int operand = 0; operand < PODSIM_OPERANDS; operand++)
            if (podsim_task_touched(task, operand) == tensor && (counts_free || !is_free(task)))
                return true;
    return false;
}

const podsim_task *podsim_node_main_task(const podsim_task *first) {
    while (is_free(first) && first->next) first = first->next;
    return first;
}

static bool joins(const podsim_task *first, const podsim_task *task) {
    const podsim_task *main = podsim_node_main_task(first);
    if (is_free(task) || is_free(main)) return true;
    if (!task->code || !task->code->is_fusible || !main->code || main->is_collective) return false;
    for (int operand = 0; operand < PODSIM_OPERANDS; operand++) {
        const podsim_model_tensor *tensor = podsim_task_touched(task, operand);
        if (tensor && is_touched(first, task, true, tensor)) return true;
    }
    return false;
}

void podsim_tasks_fuse(podsim_tasks *tasks) {
    podsim_task *first = tasks->list.items;
    for (podsim_task *task = first + 1; task < tasks->list.items + tasks->list.count; task++) {
        if (joins(first, task))
            task[-1].next = task;
        else
            first = task;
    }
}

static double hbm_bytes(const podsim_tasks *tasks, const podsim_task *first) {
    const podsim_task *last = first;
    while (last->next) last = last->next;
    double bytes = 0;
    for (const podsim_task *task = first; task; task = task->next)
        for (int operand = 0; !is_free(task) && operand < PODSIM_OPERANDS; operand++) {
            const podsim_model_tensor *tensor = podsim_task_touched(task, operand);
            if (!tensor || is_touched(first, task, false, tensor)) continue;
            const podsim_task *writer = &tasks->list.items[tensor->first_task];
            const podsim_task *reader = &tasks->list.items[tensor->last_task];
            if (writer != task || reader > last || is_free(reader))
                bytes += podsim_model_tensor_bytes(tensor);
        }
    return bytes;
}

podsim_compute podsim_node_cost(const podsim_tasks *tasks, const podsim_task *first) {
    const podsim_task *main = podsim_node_main_task(first);
    if (main->code) {
        podsim_compute cost =
            main->code->product ? main->code->product(main->layer) : (podsim_compute){0};
        cost.dtype = main->layer->compute_type;
        cost.bytes += hbm_bytes(tasks, first);
        return cost;
    }
    /* The norms read each variable and its gradient. The update reads the gradient, and reads and
     * writes the variable and each slot. */
    podsim_dtype carrier = tasks->model->frame.carrier;
    int trips = main->type == PODSIM_TASK_NORMS ? 2 : 3 + 2 * tasks->spec.optimizer->slot_count;
    return (podsim_compute){.dtype = carrier,
                            .bytes = trips * (double)tasks->model->trained_count *
                                     (double)podsim_dtype_bytes(carrier)};
}
