/* A kernel reads what other tasks have stored, and writes what they will read. Nothing inside it
 * touches HBM. */
#include "sim/hlo/lower/builder.h"

#include <math.h>

/* A kernel that moves no more is left to the scalar unit, which takes no time worth counting. */
enum { SCALAR_BYTES = 64 };

/* Products dictate layouts, so the compiler adds copies between them and the other kernels. This
 * is their time over the element-wise kernels' in one profile, of a transformer's step on v5p: 2.8
 * ms over 10.4 ms. No other measurement backs it. */
static const double LAYOUT_COPIES = 0.27;

static podsim_status sort_reads(podsim_hlo_graph *graph, podsim_error *err) {
    podsim_hlo_read_edge *reads = graph->reads.items,
                         *sorted = calloc((size_t)graph->reads.count + 1, sizeof *sorted);
    podsim_hlo_task *tasks = graph->tasks.items;
    if (!sorted) return PODSIM_OUT_OF_MEMORY(err);
    for (int64_t i = 0; i < graph->reads.count; i++) {
        reads[i].task = podsim_hlo_fused_task(graph, reads[i].task);
        tasks[reads[i].task].read_count++;
    }
    for (int32_t i = 0, first = 0; i < graph->tasks.count; i++) {
        tasks[i].first_read = first;
        first += tasks[i].read_count;
        tasks[i].read_count = 0;
    }
    for (int64_t i = 0; i < graph->reads.count; i++) {
        podsim_hlo_task *task = &tasks[reads[i].task];
        if (graph->values.items[reads[i].value].maker != reads[i].task)
            sorted[task->first_read + task->read_count++] = reads[i];
    }
    free(reads);
    graph->reads.items = sorted;
    graph->reads.capacity = graph->reads.count;
    return PODSIM_OK;
}

static void add_traffic(podsim_hlo_task *task, const podsim_hlo_value *value, double bytes) {
    task->has_traffic |= bytes > SCALAR_BYTES && value->array.elements > 1;
    if (task->kind == PODSIM_HLO_TASK_KERNEL && !task->has_given_bytes &&
        value->array.space == PODSIM_HLO_IN_HBM)
        task->bytes += bytes;
}

/* However often a kernel uses an array, it reads it once. `pending` is zero for every value. */
static void add_reads(podsim_hlo_graph *graph, podsim_hlo_task *task, double *pending) {
    const podsim_hlo_read_edge *reads = &graph->reads.items[task->first_read];
    for (int32_t i = 0; i < task->read_count; i++) pending[reads[i].value] += reads[i].bytes;
    for (int32_t i = 0; i < task->read_count; i++) {
        podsim_hlo_value *value = &graph->values.items[reads[i].value];
        value->is_stored = true;
        add_traffic(task, value, fmin(pending[reads[i].value], value->array.stored_bytes));
        pending[reads[i].value] = 0;
    }
}

/* An asynchronous copy within the chip runs beside the next product, if that starts before the copy
 * is needed. The two then share the bandwidth of HBM. */
static void overlap_prefetches(podsim_hlo_graph *graph, double *needed_at) {
    podsim_hlo_task *tasks = graph->tasks.items;
    int32_t product = PODSIM_HLO_NONE;
    for (int32_t id = (int32_t)graph->tasks.count - 1; id >= 0; id--) {
        podsim_hlo_task *task = &tasks[id];
        bool is_kernel = task->kind == PODSIM_HLO_TASK_KERNEL && podsim_hlo_is_unfused(graph, id);
        if (is_kernel && (task->last_product != PODSIM_HLO_NONE || task->flops > 0)) {
            product = id;
        } else if (is_kernel && task->is_async && product != PODSIM_HLO_NONE &&
                   tasks[product].loop == task->loop && product < needed_at[id]) {
            tasks[product].bytes += task->bytes;
            task->bytes = 0;
            task->has_traffic = false;
        }
        for (int32_t i = 0; i < task->read_count; i++) {
            int32_t maker = podsim_hlo_read_value(graph, task, i)->maker;
            if (maker != PODSIM_HLO_NONE) needed_at[maker] = id;
        }
    }
}

static void add_layout_copies(podsim_hlo_graph *graph) {
    for (int64_t i = 0; graph->products.count > 0 && i < graph->tasks.count; i++) {
        podsim_hlo_task *task = &graph->tasks.items[i];
        if (task->is_fusible && task->last_product == PODSIM_HLO_NONE)
            task->bytes *= 1 + LAYOUT_COPIES;
    }
}

podsim_status podsim_hlo_count_traffic(podsim_hlo_graph *graph, podsim_error *err) {
    podsim_hlo_value *values = graph->values.items;
    for (int64_t i = 0; i < graph->values.count; i++)
        values[i].maker = podsim_hlo_fused_task(graph, values[i].maker);
    PODSIM_TRY(sort_reads(graph, err));
    double *scratch =
        calloc((size_t)PODSIM_MAX(graph->values.count, graph->tasks.count) + 1, sizeof *scratch);
    if (!scratch) return PODSIM_OUT_OF_MEMORY(err);
    for (int64_t i = 0; i < graph->tasks.count; i++)
        add_reads(graph, &graph->tasks.items[i], scratch);
    for (int64_t i = 0; i < graph->values.count; i++)
        if (values[i].is_stored && values[i].maker != PODSIM_HLO_NONE)
            add_traffic(&graph->tasks.items[values[i].maker], &values[i], values[i].written_bytes);
    if (graph->program->keeps_order)
        overlap_prefetches(graph, scratch);
    else
        add_layout_copies(graph);
    free(scratch);
    return PODSIM_OK;
}
