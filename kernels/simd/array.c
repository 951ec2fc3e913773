#include "kernels/array.h"

#include "kernels/simd/round.h"

KERNEL(void, podsim_array_round, (podsim_dtype dtype, int64_t count, const void *x, void *out),
       (dtype, count, x, out)) {
    if (!is_narrowing(dtype) && out == x) return;
    FOR_VECTORS (at, lanes, count)
        vec_store(out, at, lanes, vec_round(vec_load(x, at, lanes), dtype));
}

KERNEL(bool, podsim_array_is_finite, (int64_t count, const void *x), (count, x)) {
    vec_bits marks = {0};
    FOR_VECTORS (at, lanes, count) marks |= vec_mark_not_finite(vec_load(x, at, lanes));
    return !vec_any_marked(marks);
}

KERNEL(void, podsim_array_fill, (int64_t count, double value, void *out), (count, value, out)) {
    FOR_VECTORS (at, lanes, count) vec_store(out, at, lanes, vec_splat((real)value));
}

KERNEL(void, podsim_array_scale, (int64_t count, double factor, const void *x, void *out),
       (count, factor, x, out)) {
    FOR_VECTORS (at, lanes, count) vec_store(out, at, lanes, vec_load(x, at, lanes) * (real)factor);
}

KERNEL(void, podsim_array_add, (int64_t count, const void *a, const void *b, void *out),
       (count, a, b, out)) {
    FOR_VECTORS (at, lanes, count)
        vec_store(out, at, lanes, vec_load(a, at, lanes) + vec_load(b, at, lanes));
}
