/* Between the carrier and the types in which data is stored or sent. */
#include "kernels/array.h"

#include <assert.h>

#include "kernels/simd/round.h"
#include "kernels/storage.h"

typedef union {
    float value;
    uint32_t bits;
} float_bits;

/* A float16 with its fields where a float has them is this factor too small, subnormals too. */
static const float float16_rebias = 0x1p112f;
enum { FLOAT16_SIGN = 0x8000, FLOAT16_INFINITY = 0x7c00, FLOAT16_SHIFT = 13 };

INLINE float unpack_float16(uint16_t half) {
    uint32_t size = half & ~(uint32_t)FLOAT16_SIGN;
    float_bits x = {.bits = size << FLOAT16_SHIFT};
    x.value *= float16_rebias;
    x.bits |= size >= FLOAT16_INFINITY ? (float_bits){INFINITY}.bits : 0;
    x.bits |= (uint32_t)(half & FLOAT16_SIGN) << 16;
    return x.value;
}

/* Of a value that float16 holds. The mask makes infinities and NaNs come out right. */
INLINE uint16_t pack_float16(float value) {
    uint32_t bits = (float_bits){value / float16_rebias}.bits;
    return (uint16_t)((bits >> 16 & FLOAT16_SIGN) | (bits >> FLOAT16_SHIFT & (FLOAT16_SIGN - 1)));
}

INLINE float unpack_bfloat16(uint16_t half) {
    return (float_bits){.bits = (uint32_t)half << 16}.value;
}

INLINE uint16_t pack_bfloat16(float value) {
    return (uint16_t)((float_bits){value}.bits >> 16);
}

static void unpack(podsim_dtype dtype, int64_t count, const void *restrict stored, real scale,
                   real offset, real *restrict out) {
    switch (dtype) {
#define UNPACK_WITH(name, type, convert)                                                           \
    case name:                                                                                     \
        for (int64_t i = 0; i < count; i++)                                                        \
            out[i] = (real)convert(((const type *)stored)[i]) * scale + offset;                    \
        break;
#define CAST(name, type) UNPACK_WITH(name, type, )
        UNPACK_WITH(PODSIM_FLOAT16, uint16_t, unpack_float16)
        UNPACK_WITH(PODSIM_BFLOAT16, uint16_t, unpack_bfloat16)
        CAST(PODSIM_FLOAT32, float)
        CAST(PODSIM_FLOAT64, double)
        PODSIM_INTEGER_TYPES(CAST)
    default: assert(false && "a real type");
    }
}

KERNEL(void, podsim_array_load,
       (podsim_dtype dtype, int64_t count, const void *stored, double scale, double offset,
        void *out),
       (dtype, count, stored, scale, offset, out)) {
    /* Adding -0 changes nothing, whereas +0 would change -0. */
    unpack(dtype, count, stored, (real)scale, (real)(offset == 0 ? -0.0 : offset), out);
}

INLINE void pack_halves(podsim_dtype dtype, uint16_t pack(float), int64_t count, const real *x,
                        uint16_t *stored) {
    FOR_VECTORS (at, lanes, count) {
        vec rounded = vec_round(vec_load(x, at, lanes), dtype);
        uint16_t halves[WIDTH];
        for (int i = 0; i < WIDTH; i++) halves[i] = pack((float)rounded[i]);
        if (lanes == WIDTH)
            memcpy(stored + at, halves, sizeof halves);
        else
            memcpy(stored + at, halves, (size_t)lanes * sizeof *halves);
    }
}

KERNEL(void, podsim_array_store, (podsim_dtype dtype, int64_t count, const void *x, void *stored),
       (dtype, count, x, stored)) {
    const real *values = x;
    if (dtype == PODSIM_FLOAT16)
        pack_halves(PODSIM_FLOAT16, pack_float16, count, values, stored);
    else if (dtype == PODSIM_BFLOAT16)
        pack_halves(PODSIM_BFLOAT16, pack_bfloat16, count, values, stored);
    else if (dtype == PODSIM_FLOAT32)
        for (int64_t i = 0; i < count; i++) ((float *)stored)[i] = (float)values[i];
    else
        for (int64_t i = 0; i < count; i++) ((double *)stored)[i] = values[i];
}
