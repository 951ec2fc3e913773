/* Everything that may follow a command's name, for the parser, --help and the reference pages. */
#pragma once

#include "sim/cli/command.h"

enum { PODSIM_MAX_FLAGS = 96 };

typedef struct {
    podsim_option option;
    const podsim_setting *setting; /* If the flag is short for one. */
    bool is_own;                   /* The command declared it. */
} podsim_flag;

typedef struct {
    podsim_flag items[PODSIM_MAX_FLAGS];
    int count;
} podsim_flags;

/* --set, --json and --help. Ends with a zeroed entry. */
extern const podsim_option podsim_common_options[];

/* The command's own options, then the common ones, then its settings' flags. */
podsim_flags podsim_command_flags(const podsim_command *command);
/* "-o, --output FILE" */
podsim_label podsim_option_usage(const podsim_option *option);
