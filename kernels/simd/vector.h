/* One register of carrier values. C's operators work on it lane by lane; this header adds the rest,
 * and with round.h holds all that is particular to an instruction set. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include <podsim/internal/integer.h>

#include "kernels/simd/variant.h"

#if PODSIM_VECTOR_BYTES == 64
#include <immintrin.h>
#define X86(operation) PASTE(_mm512_##operation, BY_CARRIER(_ps, _pd))
#elif PODSIM_VECTOR_BYTES == 32
#include <immintrin.h>
#define X86(operation) PASTE(_mm256_##operation, BY_CARRIER(_ps, _pd))
#endif

#define VECTOR_OF(type) type __attribute__((vector_size(PODSIM_VECTOR_BYTES)))
typedef VECTOR_OF(real) vec;
typedef VECTOR_OF(real_bits) vec_bits;
typedef VECTOR_OF(real_int) vec_mask; /* What a comparison gives: all ones, or zero. */
typedef VECTOR_OF(double) vec_wide;
typedef vec __attribute__((aligned(sizeof(real)))) vec_unaligned;

enum {
    LINE_LANES = 64 / sizeof(real),  /* A cache line, and the widest vector of any build. */
    MOST_LANES = 64 / sizeof(float), /* In either carrier, for sizes that all builds share. */
    WIDTH = sizeof(vec) / sizeof(real),
    WIDE_WIDTH = sizeof(vec_wide) / sizeof(double),
    WIDE_PARTS = WIDTH / WIDE_WIDTH /* A vec widens into this many vec_wide. */
};

/* Steps `at` through [0, count) a vector at a time; `lanes` is WIDTH but for a short last one. */
#define FOR_VECTORS(at, lanes, count)                                                              \
    for (int64_t at = 0, lanes, at##_end = (count);                                                \
         (lanes) = __builtin_expect(at##_end - (at) >= WIDTH, 1) ? WIDTH : at##_end - (at),        \
                 (lanes) > 0;                                                                      \
         (at) += WIDTH)

/* The same for one call, which is compiled twice so that whole vectors test no lanes. */
#define EACH_VECTOR(at, lanes, count, call)                                                        \
    do {                                                                                           \
        int64_t at = 0;                                                                            \
        int64_t lanes = WIDTH;                                                                     \
        for (; (at) + WIDTH <= (count); (at) += WIDTH) (call);                                     \
        (lanes) = (count) % WIDTH;                                                                 \
        if ((lanes) > 0) (call);                                                                   \
    } while (0)

INLINE vec vec_splat(real value) {
    return value - (vec){0};
}

INLINE vec_mask vec_lane_numbers(void) {
    vec_mask index;
    FOR_UNROLLED (i, WIDTH) index[i] = (real_int)i;
    return index;
}

INLINE vec_mask vec_first_lanes(int64_t lanes) {
    return vec_lane_numbers() < (real_int)lanes;
}

/* Reads base[at] and the `lanes` - 1 values after it, and no others. The rest of the vector is 0.
 */
INLINE vec vec_load_masked(const void *base, int64_t at, int64_t lanes) {
    const real *from = (const real *)base + at;
#if PODSIM_VECTOR_BYTES == 64
    return X86(maskz_loadu)((BY_CARRIER(__mmask16, __mmask8))((1 << lanes) - 1), from);
#elif PODSIM_VECTOR_BYTES == 32
    return X86(maskload)(from, (__m256i)vec_first_lanes(lanes));
#else
    vec v = {0};
    FOR_UNROLLED (i, WIDTH) v[i] = i < lanes ? from[i] : 0;
    return v;
#endif
}

INLINE void vec_store_masked(void *base, int64_t at, int64_t lanes, vec v) {
    real *to = (real *)base + at;
#if PODSIM_VECTOR_BYTES == 64
    X86(mask_storeu)(to, (BY_CARRIER(__mmask16, __mmask8))((1 << lanes) - 1), v);
#elif PODSIM_VECTOR_BYTES == 32
    X86(maskstore)(to, (__m256i)vec_first_lanes(lanes), v);
#else
    FOR_UNROLLED (i, WIDTH)
        if (i < lanes) to[i] = v[i];
#endif
}

/* The same two, faster where the vector is usually whole. */
INLINE vec vec_load(const void *base, int64_t at, int64_t lanes) {
    if (lanes == WIDTH) return *(const vec_unaligned *)((const real *)base + at);
    return vec_load_masked(base, at, lanes);
}

INLINE void vec_store(void *base, int64_t at, int64_t lanes, vec v) {
    if (lanes == WIDTH)
        *(vec_unaligned *)((real *)base + at) = v;
    else
        vec_store_masked(base, at, lanes, v);
}

/* An output this large will not stay in cache, so reading its old lines into it is wasted. */
enum { STREAMED_COUNT = (32 << 20) / sizeof(real) };

/* How many values lie before the first address that suits vec_stream. */
INLINE int64_t count_before_aligned(const real *values) {
    return (int64_t)(-(uintptr_t)values % sizeof(vec) / sizeof(real));
}

/* As vec_store, but past the caches. A whole vector's address must be a multiple of its size. */
INLINE void vec_stream(real *base, int64_t at, int64_t lanes, vec v) {
#ifdef X86
    if (lanes == WIDTH) {
        X86(stream)(base + at, v);
        return;
    }
#endif
    vec_store(base, at, lanes, v);
}

/* Orders streamed stores before later ones, as other threads and processes expect. */
INLINE void end_streaming(void) {
#ifdef X86
    _mm_sfence();
#endif
}

/* &base[at], which may lie past the array's end. */
INLINE const real *address_of(const void *base, int64_t at) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not be moved out of its array. */
    return (const real *)((uintptr_t)base + (size_t)at * sizeof(real));
}

