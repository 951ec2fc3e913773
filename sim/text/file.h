/* Small input files, read whole. */
#pragma once

#include <podsim/error.h>
#include <podsim/internal/arena.h>

typedef struct {
    char *bytes; /* A NUL follows them. */
    size_t length;
} podsim_file_content;

/* Local. Reads a file or a pipe into the arena. Refuses one that is unreadable or too long. */
podsim_status podsim_file_read(const char *path, size_t max_bytes, podsim_arena *arena,
                               podsim_file_content *out, podsim_error *err);
