/* Puts each instruction that the core computes into a kernel. Where the compiler has fused, that is
 * the open fusion. Elsewhere this does as the TPU's compiler would: element-wise work and
 * reductions join the kernel that makes their input, and a product takes in the element-wise work
 * that feeds it. */
#include "sim/hlo/lower/builder.h"

#include <math.h>

/* Moving a product further down than this many tasks would keep its operands alive too long. */
enum { PRODUCT_REACH = 16 };

static podsim_hlo_task *task_at(const podsim_hlo_builder *b, int32_t id) {
    return &b->graph->tasks.items[id];
}

void podsim_hlo_fuse(podsim_hlo_builder *b, int32_t earlier, int32_t later) {
    podsim_hlo_task *from = task_at(b, earlier), *into = task_at(b, later);
    from->fused_into = later;
    into->gathered_rows += from->gathered_rows;
    if (from->last_product == PODSIM_HLO_NONE) return;
    into->last_product = from->last_product;
    into->instruction = from->instruction;
}

/* Whether an instruction can take each element of this input as it is made. */
static bool streams(const podsim_hlo_builder *b, podsim_hlo_op op, podsim_hlo_values inputs,
                    int32_t index) {
    podsim_hlo_kind kind = op->opcode.kind;
    const podsim_hlo_value *value = podsim_hlo_value_at(b, inputs, index);
    bool is_indexed = kind == PODSIM_HLO_GATHER || kind == PODSIM_HLO_SCATTER ||
                      (kind == PODSIM_HLO_UPDATE_SLICE && index != 1);
    return value->is_whole && !is_indexed &&
           b->graph->values.items[value->source].reuses == PODSIM_HLO_NONE;
}

/* Whether it can so take all that it needs of one kernel. */
static bool can_fuse(podsim_hlo_builder *b, podsim_hlo_op op, podsim_hlo_values inputs,
                     int32_t kernel) {
    enum { MOST_INPUTS = 64 };
    if (kernel == PODSIM_HLO_NONE || !task_at(b, kernel)->is_fusible || inputs.count > MOST_INPUTS)
        return false;
    for (int32_t i = 0; i < inputs.count; i++)
        if (podsim_hlo_maker_of(b, podsim_hlo_value_at(b, inputs, i)) == kernel &&
            !streams(b, op, inputs, i))
            return false;
    return true;
}

static bool can_absorb(podsim_hlo_builder *b, podsim_hlo_op op, int32_t earlier, int32_t kernel) {
    const podsim_hlo_task *task = task_at(b, earlier);
    if (task->has_readers || podsim_hlo_is_product(op)) return false;
    return task->last_product == PODSIM_HLO_NONE ||
           (task_at(b, kernel)->last_product == PODSIM_HLO_NONE &&
            kernel - earlier <= PRODUCT_REACH);
}

/* No cycle can arise: it joins only the latest of its inputs' kernels, and absorbs only kernels
 * that nothing else reads yet. */
static int32_t choose_kernel(podsim_hlo_builder *b, podsim_hlo_op op, podsim_hlo_values inputs) {
    if (b->fusion != PODSIM_HLO_NONE) return b->fusion;
    int32_t kernel = PODSIM_HLO_NONE;
    for (int32_t i = 0; i < inputs.count; i++) {
        int32_t maker = podsim_hlo_maker_of(b, podsim_hlo_value_at(b, inputs, i));
        kernel = PODSIM_MAX(kernel, maker);
    }
    if (podsim_hlo_is_product(op) || !can_fuse(b, op, inputs, kernel)) {
        kernel = podsim_hlo_add_task(b, PODSIM_HLO_TASK_KERNEL, op);
        task_at(b, kernel)->is_fusible = true;
    }
    for (int32_t i = 0; i < inputs.count; i++) {
        int32_t earlier = podsim_hlo_maker_of(b, podsim_hlo_value_at(b, inputs, i));
        if (earlier != kernel && can_fuse(b, op, inputs, earlier) &&
            can_absorb(b, op, earlier, kernel))
            podsim_hlo_fuse(b, earlier, kernel);
    }
    return kernel;
}

podsim_hlo_values podsim_hlo_store(podsim_hlo_builder *b, podsim_hlo_values values) {
    podsim_hlo_values stored = podsim_hlo_copy_ids(b, values);
    for (int32_t i = 0; i < stored.count; i++) {
        podsim_hlo_value *view = podsim_hlo_value_at(b, stored, i);
        if (view->source == podsim_hlo_id_of(b, view)) continue;
        if (view->stored_as == PODSIM_HLO_NONE) {
            int32_t kernel =
                choose_kernel(b, view->instruction, (podsim_hlo_values){stored.first + i, 1});
            podsim_hlo_add_read(b, kernel, view, 1);
            view->stored_as =
                podsim_hlo_add_value(b, view->instruction, &view->array, kernel)->source;
        }
        b->ids.items[stored.first + i] = view->stored_as;
    }
    return stored;
}

