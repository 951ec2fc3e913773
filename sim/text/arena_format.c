#include "sim/text/arena_format.h"

char *podsim_arena_take_text(podsim_arena *arena, char *text) {
    char *kept = podsim_arena_text(arena, text);
    arena->failed |= !kept;
    free(text);
    return kept;
}

char *podsim_arena_format(podsim_arena *arena, const char *format, ...) {
    char *text;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    return podsim_arena_take_text(arena, length < 0 ? NULL : text);
}
