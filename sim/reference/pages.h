/* Documents that are made from the tables of settings and commands, so that they cannot drift. */
#pragma once

#include <stdio.h>

/* The tables that end docs/settings.md and docs/commands.md. */
void podsim_reference_settings(FILE *out);
void podsim_reference_commands(FILE *out);

void podsim_reference_man_page(FILE *out);
void podsim_reference_completion(FILE *out);