/* A conversion to a narrower type is better made before its input is stored. */
static bool makes_view(const podsim_hlo_builder *b, podsim_hlo_op op,
                       const podsim_hlo_value *input) {
    if (op->shape.array_count != 1) return false;
    switch (op->opcode.kind) {
    case PODSIM_HLO_GENERATOR:
    case PODSIM_HLO_RESHAPE:
    case PODSIM_HLO_COPY:
    case PODSIM_HLO_TRANSPOSE:
    case PODSIM_HLO_BROADCAST:
    case PODSIM_HLO_SLICE:
    case PODSIM_HLO_DYNAMIC_SLICE: return true;
    case PODSIM_HLO_CONVERT:
        return podsim_hlo_arrays(b->module, op)->bits >= input->array.bits || !input->is_whole;
    default: return false;
    }
}

/* Element-wise work on broadcasts, as in a mask or a one-hot matrix, is cheaper done again than
 * stored. Returns the input that it is then a view of, which is the only one of more than a scalar.
 */
static int32_t only_broadcast_array(const podsim_hlo_builder *b, podsim_hlo_op op,
                                    podsim_hlo_values inputs) {
    int32_t found = 0, arrays = 0;
    if (op->opcode.kind != PODSIM_HLO_ELEMENTWISE || op->shape.array_count != 1)
        return PODSIM_HLO_NONE;
    double elements = podsim_hlo_arrays(b->module, op)->elements;
    for (int32_t i = 0; i < inputs.count; i++) {
        const podsim_hlo_value *input = podsim_hlo_value_at(b, inputs, i);
        double stored = b->graph->values.items[input->source].array.elements;
        if (input->array.elements != elements || stored >= elements) return PODSIM_HLO_NONE;
        if (stored > 1 || (arrays == 0 && input->source != 0)) found = i;
        arrays += stored > 1;
    }
    return arrays <= 1 && inputs.count > 0 ? found : PODSIM_HLO_NONE;
}

static podsim_hlo_values add_view(podsim_hlo_builder *b, podsim_hlo_op op,
                                  podsim_hlo_values inputs) {
    const podsim_hlo_value *input = podsim_hlo_value_at(b, inputs, 0);
    double elements = podsim_hlo_arrays(b->module, op)->elements;
    /* As the slice after a hidden reduce-scatter, whose result is only that share. */
    if (op->opcode.kind == PODSIM_HLO_DYNAMIC_SLICE && elements == input->array.elements &&
        inputs.count)
        return (podsim_hlo_values){inputs.first, 1};
    podsim_hlo_values result = podsim_hlo_add_results(b, op, PODSIM_HLO_NONE);
    podsim_hlo_value *view = podsim_hlo_value_at(b, result, 0);
    const podsim_hlo_array *source = &b->graph->values.items[input->source].array;
    view->source = op->opcode.kind == PODSIM_HLO_GENERATOR ? 0 : input->source;
    view->is_whole = input->is_whole && elements == input->array.elements;
    view->read_bytes =
        elements < source->elements
            ? fmin(input->read_bytes, source->stored_bytes * elements / source->elements)
            : input->read_bytes;
    return result;
}

static double indexed_rows(const podsim_hlo_builder *b, podsim_hlo_op op, int32_t operand) {
    podsim_hlo_op indices = podsim_hlo_operand(b->module, op, operand);
    if (indices->shape.array_count == 0) return 0;
    const podsim_hlo_array *array = podsim_hlo_arrays(b->module, indices);
    double axis = array->rank;
    podsim_hlo_number(podsim_hlo_get(b->module, op, PODSIM_HLO_index_vector_dim), &axis);
    if (axis < 0 || axis >= array->rank || array->elements == 0) return array->elements;
    return array->elements / (double)podsim_hlo_dim(b->module, array, (int)axis);
}

