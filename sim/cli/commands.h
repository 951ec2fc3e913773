/* The table of commands. */
#pragma once

#include "sim/cli/command.h"

/* In the order of --help. Ends with NULL. */
extern const podsim_command *const podsim_commands[];
