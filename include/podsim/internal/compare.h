/* Rising orders, for qsort and bsearch. */
#pragma once

#include <stdint.h>

/* -1, 0 or 1. Each argument is evaluated twice. */
#define PODSIM_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline int podsim_compare_int32(const void *left, const void *right) {
    return PODSIM_COMPARE(*(const int32_t *)left, *(const int32_t *)right);
}

static inline int podsim_compare_double(const void *left, const void *right) {
    return PODSIM_COMPARE(*(const double *)left, *(const double *)right);
}
