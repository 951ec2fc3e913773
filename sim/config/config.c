#include "sim/config/config.h"

#include <podsim/internal/embedded.h>

#include "sim/config/field.h"
#include "sim/config/pairs.h"
#include "sim/config/table.h"
#include "sim/text/arena_format.h"
#include "sim/text/file.h"
#include "sim/text/utf8.h"

PODSIM_EMBEDDED(podsim_example_files);

enum { MAX_KEY_BYTES = 256 };

/* A config's memory, itself included. It lasts until the config and all its copies are gone. */
typedef struct podsim_config_store {
    podsim_arena arena;
    struct podsim_config_store *original; /* Of a copy. */
    int64_t users;
    podsim_node *given; /* For each row of the table, what the user wrote; or a null. */
} store;

const char *podsim_config_example(void) {
    return podsim_example_files->text;
}

static int64_t row_count(void) {
    size_t count = 0;
    for (const podsim_section *const *section = podsim_sections; *section; section++)
        count += (*section)->settings.count;
    return (int64_t)count;
}

static podsim_status allocate(podsim_config **out, podsim_error *err) {
    podsim_arena arena = {0};
    store *memory = PODSIM_NEW(&arena, store, 1);
    podsim_node *given = PODSIM_NEW(&arena, podsim_node, row_count());
    *out = PODSIM_NEW(&arena, podsim_config, 1);
    if (!memory || !given || !*out) {
        podsim_arena_release(arena);
        *out = NULL;
        return PODSIM_OUT_OF_MEMORY(err);
    }
    *memory = (store){.arena = arena, .users = 1, .given = given};
    (*out)->store = memory;
    return PODSIM_OK;
}

podsim_arena *podsim_config_arena(podsim_config *config) {
    return &config->store->arena;
}

/* Gives row `index` a value, or for NULL its default. */
static podsim_status store_row(podsim_config *config, size_t index, const podsim_node *value,
                               podsim_error *err) {
    const podsim_setting *row = podsim_setting_at(index);
    if (row->takes_pairs && value) {
        podsim_node *map = PODSIM_NEW(podsim_config_arena(config), podsim_node, 1);
        if (!map) return PODSIM_OUT_OF_MEMORY(err);
        if (podsim_pairs_parse(value, podsim_config_arena(config), map, err))
            return podsim_node_blame_key(value, row->key, err);
        value = map;
    }
    config->store->given[index] = value ? *value : (podsim_node){.kind = PODSIM_NODE_NULL};
    return podsim_field_decode(row, row->key, value, config, podsim_config_arena(config), err);
}

podsim_status podsim_config_create(podsim_config **out, podsim_error *err) {
    PODSIM_TRY(allocate(out, err));
    podsim_status status = PODSIM_OK;
    for (size_t i = 0; !status && podsim_setting_at(i); i++) status = store_row(*out, i, NULL, err);
    if (status) {
        podsim_config_destroy(*out);
        *out = NULL;
    }
    return status;
}

podsim_status podsim_config_copy(const podsim_config *config, podsim_config **out,
                                 podsim_error *err) {
    PODSIM_TRY(allocate(out, err));
    store *memory = (*out)->store;
    **out = *config;
    (*out)->store = memory;
    memcpy(memory->given, config->store->given, (size_t)row_count() * sizeof *memory->given);
    memory->original = config->store;
    memory->original->users++;
    return PODSIM_OK;
}

void podsim_config_destroy(podsim_config *config) {
    for (store *memory = config ? config->store : NULL; memory && --memory->users == 0;) {
        store *original = memory->original;
        podsim_arena_release(memory->arena);
        memory = original;
    }
}

static const podsim_node *given_row(const podsim_config *config, size_t index) {
    const podsim_node *node = &config->store->given[index];
    return node->kind == PODSIM_NODE_NULL ? NULL : node;
}

/* One document or one override, while it is applied. */
typedef struct {
    podsim_config *config;
    enum { KEEPS_NOTHING, KEEPS_COMMAND_LINE, KEEPS_ALL } keeps; /* Of what was given before. */
    bool has_set[PODSIM_MAX_SETTINGS];
} change;

static bool keeps(const change *c, size_t index) {
    const podsim_node *given = given_row(c->config, index);
    if (!given || c->keeps == KEEPS_NOTHING) return false;
    return c->keeps == KEEPS_ALL || !given->source->has_lines;
}

