/* From a field to a node. */
#include "sim/config/field.h"

#include <ctype.h>
#include <inttypes.h>

static const podsim_node null_node = {.kind = PODSIM_NODE_NULL};

static podsim_node word_node(const char *text) {
    return text ? (podsim_node){.kind = PODSIM_NODE_SCALAR, .text = text} : null_node;
}

static podsim_node label_node(const podsim_label *label, podsim_arena *arena) {
    return word_node(podsim_arena_text(arena, label->text));
}

/* Quotes whatever some reader of YAML could take for a number, a date, a flag or a null. */
static podsim_node text_node(const char *text) {
    static const char *const special[] = {"null", "true", "false", "yes", "no", "on", "off"};
    podsim_node node = word_node(text);
    if (!text) return node;
    node.is_quoted = !isalpha((unsigned char)*text) && *text != '/' && *text != '_';
    for (size_t i = 0; i < PODSIM_COUNT_OF(special); i++)
        node.is_quoted |= strcasecmp(text, special[i]) == 0;
    return node;
}

static const char *alias_of(const podsim_setting *row, double value) {
    for (const podsim_alias *alias = row->aliases; alias && alias->name; alias++)
        if (alias->value == value) return alias->name;
    return NULL;
}

static podsim_node integer_node(const podsim_setting *row, int64_t value, podsim_arena *arena) {
    if (alias_of(row, (double)value)) return word_node(alias_of(row, (double)value));
    if (row->choices) return text_node(podsim_names_at(row->choices(), (size_t)value));
    podsim_label digits;
    snprintf(digits.text, sizeof digits.text, "%" PRId64, value);
    return label_node(&digits, arena);
}

static podsim_node optional_integer_node(const podsim_setting *row, int64_t value,
                                         podsim_arena *arena) {
    return !row->initial && value == PODSIM_UNSET ? null_node : integer_node(row, value, arena);
}

static podsim_node real_node(const podsim_setting *row, double value, podsim_arena *arena) {
    if (isnan(value) || alias_of(row, value)) return word_node(alias_of(row, value));
    podsim_label exact = podsim_format_exact(value);
    char *exponent = strchr(exact.text, 'e');
    if (exponent && !strchr(exact.text, '.')) { /* To YAML 1.1, as in Python, 1e-07 is a text. */
        memmove(exponent + 2, exponent, strlen(exponent) + 1);
        exponent[0] = '.';
        exponent[1] = '0';
    }
    return label_node(&exact, arena);
}

/* Takes its numbers from *values, which it advances. */
static podsim_node ints_node(const podsim_setting *row, const int32_t **values,
                             const int32_t *extent, int rank, podsim_arena *arena) {
    if (rank == 0) return integer_node(row, *(*values)++, arena);
    podsim_node *items = PODSIM_NEW(arena, podsim_node, *extent);
    if (!items) return null_node;
    for (int32_t i = 0; i < *extent; i++)
        items[i] = ints_node(row, values, extent + 1, rank - 1, arena);
    return (podsim_node){.kind = PODSIM_NODE_LIST, .items = items, .count = *extent};
}

static podsim_node record_node(const podsim_record_table *table, const void *record,
                               podsim_arena *arena) {
    podsim_node *items = PODSIM_NEW(arena, podsim_node, (int64_t)table->settings.count);
    if (!items) return null_node;
    int32_t count = 0;
    for (size_t i = 0; i < table->settings.count; i++) {
        const podsim_setting *row = &table->settings.rows[i];
        if (!podsim_record_takes(table, record, row)) continue;
        items[count] = podsim_field_encode(row, record, arena);
        items[count].key = row->key;
        count += items[count].kind != PODSIM_NODE_NULL;
    }
    return (podsim_node){.kind = PODSIM_NODE_MAP, .items = items, .count = count};
}

static podsim_node array_node(const podsim_setting *row, const void *field, podsim_arena *arena) {
    podsim_any_array array;
    memcpy(&array, field, sizeof array);
    podsim_node *items = array.items ? PODSIM_NEW(arena, podsim_node, array.count) : NULL;
    if (!items) return null_node;
    for (size_t i = 0; i < (size_t)array.count; i++) {
        if (row->kind == PODSIM_SETTING_REALS)
            items[i] = real_node(row, ((const double *)array.items)[i], arena);
        else if (row->kind == PODSIM_SETTING_TEXTS)
            items[i] = text_node(((const char *const *)array.items)[i]);
        else
            items[i] = record_node(
                row->records, (const char *)array.items + i * row->records->record_bytes, arena);
    }
    return (podsim_node){.kind = PODSIM_NODE_LIST, .items = items, .count = array.count};
}

podsim_node podsim_field_encode(const podsim_setting *row, const void *owner, podsim_arena *arena) {
    const void *field = (const char *)owner + row->offset;
    switch (row->kind) {
    case PODSIM_SETTING_BOOL: return word_node(*(const bool *)field ? "true" : "false");
    case PODSIM_SETTING_INT32: return optional_integer_node(row, *(const int32_t *)field, arena);
    case PODSIM_SETTING_INT64: return optional_integer_node(row, *(const int64_t *)field, arena);
    case PODSIM_SETTING_REAL: return real_node(row, *(const double *)field, arena);
    case PODSIM_SETTING_TEXT: return text_node(*(const char *const *)field);
    case PODSIM_SETTING_TREE: {
        const podsim_node *tree = *(const podsim_node *const *)field;
        return tree ? *tree : null_node;
    }
    case PODSIM_SETTING_INTS: {
        podsim_ints ints = *(const podsim_ints *)field;
        const int32_t extent[] = {ints.count, ints.inner[0], ints.inner[1]};
        if (!ints.items) return null_node;
        return ints_node(row, &ints.items, extent, PODSIM_MAX(row->rank, 1), arena);
    }
    default: return array_node(row, field, arena);
    }
}
