/* Dots and convolutions, as the matrix products that an MXU makes of them. */
#pragma once

#include "sim/hlo/read/module.h"

typedef struct {
    double flops; /* A convolution's padding and dilation holes count nothing. */
    /* Twice their product is the FLOPs. Only m and k may be fractions, as averages. */
    double batch, m, n, k;
    bool is_ragged;
    int32_t bits; /* Of the wider operand, or of one part of it if it is complex. */
    bool is_floating;
    /* The MXU multiplies real numbers, so it takes each part of one operand with each part of the
     * other. The FLOPs above count one such product. */
    int32_t real_products;
} podsim_hlo_product;

static inline bool podsim_hlo_is_product(const podsim_hlo_instruction *instruction) {
    return instruction->opcode.kind == PODSIM_HLO_DOT ||
           instruction->opcode.kind == PODSIM_HLO_CONVOLUTION;
}

/* Counting a convolution's taps takes time in proportion to the sides of its window. They are taken
 * from *side_budget, and the module is refused when that runs out. */
podsim_status podsim_hlo_product_find(const podsim_hlo_module *module,
                                      const podsim_hlo_instruction *instruction,
                                      int64_t *side_budget, podsim_hlo_product *out,
                                      podsim_error *err);
