/* Input files that are read whole. All calls are local. */
#pragma once

#include <podsim/error.h>
#include <podsim/internal/arena.h>

/* A file's bytes, which grow up to a limit. Set the first three fields, and leave the rest zeroed.
 * Release it with free(bytes). */
typedef struct {
    const char *path;
    size_t max_bytes;
    const char *limited; /* Completes "the limit for ...", and may go on to say what to do. */
    char *bytes;         /* There is room for a NUL after the capacity. */
    size_t length, capacity;
} podsim_file_buffer;

/* Makes room for at least one more byte; and in a buffer that has none, for `expected`. Refuses a
 * length over the limit. */
podsim_status podsim_file_buffer_reserve(podsim_file_buffer *buffer, size_t expected,
                                         podsim_error *err);
/* Reads the file or pipe at its path. Refuses one that is unreadable or too long. */
podsim_status podsim_file_buffer_load(podsim_file_buffer *buffer, podsim_error *err);

typedef struct {
    char *bytes; /* A NUL follows them. */
    size_t length;
} podsim_file_content;

/* The same for a small file, into an arena. */
podsim_status podsim_file_read(const char *path, size_t max_bytes, podsim_arena *arena,
                               podsim_file_content *out, podsim_error *err);
