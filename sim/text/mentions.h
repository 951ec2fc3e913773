/* The first few of many things, for a message: "a, b, c, and more". */
#pragma once

#include <stdint.h>

#include <podsim/internal/fail.h>

/* Set `most`, and leave the rest zeroed. */
typedef struct {
    int64_t most;  /* That the text names. */
    int64_t count; /* Of all that were added. */
    char text[1024];
} podsim_mentions;

PODSIM_PRINTF(2, 3) void podsim_mentions_add(podsim_mentions *list, const char *format, ...);
