/* Ways to cut a count into equal parts. */
#pragma once

#include <math.h>
#include <stdint.h>

/* The least prime that divides n; 1 for 1. */
static inline int32_t podsim_smallest_factor(int32_t n) {
    for (int32_t d = 2; d <= n / d; d++)
        if (n % d == 0) return d;
    return n;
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
