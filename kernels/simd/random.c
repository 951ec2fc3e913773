#include "kernels/random.h"

#include <Random123/philox.h>

#include "kernels/simd/elementary.h"

INLINE philox4x32_ctr_t philox_at(podsim_random random, uint64_t counter) {
    const philox4x32_key_t key = {{(uint32_t)random.seed, (uint32_t)(random.seed >> 32)}};
    const philox4x32_ctr_t words = {{(uint32_t)counter, (uint32_t)(counter >> 32),
                                     (uint32_t)random.stream, (uint32_t)(random.stream >> 32)}};
    return philox4x32(words, key);
}

#if IS_FIRST_BUILD
/* The bias is below bound / 2^64. */
int64_t podsim_random_below(podsim_random random, uint64_t position, int64_t bound) {
    const philox4x32_ctr_t words = philox_at(random, position);
    return (int64_t)(((uint64_t)words.v[1] << 32 | words.v[0]) % (uint64_t)bound);
}
#endif

/* Draws are made a batch at a time: word w of the batch's counter c is draw w * COUNTERS + c. */
enum { COUNTERS = 16, WORDS = 4, BATCH = WORDS * COUNTERS, HALF_BATCH = BATCH / 2 };

/* Odd multiples of 2^-24 in (0, 1), which either carrier holds exactly. */
INLINE void draw_units(podsim_random random, int64_t batch, real units[BATCH]) {
    uint32_t words[BATCH];
    for (int64_t c = 0; c < COUNTERS; c++) {
        const philox4x32_ctr_t drawn = philox_at(random, (uint64_t)(batch * COUNTERS + c));
        FOR_UNROLLED (w, WORDS) words[w * COUNTERS + c] = drawn.v[w];
    }
    for (int i = 0; i < BATCH; i++) units[i] = (real)(int32_t)(words[i] >> 8 | 1) * 0x1p-24f;
}

/* Box and Muller's method. The magnitude of `turn` gives an angle on a half circle, and its sign
 * picks the half. */
INLINE void make_normal(real draws[BATCH]) {
    FOR_VECTORS (at, lanes, HALF_BATCH) {
        vec radius = vec_sqrt(2 * vec_log_from_one(1 / vec_load(draws, at, lanes)));
        vec turn = 2 * vec_load(draws, HALF_BATCH + at, lanes) - 1;
        vec angle = (vec_abs(turn) - (real)0.5) * (real)M_PI;
        vec cosine = vec_sin_quarter((real)M_PI_2 - vec_abs(angle));
        vec_store(draws, at, lanes, radius * vec_sin_quarter(angle));
        vec_store(draws, HALF_BATCH + at, lanes, vec_with_sign(radius, turn) * cosine);
    }
}

static void fill(podsim_random random, podsim_range range, bool normal, real scale, real offset,
                 real *out) {
    for (int64_t next = range.begin, taken; next < range.end; next += taken, out += taken) {
        real draws[BATCH];
        draw_units(random, next / BATCH, draws);
        if (normal) make_normal(draws);
        taken = PODSIM_MIN(BATCH - next % BATCH, range.end - next);
        FOR_VECTORS (at, lanes, taken)
            vec_store(out, at, lanes, vec_load(draws, next % BATCH + at, lanes) * scale + offset);
    }
}

KERNEL(void, podsim_random_uniform,
       (podsim_random random, int64_t first, int64_t count, double low, double high, void *out),
       (random, first, count, low, high, out)) {
    fill(random, (podsim_range){first, first + count}, false, (real)(high - low), (real)low, out);
}

KERNEL(void, podsim_random_normal,
       (podsim_random random, int64_t first, int64_t count, double mean, double deviation,
        void *out),
       (random, first, count, mean, deviation, out)) {
    fill(random, (podsim_range){first, first + count}, true, (real)deviation, (real)mean, out);
}
