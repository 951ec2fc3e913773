/* How the cores of a replica share out the last axis of a tensor. Every core gets the same width,
 * as under XLA; columns past the end are zeros, and stay so through training. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    int64_t rows, columns; /* Of the whole. */
    int64_t width;         /* Columns of one core's share. */
    size_t element_bytes;
} podsim_split;

void podsim_split_take(podsim_split split, int32_t logical_core, const void *whole, void *share);
void podsim_split_put(podsim_split split, int32_t logical_core, const void *share, void *whole);
