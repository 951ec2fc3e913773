/* Chooses the command, runs it, and is the one place that prints an error or exits. */
#include <errno.h>

#include "sim/cli/arguments.h"
#include "sim/cli/commands.h"
#include "sim/cli/help.h"
#include "sim/cli/launch.h"
#include "sim/hlo/program.h"
#include "sim/host/host.h"
#include "sim/text/nearest.h"
#include "sim/text/terminal.h"

enum { EXIT_BAD_INPUT = 2 };

static podsim_status find_command(const char *name, const podsim_command **out, podsim_error *err) {
    podsim_nearest nearest = {.word = name};
    for (const podsim_command *const *command = podsim_commands; *command; command++) {
        if (strcmp(name, (*command)->name) == 0) {
            *out = *command;
            return PODSIM_OK;
        }
        podsim_nearest_offer(&nearest, (*command)->name);
    }
    if (*name == '-')
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "the command must come before '%.100s'; see 'podsim --help'", name);
    if (*nearest.best)
        return PODSIM_FAIL(err, PODSIM_EINPUT, "unknown command '%.100s'; did you mean '%s'?", name,
                           nearest.best);
    return PODSIM_FAIL(err, PODSIM_EINPUT, "unknown command '%.100s'; see 'podsim --help'", name);
}

static bool asks_for_help(const char *word) {
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
}

static podsim_status print_help(const char *command_name, podsim_error *err) {
    const podsim_command *command = NULL;
    if (command_name) PODSIM_TRY(find_command(command_name, &command, err));
    if (command)
        podsim_help_print_command(command, stdout);
    else
        podsim_help_print_program(stdout);
    return PODSIM_OK;
}

static bool asks_for_version(const char *word) {
    return strcmp(word, "--version") == 0 || strcmp(word, "-V") == 0;
}

/* Leaves call->command NULL if the words ask for help or the version. */
static podsim_status parse(podsim_call *call, int count, char **words, podsim_error *err) {
    if (!words[0] || asks_for_help(words[0]) || asks_for_version(words[0])) return PODSIM_OK;
    PODSIM_TRY(find_command(words[0], &call->command, err));
    return podsim_arguments_parse(call, count, words, err);
}

static bool shares_work(const podsim_call *call) {
    return call->command && call->command->is_distributed && !podsim_call_option(call, "help");
}

static podsim_status dispatch(podsim_call *call, char **words, podsim_error *err) {
    if (!words[0]) {
        podsim_help_print_program(stderr);
        return PODSIM_FAIL(err, PODSIM_EINPUT, "give a command");
    }
    if (asks_for_help(words[0])) return print_help(words[1], err);
    if (!call->command) {
        puts("podsim " PODSIM_VERSION);
        return PODSIM_OK;
    }
    if (podsim_call_option(call, "help")) return print_help(words[0], err);
    return call->command->run(call, err);
}

static podsim_status finish_output(podsim_error *err) {
    errno = 0;
    if (fflush(stdout) == 0 && !ferror(stdout)) return PODSIM_OK;
    return PODSIM_FAIL(err, PODSIM_EIO, "cannot write to standard output: %s",
                       strerror(errno ? errno : EIO));
}

static void print_error(const podsim_call *call, podsim_error *err) {
    if (call->config) podsim_config_blame(call->config, err);
    fflush(stdout);
    podsim_terminal_report("error", err->message);
}

int main(int argc, char **argv) {
    setvbuf(stderr, NULL, _IOLBF, 0); /* mpirun may put its own text inside a line sent in parts. */
    podsim_call call = {.start_seconds = podsim_host_seconds()};
    podsim_error err = {0};
    podsim_status status = parse(&call, argc - 1, argv + 1, &err);
    bool is_shared = shares_work(&call);
    podsim_launch launch;
    status = podsim_launch_join(&launch, argv + 1, is_shared, status, &err);
    call.comm = is_shared ? launch.world : podsim_comm_alone();
    if (!status && (is_shared || launch.is_first)) status = dispatch(&call, argv + 1, &err);
    if (!status) status = finish_output(&err);
    /* Before MPI ends: once any rank has exited with an error, mpirun kills the rest. */
    if (status && launch.is_first) print_error(&call, &err);
    podsim_config_destroy(call.config);
    podsim_hlo_program_destroy(call.hlo);
    podsim_arena_release(call.arena);
    podsim_comm_finish(launch.world);
    if (status == PODSIM_EINPUT) return EXIT_BAD_INPUT;
    return status || call.found_difference ? EXIT_FAILURE : EXIT_SUCCESS;
}
