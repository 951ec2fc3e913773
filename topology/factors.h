/* Ways to cut a count into equal parts. */
#pragma once

#include <math.h>
#include <stdint.h>

#include <podsim/internal/integer.h>

/* Returns the greatest common divisor g, and sets *factor so that a * factor = g (mod b). */
static inline int64_t podsim_extended_gcd(int64_t a, int64_t b, int64_t *factor) {
    int64_t x = 1, next_x = 0;
    while (b) {
        int64_t quotient = a / b, rest = a % b, x_after = x - quotient * next_x;
        a = b, b = rest;
        x = next_x, next_x = x_after;
    }
    *factor = x;
    return a;
}

static inline int64_t podsim_gcd(int64_t a, int64_t b) {
    return podsim_extended_gcd(a, b, &(int64_t){0});
}

/* The smallest divisor of n that is at least `least`, or else n. */
static inline int64_t podsim_divisor_from(int64_t n, int64_t least) {
    int64_t best = n;
    for (int64_t d = 1; d <= n / d; d++) {
        if (n % d) continue;
        if (d >= least) return d;
        if (n / d >= least) best = n / d;
    }
    return best;
}

/* The largest divisor of n that is at most `most`. Both are positive. */
static inline int64_t podsim_divisor_up_to(int64_t n, int64_t most) {
    return n / podsim_divisor_from(n, podsim_ceil_div(n, most));
}

/* The divisor of n that is nearest to the target, by ratio. */
static inline int32_t podsim_nearest_divisor(int32_t n, double target) {
    int32_t best = 1;
    for (int32_t d = 1; d <= n / d; d++) {
        if (n % d) continue;
        if (fabs(log(d / target)) < fabs(log(best / target))) best = d;
        if (fabs(log(n / target / d)) < fabs(log(best / target))) best = n / d;
    }
    return best;
}
