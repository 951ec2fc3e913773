/* A fuzz target is one function, which libFuzzer or replay.c calls with input after input. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { BEST_DEFLATE_RATIO = 1032 }; /* The most bytes that one compressed byte can stand for. */

/* Returns 0. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Unlike assert, this holds in every build. */
#define fuzz_require(condition)                                                                    \
    do {                                                                                           \
        if (condition) break;                                                                      \
        fprintf(stderr, "%s:%d: false: %s\n", __FILE__, __LINE__, #condition);                     \
        abort();                                                                                   \
    } while (0)

/* For a reader that takes a path. */
static inline void fuzz_as_file(const uint8_t *data, size_t size,
                                void (*try_file)(const char *path, size_t bytes)) {
    int file = memfd_create("input", MFD_CLOEXEC);
    fuzz_require(file >= 0 && write(file, data, size) == (ssize_t)size);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    try_file(path, size);
    close(file);
}
