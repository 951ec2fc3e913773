/* Exact integer sums with a sticky overflow value. */
#include <podsim/kernels.h>

#include <assert.h>

#include "kernels/array.h"
#include "kernels/storage.h"

static int64_t add_checked(int64_t a, int64_t b) {
    int64_t sum;
    bool lost = a == PODSIM_INT64_OVERFLOW || b == PODSIM_INT64_OVERFLOW ||
                __builtin_add_overflow(a, b, &sum);
    return lost ? PODSIM_INT64_OVERFLOW : sum;
}

void podsim_array_add_checked(int64_t count, const int64_t *a, const int64_t *b, int64_t *out) {
    for (int64_t i = 0; i < count; i++) out[i] = add_checked(a[i], b[i]);
}

int64_t podsim_sum_squares_integer(podsim_dtype dtype, int64_t count, const void *x) {
    int64_t sum = 0, square;
    switch (dtype) {
#define SUM_SQUARES(name, type)                                                                    \
    case name:                                                                                     \
        for (const type *value = x; count > 0; count--, value++)                                   \
            if (__builtin_mul_overflow(*value, *value, &square) ||                                 \
                __builtin_add_overflow(sum, square, &sum))                                         \
                return PODSIM_INT64_OVERFLOW;                                                      \
        break;
        PODSIM_INTEGER_TYPES(SUM_SQUARES)
    default: assert(false && "an integer type");
    }
    return sum;
}
