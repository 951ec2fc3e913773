/* Printing a table, a row at a time. */
#include <podsim/internal/integer.h>

#include "sim/text/json.h"
#include "sim/text/table.h"
#include "sim/text/terminal.h"

enum { GAP_COLUMNS = 2 };

typedef struct {
    int width;
    bool has_numbers; /* Then all of it, heading included, is aligned to the right. */
    char *key;        /* In JSON, with its quotes. */
} column;

typedef struct {
    FILE *out;
    int indent;
    int64_t rows; /* So far, the headings included. */
    PODSIM_LIST(column) columns;
} printer;

typedef void row_fn(const podsim_table *row, void *context);

/* A spreadsheet runs a cell that starts like a formula, unless it is only a signed number. */
static bool looks_like_formula(const char *text) {
    double number;
    podsim_error unused;
    const char *first = text + strspn(text, " ");
    return *first && strchr("=+-@\t\r", *first) &&
           podsim_parse_quantity(text, PODSIM_UNIT_NONE, &number, &unused) != PODSIM_OK;
}

static void print_csv_row(const podsim_table *row, void *context) {
    FILE *out = ((printer *)context)->out;
    for (int64_t i = 0; i < row->cells.count; i++) {
        const podsim_cell *cell = &row->cells.items[i];
        bool is_quoted = !cell->is_number && strpbrk(cell->text, ",;\"\r\n");
        if (is_quoted) putc_unlocked('"', out);
        if (!cell->is_number && looks_like_formula(cell->text)) putc_unlocked('\'', out);
        for (const char *at = cell->text; *at; at++) {
            if (*at == '"') putc_unlocked('"', out);
            putc_unlocked(*at, out);
        }
        if (is_quoted) putc_unlocked('"', out);
        putc_unlocked(i + 1 == row->cells.count ? '\n' : ',', out);
    }
}

static void measure_row(const podsim_table *row, void *context) {
    printer *p = context;
    p->rows++;
    for (int64_t i = 0; i < row->cells.count; i++) {
        if (i == p->columns.count) PODSIM_APPEND(&p->columns, (column){0});
        if (p->columns.failed) return;
        int width = podsim_terminal_text_width(row->cells.items[i].text);
        p->columns.items[i].width = PODSIM_MAX(p->columns.items[i].width, width);
        p->columns.items[i].has_numbers |= row->cells.items[i].is_number;
    }
}

static void print_aligned_row(const podsim_table *row, void *context) {
    const printer *p = context;
    int blanks = p->indent; /* Held back until some text follows, so that no line ends in them. */
    for (int64_t i = 0; i < PODSIM_MIN(row->cells.count, p->columns.count); i++) {
        const char *text = row->cells.items[i].text;
        const column *layout = &p->columns.items[i];
        int padding = layout->width - podsim_terminal_text_width(text);
        if (layout->has_numbers) blanks += padding;
        for (; *text && blanks > 0; blanks--) putc_unlocked(' ', p->out);
        podsim_terminal_print(p->out, text);
        blanks += GAP_COLUMNS + (layout->has_numbers ? 0 : padding);
    }
    putc_unlocked('\n', p->out);
}

/* NULL without memory. */
static char *quote_json(const char *text) {
    json_t *string = podsim_json_text(text);
    char *quoted = json_dumps(string, JSON_ENCODE_ANY);
    json_decref(string);
    return quoted;
}

static bool needs_json_escape(const char *text) {
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if (*at < ' ' || *at > '~' || *at == '"' || *at == '\\') return true;
    return false;
}

static void print_json_cell(printer *p, const podsim_cell *cell) {
    if (cell->is_number) {
        bool is_finite = !strchr(cell->text, 'n'); /* As in "nan" and "inf". */
        fputs_unlocked(is_finite ? cell->text : "null", p->out);
    } else if (needs_json_escape(cell->text)) {
        char *quoted = quote_json(cell->text);
        p->columns.failed |= !quoted;
        if (quoted) fputs_unlocked(quoted, p->out);
        free(quoted);
    } else {
        putc_unlocked('"', p->out);
        fputs_unlocked(cell->text, p->out);
        putc_unlocked('"', p->out);
    }
}

