/* An array that grows at its end. Not installed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

/* Starts zeroed; release it with free(list.items). */
#define PODSIM_LIST(type)                                                                          \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses): a type takes none. */                  \
        int64_t count, capacity;                                                                   \
        bool failed; /* Some append found no memory and was dropped. */                            \
    }

static inline void *podsim_list_grow(void *items, int64_t *capacity, size_t item_bytes) {
    int64_t wanted = 2 * *capacity + 16;
    void *grown = reallocarray(items, (size_t)wanted, item_bytes);
    if (grown) *capacity = wanted;
    return grown ? grown : items;
}

#define PODSIM_APPEND(list, ...)                                                                   \
    do {                                                                                           \
        if ((list)->count == (list)->capacity)                                                     \
            (list)->items =                                                                        \
                podsim_list_grow((list)->items, &(list)->capacity, sizeof *(list)->items);         \
        if ((list)->items && (list)->count < (list)->capacity)                                     \
            (list)->items[(list)->count++] = (__VA_ARGS__);                                        \
        else                                                                                       \
            (list)->failed = true;                                                                 \
    } while (0)
