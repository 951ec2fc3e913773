/* Settings of one value: flags, numbers, names and paths. */
#include "sim/config/field.h"

#include <limits.h>
#include <unistd.h>

#include <podsim/internal/text.h>

#include "sim/config/table.h"
#include "sim/text/nearest.h"
#include "sim/text/utf8.h"

podsim_label podsim_setting_range(const podsim_setting *row) {
    podsim_bounds b = row->bounds;
    podsim_label range = {""};
    const char *above = b.excludes_low ? "above" : "at least";
    if (b.low == 0 && b.high == 0) return range;
    if (isinf(b.high))
        snprintf(range.text, sizeof range.text, "%s %.10g", above, b.low);
    else if (!b.excludes_low && !b.excludes_high)
        snprintf(range.text, sizeof range.text, "from %.10g to %.10g", b.low, b.high);
    else
        snprintf(range.text, sizeof range.text, "%s %.10g and %s %.10g", above, b.low,
                 b.excludes_high ? "below" : "at most", b.high);
    return range;
}

static podsim_status check_bounds(const podsim_setting *row, const char *text, double value,
                                  podsim_error *err) {
    podsim_bounds b = row->bounds;
    if (b.low == 0 && b.high == 0) return PODSIM_OK;
    if ((b.excludes_low ? value > b.low : value >= b.low) &&
        (b.excludes_high ? value < b.high : value <= b.high))
        return PODSIM_OK;
    return PODSIM_FAIL(err, PODSIM_EINPUT, "%.100s is out of range; it must be %s", text,
                       podsim_setting_range(row).text);
}

static const podsim_alias *find_alias(const podsim_setting *row, const char *text) {
    for (const podsim_alias *alias = row->aliases; alias && alias->name; alias++)
        if (strcasecmp(alias->name, text) == 0) return alias;
    return NULL;
}

/* Ends the refusal of a number with the words that may stand in its place. */
static void mention_aliases(const podsim_setting *row, podsim_error *err) {
    for (const podsim_alias *alias = row->aliases; alias && alias->name; alias++)
        PODSIM_APPEND_TEXT(err->message, ", or '%s'", alias->name);
}

static podsim_status read_bool(const char *text, bool *value, podsim_error *err) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < PODSIM_COUNT_OF(words); i++) {
        if (strcasecmp(text, words[i]) != 0) continue;
        *value = i % 2;
        return PODSIM_OK;
    }
    return PODSIM_FAIL(err, PODSIM_EINPUT, "'%.100s' is not true or false", text);
}

static podsim_status read_integer(const podsim_setting *row, const char *text, int64_t *value,
                                  podsim_error *err) {
    const podsim_alias *alias = find_alias(row, text);
    if (alias) {
        *value = (int64_t)alias->value;
        return PODSIM_OK;
    }
    if (row->choices == podsim_truth_names) {
        bool truth;
        PODSIM_TRY(read_bool(text, &truth, err));
        *value = truth;
        return PODSIM_OK;
    }
    if (row->choices) {
        int index = 0;
        PODSIM_TRY(podsim_names_choose(row->choices(), "value", text, &index, err));
        *value = index;
        return PODSIM_OK;
    }
    PODSIM_TRY(podsim_parse_integer(text, row->unit, value, err));
    return check_bounds(row, text, (double)*value, err);
}

static podsim_status read_int32(const podsim_setting *row, const char *text, int32_t *value,
                                podsim_error *err) {
    int64_t wide;
    PODSIM_TRY(read_integer(row, text, &wide, err));
    if (wide < INT32_MIN || wide > INT32_MAX)
        return PODSIM_FAIL(err, PODSIM_EINPUT, "%.100s is too large; the limit is %d", text,
                           INT32_MAX);
    *value = (int32_t)wide;
    return PODSIM_OK;
}

