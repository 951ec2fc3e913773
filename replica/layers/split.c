#include "replica/layers/split.h"

#include <string.h>

#include <podsim/internal/integer.h>

typedef struct {
    size_t whole_row, share_row, first, length; /* In bytes. */
} columns;

static columns columns_of(podsim_split split, int32_t logical_core) {
    int64_t first = PODSIM_MIN(logical_core * split.width, split.columns);
    size_t bytes = split.element_bytes;
    return (columns){(size_t)split.columns * bytes, (size_t)split.width * bytes,
                     (size_t)first * bytes,
                     (size_t)PODSIM_MIN(split.width, split.columns - first) * bytes};
}

void podsim_split_take(podsim_split split, int32_t logical_core, const void *whole, void *share) {
    columns c = columns_of(split, logical_core);
    if (c.length < c.share_row) memset(share, 0, (size_t)split.rows * c.share_row);
    for (size_t row = 0; row < (size_t)split.rows; row++)
        memcpy((char *)share + row * c.share_row, (const char *)whole + row * c.whole_row + c.first,
               c.length);
}

void podsim_split_put(podsim_split split, int32_t logical_core, const void *share, void *whole) {
    columns c = columns_of(split, logical_core);
    for (size_t row = 0; row < (size_t)split.rows; row++)
        memcpy((char *)whole + row * c.whole_row + c.first, (const char *)share + row * c.share_row,
               c.length);
}
