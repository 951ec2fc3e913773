/* Filling a table. table_print.c prints it. */
#include "sim/text/table.h"

#include <inttypes.h>
#include <math.h>

#include <xxhash.h>

enum { RECENT_NUMBERS = 1024, SIX_DIGITS = -1 };

/* Long tables repeat their numbers, and spelling one exactly takes up to three tries. */
struct podsim_number_text {
    uint64_t bits;
    int spelling; /* A podsim_unit, or SIX_DIGITS. */
    podsim_label label;
};

/* Takes the text, which is NULL if there was no memory for it. */
static void add_cell(podsim_table *table, bool is_number, char *text) {
    podsim_cell cell = {text, is_number, .starts_row = !table->row_is_open};
    table->row_is_open = true;
    table->cells.failed |= !text;
    if (!table->cells.failed) PODSIM_APPEND(&table->cells, cell);
    if (table->cells.failed) free(text);
}

static void add_formatted(podsim_table *table, const char *format, va_list args) {
    char *text;
    add_cell(table, false, vasprintf(&text, format, args) < 0 ? NULL : text);
}

void podsim_table_text(podsim_table *table, const char *format, ...) {
    va_list args;
    va_start(args, format);
    add_formatted(table, format, args);
    va_end(args);
}

void podsim_table_copy(podsim_table *table, const char *text) {
    add_cell(table, false, strdup(text));
}

void podsim_table_heading(podsim_table *table, const char *title, const char *csv_name) {
    podsim_table_copy(table, table->style == PODSIM_TABLE_CSV ? csv_name : title);
}

void podsim_table_headings(podsim_table *table, const podsim_heading *headings) {
    for (; headings->title; headings++)
        podsim_table_heading(table, headings->title, headings->csv_name);
}

void podsim_table_integer(podsim_table *table, int64_t value) {
    podsim_label label;
    if (table->style == PODSIM_TABLE_CSV)
        snprintf(label.text, sizeof label.text, "%" PRId64, value);
    else
        label = podsim_format_count(value);
    add_cell(table, true, strdup(label.text));
}

void podsim_table_number(podsim_table *table, double value, const char *shown) {
    add_cell(table, true,
             strdup(table->style == PODSIM_TABLE_CSV ? podsim_format_exact(value).text : shown));
}

static podsim_label spell(podsim_table_style style, double value, int spelling) {
    if (style == PODSIM_TABLE_CSV) return podsim_format_exact(value);
    if (spelling != SIX_DIGITS) return podsim_format_quantity(value, (podsim_unit)spelling);
    podsim_label label;
    snprintf(label.text, sizeof label.text, "%.6g", isnan(value) ? NAN : value);
    return label;
}

static void add_real(podsim_table *table, double value, int spelling) {
    if (!table->recent) table->recent = calloc(RECENT_NUMBERS, sizeof *table->recent);
    if (!table->recent) {
        table->cells.failed = true;
        return;
    }
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint64_t hash = XXH3_64bits_withSeed(&bits, sizeof bits, (uint64_t)spelling);
    struct podsim_number_text *slot = &table->recent[hash % RECENT_NUMBERS];
    if (!*slot->label.text || slot->bits != bits || slot->spelling != spelling)
        *slot = (struct podsim_number_text){bits, spelling, spell(table->style, value, spelling)};
    add_cell(table, true, strdup(slot->label.text));
}

void podsim_table_quantity(podsim_table *table, double value, podsim_unit unit) {
    add_real(table, value, (int)unit);
}

void podsim_table_value(podsim_table *table, double value) {
    add_real(table, value, SIX_DIGITS);
}

static void drop_cells(podsim_table *table) {
    for (int64_t i = 0; i < table->cells.count; i++) free(table->cells.items[i].text);
    table->cells.count = 0;
}

void podsim_table_end_row(podsim_table *table) {
    table->row_is_open = false;
    if (!table->take_row) return;
    if (table->cells.count && !table->cells.failed) table->take_row(table, table->context);
    drop_cells(table);
}

void podsim_table_fact(podsim_table *table, const char *label, const char *format, ...) {
    va_list args;
    va_start(args, format);
    podsim_table_copy(table, label);
    add_formatted(table, format, args);
    podsim_table_end_row(table);
    va_end(args);
}

void podsim_table_release(podsim_table *table) {
    drop_cells(table);
    free(table->cells.items);
    free(table->recent);
    *table = (podsim_table){.style = table->style, .indent = table->indent};
}
