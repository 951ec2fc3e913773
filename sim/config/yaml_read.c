/* From libyaml's events to a tree of nodes, within the limits of node.h. */
#include "sim/config/node.h"

#include <search.h>

#include <yaml.h>

#include <podsim/internal/list.h>

#include "sim/text/units.h"

enum {
    TEXT_BYTES_PER_NODE = 64
}; /* A long string counts as several values when an alias repeats it. */

typedef struct {
    const char *name;
    podsim_node node;
    int64_t weight; /* What it adds to the count of nodes. */
    int height;     /* What it adds to the depth. */
} anchor;

typedef struct {
    yaml_parser_t parser;
    yaml_event_t event;
    const char *bytes;
    size_t length;
    const podsim_source *source;
    podsim_arena *arena;
    PODSIM_LIST(podsim_node) pending; /* The items so far of every open list and map. */
    void *anchors;                    /* A tsearch tree. */
    int64_t weight, repeated;         /* Of all nodes so far, and of the aliases among them. */
    int deepest;                      /* Since the innermost open node began. */
} reader;

static podsim_node node_at(const reader *r, size_t line_from_0) {
    return (podsim_node){.line = (int32_t)line_from_0 + 1, .source = r->source};
}

static size_t line_of_byte(const reader *r, size_t offset) {
    size_t line = 0;
    for (size_t i = 0; i < offset && i < r->length; i++) line += r->bytes[i] == '\n';
    return line;
}

/* libyaml finds a bad byte while it reads ahead, and gives only its offset. */
static podsim_status refuse_encoding(const reader *r, podsim_error *err) {
    podsim_node place = node_at(r, line_of_byte(r, r->parser.problem_offset));
    bool is_hdf5 = r->length >= 4 && memcmp(r->bytes, "\x89HDF", 4) == 0;
    if (is_hdf5) return PODSIM_REFUSE_AT(err, &place, "", "this is an HDF5 file, not YAML");
    return PODSIM_REFUSE_AT(err, &place, "", "%s; settings must be YAML or JSON text in UTF-8",
                            r->parser.problem);
}

/* Text pasted from a web page often has stray characters, which libyaml reports only as a syntax
 * error. */
static podsim_label likely_cause(const reader *r) {
    static const struct {
        const char *text, *name;
    } strays[] = {
        {"\xc2\xa0", "a no-break space"}, {"```", "a Markdown fence"}, {"// ", "a // comment"}};
    podsim_label hint = {""};
    for (size_t i = 0; i < PODSIM_COUNT_OF(strays) && !*hint.text; i++) {
        const char *at = memmem(r->bytes, r->length, strays[i].text, strlen(strays[i].text));
        size_t line = at ? line_of_byte(r, (size_t)(at - r->bytes)) : SIZE_MAX;
        if (line <= r->parser.problem_mark.line)
            snprintf(hint.text, sizeof hint.text, "; line %zu has %s", line + 1, strays[i].name);
    }
    return hint;
}

static podsim_status refuse_syntax(const reader *r, podsim_error *err) {
    const yaml_parser_t *parser = &r->parser;
    if (parser->error == YAML_MEMORY_ERROR) return PODSIM_OUT_OF_MEMORY(err);
    if (parser->error == YAML_READER_ERROR) return refuse_encoding(r, err);
    podsim_node place = node_at(r, parser->problem_mark.line);
    if (strstr(parser->problem, "tab character") || *parser->buffer.pointer == '\t')
        return PODSIM_REFUSE_AT(err, &place, "", "YAML does not indent with tabs; use spaces");
    char context[128] = "";
    if (parser->context && parser->context_mark.line < parser->problem_mark.line &&
        r->source->has_lines)
        snprintf(context, sizeof context, ", %s from line %zu", parser->context,
                 parser->context_mark.line + 1);
    return PODSIM_REFUSE_AT(err, &place, "", "not valid YAML at column %zu: %s%s%s",
                            parser->problem_mark.column + 1, parser->problem, context,
                            likely_cause(r).text);
}

static podsim_status advance(reader *r, podsim_error *err) {
    yaml_event_delete(&r->event);
    return yaml_parser_parse(&r->parser, &r->event) ? PODSIM_OK : refuse_syntax(r, err);
}

bool podsim_yaml_is_null(const char *text) {
    return !*text || strcmp(text, "~") == 0 || strcasecmp(text, "null") == 0;
}

static podsim_status charge(reader *r, const podsim_node *node, int64_t weight, int depth,
                            podsim_error *err) {
    r->weight += weight;
    r->deepest = PODSIM_MAX(r->deepest, depth);
    if (depth > PODSIM_MAX_YAML_DEPTH)
        return PODSIM_REFUSE_AT(err, node, "", "lists and maps are nested more than %d deep",
                                PODSIM_MAX_YAML_DEPTH);
    return PODSIM_OK;
}

static int compare_anchors(const void *a, const void *b) {
    return strcmp(((const anchor *)a)->name, ((const anchor *)b)->name);
}

