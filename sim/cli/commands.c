#include "sim/cli/commands.h"

/* X(name) stands for podsim_name_command, defined in name.c. */
#define COMMANDS(X)                                                                                \
    X(run) X(op) X(assign) X(collective) X(predict) X(sweep) X(inspect) X(diff) X(replay) X(report)

#define DECLARE(name) extern const podsim_command podsim_##name##_command;
#define ROW(name) &podsim_##name##_command,

COMMANDS(DECLARE)
const podsim_command *const podsim_commands[] = {COMMANDS(ROW) NULL};