static podsim_status read_real(const podsim_setting *row, const char *text, double *value,
                               podsim_error *err) {
    const podsim_alias *alias = find_alias(row, text);
    if (alias) {
        *value = alias->value;
        return PODSIM_OK;
    }
    PODSIM_TRY(podsim_parse_quantity(text, row->unit, value, err));
    return check_bounds(row, text, *value, err);
}

/* Writes an absolute path to out[PATH_MAX]. That of a file that exists is canonical, so that two
 * spellings of it compare equal. */
static podsim_status resolve_path(const char *path, const char *folder, char *out,
                                  podsim_error *err) {
    char here[PATH_MAX] = "", joined[PATH_MAX];
    if (strncmp(path, "~/", 2) == 0 && getenv("HOME")) {
        folder = getenv("HOME");
        path += 2;
    }
    if (*path == '/') folder = NULL;
    if (*(folder ? folder : path) != '/' && !getcwd(here, sizeof here))
        return PODSIM_FAIL(err, PODSIM_EINPUT, "the working directory is gone; give a full path");
    int length = snprintf(joined, sizeof joined, "%s%s%s%s%s", here, *here ? "/" : "",
                          folder ? folder : "", folder ? "/" : "", path);
    if (length >= PATH_MAX)
        return PODSIM_FAIL(err, PODSIM_EINPUT, "a path may have at most %d bytes", PATH_MAX - 1);
    if (!realpath(joined, out)) memcpy(out, joined, (size_t)length + 1);
    return PODSIM_OK;
}

static podsim_status read_text(const podsim_setting *row, const podsim_node *node,
                               const char **value, podsim_arena *arena, podsim_error *err) {
    *value = node->text;
    if (!*node->text) return PODSIM_FAIL(err, PODSIM_EINPUT, "the text is empty");
    if (row->choices) {
        int index;
        return podsim_names_choose(row->choices(), "value", node->text, &index, err);
    }
    if (row->is_path) {
        char path[PATH_MAX];
        PODSIM_TRY(resolve_path(node->text, node->source ? node->source->folder : NULL, path, err));
        *value = podsim_arena_text(arena, path);
        if (!*value) return PODSIM_OUT_OF_MEMORY(err);
    }
    if (!podsim_utf8_is_valid(*value))
        return PODSIM_FAIL(err, PODSIM_EINPUT, "'%.300s' is not UTF-8, so no result could hold it",
                           *value);
    return PODSIM_OK;
}

static podsim_status read_scalar(const podsim_setting *row, podsim_setting_kind kind,
                                 const podsim_node *node, void *value, podsim_arena *arena,
                                 podsim_error *err) {
    static const char *const found[] = {
        [PODSIM_NODE_NULL] = "nothing", [PODSIM_NODE_LIST] = "a list", [PODSIM_NODE_MAP] = "a map"};
    if (node->kind != PODSIM_NODE_SCALAR)
        return PODSIM_FAIL(err, PODSIM_EINPUT, "expected %s, found %s",
                           kind == PODSIM_SETTING_BOOL                   ? "true or false"
                           : kind == PODSIM_SETTING_TEXT || row->choices ? "a text"
                                                                         : "a number",
                           found[node->kind]);
    switch (kind) {
    case PODSIM_SETTING_BOOL: return read_bool(node->text, value, err);
    case PODSIM_SETTING_INT32: return read_int32(row, node->text, value, err);
    case PODSIM_SETTING_INT64: return read_integer(row, node->text, value, err);
    case PODSIM_SETTING_REAL: return read_real(row, node->text, value, err);
    default: return read_text(row, node, value, arena, err);
    }
}

podsim_status podsim_scalar_decode(const podsim_setting *row, podsim_setting_kind kind,
                                   const char *key, const podsim_node *node, void *value,
                                   podsim_arena *arena, podsim_error *err) {
    if (read_scalar(row, kind, node, value, arena, err) == PODSIM_OK) return PODSIM_OK;
    mention_aliases(row, err);
    return podsim_node_blame_key(node, key, err);
}
