/* Allocations that share one lifetime, so that an object needs one check and one release however
 * many arrays it has. Not installed. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <podsim/internal/integer.h>

enum { PODSIM_CACHE_LINE_BYTES = 64, PODSIM_HUGE_PAGE_BYTES = 2 << 20 };

/* Starts zeroed. */
typedef struct {
    void *newest; /* Each block starts with the address of the one before. */
    bool failed;  /* Some allocation has returned NULL. */
    double bytes; /* All that has been asked of it, in vain too. */
} podsim_arena;

/* Zeroed, and aligned to a cache line. NULL only on failure, an overflowing size included. */
static inline void *podsim_arena_alloc(podsim_arena *arena, int64_t count, size_t item_bytes) {
    int64_t bytes = podsim_size_mul(count, (int64_t)item_bytes);
    bool sane = bytes >= 0 && bytes < INT64_MAX / 2;
    char *block = sane ? calloc(1, (size_t)bytes + (size_t)2 * PODSIM_CACHE_LINE_BYTES) : NULL;
    arena->bytes += (double)count * (double)item_bytes;
    if (!block) {
        arena->failed = true;
        return NULL;
    }
    memcpy(block, &arena->newest, sizeof arena->newest);
    arena->newest = block;
    if (bytes >= PODSIM_HUGE_PAGE_BYTES) {
        size_t lead = -(uintptr_t)block % PODSIM_HUGE_PAGE_BYTES;
        madvise(block + lead, (size_t)bytes - lead, MADV_HUGEPAGE); /* Advice: it may be ignored. */
    }
    return block + PODSIM_CACHE_LINE_BYTES - (uintptr_t)block % PODSIM_CACHE_LINE_BYTES;
}

#define PODSIM_NEW(arena, type, count) ((type *)podsim_arena_alloc(arena, count, sizeof(type)))

static inline void *podsim_arena_copy(podsim_arena *arena, const void *items, int64_t count,
                                      size_t item_bytes) {
    void *copy = podsim_arena_alloc(arena, count, item_bytes);
    if (copy && count) memcpy(copy, items, (size_t)count * item_bytes);
    return copy;
}

/* A copy of a string. NULL stays NULL. */
static inline char *podsim_arena_text(podsim_arena *arena, const char *text) {
    return text ? podsim_arena_copy(arena, text, (int64_t)strlen(text) + 1, 1) : NULL;
}

/* Moves all of another arena's allocations into this one, and leaves that one empty. */
static inline void podsim_arena_adopt(podsim_arena *arena, podsim_arena *other) {
    for (void *block = other->newest, *older; block; block = older) {
        memcpy(&older, block, sizeof older);
        memcpy(block, &arena->newest, sizeof arena->newest);
        arena->newest = block;
    }
    arena->bytes += other->bytes;
    *other = (podsim_arena){0};
}

/* Frees every allocation. The arena itself may live in one of them, so it is taken by value. */
static inline void podsim_arena_release(podsim_arena arena) {
    for (void *block = arena.newest, *older; block; block = older) {
        memcpy(&older, block, sizeof older);
        free(block);
    }
}
