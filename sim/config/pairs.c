#include "sim/config/pairs.h"

#include "sim/text/affix.h"

/* Adds the pairs of a text to a map whose items have room for PODSIM_MAX_YAML_KEYS. */
static podsim_status add_pairs(const char *written, podsim_node *items, podsim_node *map,
                               podsim_arena *arena, podsim_error *err) {
    char *text = podsim_arena_text(arena, written), *rest;
    if (!text) return PODSIM_OUT_OF_MEMORY(err);
    for (char *pair = strtok_r(text, ",", &rest); pair; pair = strtok_r(NULL, ",", &rest)) {
        if (!*podsim_trim(pair)) continue;
        char *sign = strpbrk(pair, "=:");
        if (!sign)
            return PODSIM_FAIL(err, PODSIM_EINPUT,
                               "'%.80s' is not NAME=VALUE; write pairs such as data=4,tensor=8",
                               podsim_trim(pair));
        *sign = '\0';
        const char *key = podsim_trim(pair);
        if (podsim_node_find(map, key))
            return PODSIM_FAIL(err, PODSIM_EINPUT, "%.80s comes twice; give it once", key);
        if (map->count == PODSIM_MAX_YAML_KEYS)
            return PODSIM_FAIL(err, PODSIM_EINPUT, "more than %d pairs", PODSIM_MAX_YAML_KEYS);
        items[map->count++] = (podsim_node){.kind = PODSIM_NODE_SCALAR,
                                            .key = key,
                                            .text = podsim_trim(sign + 1),
                                            .line = map->line,
                                            .source = map->source};
    }
    return PODSIM_OK;
}

podsim_status podsim_pairs_parse(const podsim_node *written, podsim_arena *arena, podsim_node *out,
                                 podsim_error *err) {
    *out = *written;
    const bool is_list = written->kind == PODSIM_NODE_LIST;
    const podsim_node *texts = is_list ? written->items : written;
    const int32_t count = is_list ? written->count : 1;
    for (int32_t i = 0; i < count; i++)
        if (texts[i].kind != PODSIM_NODE_SCALAR) return PODSIM_OK;

    podsim_node *items = PODSIM_NEW(arena, podsim_node, PODSIM_MAX_YAML_KEYS);
    if (!items) return PODSIM_OUT_OF_MEMORY(err);
    *out = (podsim_node){.kind = PODSIM_NODE_MAP,
                         .key = written->key,
                         .items = items,
                         .line = written->line,
                         .source = written->source};
    for (int32_t i = 0; i < count; i++)
        PODSIM_TRY(add_pairs(texts[i].text, items, out, arena, err));
    return PODSIM_OK;
}