static void keep_keys(printer *p, const podsim_table *headings) {
    for (int64_t i = 0; i < headings->cells.count && !p->columns.failed; i++) {
        PODSIM_APPEND(&p->columns, (column){0});
        if (p->columns.failed) return;
        p->columns.items[i].key = quote_json(headings->cells.items[i].text);
        p->columns.failed = !p->columns.items[i].key;
    }
}

static void print_json_row(const podsim_table *row, void *context) {
    printer *p = context;
    if (p->rows++ == 0) keep_keys(p, row);
    if (p->rows == 1 || p->columns.failed) return;
    fputs_unlocked(p->rows > 2 ? ",\n    {" : "\n    {", p->out);
    for (int64_t i = 0; i < PODSIM_MIN(row->cells.count, p->columns.count); i++) {
        fputs_unlocked(i ? ",\n      " : "\n      ", p->out);
        fputs_unlocked(p->columns.items[i].key, p->out);
        fputs_unlocked(": ", p->out);
        print_json_cell(p, &row->cells.items[i]);
    }
    fputs_unlocked("\n    }", p->out);
}

static podsim_status pass_over_rows(podsim_table_style style, podsim_table_fill_fn *fill,
                                    void *context, row_fn *take, printer *p, podsim_error *err) {
    podsim_table table = {.style = style, .take_row = take, .context = p};
    podsim_status status = fill(&table, context, err);
    podsim_table_end_row(&table);
    if (!status && (table.cells.failed || p->columns.failed)) status = PODSIM_OUT_OF_MEMORY(err);
    podsim_table_release(&table);
    return status;
}

podsim_status podsim_table_stream(podsim_table_format format, podsim_table_fill_fn *fill,
                                  void *context, FILE *out, podsim_error *err) {
    printer p = {.out = out, .indent = format.indent};
    if (format.style == PODSIM_TABLE_CSV)
        return pass_over_rows(format.style, fill, context, print_csv_row, &p, err);
    podsim_status status = pass_over_rows(format.style, fill, context, measure_row, &p, err);
    if (!status && (!format.title || p.rows > 1)) {
        if (format.title) fprintf(out, "%s\n", format.title);
        status = pass_over_rows(format.style, fill, context, print_aligned_row, &p, err);
    }
    free(p.columns.items);
    return status;
}

podsim_status podsim_table_stream_json(podsim_table_fill_fn *fill, void *context, FILE *out,
                                       podsim_error *err) {
    printer p = {.out = out};
    fputc('[', out);
    podsim_status status = pass_over_rows(PODSIM_TABLE_CSV, fill, context, print_json_row, &p, err);
    fputs(p.rows > 1 ? "\n  ]" : "]", out);
    for (int64_t i = 0; i < p.columns.count; i++) free(p.columns.items[i].key);
    free(p.columns.items);
    return status;
}

/* Hands the rows of a table that was filled whole to `stream`. */
static podsim_status pass_on_rows(podsim_table *stream, void *context, podsim_error *err) {
    const podsim_table *whole = context;
    if (whole->cells.failed) return PODSIM_OUT_OF_MEMORY(err);
    for (int64_t first = 0, end = 1; first < whole->cells.count; first = end++) {
        while (end < whole->cells.count && !whole->cells.items[end].starts_row) end++;
        const podsim_table row = {
            .cells = {.items = whole->cells.items + first, .count = end - first}};
        stream->take_row(&row, stream->context);
    }
    return PODSIM_OK;
}

podsim_status podsim_table_print(podsim_table *table, FILE *out, podsim_error *err) {
    podsim_table_format format = {.style = table->style, .indent = table->indent};
    podsim_status status = podsim_table_stream(format, pass_on_rows, table, out, err);
    podsim_table_release(table);
    return status;
}
