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
typedef struct podsim_table {
    podsim_table_style style;
    int indent; /* Spaces before each aligned row. */
    PODSIM_LIST(podsim_cell) cells;
    bool row_is_open;
    /* If set, it is given each row as that ends, and the row is not kept. */
    void (*take_row)(const struct podsim_table *table, void *context);
    void *context;
    struct podsim_number_text *recent; /* Numbers that were spelled lately. */
} podsim_table;

/* A cell of the first row, with a title for people ("time") and a name for scripts ("seconds").
 * A table needs no headings. */
void podsim_table_heading(podsim_table *table, const char *title, const char *csv_name);

typedef struct {
    const char *title, *csv_name;
} podsim_heading;

/* Several at once, of which the last is zeroed. The row stays open. */
void podsim_table_headings(podsim_table *table, const podsim_heading *headings);
#define PODSIM_HEADINGS(table, ...)                                                                \
    podsim_table_headings(table, (const podsim_heading[]){__VA_ARGS__, {0}})
/* The whole first row. */
#define PODSIM_HEADING_ROW(table, ...)                                                             \
    (PODSIM_HEADINGS(table, __VA_ARGS__), podsim_table_end_row(table))

PODSIM_PRINTF(2, 3) void podsim_table_text(podsim_table *table, const char *format, ...);
void podsim_table_copy(podsim_table *table, const char *text); /* The same for "%s", but faster. */
void podsim_table_integer(podsim_table *table, int64_t value);
void podsim_table_quantity(podsim_table *table, double value, podsim_unit unit);
/* A computed value, which people see to six digits. */
void podsim_table_value(podsim_table *table, double value);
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

/* A table of any length, in the memory of one row. The function adds the headings and the rows, and
 * may be called more than once. */
typedef podsim_status podsim_table_fill_fn(podsim_table *table, void *context, podsim_error *err);

typedef struct {
    podsim_table_style style;
    int indent;
    const char *title; /* Of an aligned table; or NULL. With one, a table of no rows is left out. */
} podsim_table_format;

podsim_status podsim_table_stream(podsim_table_format format, podsim_table_fill_fn *fill,
                                  void *context, FILE *out, podsim_error *err);
/* As a JSON list with an object for each row, keyed as the CSV's headings are, and laid out as a
 * member of a document's outermost object. */
podsim_status podsim_table_stream_json(podsim_table_fill_fn *fill, void *context, FILE *out,
                                       podsim_error *err);
