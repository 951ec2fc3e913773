/* From a tree of nodes to YAML, through libyaml's emitter. */
#include "sim/config/node.h"

#include <yaml.h>

static bool emit_scalar(yaml_emitter_t *emitter, const char *text, bool is_quoted) {
    yaml_event_t event;
    return yaml_scalar_event_initialize(
               &event, NULL, NULL, (const yaml_char_t *)text, -1, true, true,
               is_quoted ? YAML_SINGLE_QUOTED_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE) &&
           yaml_emitter_emit(emitter, &event);
}

static bool emit_start(yaml_emitter_t *emitter, bool is_map, bool on_one_line) {
    yaml_event_t event;
    int made = is_map ? yaml_mapping_start_event_initialize(&event, NULL, NULL, true,
                                                            on_one_line ? YAML_FLOW_MAPPING_STYLE
                                                                        : YAML_BLOCK_MAPPING_STYLE)
                      : yaml_sequence_start_event_initialize(
                            &event, NULL, NULL, true,
                            on_one_line ? YAML_FLOW_SEQUENCE_STYLE : YAML_BLOCK_SEQUENCE_STYLE);
    return made && yaml_emitter_emit(emitter, &event);
}

/* A list of scalars takes one line, and so does each item of any other list. */
static bool emit_node(yaml_emitter_t *emitter, const podsim_node *node, bool on_one_line) {
    if (node->kind == PODSIM_NODE_NULL) return emit_scalar(emitter, "null", false);
    if (node->kind == PODSIM_NODE_SCALAR) return emit_scalar(emitter, node->text, node->is_quoted);

    bool is_map = node->kind == PODSIM_NODE_MAP;
    on_one_line |= !is_map && node->count && node->items[0].kind == PODSIM_NODE_SCALAR;
    if (!emit_start(emitter, is_map, on_one_line)) return false;
    for (int32_t i = 0; i < node->count; i++) {
        if (is_map &&
            !emit_scalar(emitter, node->items[i].key, podsim_yaml_is_null(node->items[i].key)))
            return false;
        if (!emit_node(emitter, &node->items[i], on_one_line || !is_map)) return false;
    }
    yaml_event_t end = {.type = is_map ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT};
    return yaml_emitter_emit(emitter, &end);
}

static bool emit_stream(yaml_emitter_t *emitter, const podsim_node *node, bool on_one_line) {
    yaml_event_t start = {.type = YAML_DOCUMENT_START_EVENT, .data.document_start.implicit = true};
    yaml_event_t end = {.type = YAML_DOCUMENT_END_EVENT, .data.document_end.implicit = true};
    yaml_emitter_set_unicode(emitter, true);
    yaml_emitter_set_width(emitter, -1);
    return yaml_emitter_open(emitter) && yaml_emitter_emit(emitter, &start) &&
           emit_node(emitter, node, on_one_line) && yaml_emitter_emit(emitter, &end) &&
           yaml_emitter_close(emitter);
}

static char *emit(const podsim_node *node, bool on_one_line) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (!out) return NULL;
    yaml_emitter_t emitter;
    bool written = yaml_emitter_initialize(&emitter);
    if (written) {
        yaml_emitter_set_output_file(&emitter, out);
        written = emit_stream(&emitter, node, on_one_line);
        yaml_emitter_delete(&emitter);
    }
    if (fclose(out) != 0 || !written) {
        free(text);
        return NULL;
    }
    if (on_one_line) text[length - 1] = '\0'; /* The newline. */
    return text;
}

char *podsim_node_text(const podsim_node *node) {
    if (node->kind == PODSIM_NODE_NULL) return strdup("null");
    if (node->kind != PODSIM_NODE_SCALAR) return emit(node, true);
    if (!podsim_value_is_yaml(node->text) && !podsim_yaml_is_null(node->text))
        return strdup(node->text);
    podsim_node quoted = *node;
    quoted.is_quoted = true;
    return emit(&quoted, true);
}

char *podsim_node_document(const podsim_node *node) {
    return emit(node, false);
}
