/* Text on a terminal. Names and paths from a user's files may hold anything. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include <podsim/internal/fail.h>

/* Prints text on one line, with control characters and bytes that are not UTF-8 shown as \xNN. */
void podsim_terminal_print(FILE *out, const char *text);
/* The columns that podsim_terminal_print takes for the text. */
int podsim_terminal_text_width(const char *text);
/* Prints words from column `indent`, where the cursor must be, in lines of at most `width`. */
void podsim_terminal_wrap(FILE *out, const char *text, int indent, int width);

/* The terminal's width; 100 for a file or a pipe. */
int podsim_terminal_columns(FILE *out);
/* Whether this is a terminal that takes cursor codes; and colour too, unless NO_COLOR is set. */
bool podsim_terminal_has_cursor(FILE *out);
bool podsim_terminal_has_color(FILE *out);

/* These print "podsim: SEVERITY: ..." on standard error. The caller decides which rank speaks. */
void podsim_terminal_report(const char *severity, const char *message);
PODSIM_PRINTF(1, 2) void podsim_warn(const char *format, ...);
/* podsim_warn as a podsim_warning_fn. It needs no context. */
void podsim_print_warning(void *context, const char *message);
