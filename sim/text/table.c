#include "sim/text/table.h"

#include <inttypes.h>

#include <podsim/internal/integer.h>

#include "sim/text/terminal.h"

enum { GAP_COLUMNS = 2 };

static void add_cell(podsim_table *table, bool is_number, const char *format, va_list args) {
    podsim_cell cell = {.is_number = is_number, .starts_row = !table->row_is_open};
    table->row_is_open = true;
    if (table->cells.failed || vasprintf(&cell.text, format, args) < 0) {
        table->cells.failed = true;
        return;
    }
    PODSIM_APPEND(&table->cells, cell);
    if (table->cells.failed) free(cell.text);
}

PODSIM_PRINTF(2, 3) static void add_number(podsim_table *table, const char *format, ...) {
    va_list args;
    va_start(args, format);
    add_cell(table, true, format, args);
    va_end(args);
}

void podsim_table_text(podsim_table *table, const char *format, ...) {
    va_list args;
    va_start(args, format);
    add_cell(table, false, format, args);
    va_end(args);
}

void podsim_table_heading(podsim_table *table, const char *title, const char *csv_name) {
    podsim_table_text(table, "%s", table->style == PODSIM_TABLE_CSV ? csv_name : title);
}

void podsim_table_integer(podsim_table *table, int64_t value) {
    if (table->style == PODSIM_TABLE_CSV)
        add_number(table, "%" PRId64, value);
    else
        add_number(table, "%s", podsim_format_count(value).text);
}

void podsim_table_number(podsim_table *table, double value, const char *shown) {
    add_number(table, "%s",
               table->style == PODSIM_TABLE_CSV ? podsim_format_exact(value).text : shown);
}

void podsim_table_quantity(podsim_table *table, double value, podsim_unit unit) {
    podsim_table_number(table, value, podsim_format_quantity(value, unit).text);
}

void podsim_table_end_row(podsim_table *table) {
    table->row_is_open = false;
}

void podsim_table_fact(podsim_table *table, const char *label, const char *format, ...) {
    va_list args;
    va_start(args, format);
    podsim_table_text(table, "%s", label);
    add_cell(table, false, format, args);
    podsim_table_end_row(table);
    va_end(args);
}

static bool ends_row(const podsim_table *table, int64_t index) {
    return index + 1 == table->cells.count || table->cells.items[index + 1].starts_row;
}

/* A spreadsheet runs a cell that starts like a formula, unless it is only a signed number. */
static bool looks_like_formula(const char *text) {
    double number;
    podsim_error unused;
    const char *first = text + strspn(text, " ");
    return *first && strchr("=+-@\t\r", *first) &&
           podsim_parse_quantity(text, PODSIM_UNIT_NONE, &number, &unused) != PODSIM_OK;
}

static void print_csv(const podsim_table *table, FILE *out) {
    for (int64_t i = 0; i < table->cells.count; i++) {
        const podsim_cell *cell = &table->cells.items[i];
        const char *quote = strpbrk(cell->text, ",;\"\r\n") ? "\"" : "";
        fputs(quote, out);
        if (!cell->is_number && looks_like_formula(cell->text)) fputc('\'', out);
        for (const char *at = cell->text; *at; at++) {
            if (*at == '"') fputc('"', out);
            fputc(*at, out);
        }
        fputs(quote, out);
        fputc(ends_row(table, i) ? '\n' : ',', out);
    }
}

typedef struct {
    int width;
    bool has_numbers; /* Then all of it, heading included, is aligned to the right. */
} column_layout;

static void measure(const podsim_table *table, column_layout *columns) {
    column_layout *column = columns;
    for (int64_t i = 0; i < table->cells.count; i++, column++) {
        const podsim_cell *cell = &table->cells.items[i];
        if (cell->starts_row) column = columns;
        int width = podsim_terminal_text_width(cell->text);
        column->width = PODSIM_MAX(column->width, width);
        column->has_numbers |= cell->is_number;
    }
}

static podsim_status print_aligned(const podsim_table *table, FILE *out, podsim_error *err) {
    column_layout *columns = calloc((size_t)table->cells.count + 1, sizeof *columns);
    if (!columns) return PODSIM_OUT_OF_MEMORY(err);
    measure(table, columns);
    const column_layout *column = columns;
    int blanks = 0; /* Held back until some text follows, so that no line ends in them. */
    for (int64_t i = 0; i < table->cells.count; i++, column++) {
        const podsim_cell *cell = &table->cells.items[i];
        if (cell->starts_row) column = columns;
        blanks = cell->starts_row ? table->indent : blanks + GAP_COLUMNS;
        int padding = column->width - podsim_terminal_text_width(cell->text);
        if (column->has_numbers) blanks += padding;
        if (*cell->text) {
            fprintf(out, "%*s", blanks, "");
            podsim_terminal_print(out, cell->text);
            blanks = 0;
        }
        if (!column->has_numbers) blanks += padding;
        if (ends_row(table, i)) fputc('\n', out);
    }
    free(columns);
    return PODSIM_OK;
}

podsim_status podsim_table_print(podsim_table *table, FILE *out, podsim_error *err) {
    podsim_status status = PODSIM_OK;
    if (table->cells.failed)
        status = PODSIM_OUT_OF_MEMORY(err);
    else if (table->style == PODSIM_TABLE_CSV)
        print_csv(table, out);
    else
        status = print_aligned(table, out, err);
    podsim_table_release(table);
    return status;
}

void podsim_table_release(podsim_table *table) {
    for (int64_t i = 0; i < table->cells.count; i++) free(table->cells.items[i].text);
    free(table->cells.items);
    *table = (podsim_table){.style = table->style, .indent = table->indent};
}
