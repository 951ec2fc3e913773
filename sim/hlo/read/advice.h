/* The end of every message about a file that holds a JAX program in the wrong form. */
#pragma once

#define PODSIM_HLO_RECIPE                                                                          \
    "in Python, podsim.dump_hlo(jax.jit(step).lower(...)) gives the right one; or compile with "   \
    "XLA_FLAGS='--xla_dump_to=dump --xla_dump_hlo_pass_re=spmd-partitioning' and take "            \
    "dump/*after_spmd-partitioning*.txt"
