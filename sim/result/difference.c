#include "sim/result/difference.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* A long double holds every 64-bit integer exactly. A complex value is two parts. */
static long double part_at(podsim_dtype dtype, const void *values, int64_t index) {
    switch (dtype) {
    case PODSIM_FLOAT32:
    case PODSIM_COMPLEX64: return ((const float *)values)[index];
    case PODSIM_FLOAT64:
    case PODSIM_COMPLEX128: return ((const double *)values)[index];
    case PODSIM_INT8: return ((const int8_t *)values)[index];
    case PODSIM_INT16: return ((const int16_t *)values)[index];
    case PODSIM_INT32: return ((const int32_t *)values)[index];
    case PODSIM_INT64: return ((const int64_t *)values)[index];
    case PODSIM_UINT8: return ((const uint8_t *)values)[index];
    case PODSIM_UINT16: return ((const uint16_t *)values)[index];
    case PODSIM_UINT32: return ((const uint32_t *)values)[index];
    case PODSIM_UINT64: return ((const uint64_t *)values)[index];
    case PODSIM_FLOAT16:
    case PODSIM_BFLOAT16: break;
    }
    assert(!"16-bit values are compared in their carrier");
    return NAN;
}

/* 0 if the two agree. */
static double gap_between(const podsim_difference *difference, long double a, long double b) {
    if (a == b || (isnan(a) && isnan(b))) return 0;
    if (!isfinite(a) || !isfinite(b)) return INFINITY;
    long double gap = fabsl(a - b), size = PODSIM_MAX(fabsl(a), fabsl(b));
    bool close = gap <= difference->absolute_tolerance + difference->relative_tolerance * size;
    return close ? 0 : (double)gap;
}

void podsim_difference_add(podsim_difference *difference, podsim_dtype dtype, const void *a,
                           const void *b, int64_t count) {
    int parts = podsim_dtype_is_complex(dtype) ? 2 : 1;
    bool same_bits = count == 0 || memcmp(a, b, (size_t)count * podsim_dtype_bytes(dtype)) == 0;
    for (int64_t i = 0; i < count && !same_bits; i++) {
        podsim_difference_at here = {.offset = difference->compared + i};
        for (int64_t part = i * parts; part < (i + 1) * parts; part++) {
            long double left = part_at(dtype, a, part), right = part_at(dtype, b, part);
            double gap = gap_between(difference, left, right);
            if (gap > here.gap)
                here = (podsim_difference_at){here.offset, (double)left, (double)right, gap};
        }
        if (here.gap == 0) continue;
        if (difference->differing++ == 0) difference->first = here;
        if (here.gap > difference->largest.gap) difference->largest = here;
    }
    difference->compared += count;
}

podsim_difference_text podsim_difference_format(const podsim_difference *difference,
                                                const podsim_h5_shape *shape) {
    const podsim_difference_at *first = &difference->first, *largest = &difference->largest;
    podsim_difference_text out = {"no value differs"};
    if (difference->differing == 0) return out;
    if (difference->compared == 1) {
        snprintf(out.text, sizeof out.text, "%.9g and %.9g differ by %.3g", first->a, first->b,
                 first->gap);
        return out;
    }
    snprintf(out.text, sizeof out.text,
             "%" PRId64 " of %" PRId64 " values %s, first at %s (%.9g and %.9g), by at most %.3g "
             "at %s",
             difference->differing, difference->compared,
             difference->differing == 1 ? "differs" : "differ",
             podsim_h5_shape_format_index(shape, first->offset).text, first->a, first->b,
             largest->gap, podsim_h5_shape_format_index(shape, largest->offset).text);
    return out;
}
