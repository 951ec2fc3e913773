/* Where a command that prices steps gets its settings. */
#pragma once

#include "sim/cli/command.h"
#include "sim/result/result.h"

/* Collective. Makes call->config from the operand, which is YAML, a preset, an HLO module or a
 * result; or without one from the built-in example. Rank 0 is left with a result of run or predict
 * open in *stored, which is otherwise zeroed. Close it whatever this returns. */
podsim_status podsim_call_configure_step(podsim_call *call, podsim_result *stored,
                                         podsim_error *err);
