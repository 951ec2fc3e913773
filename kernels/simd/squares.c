/* The sums behind the L2 loss. */
#include "kernels/simd/total.h"

/* Four lines of lanes hide the latency of a multiply-add. */
enum { PARTS = 4 * LINE_PARTS, STEP = PARTS * WIDTH, BLOCK = 4 * TOTAL_TERMS };

static real block_sum_squares(int64_t count, const real *x) {
    vec parts[PARTS] = {0};
    int64_t at = 0;
    for (; at + STEP <= count; at += STEP) {
        FOR_UNROLLED (i, PARTS) {
            vec value = vec_load(x, at + i * WIDTH, WIDTH);
            parts[i] = vec_fma(value, value, parts[i]);
        }
    }
    UNROLLED
    for (int i = 0; i < PARTS; i++, at += WIDTH) {
        if (at >= count) continue;
        vec value = vec_load(x, at, PODSIM_MIN(count - at, WIDTH));
        parts[i] = vec_fma(value, value, parts[i]);
    }
    return fold_vectors(parts, PARTS);
}

KERNEL(double, podsim_sum_squares, (int64_t count, const void *x), (count, x)) {
    double sum = 0;
    for (int64_t at = 0; at < count; at += BLOCK)
        sum += block_sum_squares(PODSIM_MIN(count - at, BLOCK), (const real *)x + at);
    return sum;
}

/* In float64 throughout, since the real part is a difference. */
KERNEL(void, podsim_sum_squares_complex, (int64_t count, const void *x, double sum[2]),
       (count, x, sum)) {
    double re = 0, im = 0;
    for (const real *pair = x; count > 0; count--, pair += 2) {
        double a = pair[0], b = pair[1];
        re += (a - b) * (a + b);
        im += 2 * a * b;
    }
    sum[0] = re;
    sum[1] = im;
}