static podsim_status read_alias(reader *r, int depth, podsim_node *node, podsim_error *err) {
    const anchor wanted = {.name = (const char *)r->event.data.alias.anchor};
    anchor **found = tfind(&wanted, &r->anchors, compare_anchors);
    if (!found)
        return PODSIM_REFUSE_AT(err, node, "", "no '&%.100s' is complete before this alias",
                                wanted.name);
    r->repeated += (*found)->weight;
    if (r->repeated > PODSIM_MAX_YAML_REPEATS)
        return PODSIM_REFUSE_AT(err, node, "", "more than %d values are repeated by aliases",
                                PODSIM_MAX_YAML_REPEATS);
    PODSIM_TRY(charge(r, node, (*found)->weight, depth + (*found)->height, err));
    *node = (*found)->node;
    return PODSIM_OK;
}

static podsim_status define_anchor(reader *r, anchor definition, podsim_error *err) {
    anchor *kept = podsim_arena_copy(r->arena, &definition, 1, sizeof definition);
    anchor **slot = kept ? tsearch(kept, &r->anchors, compare_anchors) : NULL;
    if (!slot) return PODSIM_OUT_OF_MEMORY(err);
    *slot = kept; /* A name may be defined again. */
    return PODSIM_OK;
}

static podsim_status read_scalar(reader *r, int depth, podsim_node *node, podsim_error *err) {
    const char *text = (const char *)r->event.data.scalar.value;
    size_t length = r->event.data.scalar.length;
    if (strlen(text) != length) return PODSIM_REFUSE_AT(err, node, "", "a text holds a NUL");
    PODSIM_TRY(charge(r, node, 1 + (int64_t)(length / TEXT_BYTES_PER_NODE), depth, err));
    node->is_quoted = r->event.data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
    if (!node->is_quoted && podsim_yaml_is_null(text)) return PODSIM_OK;
    node->kind = PODSIM_NODE_SCALAR;
    node->text = podsim_arena_text(r->arena, text);
    return node->text ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err);
}

static podsim_status read_node(reader *r, int depth, podsim_node *node, podsim_error *err);

static podsim_status push(reader *r, podsim_node item, podsim_error *err) {
    PODSIM_APPEND(&r->pending, item);
    return r->pending.failed ? PODSIM_OUT_OF_MEMORY(err) : PODSIM_OK;
}

/* The open map, whose items start at `first`. Valid until the next push. */
static podsim_node open_map(const reader *r, int64_t first) {
    int32_t count = (int32_t)(r->pending.count - first);
    return (podsim_node){
        .kind = PODSIM_NODE_MAP, .items = count ? &r->pending.items[first] : NULL, .count = count};
}

static podsim_status push_entry(reader *r, int64_t first, podsim_node entry, podsim_error *err) {
    if (r->pending.count - first == PODSIM_MAX_YAML_KEYS)
        return PODSIM_REFUSE_AT(err, &entry, "", "a map has more than %d keys",
                                PODSIM_MAX_YAML_KEYS);
    return push(r, entry, err);
}

static podsim_status read_entry(reader *r, int depth, int64_t first, podsim_error *err) {
    podsim_node key, value;
    PODSIM_TRY(read_node(r, depth, &key, err));
    if (key.kind != PODSIM_NODE_SCALAR)
        return PODSIM_REFUSE_AT(err, &key, "", "a key must be a word");
    podsim_node so_far = open_map(r, first);
    const podsim_node *twin = podsim_node_find(&so_far, key.text);
    if (twin)
        return PODSIM_REFUSE_AT(err, &key, "", "duplicate key '%.100s', first given on line %d",
                                key.text, twin->line);
    PODSIM_TRY(advance(r, err));
    PODSIM_TRY(read_node(r, depth, &value, err));
    value.key = key.text;
    value.line = key.line;
    return push_entry(r, first, value, err);
}

/* Gives the open map those entries of a map, or of each in a list, that it lacks. */
static podsim_status merge(reader *r, int64_t first, const podsim_node *from, podsim_error *err) {
    if (from->kind != PODSIM_NODE_LIST && from->kind != PODSIM_NODE_MAP)
        return PODSIM_REFUSE_AT(err, from, "", "'<<' takes a map, or a list of maps");
    for (int32_t i = 0; i < from->count; i++) {
        const podsim_node *item = &from->items[i], so_far = open_map(r, first);
        if (from->kind == PODSIM_NODE_LIST)
            PODSIM_TRY(merge(r, first, item, err));
        else if (!podsim_node_find(&so_far, item->key))
            PODSIM_TRY(push_entry(r, first, *item, err));
    }
    return PODSIM_OK;
}

static podsim_status expand_merge_key(reader *r, int64_t first, podsim_error *err) {
    const podsim_node map = open_map(r, first), *entry = podsim_node_find(&map, "<<");
    if (!entry) return PODSIM_OK;
    const podsim_node from = *entry;
    int64_t at = entry - r->pending.items, after = --r->pending.count - at;
    memmove(&r->pending.items[at], entry + 1, (size_t)after * sizeof from);
    return merge(r, first, &from, err);
}

