#include "sim/reference/pages.h"

#include <podsim/internal/embedded.h>

#include "sim/cli/commands.h"
#include "sim/cli/help.h"
#include "sim/config/table.h"

PODSIM_EMBEDDED(podsim_completion_files);

static void print_names_after(FILE *out, const podsim_command *command, const char *dashes,
                              const char *word, podsim_names names) {
    const podsim_name_list words = podsim_names_join(names, " ");
    fprintf(out, "    '%s after %s%s') words='%s' ;;\n", command->name, dashes, word, words.text);
}

static void print_command(FILE *out, const podsim_command *command) {
    const podsim_flags flags = podsim_command_flags(command);
    fprintf(out, "    '%s options') words='", command->name);
    for (int i = 0; i < flags.count; i++) fprintf(out, " --%s", flags.items[i].option.name);
    fputs("' ;;\n", out);
    if (command->subjects) print_names_after(out, command, "", command->name, command->subjects());
    for (int i = 0; i < flags.count; i++) {
        const podsim_setting *row = flags.items[i].setting;
        if (row && row->choices) print_names_after(out, command, "--", row->flag, row->choices());
    }
}

void podsim_reference_completion(FILE *out) {
    fputs(podsim_completion_files->text, out);
    fputs("\n_podsim_words() {\n    case $1 in\n    commands) words='--help --version", out);
    for (const podsim_command *const *command = podsim_commands; *command; command++)
        fprintf(out, " %s", (*command)->name);
    fputs("' ;;\n    *' after --set') words='", out);
    for (size_t i = 0; podsim_setting_at(i); i++) fprintf(out, " %s=", podsim_setting_at(i)->key);
    fputs("' ;;\n", out);
    for (const podsim_command *const *command = podsim_commands; *command; command++)
        print_command(out, *command);
    fputs("    esac\n}\n", out);
}
