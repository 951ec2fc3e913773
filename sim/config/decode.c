/* From a node to a field: defaults, and settings that are lists. */
#include "sim/config/field.h"

#include <podsim/internal/list.h>

#include "topology/spelling.h"

enum { MAX_RANK = 3, MAX_INTEGERS_IN_TEXT = 16 };

static void unset(const podsim_setting *row, void *field) {
    switch (row->kind) {
    case PODSIM_SETTING_BOOL: *(bool *)field = false; break;
    case PODSIM_SETTING_INT32: *(int32_t *)field = PODSIM_UNSET; break;
    case PODSIM_SETTING_INT64: *(int64_t *)field = PODSIM_UNSET; break;
    case PODSIM_SETTING_REAL: *(double *)field = NAN; break;
    case PODSIM_SETTING_TEXT: *(const char **)field = NULL; break;
    case PODSIM_SETTING_TREE: *(const podsim_node **)field = NULL; break;
    case PODSIM_SETTING_INTS: *(podsim_ints *)field = (podsim_ints){0}; break;
    default: memset(field, 0, sizeof(podsim_any_array));
    }
}

/* Wherever a list is expected, one item may stand alone. */
static podsim_node as_list(const podsim_node *node) {
    if (node->kind == PODSIM_NODE_LIST) return *node;
    podsim_node list = *node;
    list.kind = PODSIM_NODE_LIST;
    list.items = node;
    list.count = 1;
    return list;
}

static podsim_status decode_array(const podsim_setting *row, const char *key,
                                  const podsim_node *node, podsim_any_array *out,
                                  podsim_arena *arena, podsim_error *err) {
    bool is_real = row->kind == PODSIM_SETTING_REALS;
    size_t item_bytes = is_real ? sizeof(double) : sizeof(const char *);
    podsim_node list = as_list(node);
    char *items = podsim_arena_alloc(arena, list.count, item_bytes);
    if (!items) return PODSIM_OUT_OF_MEMORY(err);
    for (int32_t i = 0; i < list.count; i++)
        PODSIM_TRY(podsim_scalar_decode(row, is_real ? PODSIM_SETTING_REAL : PODSIM_SETTING_TEXT,
                                        key, &list.items[i], items + (size_t)i * item_bytes, arena,
                                        err));
    *out = (podsim_any_array){items, list.count};
    return PODSIM_OK;
}

/* [x, y] as "x,y", and [] as "none". */
static podsim_status decode_joined(const podsim_setting *row, const char *key,
                                   const podsim_node *list, const char **out, podsim_arena *arena,
                                   podsim_error *err) {
    podsim_any_array array = {0};
    PODSIM_TRY(decode_array(row, key, list, &array, arena, err));
    const char *const *words = array.items;
    int64_t bytes = 1;
    for (int32_t i = 0; i < array.count; i++) bytes += (int64_t)strlen(words[i]) + 1;
    char *end = PODSIM_NEW(arena, char, bytes);
    if (!end) return PODSIM_OUT_OF_MEMORY(err);
    *out = array.count ? end : "none";
    for (int32_t i = 0; i < array.count; i++) end = stpcpy(stpcpy(end, i ? "," : ""), words[i]);
    return PODSIM_OK;
}

/* The state of flattening nested lists of integers into one array. */
typedef struct {
    const podsim_setting *row;
    const char *key;
    int rank;
    int32_t extent[MAX_RANK]; /* PODSIM_UNSET until a list of that level has been seen. */
    PODSIM_LIST(int32_t) values;
} flattening;

static podsim_status match_extent(flattening *f, const podsim_node *node, int level, int32_t count,
                                  podsim_error *err) {
    if (f->extent[level] != PODSIM_UNSET && f->extent[level] != count)
        return PODSIM_REFUSE_AT(err, node, f->key, "this has %d entries where the first has %d",
                                count, f->extent[level]);
    f->extent[level] = count;
    return PODSIM_OK;
}

static podsim_status flatten_number(flattening *f, const podsim_node *node, podsim_error *err) {
    int32_t value = 0;
    PODSIM_TRY(podsim_scalar_decode(f->row, PODSIM_SETTING_INT32, f->key, node, &value, NULL, err));
    PODSIM_APPEND(&f->values, value);
    return PODSIM_OK;
}

