/* What --help prints, and the parts of it that the reference pages share. */
#pragma once

#include <podsim/internal/text.h>

#include "sim/cli/flags.h"

/* What podsim is, in a paragraph. */
extern const char podsim_program_description[];
/* What each exit status means, in a paragraph. */
extern const char podsim_exit_description[];

typedef struct {
    char text[1024];
} podsim_paragraph;

/* "podsim op NAME --input FILE --output FILE [OPTION...]" */
podsim_paragraph podsim_help_usage(const podsim_command *command);
/* "NAME is one of: ..."; or empty. */
podsim_paragraph podsim_help_subjects(const podsim_command *command);
/* A setting's help, its choices and its default. */
podsim_paragraph podsim_help_setting(const podsim_setting *row);
/* A flag's help, and the key that it is short for. */
podsim_paragraph podsim_help_flag(const podsim_flag *flag);

void podsim_help_print_program(FILE *out);
void podsim_help_print_command(const podsim_command *command, FILE *out);
