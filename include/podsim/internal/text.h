/* Building a string in a buffer of fixed size. Not installed. */
#pragma once

#include <podsim/internal/fail.h>

/* Each of these adds to a string, as far as it has room. */

PODSIM_PRINTF(3, 0)
static inline void podsim_text_append_args(char *text, size_t capacity, const char *format,
                                           va_list args) {
    size_t used = strlen(text);
    vsnprintf(text + used, capacity - used, format, args);
}

PODSIM_PRINTF(3, 4)
static inline void podsim_text_append(char *text, size_t capacity, const char *format, ...) {
    va_list args;
    va_start(args, format);
    podsim_text_append_args(text, capacity, format, args);
    va_end(args);
}

#define PODSIM_APPEND_TEXT(array, ...) podsim_text_append(array, sizeof(array), __VA_ARGS__)
