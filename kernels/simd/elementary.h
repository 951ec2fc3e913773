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

/* table[index % 16] */
INLINE vec vec_look_up(const real table[16], vec_mask index) {
    if (2 * WIDTH >= 16) /* Then it fits in two registers, or one. */
        return vec_shuffle(vec_load(table, 0, WIDTH), vec_load(table, WIDTH % 16, WIDTH), index);
    vec found;
    FOR_UNROLLED (i, WIDTH) found[i] = table[index[i] & 15];
    return found;
}

/* For x <= 0 or NaN, as 2^(n / 16) exp(rest). A result below the least normal number is 0. */
INLINE vec vec_exp_nonpositive(vec x) {
    static const real sixteenth_powers_of_2[] = {(real)1.0,
                                                 (real)1.0442737824274138,
                                                 (real)1.0905077326652577,
                                                 (real)1.1387886347566916,
                                                 (real)1.189207115002721,
                                                 (real)1.241857812073484,
                                                 (real)1.2968395546510096,
                                                 (real)1.3542555469368927,
                                                 (real)1.4142135623730951,
                                                 (real)1.4768261459394993,
                                                 (real)1.5422108254079407,
                                                 (real)1.6104903319492543,
                                                 (real)1.681792830507429,
                                                 (real)1.7562521603732995,
                                                 (real)1.8340080864093424,
                                                 (real)1.9152065613971474};
    static const double inverse_factorials[] = {1,       1,        1. / 2,   1. / 6,
                                                1. / 24, 1. / 120, 1. / 720, 1. / 5040};
    /* Adding this rounds to sixteenths. It leaves n in the lowest bits, with the exponent's bias.
     */
    const real shifter = (real)((real_bits)3 << (FRACTION_BITS - 5)) + EXPONENT_BIAS;
    x = vec_max(vec_splat((real)(-EXPONENT_BIAS * M_LN2)), x); /* There the exponent field is 0. */
    const vec shifted = vec_fma(x, vec_splat((real)M_LOG2E), vec_splat(shifter));
    const vec rest = vec_fma(shifted - shifter, vec_splat((real)-M_LN2), x);
    const vec whole_power = (vec)((vec_bits)shifted >> 4 << FRACTION_BITS);
    const vec power = whole_power * vec_look_up(sixteenth_powers_of_2, (vec_mask)shifted);
    return power * vec_polynomial(rest, inverse_factorials, BY_CARRIER(4, 8));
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
    /* Converts the exponent field to floating point by placing it in the fraction of
     * 2^FRACTION_BITS. */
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
