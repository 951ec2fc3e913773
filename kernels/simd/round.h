/* Rounding a vector to a narrower floating type, whose values then stay in the carrier. */
#pragma once

#include <float.h>

#include "kernels/simd/vector.h"

/* To nearest, ties to even, as if exponents had no bounds. Wrong for a NaN. */
INLINE vec vec_round_fraction(vec x, int kept_bits) {
    const int dropped = FRACTION_BITS - kept_bits;
    const real_bits unit = (real_bits)1 << dropped;
    vec_bits bits = (vec_bits)x;
    return (vec)((bits + (unit / 2 - 1) + ((bits >> dropped) & 1)) & ~(unit - 1));
}

/* To a format given by its fraction bits and its range of normal values. */
INLINE vec vec_round_format(vec x, int kept_bits, real least, real most, bool has_subnormals) {
    /* Adding this leaves just the bits that a subnormal of the format has. */
    const real shifter = least * (real)((real_bits)1 << (FRACTION_BITS - kept_bits));
    vec size = vec_abs(x);
    vec tiny = has_subnormals ? (size + shifter) - shifter : vec_splat(0);
    vec rounded = vec_select(size < least, tiny, vec_round_fraction(size, kept_bits));
    rounded = vec_select(rounded > most, vec_splat(INFINITY), rounded);
    return vec_select(vec_is_nan(x), vec_splat(NAN), vec_with_sign(rounded, x));
}

INLINE vec vec_round_float16(vec x) {
#if PODSIM_CARRIER_BITS == 32 && PODSIM_VECTOR_BYTES == 64
    return _mm512_cvtph_ps(_mm512_maskz_cvtps_ph(0xffff, x, _MM_FROUND_TO_NEAREST_INT));
#elif PODSIM_CARRIER_BITS == 32 && PODSIM_VECTOR_BYTES == 32
    return _mm256_cvtph_ps(_mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
#else
    return vec_round_format(x, 10, 0x1p-14f, 65504, true);
#endif
}

INLINE vec vec_round_bfloat16(vec x) {
#if PODSIM_CARRIER_BITS == 32 && PODSIM_VECTOR_BYTES == 64
    enum { NANS = 0x81, SUBNORMALS = 0x20 }; /* Classes of VFPCLASSPS. */
    vec rounded = vec_round_fraction(x, 7);
    if (__builtin_expect(!_mm512_fpclass_ps_mask(x, NANS | SUBNORMALS), 1)) return rounded;
#endif
    return vec_round_format(x, 7, FLT_MIN, 0x1.fep127f, false);
}

/* Not by casting to float and back, which GCC 12 wrongly drops once it has vectorized it. */
INLINE vec vec_round_float32(vec x) {
    return BY_CARRIER(x, vec_round_format(x, FLT_MANT_DIG - 1, FLT_MIN, FLT_MAX, true));
}

/* Whether rounding to the floating type `dtype` can change a carrier value. */
INLINE bool is_narrowing(podsim_dtype dtype) {
    return dtype != CARRIER && dtype != PODSIM_FLOAT64;
}

INLINE vec vec_round(vec x, podsim_dtype dtype) {
    if (!is_narrowing(dtype)) return x;
    if (dtype == PODSIM_FLOAT32) return vec_round_float32(x);
    return dtype == PODSIM_BFLOAT16 ? vec_round_bfloat16(x) : vec_round_float16(x);
}
