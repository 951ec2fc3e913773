/* Dots and convolutions, as the matrix products that an MXU makes of them. */
#pragma once

#include "sim/hlo/read/module.h"

typedef struct {
    double flops; /* A convolution's padding and dilation holes count nothing. */
    /* Twice their product is the FLOPs. Only m and k may be fractions, as averages. */
    double batch, m, n, k;
    bool is_ragged;
} podsim_hlo_product;

/* Counting a convolution's taps takes time in proportion to the sides of its window. They are taken
 * from *side_budget, and the module is refused when that runs out. */
podsim_status podsim_hlo_product_find(const podsim_hlo_module *module,
                                      const podsim_hlo_instruction *instruction,
                                      int64_t *side_budget, podsim_hlo_product *out,
                                      podsim_error *err);
