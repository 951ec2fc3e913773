#include "sim/entries/order.h"

#include <podsim/internal/text.h>

#include "sim/text/nearest.h"

typedef struct {
    const char *name;
    int32_t index;
} named_entry;

typedef struct {
    podsim_entry_order *order;
    const podsim_entry_config *entries;
    int32_t count;
    named_entry *names; /* Sorted. */
    size_t name_count;
} list;

static int by_name(const void *left, const void *right) {
    return strcmp(((const named_entry *)left)->name, ((const named_entry *)right)->name);
}

static podsim_status refuse_name(const list *l, const char *name, podsim_error *err) {
    podsim_nearest nearest = {.word = name};
    for (size_t i = 0; i < l->name_count; i++) podsim_nearest_offer(&nearest, l->names[i].name);
    if (*nearest.best)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "after: no entry of this list is named '%.100s'; did you mean '%s'?",
                           name, nearest.best);
    return PODSIM_FAIL(err, PODSIM_EINPUT,
                       "after: no entry of this list is named '%.100s'. An entry waits only for "
                       "others of its own list; between lists, let one block wait for the other",
                       name);
}

static podsim_status find_name(const list *l, const char *name, int32_t *index, podsim_error *err) {
    const named_entry wanted = {name, 0};
    const named_entry *found = bsearch(&wanted, l->names, l->name_count, sizeof wanted, by_name);
    if (!found) return refuse_name(l, name, err);
    if ((found > l->names && by_name(found - 1, found) == 0) ||
        (found + 1 < l->names + l->name_count && by_name(found + 1, found) == 0))
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "after: several entries are named '%.100s'; give each its own name",
                           name);
    *index = found->index;
    return PODSIM_OK;
}

/* `barrier` is the latest entry that waits for all above it, or 0. */
static podsim_status add_causes(const list *l, int32_t index, int32_t *barrier, podsim_error *err) {
    const podsim_entry_config *entry = &l->entries[index];
    podsim_entry_order *order = l->order;
    if (entry->overlap && entry->after.items)
        return PODSIM_FAIL(err, PODSIM_EINPUT, "give 'after' or 'overlap', not both");
    if (entry->overlap && index == 0)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "the first entry has none before it to overlap; mark the second");
    for (int32_t i = 0, other; entry->after.items && i < entry->after.count; i++) {
        PODSIM_TRY(find_name(l, entry->after.items[i], &other, err));
        PODSIM_APPEND(&order->causes, podsim_entry_end(other));
    }
    if (entry->overlap) PODSIM_APPEND(&order->causes, podsim_entry_start(index - 1));
    if (!entry->overlap && !entry->after.items) {
        for (int32_t above = *barrier; above < index; above++)
            PODSIM_APPEND(&order->causes, podsim_entry_end(above));
        *barrier = index;
    }
    order->first_cause[podsim_entry_end(index)] = order->causes.count;
    PODSIM_APPEND(&order->causes, podsim_entry_start(index));
    order->first_cause[podsim_entry_start(index + 1)] = order->causes.count;
    return PODSIM_OK;
}

/* Each event of the path waits for the next, and the last for the first. */
static podsim_status refuse_cycle(const list *l, const int32_t *path, int32_t length,
                                  podsim_error *err) {
    char names[600] = "";
    bool has_implied = false;
    for (int32_t i = 0, shown = -1; i <= length; i++) {
        int32_t index = path[i % length] / 2;
        const podsim_entry_config *entry = &l->entries[index];
        if (index == shown && (i < length || strstr(names, " waits "))) continue;
        PODSIM_APPEND_TEXT(names, shown < 0                  ? ""
                                  : strstr(names, " waits ") ? ", which waits for "
                                                             : " waits for ");
        if (entry->name)
            PODSIM_APPEND_TEXT(names, "'%.60s'", entry->name);
        else
            PODSIM_APPEND_TEXT(names, "entry %d", index);
        has_implied |= !entry->after.items;
        shown = index;
    }
    return PODSIM_FAIL(err, PODSIM_EINPUT, "the dependencies form a cycle: %s; remove one%s", names,
                       has_implied ? ". An entry without 'after' waits for all above it" : "");
}

/* Depth first, so that an event comes as soon as those above it and its causes have. */
static podsim_status sort_events(const list *l, int32_t *culprit, podsim_error *err) {
    podsim_entry_order *order = l->order;
    int32_t total = 2 * l->count, sorted = 0;
    int32_t *path = PODSIM_NEW(&order->arena, int32_t, total);
    /* By event: 0 until it is reached, then its depth on the path, then -1. */
    int32_t *depth_of = PODSIM_NEW(&order->arena, int32_t, total);
    int64_t *next = podsim_arena_copy(&order->arena, order->first_cause, total, sizeof *next);
    if (!path || !depth_of || !next || order->causes.failed) return PODSIM_OUT_OF_MEMORY(err);
    for (int32_t root = 0, depth = 0; root < total || depth > 0;) {
        int32_t last = depth > 0 ? path[depth - 1] : -1;
        if (last >= 0 && next[last] == order->first_cause[last + 1]) {
            depth_of[order->events[sorted++] = path[--depth]] = -1;
            continue;
        }
        int32_t event = last >= 0 ? order->causes.items[next[last]++] : root++;
        if (depth_of[event] > 0) {
            *culprit = event / 2;
            return refuse_cycle(l, &path[depth_of[event] - 1], depth - depth_of[event] + 1, err);
        }
        if (depth_of[event] < 0) continue;
        path[depth++] = event;
        depth_of[event] = depth;
    }
    return PODSIM_OK;
}

podsim_status podsim_entry_order_find(podsim_entry_order *order, const podsim_entry_config *entries,
                                      int32_t count, int32_t *culprit, podsim_error *err) {
    *order = (podsim_entry_order){0};
    list l = {order, entries, count, PODSIM_NEW(&order->arena, named_entry, count), 0};
    order->events = PODSIM_NEW(&order->arena, int32_t, 2 * (int64_t)count);
    order->first_cause = PODSIM_NEW(&order->arena, int64_t, 2 * (int64_t)count + 1);
    if (!l.names || !order->events || !order->first_cause) return PODSIM_OUT_OF_MEMORY(err);
    for (int32_t i = 0; i < count; i++)
        if (entries[i].name) l.names[l.name_count++] = (named_entry){entries[i].name, i};
    qsort(l.names, l.name_count, sizeof *l.names, by_name);

    int32_t barrier = 0;
    for (*culprit = 0; *culprit < count; ++*culprit)
        PODSIM_TRY(add_causes(&l, *culprit, &barrier, err));
    return sort_events(&l, culprit, err);
}

void podsim_entry_order_release(podsim_entry_order *order) {
    free(order->causes.items);
    podsim_arena_release(order->arena);
}
