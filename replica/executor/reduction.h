/* Compiles all-reduce and reduce-scatter, level by level across all groups and lanes at once, so
 * that they share their messages. */
#pragma once

#include "replica/executor/program.h"

void podsim_compile_reduction(podsim_program *program);
