/* A YAML or JSON document as an immutable tree whose nodes know where they were written. */
#pragma once

#include <podsim/error.h>
#include <podsim/internal/arena.h>

enum {
    PODSIM_MAX_YAML_BYTES = 16 << 20,
    PODSIM_MAX_YAML_DEPTH = 32,
    PODSIM_MAX_YAML_NODES = 2000000 /* An alias counts as all that it stands for. */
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
    const char *key;  /* In the map that holds it, where it is unique; else NULL. */
    const char *text; /* Of a scalar. */
    const podsim_node *items;
    int32_t count; /* Of a list's or a map's items. */
    int32_t line;  /* From 1. */
    const podsim_source *source;
};

/* In what follows the tree lives in the arena. It borrows the source, which must last as long. */

/* Reads one document in UTF-8 or UTF-16. An empty one is a null. */
podsim_status podsim_node_parse(const char *bytes, size_t length, const podsim_source *source,
                                podsim_arena *arena, podsim_node *out, podsim_error *err);
/* Reads a value from the command line: YAML if it starts with a bracket, a brace or a quote, a null
 * if it is empty, "null" or "~", and otherwise a scalar, letter for letter. */
podsim_status podsim_node_parse_value(const char *text, const podsim_source *source,
                                      podsim_arena *arena, podsim_node *out, podsim_error *err);

/* A map's item; NULL if there is none, or if this is not a map. */
const podsim_node *podsim_node_find(const podsim_node *map, const char *key);
/* The node as YAML on one line. The caller frees it; NULL if memory runs out. */
char *podsim_node_text(const podsim_node *node);
/* Puts the node's place, such as "run.yaml:12: ", before the message. Returns the status. */
podsim_status podsim_node_blame(const podsim_node *node, podsim_error *err);