/* An innermost list may be one text, such as 2,2,1,2 or 4x4x8. */
static podsim_status flatten_text(flattening *f, const podsim_node *node, podsim_error *err) {
    int32_t values[MAX_INTEGERS_IN_TEXT], count;
    if (podsim_parse_integers(node->text, values, MAX_INTEGERS_IN_TEXT, &count, err))
        return podsim_node_blame_key(node, f->key, err);
    for (int32_t i = 0; i < count; i++) {
        podsim_spelling digits = podsim_spell_integers(&values[i], 1, "");
        podsim_node number = *node;
        number.text = digits.text;
        PODSIM_TRY(flatten_number(f, &number, err));
    }
    return match_extent(f, node, f->rank - 1, count, err);
}

static podsim_status flatten(flattening *f, const podsim_node *node, int level, podsim_error *err) {
    if (level == f->rank || level == MAX_RANK) return flatten_number(f, node, err);
    if (level == f->rank - 1 && node->kind == PODSIM_NODE_SCALAR) return flatten_text(f, node, err);
    if (node->kind != PODSIM_NODE_LIST)
        return PODSIM_REFUSE_AT(err, node, f->key, "expected a list such as %.*s1, 0, 0, 1%.*s",
                                f->rank, "[[[", f->rank, "]]]");
    for (int32_t i = 0; i < node->count; i++)
        PODSIM_TRY(flatten(f, &node->items[i], level + 1, err));
    return match_extent(f, node, level, node->count, err);
}

/* Whether this is one list of numbers, as "1,0,0" and [1, 0, 0] are, rather than a list of such. */
static bool is_flat(const podsim_node *node) {
    if (node->kind != PODSIM_NODE_LIST) return true;
    const char *first = node->count ? node->items[0].text : NULL;
    return first && !first[strspn(first, "-0123456789")];
}

static podsim_status decode_ints(const podsim_setting *row, const char *key,
                                 const podsim_node *node, podsim_ints *out, podsim_arena *arena,
                                 podsim_error *err) {
    flattening f = {.row = row,
                    .key = key,
                    .rank = PODSIM_MAX(row->rank, 1),
                    .extent = {PODSIM_UNSET, PODSIM_UNSET, PODSIM_UNSET}};
    const podsim_node alone = {.kind = PODSIM_NODE_LIST, .items = node, .count = 1};
    podsim_status status = flatten(&f, f.rank == 2 && is_flat(node) ? &alone : node, 0, err);
    *out = (podsim_ints){
        .items = podsim_arena_copy(arena, f.values.items, f.values.count, sizeof(int32_t)),
        .count = f.extent[0],
        .inner = {PODSIM_MAX(f.extent[1], 0), PODSIM_MAX(f.extent[2], 0)}};
    free(f.values.items);
    if (f.values.failed || !out->items) return PODSIM_OUT_OF_MEMORY(err);
    return status;
}

podsim_status podsim_field_decode(const podsim_setting *row, const char *key,
                                  const podsim_node *node, void *owner, podsim_arena *arena,
                                  podsim_error *err) {
    void *field = (char *)owner + row->offset;
    if (!node || node->kind == PODSIM_NODE_NULL) {
        const podsim_node initial = {.kind = PODSIM_NODE_SCALAR, .text = row->initial};
        unset(row, field);
        return row->initial ? podsim_field_decode(row, key, &initial, owner, arena, err)
                            : PODSIM_OK;
    }
    if (row->check && row->check(node, err)) return podsim_node_blame_key(node, key, err);
    if (row->joins && node->kind == PODSIM_NODE_LIST)
        return decode_joined(row, key, node, field, arena, err);

    podsim_any_array array = {0};
    switch (row->kind) {
    case PODSIM_SETTING_TREE: *(const podsim_node **)field = node; return PODSIM_OK;
    case PODSIM_SETTING_INTS: return decode_ints(row, key, node, field, arena, err);
    case PODSIM_SETTING_REALS:
    case PODSIM_SETTING_TEXTS: PODSIM_TRY(decode_array(row, key, node, &array, arena, err)); break;
    case PODSIM_SETTING_RECORDS:
        PODSIM_TRY(podsim_records_decode(row->records, key, node, &array, arena, err));
        break;
    default: return podsim_scalar_decode(row, row->kind, key, node, field, arena, err);
    }
    memcpy(field, &array, sizeof array);
    return PODSIM_OK;
}
