/* A table that prints aligned for a terminal, or as CSV. */
#pragma once

#include <stdio.h>

#include <podsim/internal/fail.h>
#include <podsim/internal/list.h>

#include "sim/text/units.h"

typedef enum {
    /* Numbers are rounded and right-aligned. Control characters are shown as escapes. */
    PODSIM_TABLE_ALIGNED,
    /* RFC 4180. Numbers are exact and in base units. Text that a spreadsheet would take for a
     * formula gets an apostrophe in front. */
    PODSIM_TABLE_CSV
} podsim_table_style;

typedef struct {
    char *text;
    bool is_number, starts_row;
} podsim_cell;

/* Starts zeroed but for the options. Cells are added left to right, and rows may be short. */
typedef struct {
    podsim_table_style style;
    int indent; /* Spaces before each aligned row. */
    PODSIM_LIST(podsim_cell) cells;
    bool row_is_open;
} podsim_table;

/* A cell of the first row, with a title for people ("time") and a name for scripts ("seconds").
 * A table needs no headings. */
void podsim_table_heading(podsim_table *table, const char *title, const char *csv_name);
PODSIM_PRINTF(2, 3) void podsim_table_text(podsim_table *table, const char *format, ...);
void podsim_table_integer(podsim_table *table, int64_t value);
void podsim_table_quantity(podsim_table *table, double value, podsim_unit unit);
/* A number that people see as `shown`, such as a percentage. */
void podsim_table_number(podsim_table *table, double value, const char *shown);
void podsim_table_end_row(podsim_table *table);

/* A whole row of a summary: a label and its value. */
PODSIM_PRINTF(3, 4)
void podsim_table_fact(podsim_table *table, const char *label, const char *format, ...);

/* Prints the table and releases it. Fails only if some cell found no memory. */
podsim_status podsim_table_print(podsim_table *table, FILE *out, podsim_error *err);
/* For a table that will not be printed. It is left empty. */
void podsim_table_release(podsim_table *table);
