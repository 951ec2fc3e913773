/* A YAML or JSON document as an immutable tree whose nodes know where they were written. */
#pragma once

#include <podsim/internal/arena.h>
#include <podsim/internal/fail.h>

enum {
    PODSIM_MAX_YAML_BYTES = 256 << 20, /* Room for the core_assignment of the largest pod. */
    PODSIM_MAX_YAML_DEPTH = 32,
    PODSIM_MAX_YAML_KEYS = 256,       /* Of one map. */
    PODSIM_MAX_YAML_REPEATS = 1000000 /* The values that all aliases together stand for. */
};

/* A file, or one option of the command line. */
typedef struct {
    const char *name;   /* As errors cite it: "run.yaml", "--replicas". */
    const char *folder; /* Where relative paths start. NULL for the working directory. */
    bool has_lines;
} podsim_source;

typedef enum {
    PODSIM_NODE_NULL,
    PODSIM_NODE_SCALAR,
    PODSIM_NODE_LIST,
    PODSIM_NODE_MAP
} podsim_node_kind;

typedef struct podsim_node podsim_node;
struct podsim_node {
    podsim_node_kind kind;
    bool is_quoted;   /* Such a scalar is text to other readers, whatever it looks like. */
    const char *key;  /* In the map that holds it, where it is unique; else NULL. */
    const char *text; /* Of a scalar. */
    const podsim_node *items;
    int32_t count; /* Of a list's or a map's items. */
    int32_t line;  /* From 1. */
    const podsim_source *source;
};

/* Whether a value from the command line is read as YAML. */
bool podsim_value_is_yaml(const char *text);
/* Whether this text, unquoted, means null. */
bool podsim_yaml_is_null(const char *text);

/* In what follows the tree lives in the arena. It borrows the source, which must last as long. */

/* Reads one document in UTF-8 or UTF-16. An empty one is a null. */
podsim_status podsim_node_parse(const char *bytes, size_t length, const podsim_source *source,
                                podsim_arena *arena, podsim_node *out, podsim_error *err);
/* Reads a value from the command line: YAML if it starts with a bracket, a brace or a quote, a null
 * if it is empty, "null" or "~", and otherwise a scalar, letter for letter. */
podsim_status podsim_node_parse_value(const char *text, const podsim_source *source,
                                      podsim_arena *arena, podsim_node *out, podsim_error *err);

/* A map's item, or a list's by its index or its `name`; NULL if there is none. */
const podsim_node *podsim_node_find(const podsim_node *node, const char *key);
/* Follows a path such as "0.units" as far as it leads. *rest is what remains of the path. */
const podsim_node *podsim_node_follow(const podsim_node *node, const char *path, const char **rest);
/* A tree like `node` with `value` at the path, sharing the rest. A null value removes the item, and
 * the index after a list's last appends one. */
podsim_status podsim_node_edit(const podsim_node *node, const char *path, const podsim_node *value,
                               podsim_arena *arena, podsim_node *out, podsim_error *err);

/* The caller frees these two; they are NULL if memory runs out. */

/* The node on one line, as podsim_node_parse_value reads it. */
char *podsim_node_text(const podsim_node *node);
/* The node as a YAML document. */
char *podsim_node_document(const podsim_node *node);

/* Puts the node's place, such as "run.yaml:12: ", before the message, and moves err->setting there
 * too. A NULL node has no place. Returns the status. */
podsim_status podsim_node_blame(const podsim_node *node, podsim_error *err);
/* The same, naming this key. */
podsim_status podsim_node_blame_key(const podsim_node *node, const char *key, podsim_error *err);
/* PODSIM_REFUSE, with the node's place. */
#define PODSIM_REFUSE_AT(err, node, setting, ...)                                                  \
    (podsim_error_set(err, PODSIM_EINPUT, setting, __VA_ARGS__), podsim_node_blame(node, err),     \
     PODSIM_EINPUT)
