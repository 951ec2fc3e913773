/* A kernel, in the terms of the compute model. */
#include "sim/hlo/emit/parts.h"

#include <math.h>

#include "sim/hlo/source.h"

static void set_types(const podsim_hlo_product *product, podsim_hlo_text precision,
                      podsim_compute *work) {
    int32_t bits = product->bits;
    work->dtype = bits <= 16 ? PODSIM_BFLOAT16 : bits == 32 ? PODSIM_FLOAT32 : PODSIM_FLOAT64;
    if (bits <= 8)
        work->quantization = product->is_floating ? PODSIM_QUANTIZED_FP8 : PODSIM_QUANTIZED_INT8;
    if (podsim_hlo_contains(precision, "highest"))
        work->precision = PODSIM_MATMUL_HIGHEST;
    else if (podsim_hlo_contains(precision, "high"))
        work->precision = PODSIM_MATMUL_HIGH;
}

/* Whole sides, and what their rounding leaves over. */
static void set_shape(const podsim_hlo_product *product, podsim_compute *work) {
    if (product->flops == 0) return;
    const double sides[] = {product->m, product->n, product->k};
    double batch = product->batch * product->real_products, flops = 2 * batch;
    for (size_t i = 0; i < PODSIM_COUNT_OF(sides); i++) {
        work->product[i] = (int64_t)fmin(fmax(sides[i], 1), 0x1p62);
        flops *= (double)work->product[i];
    }
    work->batch = (int64_t)fmin(batch, 0x1p62);
    work->flops = fmax(product->flops * product->real_products - flops, 0);
    work->is_ragged = product->is_ragged;
}

podsim_hlo_nodes podsim_hlo_add_kernel(const podsim_hlo_graph *graph, const podsim_hlo_task *task,
                                       podsim_matmul_precision precision, podsim_step *step) {
    const podsim_hlo_module *module = graph->program->module;
    podsim_hlo_nodes nodes = {podsim_step_node_count(step), PODSIM_NO_NODE};
    podsim_hlo_name name = podsim_hlo_source_name(module, task->instruction);
    int32_t count = 0;
    for (int32_t i = task->last_product; i != PODSIM_HLO_NONE;
         i = graph->products.items[i].previous)
        count++;
    /* To the compute model, no bytes would mean those of a product's operands. */
    const podsim_compute rest = {.flops = task->flops,
                                 .bytes =
                                     fmax(task->bytes / PODSIM_MAX(count, 1), task->seconds == 0),
                                 .gathered_rows = task->gathered_rows / PODSIM_MAX(count, 1),
                                 .dtype = PODSIM_BFLOAT16,
                                 .precision = precision,
                                 .seconds = task->seconds};
    if (count == 0)
        nodes.last = podsim_step_add(step, &(podsim_step_node){.compute = rest}, name.text);
    for (int32_t i = task->last_product; i != PODSIM_HLO_NONE;
         i = graph->products.items[i].previous) {
        podsim_step_node node = {.compute = rest};
        const podsim_hlo_instruction *op = graph->products.items[i].instruction;
        const podsim_hlo_product *product = podsim_hlo_product_of(graph->program, op);
        set_types(product, podsim_hlo_get(module, op, PODSIM_HLO_operand_precision), &node.compute);
        set_shape(product, &node.compute);
        int32_t id = podsim_step_add(step, &node, name.text);
        podsim_step_depend(step, id, nodes.last);
        nodes.last = id;
    }
    return nodes;
}
