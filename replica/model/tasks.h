/* One training step of a model: its tasks in order. fusion.h gathers them into the nodes of
 * the step graph, which `predict` prices, and `run` prices and has the trainer carry out. */
#pragma once

#include <podsim/step.h>

#include "kernels/optimizer.h"
#include "replica/device.h"
#include "replica/model/model.h"

typedef enum {
    PODSIM_TASK_COPY,      /* Deals an input from the core where it arrives. */
    PODSIM_TASK_LAYER,     /* One of a layer's own. */
    PODSIM_TASK_GRADIENTS, /* The all-reduce of one bucket. */
    PODSIM_TASK_METRICS,   /* That of the loss, and of what the moving statistics need. */
    PODSIM_TASK_NORMS,     /* For LARS, the sums of squares of each kernel and of its gradient. */
    PODSIM_TASK_NORM_SUMS, /* Their all-reduce over the cores of a replica. */
    PODSIM_TASK_UPDATE
} podsim_task_type;

/* A node of the step graph has one task or several, and its action is the first. */
typedef struct podsim_task {
    podsim_task_type type;
    podsim_mode first_mode; /* It runs in this mode and the later ones. */
    const podsim_layer *layer;
    const podsim_layer_task *code;
    const podsim_tensor *input; /* Of a copy. */
    int32_t bucket;
    bool is_collective;
    podsim_exchange exchange;
    const struct podsim_task *next; /* In the same node; or NULL. */
} podsim_task;

/* Consecutive trained variables, whose gradients travel together as soon as all are ready. */
typedef struct {
    int32_t first_variable, variable_count;
    int64_t offset, count; /* Among one core's variables. */
    int64_t stored_count;  /* Those that are not computed on demand. */
} podsim_bucket;

typedef struct {
    const podsim_assignment *assignment;
    podsim_tensor inputs[2]; /* A full batch's features and labels. */
    const podsim_optimizer *optimizer;
    podsim_payload gradients; /* Their types. */
    double bucket_bytes;      /* A bucket leaves once it has this much, on the wire. */
} podsim_tasks_spec;

typedef struct {
    podsim_tasks_spec spec;
    const podsim_model *model;
    PODSIM_LIST(podsim_task) list;
    PODSIM_LIST(podsim_bucket) buckets; /* In the order that they leave: last variables first. */
} podsim_tasks;

/* Local. Borrows the model, and fills in its tensors' lifetimes and its variables' buckets. *out is
 * NULL on failure. */
podsim_status podsim_tasks_create(podsim_model *model, const podsim_tasks_spec *spec,
                                  podsim_tasks **out, podsim_error *err);
void podsim_tasks_destroy(podsim_tasks *tasks); /* Accepts NULL. */

/* The tensor, never a view, that is this operand of a task; or NULL if it is not among `operands`.
 */
static inline podsim_model_tensor *podsim_task_tensor(const podsim_task *task, unsigned operands,
                                                      int operand) {
    podsim_model_tensor *tensor = operands >> operand & 1 ? task->layer->tensors[operand] : NULL;
    return tensor ? tensor->base : NULL;
}

/* The same for an operand that it reads or writes; any task will do. */
static inline podsim_model_tensor *podsim_task_touched(const podsim_task *task, int operand) {
    return task->code ? podsim_task_tensor(task, task->code->reads | task->code->writes, operand)
                      : NULL;
}

/* Whether a rank runs it for all its cores at once, as it does a collective. */
static inline bool podsim_task_is_stacked(const podsim_task *task) {
    return task->code && task->code->is_rowwise && task->layer->stacked_examples > 0;
}

/* A tensor that some task writes: no view, and not the unused output of the loss. */
static inline bool podsim_model_tensor_is_stored(const podsim_model_tensor *tensor) {
    return tensor->first_task >= 0;
}
