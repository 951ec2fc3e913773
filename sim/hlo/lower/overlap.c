/* The TPU's compiler pipelines a loop's transfers. One that needs only what is known in advance, as
 * the all-gather of a layer's weights does, runs a trip early. One whose result is only
 * accumulated, as the reduce-scatter of its gradients is, runs a trip late. */
#include "sim/hlo/lower/graph.h"

/* The trip that fills the pipeline is priced as any other, which in a shorter loop would matter. */
enum { LEAST_PIPELINED_TRIPS = 4 };

enum { SEVERAL_READERS = -2 };

static bool is_light(const podsim_hlo_task *task) {
    return podsim_hlo_is_transfer(task) ||
           (task->kind == PODSIM_HLO_TASK_KERNEL && task->is_fusible &&
            task->last_product == PODSIM_HLO_NONE);
}

static void find_early(podsim_hlo_graph *graph) {
    podsim_hlo_task *tasks = graph->tasks.items;
    for (int32_t id = 0; id < graph->tasks.count; id++) {
        podsim_hlo_task *task = &tasks[id];
        task->is_early = is_light(task);
        for (int32_t i = 0; i < task->read_count; i++) {
            const podsim_hlo_value *value = podsim_hlo_read_value(graph, task, i);
            task->is_early &= value->maker == PODSIM_HLO_NONE ? value->is_steady || !value->is_state
                                                              : tasks[value->maker].is_early;
        }
    }
}

/* A trip needs the one before for every array of the state but an accumulator, which only the
 * kernel that updates it reads. */
static podsim_status keep_carried(podsim_hlo_graph *graph, podsim_error *err) {
    int32_t *reader = malloc((size_t)graph->values.count * sizeof *reader);
    if (!reader) return PODSIM_OUT_OF_MEMORY(err);
    for (int64_t i = 0; i < graph->values.count; i++) reader[i] = PODSIM_HLO_NONE;
    for (int32_t id = 0; id < graph->tasks.count; id++) {
        const podsim_hlo_task *task = &graph->tasks.items[id];
        for (int32_t i = 0; i < task->read_count; i++) {
            int32_t *known = &reader[graph->reads.items[task->first_read + i].value];
            *known = *known == PODSIM_HLO_NONE || *known == id ? id : SEVERAL_READERS;
        }
    }
    for (int64_t i = 0; i < graph->carries.count; i++) {
        podsim_hlo_carry carry = graph->carries.items[i];
        int32_t maker = graph->values.items[carry.after].maker;
        if (maker == PODSIM_HLO_NONE) continue;
        podsim_hlo_task *task = &graph->tasks.items[maker];
        task->is_late &= reader[carry.before] == maker && task->kind == PODSIM_HLO_TASK_KERNEL;
    }
    free(reader);
    return PODSIM_OK;
}

static bool is_pipelined(const podsim_hlo_graph *graph, const podsim_hlo_task *task) {
    return task->loop != PODSIM_HLO_NONE &&
           graph->tasks.items[task->loop].trips >= LEAST_PIPELINED_TRIPS;
}

/* From users to makers: what a needed task reads is needed, and what an early transfer reads is
 * hoisted with it. */
static void spread_backward(podsim_hlo_graph *graph) {
    podsim_hlo_task *tasks = graph->tasks.items;
    for (int32_t id = (int32_t)graph->tasks.count - 1; id >= 0; id--) {
        podsim_hlo_task *task = &tasks[id];
        if (task->kind == PODSIM_HLO_TASK_LOOP_END || !podsim_hlo_is_unfused(graph, id)) continue;
        task->is_rotated = podsim_hlo_is_transfer(task) && is_pipelined(graph, task) &&
                           (task->is_early || task->is_late);
        task->is_hoisted |= task->is_rotated && task->is_early;
        for (int32_t i = 0; i < task->read_count; i++) {
            int32_t maker = podsim_hlo_read_value(graph, task, i)->maker;
            if (maker == PODSIM_HLO_NONE) continue;
            tasks[maker].is_late &= task->is_late;
            tasks[maker].is_hoisted |= task->is_hoisted;
        }
    }
}

podsim_status podsim_hlo_find_overlap(podsim_hlo_graph *graph, podsim_error *err) {
    podsim_hlo_task *tasks = graph->tasks.items;
    find_early(graph);
    for (int32_t id = 0; id < graph->tasks.count; id++)
        tasks[id].is_late = is_light(&tasks[id]) && is_pipelined(graph, &tasks[id]);
    PODSIM_TRY(keep_carried(graph, err));
    spread_backward(graph);
    for (int32_t id = 0; id < graph->tasks.count; id++) {
        podsim_hlo_task *task = &tasks[id];
        task->follows_transfer = task->is_rotated && !task->is_early;
        task->moves_weights = task->follows_transfer && task->op == PODSIM_REDUCE_SCATTER;
        for (int32_t i = 0; i < task->read_count; i++) {
            int32_t maker = podsim_hlo_read_value(graph, task, i)->maker;
            if (maker == PODSIM_HLO_NONE) continue;
            task->follows_transfer |= tasks[maker].follows_transfer;
            tasks[maker].moves_weights |= task->last_product != PODSIM_HLO_NONE &&
                                          tasks[maker].is_early &&
                                          tasks[maker].op == PODSIM_ALL_GATHER;
        }
    }
    return PODSIM_OK;
}
