#include "sim/config/node.h"

static bool is_word(const char *text, const char *word, size_t length) {
    return text && strncmp(text, word, length) == 0 && text[length] == '\0';
}

/* The index that the first `length` bytes of the key stand for; -1 if none. It may be too large. */
static int32_t index_of(const podsim_node *node, const char *key, size_t length) {
    bool is_list = node->kind == PODSIM_NODE_LIST;
    if (is_list && length > 0 && length < 10 && strspn(key, "0123456789") == length)
        return (int32_t)strtol(key, NULL, 10);
    for (int32_t i = 0; i < node->count; i++) {
        const podsim_node *item = &node->items[i];
        bool has_keys = is_list && item->kind == PODSIM_NODE_MAP;
        const podsim_node *name = has_keys ? podsim_node_find(item, "name") : NULL;
        if (is_word(name ? name->text : item->key, key, length)) return i;
    }
    return -1;
}

/* A map's key takes the whole of a path, since keys such as "pod.slice" have dots in them. Those of
 * a record, which is a map in a list, have none, and may lead to another list. */
static size_t step_length(const podsim_node *node, bool is_in_list, const char *path) {
    size_t word = strcspn(path, ".");
    if (node->kind == PODSIM_NODE_LIST) return word;
    int32_t index = is_in_list ? index_of(node, path, word) : -1;
    return index >= 0 && node->items[index].kind == PODSIM_NODE_LIST ? word : strlen(path);
}

static const podsim_node *item_at(const podsim_node *node, int32_t index) {
    return index >= 0 && index < node->count ? &node->items[index] : NULL;
}

const podsim_node *podsim_node_find(const podsim_node *node, const char *key) {
    return item_at(node, index_of(node, key, strlen(key)));
}

const podsim_node *podsim_node_follow(const podsim_node *node, const char *path,
                                      const char **rest) {
    for (bool is_in_list = false;;) {
        size_t length = step_length(node, is_in_list, path);
        const podsim_node *item = *path ? item_at(node, index_of(node, path, length)) : NULL;
        *rest = path;
        if (!item) return node;
        is_in_list = node->kind == PODSIM_NODE_LIST;
        node = item;
        path += length + (path[length] == '.');
    }
}

/* A copy of a list or a map with `item` at `index`. A null removes what is there; if nothing is, it
 * is added like any value, so that its key still gets checked. */
static podsim_status replace_item(const podsim_node *node, int32_t index, podsim_node item,
                                  podsim_arena *arena, podsim_node *out, podsim_error *err) {
    podsim_node *items = PODSIM_NEW(arena, podsim_node, node->count + 1);
    if (!items) return PODSIM_OUT_OF_MEMORY(err);
    int32_t count = 0;
    for (int32_t i = 0; i <= node->count; i++) {
        if (i == index && (item.kind != PODSIM_NODE_NULL || i == node->count))
            items[count++] = item;
        if (i != index && i < node->count) items[count++] = node->items[i];
    }
    *out = *node;
    out->items = items;
    out->count = count;
    return PODSIM_OK;
}

static podsim_status edit(const podsim_node *node, bool is_in_list, const char *path,
                          const podsim_node *value, podsim_arena *arena, podsim_node *out,
                          podsim_error *err) {
    size_t length = step_length(node, is_in_list, path);
    bool goes_on = path[length] != '\0';
    int32_t index = index_of(node, path, length);
    podsim_node item = *value;
    if (node->kind == PODSIM_NODE_MAP) {
        if (goes_on)
            PODSIM_TRY(
                edit(&node->items[index], false, path + length + 1, value, arena, &item, err));
        item.key = goes_on ? node->items[index].key : podsim_arena_text(arena, path);
        if (!item.key) return PODSIM_OUT_OF_MEMORY(err);
        return replace_item(node, index < 0 ? node->count : index, item, arena, out, err);
    }
    if (node->kind != PODSIM_NODE_LIST)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "a single value has no part '%.100s'; set the whole of it", path);
    if (index < 0 || index + goes_on > node->count)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "the list has no item '%.*s'; give an item's name, or an index below %d",
                           (int)length, path, node->count);
    if (goes_on)
        PODSIM_TRY(edit(&node->items[index], true, path + length + 1, value, arena, &item, err));
    item.key = NULL;
    return replace_item(node, index, item, arena, out, err);
}

podsim_status podsim_node_edit(const podsim_node *node, const char *path, const podsim_node *value,
                               podsim_arena *arena, podsim_node *out, podsim_error *err) {
    return edit(node, false, path, value, arena, out, err);
}

podsim_status podsim_node_blame(const podsim_node *node, podsim_error *err) {
    const podsim_source *source = node ? node->source : NULL;
    char key[sizeof err->setting];
    memcpy(key, err->setting, sizeof key);
    err->setting[0] = '\0';
    if (source && !source->has_lines)
        return *key ? podsim_error_prefix(err, "%s (%s): ", source->name, key)
                    : podsim_error_prefix(err, "%s: ", source->name);
    if (*key) podsim_error_prefix(err, "%s: ", key);
    return source ? podsim_error_prefix(err, "%s:%d: ", source->name, node->line) : err->status;
}

podsim_status podsim_node_blame_key(const podsim_node *node, const char *key, podsim_error *err) {
    snprintf(err->setting, sizeof err->setting, "%s", key);
    return podsim_node_blame(node, err);
}
