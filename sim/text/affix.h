/* How a text starts or ends. */
#pragma once

#include <stdbool.h>
#include <string.h>
#include <strings.h>

static inline bool podsim_starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* Ends the text at a mark, and returns what follows that; or NULL if there is none. */
static inline char *podsim_cut_at(char *text, const char *mark) {
    char *found = strstr(text, mark);
    if (!found) return NULL;
    *found = '\0';
    return found + strlen(mark);
}

/* Cuts the blanks off the end of the text, and returns what follows those at its start. */
static inline char *podsim_trim(char *text) {
    text += strspn(text, " \t");
    size_t length = strlen(text);
    while (length && strchr(" \t", text[length - 1])) text[--length] = '\0';
    return text;
}

/* The length of a path without its extension. */
static inline int podsim_path_stem_length(const char *path) {
    const char *dot = strrchr(path, '.');
    return (int)(dot && dot != path && !strchr(dot, '/') ? (size_t)(dot - path) : strlen(path));
}

/* `ending` is such as ".json", and letter case does not count. */
static inline bool podsim_path_ends_in(const char *path, const char *ending) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, ending) == 0;
}
