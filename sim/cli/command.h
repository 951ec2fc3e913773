/* A command of the program: one file that defines a podsim_command, and one row in commands.c.
 * The framework gives it --help, --json, --set and the flags of its settings, prints its error
 * once, and chooses the exit status. */
#pragma once

#include "replica/comm.h"
#include "sim/config/config.h"

/* An option that is not a setting. */
typedef struct {
    const char *name;    /* Without its dashes. */
    char letter;         /* Or 0. */
    const char *metavar; /* NULL for a switch. */
    const char *help;
    bool is_required;
    bool repeats; /* Otherwise a second one is refused. */
} podsim_option;

typedef struct podsim_call podsim_call;

typedef struct {
    const char *name;
    const char *summary;     /* One short line, with no full stop. */
    const char *operands;    /* As in the usage line: "[CONFIG]", "A B". Brackets mean optional. */
    const char *description; /* A paragraph. */
    const char *example;     /* Command lines, separated by newlines. */
    const podsim_option *options; /* Ends with a zeroed entry; or NULL. */
    /* The sections and keys whose flags it takes, separated by spaces: "pod chip seed". NULL for a
     * command that takes no settings, and so no --set. */
    const char *settings;
    const char *bare_section; /* Whose keys --set also takes without the section's name. */
    /* The words that the first operand may be, for --help and completion; or NULL. */
    podsim_names (*subjects)(void);
    /* Runs on every rank, and returns the same status on all. Otherwise only rank 0 runs it. */
    bool is_distributed;
    podsim_status (*run)(podsim_call *call, podsim_error *err);
} podsim_command;

/* One option as it was typed. */
typedef struct {
    podsim_option option;
    const podsim_setting *setting; /* If the option is short for one. */
    const char *value;             /* "" for a switch. */
} podsim_argument;

struct podsim_call {
    const podsim_command *command;
    podsim_comm *comm; /* podsim_comm_alone unless the command is distributed. */
    char **operands;   /* Their number has been checked. A NULL follows the last. */
    bool json;
    double start_seconds; /* On the host's clock, before MPI started. */
    /* NULL until podsim_call_configure. The framework owns it, and finds in it where the setting
     * that an error names was given. */
    podsim_config *config;
    struct podsim_hlo_program *hlo; /* The module that the config names, once it is loaded. */
    bool found_difference;          /* Set it to exit with status 1 and no message. */
    podsim_argument *arguments;
    int argument_count;
    podsim_arena arena; /* Lasts until the program ends. */
};

/* The value of one of the command's own options: NULL if not given, "" for a switch. */
const char *podsim_call_option(const podsim_call *call, const char *name);
/* The same for occurrence `index` of an option that repeats. */
const char *podsim_call_option_at(const podsim_call *call, const char *name, int index);
/* Reads an option as a whole number from `low` to `high`. Leaves *value alone if not given. */
podsim_status podsim_call_integer(const podsim_call *call, const char *name, int64_t low,
                                  int64_t high, int64_t *value, podsim_error *err);
/* The same for a number of at least 0. */
podsim_status podsim_call_tolerance(const podsim_call *call, const char *name, double *value,
                                    podsim_error *err);

/* Collective. Makes call->config from the defaults, then the file, which only rank 0 reads, unless
 * `path` is NULL, then the flags and --set from left to right. */
podsim_status podsim_call_configure(podsim_call *call, const char *path, podsim_error *err);
/* Collective. The same from the built-in example. */
podsim_status podsim_call_configure_example(podsim_call *call, podsim_error *err);
/* Collective. The same from YAML that every rank has, such as the copy in a result. Errors cite
 * `name`. Each of these calls replaces an earlier call->config. */
podsim_status podsim_call_configure_text(podsim_call *call, const char *name, const char *yaml,
                                         podsim_error *err);
