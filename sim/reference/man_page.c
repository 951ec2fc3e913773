#include "sim/reference/pages.h"

#include "sim/cli/commands.h"
#include "sim/cli/help.h"
#include "sim/config/table.h"

/* A request such as ".PP", and then lines of text that roff must not take for requests. */
static void print_block(FILE *out, const char *request, const char *text) {
    if (!text || !*text) return;
    fprintf(out, "%s\n\\&", request);
    for (; *text; text++) {
        switch (*text) {
        case '\\': fputs("\\e", out); break;
        case '-': fputs("\\-", out); break;
        case '\'': fputs("\\(aq", out); break;
        case '\n': fputs("\n\\&", out); break;
        default: fputc(*text, out);
        }
    }
    fputc('\n', out);
}

static void print_entry(FILE *out, const char *term, const char *text) {
    print_block(out, ".TP\n.B", term);
    print_block(out, ".br", text);
}

static void print_command(FILE *out, const podsim_command *command) {
    const podsim_flags flags = podsim_command_flags(command);
    print_block(out, ".SS", podsim_help_usage(command).text);
    print_block(out, ".PP", command->description);
    print_block(out, ".PP", podsim_help_subjects(command).text);
    for (int i = 0; i < flags.count && flags.items[i].is_own; i++)
        print_entry(out, podsim_option_usage(&flags.items[i].option).text,
                    podsim_help_flag(&flags.items[i]).text);
    print_block(out, ".IP\n.EX", command->example);
    fputs(".EE\n", out);
}

static void print_settings(FILE *out, podsim_settings settings) {
    for (const podsim_setting *row = settings.rows; row < settings.rows + settings.count; row++) {
        podsim_paragraph term = {""};
        PODSIM_APPEND_TEXT(term.text, "%s", row->key);
        if (row->flag) PODSIM_APPEND_TEXT(term.text, ", --%s", row->flag);
        print_entry(out, term.text, podsim_help_setting(row).text);
        if (!row->records || row->records->settings.rows == settings.rows) continue;
        fputs(".RS\n", out);
        print_settings(out, row->records->settings);
        fputs(".RE\n", out);
    }
}

void podsim_reference_man_page(FILE *out) {
    fputs(".TH PODSIM 1 \"\" \"podsim " PODSIM_VERSION "\"\n.ad l\n.nh\n"
          ".SH NAME\npodsim \\- simulate a TPU pod\n",
          out);
    print_block(out, ".SH SYNOPSIS", "[mpirun -np RANKS] podsim COMMAND [OPTION...]");
    print_block(out, ".SH DESCRIPTION", podsim_program_description);
    for (const podsim_option *option = podsim_common_options; option->name; option++)
        print_entry(out, podsim_option_usage(option).text, option->help);
    fputs(".SH COMMANDS\n", out);
    for (const podsim_command *const *command = podsim_commands; *command; command++)
        print_command(out, *command);
    print_block(
        out, ".SH SETTINGS",
        "A CONFIG file is YAML or JSON, and each dot of a key is one level of it. Flags and "
        "--set override the file. A command's --help lists the flags that it takes.");
    for (const podsim_section *const *section = podsim_sections; *section; section++) {
        print_block(out, ".SS", (*section)->title);
        print_settings(out, (*section)->settings);
    }
    print_block(out, ".SH EXIT STATUS", podsim_exit_description);
    print_block(out, ".SH FILES",
                "Under the installation's prefix, share/podsim has example configurations and "
                "programs, and share/doc/podsim has the manual.");
    fputs(".SH SEE ALSO\n.BR mpirun (1),\n.BR h5dump (1)\n", out);
}
