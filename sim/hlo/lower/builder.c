#include "sim/hlo/lower/builder.h"

#include <assert.h>
#include <fnmatch.h>

#include "sim/hlo/source.h"

#define RESERVE(list, more)                                                                        \
    while (!(list)->failed && (list)->capacity - (list)->count < (more)) {                         \
        int64_t before = (list)->capacity;                                                         \
        (list)->items = podsim_list_grow((list)->items, &(list)->capacity, sizeof *(list)->items); \
        (list)->failed = (list)->capacity == before;                                               \
    }

#define PUSH(list) (assert((list).count < (list).capacity), &(list).items[(list).count++])

podsim_status podsim_hlo_make_room(podsim_hlo_builder *b, int64_t arrays) {
    podsim_hlo_graph *graph = b->graph;
    /* Each array may be stored, used and waited for, and is listed at each of those steps. */
    RESERVE(&graph->values, 2 * arrays + 4);
    RESERVE(&graph->tasks, arrays + 8);
    RESERVE(&graph->reads, 4 * arrays + 4);
    RESERVE(&b->ids, 6 * arrays + 4);
    bool failed = graph->values.failed || graph->tasks.failed || graph->reads.failed ||
                  b->ids.failed || graph->products.failed || graph->carries.failed ||
                  graph->loops.failed;
    return failed ? PODSIM_OUT_OF_MEMORY(b->err) : PODSIM_OK;
}

podsim_hlo_value *podsim_hlo_add_value(podsim_hlo_builder *b, podsim_hlo_op op,
                                       const podsim_hlo_array *array, int32_t maker) {
    podsim_hlo_value *value = PUSH(b->graph->values);
    *value = (podsim_hlo_value){.array = *array,
                                .maker = maker,
                                .source = podsim_hlo_id_of(b, value),
                                .stored_as = PODSIM_HLO_NONE,
                                .reuses = PODSIM_HLO_NONE,
                                .instruction = op,
                                .read_bytes = array->stored_bytes,
                                .written_bytes = array->stored_bytes,
                                .is_whole = true};
    return value;
}

podsim_hlo_values podsim_hlo_result_range(const podsim_hlo_module *module, podsim_hlo_op op) {
    podsim_hlo_opcode code = op->opcode;
    bool is_sum = code.kind == PODSIM_HLO_COLLECTIVE && code.collective == PODSIM_ALL_REDUCE;
    if (code.phase != PODSIM_HLO_START || is_sum || op->shape.element_count < 2)
        return (podsim_hlo_values){0, op->shape.array_count};
    int32_t element = code.kind != PODSIM_HLO_COPY;
    int32_t first = podsim_hlo_offset(module, op->shape, element);
    return (podsim_hlo_values){first, podsim_hlo_offset(module, op->shape, element + 1) - first};
}

podsim_hlo_values podsim_hlo_add_results(podsim_hlo_builder *b, podsim_hlo_op op, int32_t maker) {
    podsim_hlo_values results = {(int32_t)b->ids.count, op->shape.array_count};
    podsim_hlo_values real = podsim_hlo_result_range(b->module, op);
    const podsim_hlo_array *arrays = podsim_hlo_arrays(b->module, op);
    for (int32_t i = 0; i < results.count; i++) {
        bool is_real = i >= real.first && i < real.first + real.count;
        *PUSH(b->ids) = is_real ? podsim_hlo_add_value(b, op, &arrays[i], maker)->source : 0;
    }
    return results;
}

podsim_hlo_values podsim_hlo_copy_ids(podsim_hlo_builder *b, podsim_hlo_values values) {
    podsim_hlo_values copy = {(int32_t)b->ids.count, values.count};
    for (int32_t i = 0; i < values.count; i++) *PUSH(b->ids) = b->ids.items[values.first + i];
    return copy;
}

podsim_hlo_values podsim_hlo_join_operands(podsim_hlo_builder *b, podsim_hlo_op op) {
    podsim_hlo_values all = {(int32_t)b->ids.count, 0};
    for (int32_t i = 0; i < op->operand_count; i++)
        all.count += podsim_hlo_copy_ids(b, podsim_hlo_operand_values(b, op, i)).count;
    return all;
}

int32_t podsim_hlo_add_task(podsim_hlo_builder *b, podsim_hlo_task_kind kind, podsim_hlo_op op) {
    int32_t id = (int32_t)b->graph->tasks.count;
    *PUSH(b->graph->tasks) = (podsim_hlo_task){.kind = kind,
                                               .instruction = op,
                                               .fused_into = id,
                                               .loop = b->loop,
                                               .last_product = PODSIM_HLO_NONE,
                                               .is_async = b->is_async};
    return id;
}

int32_t podsim_hlo_fused_task(podsim_hlo_graph *graph, int32_t task) {
    podsim_hlo_task *tasks = graph->tasks.items;
    while (task != PODSIM_HLO_NONE && tasks[task].fused_into != task)
        task = tasks[task].fused_into = tasks[tasks[task].fused_into].fused_into;
    return task;
}

int32_t podsim_hlo_maker_of(podsim_hlo_builder *b, const podsim_hlo_value *value) {
    return podsim_hlo_fused_task(b->graph, b->graph->values.items[value->source].maker);
}

void podsim_hlo_add_read(podsim_hlo_builder *b, int32_t task, const podsim_hlo_value *value,
                         double part) {
    int32_t maker = podsim_hlo_maker_of(b, value);
    if (maker == task || value->source == 0) return;
    if (maker != PODSIM_HLO_NONE) b->graph->tasks.items[maker].has_readers = true;
    *PUSH(b->graph->reads) = (podsim_hlo_read_edge){task, value->source, value->read_bytes * part};
}

bool podsim_hlo_matches(const podsim_hlo_builder *b, podsim_hlo_op op, const char *pattern) {
    podsim_hlo_text what =
        op->opcode.kind == PODSIM_HLO_CUSTOM_CALL ? podsim_hlo_target(b->module, op) : op->word;
    return fnmatch(pattern + (*pattern == '%'), podsim_hlo_printable(op->name).text, 0) == 0 ||
           fnmatch(pattern, podsim_hlo_printable(what).text, 0) == 0 ||
           fnmatch(pattern, podsim_hlo_source_name(b->module, op).text, 0) == 0;
}
