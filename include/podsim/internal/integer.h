/* Integer arithmetic on counts and sizes. Not installed. */
#pragma once

#include <stdint.h>

#define PODSIM_COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define PODSIM_MIN(a, b) ((a) < (b) ? (a) : (b))
#define PODSIM_MAX(a, b) ((a) > (b) ? (a) : (b))

/* Sums and products of counts that saturate at INT64_MAX, which every limit refuses. */
static inline int64_t podsim_size_add(int64_t a, int64_t b) {
    int64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

static inline int64_t podsim_size_mul(int64_t a, int64_t b) {
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

static inline int64_t podsim_ceil_div(int64_t a, int64_t b) {
    return a / b + (a % b != 0);
}

/* The least multiple of `unit` that is not below `count`. It saturates too. */
static inline int64_t podsim_round_up(int64_t count, int64_t unit) {
    return podsim_size_mul(podsim_ceil_div(count, unit), unit);
}

typedef struct {
    int64_t begin, end; /* The end is excluded. */
} podsim_range;

static inline int64_t podsim_range_length(podsim_range range) {
    return range.end - range.begin;
}

/* Share `index` of `total` things dealt in order to `parts`; the first shares take one more. */
static inline podsim_range podsim_share(int64_t total, int64_t parts, int64_t index) {
    int64_t each = total / parts, extra = total % parts;
    int64_t begin = index * each + PODSIM_MIN(index, extra);
    return (podsim_range){begin, begin + each + (index < extra)};
}

/* The index of the share that holds thing `item`. */
static inline int64_t podsim_share_of(int64_t total, int64_t parts, int64_t item) {
    int64_t each = total / parts, extra = total % parts;
    return item < extra * (each + 1) ? item / (each + 1) : (item - extra) / each;
}
