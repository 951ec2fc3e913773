/* Instructions whose work the text does not show: custom calls, and opcodes such as sort. */
#include "sim/hlo/lower/builder.h"

#include <math.h>

static bool is_among(podsim_hlo_text word, const char *const *words) {
    while (*words && !podsim_hlo_is(word, *words)) words++;
    return *words != NULL;
}

static void add_size(const podsim_hlo_builder *b, podsim_hlo_op op, double *elements,
                     double *longest) {
    for (int32_t i = 0; i < op->shape.array_count; i++) {
        const podsim_hlo_array *array = podsim_hlo_arrays(b->module, op) + i;
        *elements += array->elements;
        /* A vector's length is no sign of reuse: it may be scratch space. */
        for (int dim = 0; array->rank > 1 && dim < array->rank; dim++)
            *longest = fmax(*longest, (double)podsim_hlo_dim(b->module, array, dim));
    }
}

/* As in attention or a matrix product. */
static double possible_flops(const podsim_hlo_builder *b, podsim_hlo_op op) {
    double elements = 0, longest = 1;
    add_size(b, op, &elements, &longest);
    for (int32_t i = 0; i < op->operand_count; i++)
        add_size(b, podsim_hlo_operand(b->module, op, i), &elements, &longest);
    return 2 * elements * longest;
}

static podsim_status list(podsim_hlo_builder *b, podsim_hlo_op op, podsim_hlo_text name,
                          podsim_hlo_pricing pricing) {
    podsim_hlo_graph *graph = b->graph;
    int32_t *id = podsim_hlo_table_enter(&b->opaques[pricing], name);
    if (id && *id == PODSIM_HLO_NONE) {
        *id = (int32_t)graph->opaques.count;
        PODSIM_APPEND(&graph->opaques, (podsim_hlo_opaque){name, op, .pricing = pricing});
    }
    if (!id || graph->opaques.failed) return PODSIM_OUT_OF_MEMORY(b->err);
    graph->opaques.items[*id].runs += b->runs;
    graph->opaques.items[*id].possible_flops += b->runs * possible_flops(b, op);
    return PODSIM_OK;
}

/* The last setting that fits wins. Failing one, a Pallas kernel may carry its author's estimate. */
static podsim_hlo_pricing find_cost(podsim_hlo_builder *b, podsim_hlo_op op,
                                    podsim_custom_call_config *cost) {
    podsim_hlo_pricing pricing = PODSIM_HLO_UNPRICED;
    for (int32_t i = 0; i < b->call_settings.count; i++) {
        if (!podsim_hlo_matches(b, op, b->call_settings.items[i].name)) continue;
        b->was_used[b->loop_settings.count + i] = true;
        *cost = b->call_settings.items[i];
        pricing = PODSIM_HLO_GIVEN;
    }
    if (pricing == PODSIM_HLO_GIVEN) return pricing;
    podsim_hlo_text estimate =
        podsim_hlo_field(podsim_hlo_get(b->module, op, PODSIM_HLO_backend_config), "cost_estimate");
    double flops, bytes;
    if (podsim_hlo_number(podsim_hlo_field(estimate, "flops"), &flops) && flops > 0)
        cost->flops = flops;
    if (podsim_hlo_number(podsim_hlo_field(estimate, "bytes_accessed"), &bytes) && bytes > 0)
        cost->bytes = bytes;
    return cost->flops > 0 || cost->bytes > 0 ? PODSIM_HLO_ESTIMATED : PODSIM_HLO_UNPRICED;
}

/* `part` is how much of each operand it reads, and of each result it writes. */
static int32_t add_kernel(podsim_hlo_builder *b, podsim_hlo_op op, double part,
                          podsim_hlo_values *out) {
    podsim_hlo_values inputs = podsim_hlo_store(b, podsim_hlo_join_operands(b, op));
    int32_t kernel = podsim_hlo_add_task(b, PODSIM_HLO_TASK_KERNEL, op);
    for (int32_t i = 0; i < inputs.count; i++)
        podsim_hlo_add_read(b, kernel, podsim_hlo_value_at(b, inputs, i), part);
    *out = podsim_hlo_add_results(b, op, kernel);
    for (int32_t i = 0; i < out->count; i++) {
        podsim_hlo_value *result = podsim_hlo_value_at(b, *out, i);
        result->is_stored = true;
        result->written_bytes *= part;
    }
    if (b->fusion != PODSIM_HLO_NONE) /* The rest of the fusion must come after it. */
        b->fusion = podsim_hlo_add_task(b, PODSIM_HLO_TASK_KERNEL,
                                        b->graph->tasks.items[b->fusion].instruction);
    return kernel;
}

/* The result of a chain's last fusion is the operand that its collective gives. */
static podsim_hlo_values end_chain(podsim_hlo_builder *b, podsim_hlo_op op) {
    for (int32_t i = 0; i < op->operand_count; i++) {
        podsim_hlo_values values = podsim_hlo_operand_values(b, op, i);
        if (podsim_hlo_operand(b->module, op, i)->opcode.kind == PODSIM_HLO_COLLECTIVE &&
            values.count == op->shape.array_count)
            return values;
    }
    return podsim_hlo_add_results(b, op, PODSIM_HLO_NONE);
}

/* False for a target that is not one of the compiler's own markers. */
static bool lower_marker(podsim_hlo_builder *b, podsim_hlo_op op, podsim_hlo_text target,
                         podsim_hlo_values *out) {
    static const char *const hints[] = {"AssumeGatherIndicesInBound", "LayoutConstraint", NULL};
    static const char *const allocations[] = {"AllocateBuffer", "ConcatBitcast", NULL};
    bool is_unary = op->operand_count == 1 &&
                    podsim_hlo_operand_values(b, op, 0).count == op->shape.array_count;
    bool places = podsim_hlo_is(target, "annotate_device_placement");
    bool to_host =
        podsim_hlo_is(target, "MoveToHost") ||
        (places && podsim_hlo_contains(
                       podsim_hlo_frontend_field(b->module, op, "_xla_buffer_placement"), "host"));
    if (is_unary && is_among(target, hints))
        *out = podsim_hlo_operand_values(b, op, 0);
    else if (is_unary && (to_host || places || podsim_hlo_is(target, "MoveToDevice")))
        *out = podsim_hlo_lower_host_transfer(b, op, to_host);
    else if (is_among(target, allocations))
        add_kernel(b, op, 0, out);
    else if (podsim_hlo_is(target, "AsyncCollectiveStart"))
        *out = podsim_hlo_add_results(b, op, PODSIM_HLO_NONE);
    else if (podsim_hlo_is(target, "AsyncCollectiveDone"))
        *out = end_chain(b, op);
    else
        return false;
    return true;
}

podsim_status podsim_hlo_lower_opaque(podsim_hlo_builder *b, podsim_hlo_op op,
                                      podsim_hlo_values *out) {
    podsim_hlo_text name = podsim_hlo_target(b->module, op);
    if (name.at && lower_marker(b, op, name, out)) return PODSIM_OK;
    podsim_custom_call_config cost = {0};
    podsim_hlo_pricing pricing = find_cost(b, op, &cost);
    podsim_hlo_task *kernel = &b->graph->tasks.items[add_kernel(b, op, 1, out)];
    kernel->flops = cost.flops;
    kernel->seconds = cost.seconds;
    kernel->bytes = cost.bytes;
    kernel->has_given_bytes = cost.bytes > 0 || cost.seconds > 0;
    return list(b, op, name.at ? name : op->word, pricing);
}
