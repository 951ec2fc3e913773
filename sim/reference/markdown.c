#include "sim/reference/pages.h"

#include "sim/cli/commands.h"
#include "sim/cli/help.h"
#include "sim/config/field.h"
#include "sim/config/table.h"
#include "sim/text/terminal.h"

enum { PAGE_COLUMNS = 100 };

static void print_cell(FILE *out, const char *text, bool is_code) {
    const char *mark = is_code && *text ? "`" : "";
    fprintf(out, "| %s", mark);
    for (; *text; text++) {
        if (*text == '|' || (!is_code && strchr("*<", *text))) fputc('\\', out);
        fputc(*text, out);
    }
    fprintf(out, "%s ", mark);
}

static void print_paragraph(FILE *out, const char *text) {
    if (!text || !*text) return;
    fputc('\n', out);
    podsim_terminal_wrap(out, text, 0, PAGE_COLUMNS);
}

static const char *type_of(const podsim_setting *row) {
    static const char *const units[] = {
        [PODSIM_UNIT_BYTES] = "size",
        [PODSIM_UNIT_BYTES_PER_SECOND] = "bandwidth",
        [PODSIM_UNIT_SECONDS] = "time",
        [PODSIM_UNIT_FLOPS] = "operations",
        [PODSIM_UNIT_FLOPS_PER_SECOND] = "operation rate",
        [PODSIM_UNIT_COUNT] = "count",
    };
    static const char *const kinds[] = {
        [PODSIM_SETTING_BOOL] = "`true`, `false`",
        [PODSIM_SETTING_INT32] = "integer",
        [PODSIM_SETTING_INT64] = "integer",
        [PODSIM_SETTING_REAL] = "number",
        [PODSIM_SETTING_TEXT] = "text",
        [PODSIM_SETTING_INTS] = "integers",
        [PODSIM_SETTING_REALS] = "numbers",
        [PODSIM_SETTING_TEXTS] = "texts",
        [PODSIM_SETTING_TREE] = "map",
        [PODSIM_SETTING_RECORDS] = "list",
    };
    if (row->is_path) return "path";
    if (row->rank > 1) return row->rank == 2 ? "lists of integers" : "lists of lists of integers";
    return row->unit ? units[row->unit] : kinds[row->kind];
}

static podsim_paragraph values_of(const podsim_setting *row) {
    podsim_paragraph values = {""};
    if (row->choices) {
        PODSIM_APPEND_TEXT(values.text, "`%s`", podsim_names_join(row->choices(), "`, `").text);
        return values;
    }
    podsim_label range = podsim_setting_range(row);
    PODSIM_APPEND_TEXT(values.text, "%s%s%s", type_of(row), *range.text ? ", " : "", range.text);
    for (const podsim_alias *alias = row->aliases; alias && alias->name; alias++)
        PODSIM_APPEND_TEXT(values.text, "; `%s`", alias->name);
    return values;
}

/* For a key that only some kinds of record take: "For `dense`, `conv2d`. ", or if most do, "Not for
 * `block`. " */
static podsim_paragraph takers_of(const podsim_record_table *table, const podsim_setting *row) {
    podsim_paragraph takers = {""}, others = {""};
    const podsim_setting *first = table ? table->settings.rows : NULL;
    if (!first || !first->choices) return takers;
    podsim_arena arena = {0};
    void *record = podsim_arena_alloc(&arena, 1, table->record_bytes);
    podsim_names kinds = first->choices();
    size_t count = 0;
    for (size_t i = 0; record && i < kinds.count; i++) {
        const podsim_node kind = {.kind = PODSIM_NODE_SCALAR, .text = podsim_names_at(kinds, i)};
        podsim_error err;
        if (podsim_field_decode(first, first->key, &kind, record, &arena, &err) == PODSIM_OK &&
            podsim_record_takes(table, record, row))
            PODSIM_APPEND_TEXT(takers.text, "%s`%s`", count++ ? ", " : "For ", kind.text);
        else
            PODSIM_APPEND_TEXT(others.text, "%s`%s`", *others.text ? ", " : "Not for ", kind.text);
    }
    podsim_arena_release(arena);
    podsim_paragraph shorter = 3 * count > 2 * kinds.count ? others : takers;
    if (*shorter.text) PODSIM_APPEND_TEXT(shorter.text, ". ");
    return shorter;
}

static void print_rows(FILE *out, podsim_settings settings, const podsim_record_table *table) {
    fputs("\n| Key, default and flag | Values | Meaning |\n|---|---|---|\n", out);
    for (const podsim_setting *row = settings.rows; row < settings.rows + settings.count; row++) {
        podsim_paragraph key = {""}, meaning = takers_of(table, row);
        PODSIM_APPEND_TEXT(key.text, "`%s%s%s`", row->key, row->initial ? ": " : "",
                           row->initial ? row->initial : "");
        if (row->is_required) PODSIM_APPEND_TEXT(key.text, ", required");
        if (row->flag) PODSIM_APPEND_TEXT(key.text, ", `--%s`", row->flag);
        PODSIM_APPEND_TEXT(meaning.text, "%s", row->help);
        print_cell(out, key.text, false);
        print_cell(out, values_of(row).text, false);
        print_cell(out, meaning.text, false);
        fputs("|\n", out);
    }
    for (const podsim_setting *row = settings.rows; row < settings.rows + settings.count; row++) {
        if (!row->records || row->records == table) continue;
        fprintf(out, "\nEach %s of `%s`, of which there may be %s:\n", row->records->noun, row->key,
                podsim_format_count(row->records->max_count).text);
        print_rows(out, row->records->settings, row->records);
    }
}

void podsim_reference_settings(FILE *out) {
    for (const podsim_section *const *section = podsim_sections; *section; section++) {
        fprintf(out, "\n## %s\n", (*section)->title);
        print_rows(out, (*section)->settings, NULL);
    }
}

static void print_command(FILE *out, const podsim_command *command) {
    const podsim_flags flags = podsim_command_flags(command);
    fprintf(out, "\n## %s\n\n%s: `%s`\n", command->name, command->summary,
            podsim_help_usage(command).text);
    print_paragraph(out, podsim_help_subjects(command).text);
    fputs("\n| Option | Meaning |\n|---|---|\n", out);
    for (int i = 0; i < flags.count && flags.items[i].is_own; i++) {
        print_cell(out, podsim_option_usage(&flags.items[i].option).text, true);
        print_cell(out, podsim_help_flag(&flags.items[i]).text, false);
        fputs("|\n", out);
    }
}

void podsim_reference_commands(FILE *out) {
    for (const podsim_command *const *command = podsim_commands; *command; command++)
        print_command(out, *command);
}