/* A key given twice in one document is an error. A later document or override replaces it. */
static podsim_status assign_row(change *c, size_t index, const podsim_node *value,
                                podsim_error *err) {
    const podsim_setting *row = podsim_setting_at(index), *other;
    if (c->has_set[index])
        return PODSIM_REFUSE_AT(err, value, "", "duplicate key '%s', first given on line %d",
                                row->key, c->config->store->given[index].line);
    if (keeps(c, index)) return PODSIM_OK;
    c->has_set[index] = value->kind != PODSIM_NODE_NULL;
    for (size_t i = 0; c->has_set[index] && (other = podsim_setting_at(i)); i++) {
        if (!podsim_key_is_among(other->key, row->alternatives) &&
            !podsim_key_is_among(row->key, other->alternatives))
            continue;
        if (c->has_set[i])
            return PODSIM_REFUSE_AT(err, value, row->key, "give either this or %s, not both",
                                    other->key);
        PODSIM_TRY(store_row(c->config, i, NULL, err));
    }
    return store_row(c->config, index, value, err);
}

/* Changes a part of a list or a map, which is then checked again as a whole. */
static podsim_status edit_row(podsim_config *config, size_t index, const char *key,
                              const podsim_node *value, podsim_error *err) {
    const podsim_setting *row = podsim_setting_at(index);
    podsim_arena *arena = podsim_config_arena(config);
    podsim_node whole = config->store->given[index], *edited = PODSIM_NEW(arena, podsim_node, 1);
    if (!edited) return PODSIM_OUT_OF_MEMORY(err);
    if (whole.kind == PODSIM_NODE_NULL)
        whole = (podsim_node){.kind = row->kind == PODSIM_SETTING_TREE ? PODSIM_NODE_MAP
                                                                       : PODSIM_NODE_LIST,
                              .line = value->line,
                              .source = value->source};
    if (row->records && !podsim_records_spell_out(row->records, &whole, arena))
        return PODSIM_OUT_OF_MEMORY(err);
    if (podsim_node_edit(&whole, podsim_key_within(key, row->key), value, arena, edited, err))
        return podsim_node_blame_key(value, key, err);
    return store_row(config, index, edited, err);
}

static podsim_status apply(change *c, const char *key, const podsim_node *value, podsim_error *err);

static podsim_status apply_section(change *c, const char *section, const podsim_setting *first,
                                   const podsim_node *value, podsim_error *err) {
    if (value->kind != PODSIM_NODE_MAP)
        return PODSIM_REFUSE_AT(err, value, section,
                                "expected a map of settings, such as {%s: ...}",
                                *section ? podsim_key_within(first->key, section) : "steps");
    for (int32_t i = 0; i < value->count; i++) {
        const podsim_node *entry = &value->items[i];
        char key[MAX_KEY_BYTES];
        if (!*entry->key) return PODSIM_REFUSE_AT(err, entry, section, "a key is empty");
        snprintf(key, sizeof key, "%s%s%s", section, *section ? "." : "", entry->key);
        PODSIM_TRY(apply(c, key, entry, err));
    }
    return PODSIM_OK;
}

static bool has_parts(const podsim_setting *row) {
    return row->kind >= PODSIM_SETTING_INTS;
}

static podsim_status apply(change *c, const char *key, const podsim_node *value,
                           podsim_error *err) {
    bool is_known = false;
    const podsim_setting *row;
    for (size_t i = 0; (row = podsim_setting_at(i)); i++) {
        const char *part = podsim_key_within(key, row->key);
        if (part && *part && has_parts(row)) return edit_row(c->config, i, key, value, err);
        if (!podsim_key_within(row->key, key)) continue;
        if (!part && value->kind != PODSIM_NODE_NULL) return apply_section(c, key, row, value, err);
        /* This is the key's own row, or one of those that a null for a whole section resets. */
        is_known = true;
        PODSIM_TRY(assign_row(c, i, value, err));
    }
    if (is_known) return PODSIM_OK;
    podsim_key_refuse(key, err);
    return podsim_node_blame(value, err);
}

/* Standard input and a shell's <(...) lie in no folder that the user means. */
static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    bool is_stream = strcmp(path, "/dev/stdin") == 0 || strncmp(path, "/dev/fd/", 8) == 0;
    return slash && !is_stream ? (int)PODSIM_MAX(slash - path, 1) : 0;
}

static const podsim_source *new_source(podsim_arena *arena, const char *name, bool is_file) {
    int length = is_file ? folder_length(name) : 0;
    const char *folder = length ? podsim_arena_format(arena, "%.*s", length, name) : NULL;
    podsim_source source = {podsim_arena_text(arena, name), folder, is_file};
    const podsim_source *kept = podsim_arena_copy(arena, &source, 1, sizeof source);
    return arena->failed ? NULL : kept;
}

