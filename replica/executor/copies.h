/* Compiles all-gather, broadcast, all-to-all and permute. No value depends on the way that a copy
 * takes, so each block goes straight to the ranks that want it, once for each result. */
#pragma once

#include "replica/executor/program.h"

void podsim_compile_copies(podsim_program *program);
