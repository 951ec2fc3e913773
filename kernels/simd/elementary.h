/* exp, log and sin on just the ranges that the kernels need, where a short series is within a few
 * units in the last place. They are inlined, as a call would spill every register of its loop. */
#pragma once

#include "kernels/simd/vector.h"

/* terms[0] + terms[1] x + ..., by Horner's rule. */
INLINE vec vec_polynomial(vec x, const double *terms, int count) {
    vec sum = vec_splat((real)terms[count - 1]);
    UNROLLED
    for (int i = count - 2; i >= 0; i--) sum = vec_fma(sum, x, vec_splat((real)terms[i]));
    return sum;
}

/* For x <= 0 or NaN. A result below the least normal number is 0. */
INLINE vec vec_exp_nonpositive(vec x) {
    static const double inverse_factorials[] = {1,
                                                1,
                                                1. / 2,
                                                1. / 6,
                                                1. / 24,
                                                1. / 120,
                                                1. / 720,
                                                1. / 5040,
                                                1. / 40320,
                                                1. / 362880,
                                                1. / 3628800,
                                                1. / 39916800,
                                                1. / 479001600,
                                                1. / 6227020800};
    const real ln2 = (real)M_LN2, ln2_rest = BY_CARRIER(-1.9046542e-9f, 2.3190468138462996e-17);
    /* Adding this rounds to a whole n, and leaves the exponent field of 2^n in the lowest bits. */
    const real shifter = (real)((real_bits)3 << (FRACTION_BITS - 1)) + EXPONENT_BIAS;
    vec shifted = vec_fma(x, vec_splat((real)M_LOG2E), vec_splat(shifter)), n = shifted - shifter;
    vec rest = vec_fma(n, vec_splat(-ln2_rest), vec_fma(n, vec_splat(-ln2), x));
    vec power = (vec)((vec_bits)shifted << FRACTION_BITS);
    vec result = vec_polynomial(rest, inverse_factorials, BY_CARRIER(8, 14)) * power;
    return vec_select(x < (1 - EXPONENT_BIAS) * ln2, vec_splat(0), result);
}

/* log(1 + x) for 0 <= x <= 1 or NaN, as 2 atanh(x / (2 + x)). */
INLINE vec vec_log1p_unit(vec x) {
    static const double inverse_odds[] = {1,       1. / 3,  1. / 5,  1. / 7,  1. / 9,  1. / 11,
                                          1. / 13, 1. / 15, 1. / 17, 1. / 19, 1. / 21, 1. / 23,
                                          1. / 25, 1. / 27, 1. / 29, 1. / 31};
    vec ratio = x / (x + 2);
    return vec_polynomial(ratio * ratio, inverse_odds, BY_CARRIER(7, 16)) * (ratio + ratio);
}

/* For finite x >= 1 or NaN. */
INLINE vec vec_log_from_one(vec x) {
    const real_bits unit = (real_bits)1 << FRACTION_BITS;
    vec_bits bits = (vec_bits)x;
    vec significand = (vec)((bits & (unit - 1)) | (vec_bits)vec_splat(1));
    /* The exponent field becomes a number by standing as the fraction of 2^FRACTION_BITS. */
    vec field = (vec)((bits >> FRACTION_BITS) | (vec_bits)vec_splat((real)unit));
    vec exponent = field - (real)(unit + EXPONENT_BIAS);
    vec result = vec_fma(exponent, vec_splat((real)M_LN2), vec_log1p_unit(significand - 1));
    return vec_select(vec_is_nan(x), x, result);
}

/* For |x| <= pi / 2, to the precision of a float in either carrier. */
INLINE vec vec_sin_quarter(vec x) {
    static const double terms[] = {1,           -1. / 6,        1. / 120,       -1. / 5040,
                                   1. / 362880, -1. / 39916800, 1. / 6227020800};
    return vec_polynomial(x * x, terms, PODSIM_COUNT_OF(terms)) * x;
}