static podsim_status apply_document(change *c, const char *section, const char *path,
                                    const char *bytes, size_t length, podsim_error *err) {
    podsim_arena *arena = podsim_config_arena(c->config);
    const podsim_source *source = new_source(arena, path, true);
    if (!source) return PODSIM_OUT_OF_MEMORY(err);
    podsim_node root;
    PODSIM_TRY(podsim_node_parse(bytes, length, source, arena, &root, err));
    if (root.kind == PODSIM_NODE_NULL)
        return PODSIM_FAIL(err, PODSIM_EINPUT, "%s: the file has no settings", path);
    return apply(c, section, &root, err);
}

podsim_status podsim_config_read(podsim_config *config, const char *path, const char *bytes,
                                 size_t length, podsim_error *err) {
    return apply_document(&(change){.config = config}, "", path, bytes, length, err);
}

podsim_status podsim_config_include(podsim_config *config, const char *section, const char *path,
                                    podsim_error *err) {
    podsim_file_content file;
    PODSIM_TRY(
        podsim_file_read(path, PODSIM_MAX_YAML_BYTES, podsim_config_arena(config), &file, err));
    char key[MAX_KEY_BYTES];
    snprintf(key, sizeof key, "%s.file", section);
    change c = {.config = config,
                .keeps = podsim_config_is_from_file(config, key) ? KEEPS_ALL : KEEPS_COMMAND_LINE};
    return apply_document(&c, section, path, file.bytes, file.length, err);
}

podsim_status podsim_config_set_node(podsim_config *config, const char *key,
                                     const podsim_node *value, podsim_error *err) {
    if (!*key) return PODSIM_REFUSE_AT(err, value, "", "the key is empty; write KEY=VALUE");
    if (!podsim_utf8_is_valid(key) || (value->text && !podsim_utf8_is_valid(value->text)))
        return PODSIM_REFUSE_AT(err, value, key, "this is not UTF-8, so no result could hold it");
    return apply(&(change){.config = config}, key, value, err);
}

podsim_status podsim_config_set(podsim_config *config, const char *key, const char *value,
                                const char *place, podsim_error *err) {
    podsim_arena *arena = podsim_config_arena(config);
    const podsim_source *source = new_source(arena, place, false);
    podsim_node *node = PODSIM_NEW(arena, podsim_node, 1);
    if (!source || !node) return PODSIM_OUT_OF_MEMORY(err);
    PODSIM_TRY(podsim_node_parse_value(value, source, arena, node, err));
    return podsim_config_set_node(config, key, node, err);
}

podsim_status podsim_config_set_text(podsim_config *config, const char *key, const char *text,
                                     const char *place, podsim_error *err) {
    podsim_arena *arena = podsim_config_arena(config);
    const podsim_node value = {PODSIM_NODE_SCALAR, .is_quoted = true,
                               .text = podsim_arena_text(arena, text),
                               .source = new_source(arena, place, false)};
    const podsim_node *kept = podsim_arena_copy(arena, &value, 1, sizeof value);
    if (arena->failed) return PODSIM_OUT_OF_MEMORY(err);
    return podsim_config_set_node(config, key, kept, err);
}

/* The given node nearest to a key. *rest is the part of the key that was not given. */
static const podsim_node *trace(const podsim_config *config, const char *key, const char **rest) {
    *rest = "";
    for (size_t i = 0, count = (size_t)row_count(); i < count; i++) {
        const podsim_node *node = given_row(config, i);
        if (!node) continue;
        const podsim_setting *row = podsim_setting_at(i);
        const char *part = podsim_key_within(key, row->key);
        if (part) return podsim_node_follow(node, part, rest);
        if (podsim_key_within(row->key, key)) return node;
    }
    return NULL;
}

const podsim_node *podsim_config_given(const podsim_config *config, const char *key) {
    const char *rest;
    const podsim_node *node = trace(config, key, &rest);
    return *rest ? NULL : node;
}

bool podsim_config_is_from_file(const podsim_config *config, const char *key) {
    const podsim_node *given = podsim_config_given(config, key);
    return given && given->source->has_lines;
}

bool podsim_config_is_on_command_line(const podsim_config *config, const char *key) {
    return podsim_config_given(config, key) && !podsim_config_is_from_file(config, key);
}

podsim_status podsim_config_forget_file_value(podsim_config *config, const char *key,
                                              podsim_error *err) {
    if (!podsim_config_is_from_file(config, key)) return PODSIM_OK;
    return podsim_config_set(config, key, "null", "the default", err);
}

podsim_status podsim_config_blame(const podsim_config *config, podsim_error *err) {
    const char *rest;
    podsim_error_name_flags(err);
    return *err->setting ? podsim_node_blame(trace(config, err->setting, &rest), err) : err->status;
}
