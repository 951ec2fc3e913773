/* Where in the JAX program an instruction came from. */
#pragma once

#include "sim/hlo/read/module.h"

typedef struct {
    char text[160];
} podsim_hlo_name;

/* As in "transpose(jvp(mlp))/dot_general (train.py:42)"; or without metadata, its own name. */
podsim_hlo_name podsim_hlo_source_name(const podsim_hlo_module *module,
                                       const podsim_hlo_instruction *instruction);
/* A copy that is safe to print: bytes outside printable ASCII become '?'. */
podsim_hlo_name podsim_hlo_printable(podsim_hlo_text text);
