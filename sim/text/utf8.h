/* Walking over text that should be UTF-8, but need not be. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int32_t code; /* Negative for a byte that starts no valid sequence. */
    int bytes;    /* At least 1. */
    int columns;  /* On a terminal, if it is printable. */
} podsim_character;

/* The first character of a string that is not empty. */
podsim_character podsim_utf8_decode(const char *text);
bool podsim_utf8_is_valid(const char *text);
