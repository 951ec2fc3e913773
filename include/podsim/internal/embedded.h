/* Text files compiled into the program by CMake's podsim_embed. Not installed. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *name; /* Without its folder, as in "page.css". */
    const char *stem; /* Without its ending too. */
    const char *text;
} podsim_embedded;

/* Declares symbol[], in the order given to podsim_embed, and symbol_count. */
#define PODSIM_EMBEDDED(symbol)                                                                    \
    extern const podsim_embedded symbol[]; /* NOLINT(bugprone-macro-parentheses): a name. */       \
    extern const size_t symbol##_count
