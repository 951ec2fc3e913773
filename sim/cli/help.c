#include "sim/cli/help.h"

#include "sim/cli/commands.h"
#include "sim/text/terminal.h"

enum { COMMAND_COLUMN = 14, HELP_COLUMN = 30, MIN_WIDTH = 60, MAX_WIDTH = 100 };

const char podsim_program_description[] =
    "podsim simulates a TPU pod: where replicas land, how long their collectives take and on which "
    "links, and what numbers come out. It runs alone or under mpirun, and gives the same bits on "
    "any number of ranks.";

const char podsim_exit_description[] =
    "The exit status is 0 when the work is done, 1 when it failed or a comparison found a "
    "difference, and 2 for bad input. Progress, warnings and errors go to standard error.";

podsim_paragraph podsim_help_usage(const podsim_command *command) {
    podsim_paragraph usage = {""};
    PODSIM_APPEND_TEXT(usage.text, "podsim %s", command->name);
    if (command->operands && *command->operands)
        PODSIM_APPEND_TEXT(usage.text, " %s", command->operands);
    for (const podsim_option *own = command->options; own && own->name; own++)
        if (own->is_required) PODSIM_APPEND_TEXT(usage.text, " --%s %s", own->name, own->metavar);
    PODSIM_APPEND_TEXT(usage.text, " [OPTION...]");
    return usage;
}

podsim_paragraph podsim_help_subjects(const podsim_command *command) {
    podsim_paragraph help = {""};
    if (!command->subjects) return help;
    PODSIM_APPEND_TEXT(help.text, "%.*s is one of: %s.", (int)strcspn(command->operands, " "),
                       command->operands, podsim_names_list(command->subjects()).text);
    return help;
}

podsim_paragraph podsim_help_setting(const podsim_setting *row) {
    podsim_paragraph help = {""};
    PODSIM_APPEND_TEXT(help.text, "%s", row->help);
    if (row->choices)
        PODSIM_APPEND_TEXT(help.text, " One of: %s.", podsim_names_list(row->choices()).text);
    if (row->initial) PODSIM_APPEND_TEXT(help.text, " Default: %s.", row->initial);
    return help;
}

podsim_paragraph podsim_help_flag(const podsim_flag *flag) {
    const podsim_setting *row = flag->setting;
    podsim_paragraph help = {""};
    PODSIM_APPEND_TEXT(help.text, "%s", row ? podsim_help_setting(row).text : flag->option.help);
    if (flag->option.repeats) PODSIM_APPEND_TEXT(help.text, " May be repeated.");
    if (row) PODSIM_APPEND_TEXT(help.text, " (%s)", row->key);
    return help;
}

static void print_wrapped(FILE *out, const char *text, int indent) {
    int columns = podsim_terminal_columns(out);
    podsim_terminal_wrap(out, text, indent, PODSIM_MIN(PODSIM_MAX(columns, MIN_WIDTH), MAX_WIDTH));
}

static void print_paragraph(FILE *out, const char *text) {
    if (!text || !*text) return;
    fputc('\n', out);
    print_wrapped(out, text, 0);
}

static void print_entry(FILE *out, const char *term, int column, const char *text) {
    int used = fprintf(out, "  %s", term);
    bool fits = used + 2 <= column;
    fprintf(out, "%s%*s", fits ? "" : "\n", fits ? column - used : column, "");
    print_wrapped(out, text, column);
}

static void print_examples(FILE *out, const char *lines) {
    fputs("\nExamples:\n", out);
    while (*(lines += strspn(lines, "\n"))) {
        int length = (int)strcspn(lines, "\n");
        fprintf(out, "  %.*s\n", length, lines);
        lines += length;
    }
}

void podsim_help_print_program(FILE *out) {
    fputs("Usage: podsim COMMAND [OPTION...]\n", out);
    print_paragraph(out, podsim_program_description);
    fputs("\nCommands:\n", out);
    for (const podsim_command *const *command = podsim_commands; *command; command++)
        print_entry(out, (*command)->name, COMMAND_COLUMN, (*command)->summary);
    print_examples(out, "podsim run\n"
                        "podsim collective all-reduce --slice v4-128 --bytes 1GiB\n"
                        "podsim assign --help\n"
                        "podsim --version");
    print_paragraph(out, podsim_exit_description);
}

void podsim_help_print_command(const podsim_command *command, FILE *out) {
    fprintf(out, "Usage: %s\n", podsim_help_usage(command).text);
    print_paragraph(out, command->description);
    print_paragraph(out, podsim_help_subjects(command).text);
    const podsim_flags flags = podsim_command_flags(command);
    fputs("\nOptions:\n", out);
    for (int i = 0; i < flags.count; i++) {
        const podsim_flag *flag = &flags.items[i];
        if (flag->setting && !flags.items[i - 1].setting)
            fputs("\nFlags, each short for the setting in parentheses:\n", out);
        print_entry(out, podsim_option_usage(&flag->option).text, HELP_COLUMN,
                    podsim_help_flag(flag).text);
    }
    print_examples(out, command->example);
}
