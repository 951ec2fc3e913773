/* Tensors share memory, so the step is run again and each is checked as it is written. */
#include "replica/training/divergence.h"

#include "kernels/array.h"
#include "replica/model/implicit.h"

/* What a task can leave not finite, in the order of checking. */
enum {
    LOSS,
    OUTPUT,
    INPUT_GRADIENT,
    FIRST_GRADIENT,
    CHECKS = FIRST_GRADIENT + PODSIM_LAYER_VARIABLES
};

/* The checks of all tasks are numbered in order. After them come the variables' new values. */
typedef struct {
    const podsim_trainer *trainer;
    void *room;    /* For one gradient. */
    int64_t first; /* The least check * replicas + replica that has failed. */
} search;

static bool passes(const search *s, const podsim_task *task, int check, int32_t hosted) {
    const podsim_network *network = &s->trainer->network;
    podsim_dtype carrier = network->model->frame.carrier;
    if (check == LOSS) {
        const double *metrics = podsim_network_array(network, network->metrics, hosted);
        return task->layer != network->model->loss || isfinite(metrics[PODSIM_METRIC_LOSS]);
    }
    if (check < FIRST_GRADIENT) {
        int operand = check == OUTPUT ? PODSIM_Y : PODSIM_DX;
        const podsim_model_tensor *tensor = podsim_task_tensor(task, task->code->writes, operand);
        podsim_arrays arrays = network->instances[task->layer->id].arrays[operand];
        return !tensor || podsim_array_is_finite(carrier,
                                                 podsim_range_length(network->cores[hosted].rows) *
                                                     tensor->layout.count,
                                                 podsim_network_array(network, arrays, hosted));
    }
    const podsim_variable *variable = &task->layer->variables[check - FIRST_GRADIENT];
    if (task->code->pass != PODSIM_PASS_BACKWARD || !podsim_variable_is_trained(variable))
        return true;
    podsim_network_gradient(network, hosted, podsim_variable_range(variable), NULL, s->room);
    return podsim_array_is_finite(carrier, variable->layout.count, s->room);
}

static void note(search *s, int64_t check, int32_t hosted) {
    const podsim_network *network = &s->trainer->network;
    s->first =
        PODSIM_MIN(s->first, check * network->hosting->replicas + network->cores[hosted].replica);
}

static void check_task(void *context, const podsim_task *task, int32_t hosted) {
    search *s = context;
    for (int check = 0; check < CHECKS; check++)
        if (!passes(s, task, check, hosted))
            note(s, (task - s->trainer->spec.tasks->list.items) * CHECKS + check, hosted);
}

static void check_new_values(search *s) {
    const podsim_trainer *trainer = s->trainer;
    const podsim_hosting *hosting = trainer->spec.hosting;
    for (int32_t i = 0; i < trainer->model->variable_count; i++)
        for (int32_t hosted = 0; hosted < PODSIM_MIN(hosting->count, hosting->cores_per_replica);
             hosted++) {
            const podsim_variable *variable = trainer->model->variables[i];
            const void *values = podsim_shares_at(
                trainer->next.variables, podsim_hosting_logical_core(hosting, hosted), variable);
            if (!podsim_array_is_finite(trainer->model->frame.carrier, variable->layout.count,
                                        values))
                note(s, trainer->spec.tasks->list.count * CHECKS + i, hosted);
        }
}

typedef struct {
    char text[192];
} tensor_name;

static tensor_name name_of(const char *role, const podsim_layer *layer,
                           const podsim_variable *variable) {
    tensor_name name;
    snprintf(name.text, sizeof name.text, "%s %s%s%s", role, layer ? layer->name : "the model",
             variable ? "/" : "", variable ? variable->name : "");
    return name;
}

/* As in "the gradient of dense1/kernel". */
static tensor_name describe(const podsim_tasks *tasks, int64_t number) {
    const podsim_model *model = tasks->model;
    if (number >= tasks->list.count * CHECKS) {
        const podsim_variable *variable = model->variables[number - tasks->list.count * CHECKS];
        return name_of("the new value of", variable->layer, variable);
    }
    const podsim_layer *layer = tasks->list.items[number / CHECKS].layer;
    switch (number % CHECKS) {
    case LOSS: return name_of("the", layer, NULL);
    case OUTPUT:
        if (layer->id > model->loss->id) return name_of("the sum that gives the", layer, NULL);
        if (layer->id > 0) return name_of("the output of", layer, NULL);
        layer = model->layers.items[1];
        return name_of("the input of", podsim_layer_is_implicit(layer) ? NULL : layer, NULL);
    case INPUT_GRADIENT:
        return name_of("the gradient of the output of", layer->tensors[PODSIM_X]->producer, NULL);
    default:
        return name_of("the gradient of", layer,
                       &layer->variables[number % CHECKS - FIRST_GRADIENT]);
    }
}

podsim_status podsim_trainer_explain_divergence(podsim_trainer *trainer, podsim_error *err) {
    const podsim_hosting *hosting = trainer->spec.hosting;
    search s = {trainer, calloc((size_t)trainer->model->trained_count + 1, sizeof(double)),
                INT64_MAX};
    podsim_status status =
        podsim_comm_agree(hosting->comm, s.room ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err), err);
    if (!status) podsim_trainer_observe(trainer, check_task, &s);
    free(s.room);
    if (status) return status;
    check_new_values(&s);
    int64_t negated = -s.first;
    podsim_comm_max(hosting->comm, &negated, 1);
    if (-negated == INT64_MAX)
        return PODSIM_FAIL(err, PODSIM_EFAILED,
                           "the total loss or an optimizer slot is not finite on replica 0");
    return PODSIM_FAIL(err, PODSIM_EFAILED, "%s is not finite on replica %d",
                       describe(trainer->spec.tasks, -negated / hosting->replicas).text,
                       (int)(-negated % hosting->replicas));
}
