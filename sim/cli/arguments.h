/* From the words of a command line to a call. */
#pragma once

#include "sim/cli/command.h"

/* Fills the operands and arguments of call->command from words[1] on, in its arena. Unless --help
 * is among them, checks that what the command requires is there. */
podsim_status podsim_arguments_parse(podsim_call *call, int count, char **words, podsim_error *err);
