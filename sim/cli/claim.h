/* Taking a command's output path, and writing a result there. */
#pragma once

#include "sim/cli/command.h"
#include "sim/config/resolve.h"
#include "sim/result/output.h"

/* Collective. Claims the path on rank 0, under the command's --force and --resume. The inputs that
 * it may not be are the first operand that names a file, --input, and every file that a setting
 * names. *out is NULL on the other ranks, and on all if `path` is NULL. Claim before building
 * the machine, which replaces the names of its files by what they hold. */
podsim_status podsim_call_claim(const podsim_call *call, const char *path, podsim_output **out,
                                podsim_error *err);

/* The same for the result of a command. That is HDF5, unless the name ends as a text format
 * does: such a name is refused if its ending is not among `text_endings`, as in ".csv .json". */
podsim_status podsim_call_claim_result(const podsim_call *call, const char *path,
                                       const char *text_endings, podsim_output **out,
                                       podsim_error *err);

/* On rank 0. Commits a result, whose `config` and `ranks` are the call's. `derived` may be NULL. */
podsim_status podsim_call_commit(const podsim_call *call, podsim_output *output,
                                 const podsim_derived_settings *derived, podsim_commit commit,
                                 podsim_error *err);
