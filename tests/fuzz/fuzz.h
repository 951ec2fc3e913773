/* A fuzz target is one function, which libFuzzer or replay.c calls with input after input. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* Returns 0. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Unlike assert, this holds in every build. */
#define fuzz_require(condition)                                                                    \
    do {                                                                                           \
        if (condition) break;                                                                      \
        fprintf(stderr, "%s:%d: false: %s\n", __FILE__, __LINE__, #condition);                     \
        abort();                                                                                   \
    } while (0)