/* Into the second-level cache. */
INLINE void prefetch(const void *base, int64_t at) {
    __builtin_prefetch(address_of(base, at), 0, 2);
}

/* a * b + c, rounded once. */
INLINE vec vec_fma(vec a, vec b, vec c) {
#ifdef X86
    return X86(fmadd)(a, b, c);
#else
    for (int i = 0; i < WIDTH; i++) c[i] = BY_CARRIER(fmaf, fma)(a[i], b[i], c[i]);
    return c;
#endif
}

INLINE vec vec_sqrt(vec v) {
#ifdef X86
    return X86(sqrt)(v);
#else
    for (int i = 0; i < WIDTH; i++) v[i] = BY_CARRIER(sqrtf, sqrt)(v[i]);
    return v;
#endif
}

/* In 32-bit words for either carrier: GCC 12 can crash on a 64-bit select, which SSE2 lacks. */
INLINE vec vec_select(vec_mask mask, vec yes, vec no) {
    typedef VECTOR_OF(int32_t) words;
    return (vec)(((words)mask & (words)yes) | (~(words)mask & (words)no));
}

/* Zeros in place of the lanes past the first `lanes`. */
INLINE vec vec_pad(vec v, int64_t lanes) {
    return lanes == WIDTH ? v : vec_select(vec_first_lanes(lanes), v, vec_splat(0));
}

/* a > b ? a : b, so b wherever either is NaN. */
INLINE vec vec_max(vec a, vec b) {
#ifdef X86
    return X86(max)(a, b);
#else
    return vec_select(a > b, a, b);
#endif
}

INLINE vec_mask vec_is_nan(vec v) {
    return v != v; /* NOLINT(misc-redundant-expression): this is the test. */
}

INLINE vec vec_max_or_nan(vec a, vec b) {
    return vec_select(vec_is_nan(a), a, vec_max(a, b));
}

INLINE vec vec_abs(vec v) {
    return (vec)((vec_bits)v & ~(vec_bits)vec_splat((real)-0.0));
}

/* `magnitude` is not negative. */
INLINE vec vec_with_sign(vec magnitude, vec sign) {
    return (vec)((vec_bits)magnitude | ((vec_bits)sign & (vec_bits)vec_splat((real)-0.0)));
}

/* Lane i of the result is lane index[i] % (2 * WIDTH) of a and b laid end to end. */
INLINE vec vec_shuffle(vec a, vec b, vec_mask index) {
#ifdef __clang__
    vec v;
    FOR_UNROLLED (i, WIDTH) v[i] = (index[i] & WIDTH ? b : a)[index[i] & (WIDTH - 1)];
    return v;
#else
    return __builtin_shuffle(a, b, index);
#endif
}

/* Swaps lanes i and i ^ distance. */
INLINE vec vec_swap(vec v, int distance) {
    return vec_shuffle(v, v, vec_lane_numbers() ^ distance);
}

/* The sum, and the maximum, of the lanes, in every lane. The sum folds in halves. */
INLINE vec vec_fold_sum(vec v) {
    UNROLLED
    for (int half = WIDTH / 2; half > 0; half /= 2) v += vec_swap(v, half);
    return v;
}

INLINE vec vec_fold_max(vec v) {
    UNROLLED
    for (int half = WIDTH / 2; half > 0; half /= 2) v = vec_max(v, vec_swap(v, half));
    return v;
}

/* Lanes part * WIDE_WIDTH and on, as doubles. */
INLINE vec_wide vec_widen(vec v, int64_t part) {
#if PODSIM_CARRIER_BITS == 32 && PODSIM_VECTOR_BYTES == 64
    return _mm512_cvtps_pd(part ? _mm512_extractf32x8_ps(v, 1) : _mm512_castps512_ps256(v));
#elif PODSIM_CARRIER_BITS == 32 && PODSIM_VECTOR_BYTES == 32
    return _mm256_cvtps_pd(part ? _mm256_extractf128_ps(v, 1) : _mm256_castps256_ps128(v));
#else
    vec_wide wide;
    FOR_UNROLLED (i, WIDE_WIDTH) wide[i] = v[part * WIDE_WIDTH + i];
    return wide;
#endif
}

/* A value minus itself is +0 if it is finite, and NaN if not. Marks are combined with `|`. */
INLINE vec_bits vec_mark_not_finite(vec v) {
    return (vec_bits)(v - v); /* NOLINT(misc-redundant-expression): see above. */
}

INLINE bool vec_any_marked(vec_bits marks) {
    return vec_fold_sum((vec)marks)[0] != 0;
}