static podsim_status read_collection(reader *r, int depth, podsim_node *node, podsim_error *err) {
    bool is_map = r->event.type == YAML_MAPPING_START_EVENT;
    int64_t first = r->pending.count;
    PODSIM_TRY(charge(r, node, 1, depth + 1, err));
    PODSIM_TRY(advance(r, err));
    while (r->event.type != YAML_MAPPING_END_EVENT && r->event.type != YAML_SEQUENCE_END_EVENT) {
        if (is_map) {
            PODSIM_TRY(read_entry(r, depth + 1, first, err));
        } else {
            podsim_node item;
            PODSIM_TRY(read_node(r, depth + 1, &item, err));
            PODSIM_TRY(push(r, item, err));
        }
        PODSIM_TRY(advance(r, err));
    }
    if (is_map) PODSIM_TRY(expand_merge_key(r, first, err));
    const podsim_node all = open_map(r, first);
    node->kind = is_map ? PODSIM_NODE_MAP : PODSIM_NODE_LIST;
    node->count = all.count;
    node->items = podsim_arena_copy(r->arena, all.items, all.count, sizeof all);
    r->pending.count = first;
    return node->items ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err);
}

/* Reads the node that the current event starts, and stops at its last event. */
static podsim_status read_node(reader *r, int depth, podsim_node *node, podsim_error *err) {
    *node = node_at(r, r->event.start_mark.line);
    if (r->event.type == YAML_ALIAS_EVENT) return read_alias(r, depth, node, err);

    /* The events of scalars, lists and maps all begin with these two members. */
    const char *name = (const char *)r->event.data.scalar.anchor;
    const char *tag = (const char *)r->event.data.scalar.tag;
    if (tag && *tag == '!')
        return PODSIM_REFUSE_AT(err, node, "", "the tag '%.100s' means nothing here", tag);
    if (name && !(name = podsim_arena_text(r->arena, name))) return PODSIM_OUT_OF_MEMORY(err);

    int64_t weight_before = r->weight;
    int deepest_before = r->deepest;
    r->deepest = depth;
    PODSIM_TRY(r->event.type == YAML_SCALAR_EVENT ? read_scalar(r, depth, node, err)
                                                  : read_collection(r, depth, node, err));
    anchor definition = {name, *node, r->weight - weight_before, r->deepest - depth};
    r->deepest = PODSIM_MAX(r->deepest, deepest_before);
    return name ? define_anchor(r, definition, err) : PODSIM_OK;
}

/* Empty documents, as a final "---" makes, are passed over. */
static podsim_status read_stream(reader *r, podsim_node *out, podsim_error *err) {
    *out = node_at(r, 0);
    while (r->event.type != YAML_STREAM_END_EVENT) {
        bool starts_document = r->event.type == YAML_DOCUMENT_START_EVENT;
        PODSIM_TRY(advance(r, err));
        if (!starts_document) continue;
        podsim_node root;
        PODSIM_TRY(read_node(r, 0, &root, err));
        if (root.kind == PODSIM_NODE_NULL) continue;
        if (out->kind != PODSIM_NODE_NULL)
            return PODSIM_REFUSE_AT(err, &root, "",
                                    "a second document starts here; remove the '---' before it");
        *out = root;
    }
    return PODSIM_OK;
}

static void leave_in_arena(void *item) {
    (void)item;
}

podsim_status podsim_node_parse(const char *bytes, size_t length, const podsim_source *source,
                                podsim_arena *arena, podsim_node *out, podsim_error *err) {
    reader r = {.bytes = bytes, .length = length, .source = source, .arena = arena};
    if (!yaml_parser_initialize(&r.parser)) return PODSIM_OUT_OF_MEMORY(err);
    yaml_parser_set_input_string(&r.parser, (const unsigned char *)bytes, length);
    podsim_status status = read_stream(&r, out, err);
    yaml_event_delete(&r.event);
    yaml_parser_delete(&r.parser);
    tdestroy(r.anchors, leave_in_arena);
    free(r.pending.items);
    return status;
}

bool podsim_value_is_yaml(const char *text) {
    const char *first = text + strspn(text, " ");
    return *first && strchr("[{\"'", *first);
}

podsim_status podsim_node_parse_value(const char *text, const podsim_source *source,
                                      podsim_arena *arena, podsim_node *out, podsim_error *err) {
    if (podsim_value_is_yaml(text))
        return podsim_node_parse(text, strlen(text), source, arena, out, err);
    *out = (podsim_node){.line = 1, .source = source};
    if (podsim_yaml_is_null(text)) return PODSIM_OK;
    out->kind = PODSIM_NODE_SCALAR;
    out->text = podsim_arena_text(arena, text);
    return out->text ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err);
}
