/* Taking a command's output path. */
#pragma once

#include "sim/cli/command.h"
#include "sim/result/output.h"

/* Collective. Claims the path on rank 0, under the command's --force and --resume. It may not be an
 * input: an operand, the file of an option, or one that a setting names. So claim before resolving
 * the config, which forgets some of those names. *out is NULL on the other ranks, and on all if
 * `path` is NULL. */
podsim_status podsim_call_claim(const podsim_call *call, const char *path, podsim_output **out,
                                podsim_error *err);

/* The same for an HDF5 result, whose name may not end as that of a text format does. */
podsim_status podsim_call_claim_result(const podsim_call *call, const char *path,
                                       podsim_output **out, podsim_error *err);
