#include "sim/text/arena_format.h"

char *podsim_arena_format(podsim_arena *arena, const char *format, ...) {
    char *text;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    if (length < 0) {
        arena->failed = true;
        return NULL;
    }
    char *kept = podsim_arena_text(arena, text);
    free(text);
    return kept;
}
