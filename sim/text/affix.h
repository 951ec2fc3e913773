/* How a text starts or ends. */
#pragma once

#include <stdbool.h>
#include <string.h>
#include <strings.h>

static inline bool podsim_starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* `ending` is such as ".json", and letter case does not count. */
static inline bool podsim_path_ends_in(const char *path, const char *ending) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, ending) == 0;
}
