/* Compiles all-gather. No value depends on the way that a block takes, so each goes straight to the
 * ranks that want it, once for each result. */
#pragma once

#include "replica/executor/program.h"

void podsim_compile_gather(podsim_program *program);