/* HBM is written in whole tiles, so one that an update covers in part is read and written back. */
static double tile_traffic(const podsim_hlo_builder *b, podsim_hlo_op op) {
    podsim_hlo_op update = podsim_hlo_operand(b->module, op, 1);
    if (op->opcode.kind != PODSIM_HLO_UPDATE_SLICE || op->shape.array_count != 1 ||
        update->shape.array_count != 1)
        return 1;
    const podsim_hlo_array *whole = podsim_hlo_arrays(b->module, op),
                           *part = podsim_hlo_arrays(b->module, update);
    double padding = 1;
    for (int i = 0; i < 2 && whole->tile[i] && part->rank == whole->rank; i++) {
        int64_t size = podsim_hlo_dim(b->module, part, whole->tiled_dims[i]);
        if (size > 0 && size < podsim_hlo_dim(b->module, whole, whole->tiled_dims[i]))
            padding *= (double)podsim_round_up(size, whole->tile[i]) / (double)size;
    }
    return padding > 1 ? 2 * padding : 1;
}

/* The first inputs are updated in place. */
static void update_in_place(podsim_hlo_builder *b, podsim_hlo_op op, int32_t kernel,
                            podsim_hlo_values inputs, podsim_hlo_values results) {
    int32_t first_update = op->opcode.kind == PODSIM_HLO_SCATTER ? results.count + 1 : 1;
    for (int32_t i = 0; i < results.count; i++) {
        podsim_hlo_value *result = podsim_hlo_value_at(b, results, i);
        const podsim_hlo_value *old = podsim_hlo_value_at(b, inputs, i);
        double bytes = tile_traffic(b, op) *
                       podsim_hlo_bytes(&podsim_hlo_value_at(b, inputs, first_update + i)->array);
        bool is_local = podsim_hlo_maker_of(b, old) == kernel;
        if (podsim_hlo_id_of(b, result) == 0) continue;
        result->reuses = is_local ? old->reuses : old->source;
        result->written_bytes =
            fmin(result->written_bytes, bytes + (is_local ? old->written_bytes : 0));
    }
}

static void add_product(podsim_hlo_builder *b, podsim_hlo_op op, int32_t kernel) {
    podsim_hlo_graph *graph = b->graph;
    podsim_hlo_task *task = task_at(b, kernel);
    PODSIM_APPEND(&graph->products, (podsim_hlo_kernel_product){op, task->last_product});
    task->last_product = (int32_t)graph->products.count - 1;
    graph->matmul_flops += b->runs * podsim_hlo_product_of(b->program, op)->flops;
}

/* The part of an input that an instruction reads. */
static double part_read(const podsim_hlo_builder *b, podsim_hlo_op op, podsim_hlo_values inputs,
                        int32_t index) {
    double elements = fmax(podsim_hlo_value_at(b, inputs, index)->array.elements, 1);
    int32_t results = op->shape.array_count;
    if (index >= results) return 1;
    switch (op->opcode.kind) {
    case PODSIM_HLO_UPDATE_SLICE: return 0;
    case PODSIM_HLO_GATHER: return fmin(podsim_hlo_arrays(b->module, op)->elements / elements, 1);
    case PODSIM_HLO_SCATTER:
        return fmin(podsim_hlo_value_at(b, inputs, results + 1 + index)->array.elements / elements,
                    1);
    default: return 1;
    }
}

podsim_hlo_values podsim_hlo_lower_compute(podsim_hlo_builder *b, podsim_hlo_op op) {
    podsim_hlo_kind kind = op->opcode.kind;
    podsim_hlo_values inputs = podsim_hlo_join_operands(b, op);
    if (makes_view(b, op, podsim_hlo_value_at(b, inputs, 0))) return add_view(b, op, inputs);
    int32_t viewed = only_broadcast_array(b, op, inputs);
    if (viewed != PODSIM_HLO_NONE)
        return add_view(b, op, (podsim_hlo_values){inputs.first + viewed, 1});

    bool is_update = kind == PODSIM_HLO_UPDATE_SLICE || kind == PODSIM_HLO_SCATTER;
    if (is_update) {
        podsim_hlo_values old = {inputs.first, PODSIM_MIN(inputs.count, op->shape.array_count)};
        old = podsim_hlo_store(b, old);
        memcpy(&b->ids.items[inputs.first], &b->ids.items[old.first],
               (size_t)old.count * sizeof(int32_t));
    }
    int32_t kernel = choose_kernel(b, op, inputs);
    for (int32_t i = 0; i < inputs.count; i++)
        podsim_hlo_add_read(b, kernel, podsim_hlo_value_at(b, inputs, i),
                            part_read(b, op, inputs, i));
    podsim_hlo_values results = podsim_hlo_add_results(b, op, kernel);
    if (is_update) update_in_place(b, op, kernel, inputs, results);
    if (kind == PODSIM_HLO_GATHER || kind == PODSIM_HLO_SCATTER)
        task_at(b, kernel)->gathered_rows += indexed_rows(b, op, op->operand_count / 2);
    if (podsim_hlo_is_product(op)) add_product(b, op, kernel);
    return results;
}
