#include "sim/hlo/read/table.h"

#include <xxhash.h>

/* The key's slot, or the empty one where it belongs. */
static podsim_hlo_slot *probe(const podsim_hlo_table *table, podsim_hlo_text key) {
    for (size_t i = XXH3_64bits(key.at, (size_t)key.length);; i++) {
        podsim_hlo_slot *slot = &table->slots[i & (table->capacity - 1)];
        if (!slot->at || podsim_hlo_are_equal((podsim_hlo_text){slot->at, slot->length}, key))
            return slot;
    }
}

static bool grow(podsim_hlo_table *table) {
    podsim_hlo_table grown = {.count = table->count,
                              .capacity = table->capacity ? 4 * table->capacity : 64};
    grown.slots = calloc(grown.capacity, sizeof *grown.slots);
    if (!grown.slots) return false;
    for (size_t i = 0; i < table->capacity; i++) {
        podsim_hlo_slot slot = table->slots[i];
        if (slot.at) *probe(&grown, (podsim_hlo_text){slot.at, slot.length}) = slot;
    }
    free(table->slots);
    *table = grown;
    return true;
}

int32_t podsim_hlo_table_find(const podsim_hlo_table *table, podsim_hlo_text key) {
    const podsim_hlo_slot *slot = table->count ? probe(table, key) : NULL;
    return slot && slot->at ? slot->value : PODSIM_HLO_NONE;
}

int32_t *podsim_hlo_table_enter(podsim_hlo_table *table, podsim_hlo_text key) {
    if (2 * table->count >= table->capacity && !grow(table)) return NULL;
    podsim_hlo_slot *slot = probe(table, key);
    if (!slot->at) {
        *slot = (podsim_hlo_slot){key.at, key.length, PODSIM_HLO_NONE};
        table->count++;
    }
    return &slot->value;
}
