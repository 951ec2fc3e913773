#include "replica/training/memory.h"

typedef struct {
    const podsim_tasks *tasks;
    bool keep_tensors;
    const podsim_model_tensor **successor; /* [tensor]: the one that overwrites it in place. */
    bool *overwrites;                      /* [tensor]: it is a successor. */
    podsim_host_memory memory;
} planner;

static const podsim_model_tensor *written_by(const podsim_task *task) {
    if (!task->code) return NULL;
    const podsim_model_tensor *y = podsim_task_tensor(task, task->code->writes, PODSIM_Y);
    return y ? y : podsim_task_tensor(task, task->code->writes, PODSIM_DX);
}

static bool is_shared(const podsim_model_tensor *tensor) {
    const podsim_layer *layer = tensor->producer;
    return layer->kind->shares_output && tensor == layer->tensors[PODSIM_Y] &&
           layer->frame->cores_per_replica > 1;
}

/* A gradient is the first choice, since it was written last and so is in the cache. */
static void pair_in_place(planner *p, int32_t at) {
    const podsim_task *task = &p->tasks->list.items[at];
    const podsim_model_tensor *written = written_by(task);
    if (!written || !task->code->in_place) return;
    for (int operand = PODSIM_DY; operand >= PODSIM_X; operand--) {
        const podsim_model_tensor *read = podsim_task_tensor(task, task->code->reads, operand);
        if (!read || read->last_host_task != at || is_shared(read)) continue;
        p->successor[read->id] = written;
        p->overwrites[written->id] = true;
        return;
    }
}

/* What a tensor and its successors need together. */
static podsim_host_buffer need_of(const planner *p, const podsim_model_tensor *tensor) {
    const podsim_model_tensor *last = tensor;
    while (p->successor[last->id]) last = p->successor[last->id];
    podsim_host_buffer need = {PODSIM_FOR_EACH_CORE, tensor->layout.count,
                               p->keep_tensors ? INT32_MAX : last->last_host_task};
    if (is_shared(tensor)) need.scope = PODSIM_FOR_EACH_REPLICA;
    if (is_shared(tensor) || p->keep_tensors) return need;
    for (int32_t at = tensor->first_task; at <= need.last_task; at++)
        if (p->tasks->list.items[at].is_collective ||
            podsim_task_is_stacked(&p->tasks->list.items[at]))
            return need;
    need.scope = PODSIM_FOR_THE_RANK;
    return need;
}

/* The smallest free buffer that is large enough, and of those the one used last; or else a new one.
 */
static int32_t take_buffer(podsim_host_memory *memory, podsim_host_buffer need, int32_t at) {
    podsim_host_buffer *best = NULL;
    for (podsim_host_buffer *b = memory->buffers; b < memory->buffers + memory->buffer_count; b++) {
        if (b->scope != need.scope || b->last_task >= at || b->count < need.count) continue;
        if (!best || b->count < best->count ||
            (b->count == best->count && b->last_task > best->last_task))
            best = b;
    }
    if (!best) {
        best = &memory->buffers[memory->buffer_count++];
        *best = need;
    }
    best->last_task = need.last_task;
    return (int32_t)(best - memory->buffers);
}

podsim_host_memory podsim_host_memory_plan(const podsim_tasks *tasks, bool keep_tensors,
                                           podsim_arena *arena) {
    int64_t tensors = tasks->model->tensors.count;
    planner p = {
        tasks,
        keep_tensors,
        PODSIM_NEW(arena, const podsim_model_tensor *, tensors),
        PODSIM_NEW(arena, bool, tensors),
        {0, PODSIM_NEW(arena, podsim_host_buffer, tensors), PODSIM_NEW(arena, int32_t, tensors)}};
    if (!p.successor || !p.overwrites || !p.memory.buffers || !p.memory.buffer_of_tensor)
        return (podsim_host_memory){0};
    for (int32_t at = 0; !keep_tensors && at < tasks->list.count; at++) pair_in_place(&p, at);
    for (int32_t at = 0; at < tasks->list.count; at++) {
        const podsim_model_tensor *tensor = written_by(&tasks->list.items[at]);
        if (!tensor || p.overwrites[tensor->id]) continue;
        int32_t buffer = take_buffer(&p.memory, need_of(&p, tensor), at);
        for (; tensor; tensor = p.successor[tensor->id])
            p.memory.buffer_of_tensor[tensor->id] = buffer;
    }
    return p.memory;
}
