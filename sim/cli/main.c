/* Chooses the command, runs it, and is the one place that prints an error or exits. */
#include <errno.h>

#include "sim/cli/arguments.h"
#include "sim/cli/commands.h"
#include "sim/cli/help.h"
#include "sim/host/host.h"
#include "sim/text/nearest.h"
#include "sim/text/terminal.h"

enum { EXIT_BAD_INPUT = 2 };

static podsim_status find_command(const char *name, const podsim_command **out, podsim_error *err) {
    podsim_nearest nearest = {.word = name};
    for (const podsim_command *const *command = podsim_commands; *command; command++) {
        *out = *command;
        if (strcmp(name, (*command)->name) == 0) return PODSIM_OK;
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

/* Every rank has the same words, and so makes the same choices. */
static podsim_status dispatch(podsim_call *call, podsim_comm *world, int count, char **words,
                              podsim_arena *arena, podsim_error *err) {
    bool speaks = podsim_comm_rank(world) == 0;
    if (count == 0) {
        if (speaks) podsim_help_print_program(stderr);
        return PODSIM_FAIL(err, PODSIM_EINPUT, "give a command");
    }
    if (asks_for_help(words[0])) return speaks ? print_help(words[1], err) : PODSIM_OK;
    if (strcmp(words[0], "--version") == 0 || strcmp(words[0], "-V") == 0) {
        if (speaks) puts("podsim " PODSIM_VERSION);
        return PODSIM_OK;
    }
    PODSIM_TRY(find_command(words[0], &call->command, err));
    PODSIM_TRY(
        podsim_comm_agree(world, podsim_arguments_parse(call, count, words, arena, err), err));
    if (podsim_call_option(call, "help")) return speaks ? print_help(words[0], err) : PODSIM_OK;
    call->comm = call->command->is_distributed ? world : podsim_comm_alone();
    return speaks || call->command->is_distributed ? call->command->run(call, err) : PODSIM_OK;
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
    podsim_comm *world = podsim_comm_start();
    podsim_arena arena = {0};
    podsim_error err = {0};
    podsim_status status = dispatch(&call, world, argc - 1, argv + 1, &arena, &err);
    if (!status) status = finish_output(&err);
    /* Before MPI ends: once any rank has exited with an error, mpirun kills the rest. */
    if (status && podsim_comm_rank(world) == 0) print_error(&call, &err);
    podsim_config_destroy(call.config);
    podsim_arena_release(arena);
    podsim_comm_finish(world);
    if (status == PODSIM_EINPUT) return EXIT_BAD_INPUT;
    return status || call.found_difference ? EXIT_FAILURE : EXIT_SUCCESS;
}
