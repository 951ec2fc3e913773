/* Max pooling, a vector of channels at a time. */
#include "kernels/layers.h"

#include "kernels/simd/vector.h"

/* The part of one window that lies on its image, as offsets into x. */
typedef struct {
    int64_t first, height, width;
    int64_t row_stride, pixel_stride;
} patch;

INLINE podsim_range covered(podsim_window_axis axis, int64_t position) {
    int64_t begin = position * axis.stride - axis.padding;
    return (podsim_range){PODSIM_MAX(begin, 0), PODSIM_MIN(begin + axis.size, axis.input)};
}

INLINE patch patch_at(const podsim_window *window, int64_t row, int64_t column) {
    podsim_range rows = covered(window->height, row), columns = covered(window->width, column);
    int64_t pixel = rows.begin * window->width.input + columns.begin;
    return (patch){pixel * window->channels, podsim_range_length(rows),
                   podsim_range_length(columns), window->width.input * window->channels,
                   window->channels};
}

INLINE int64_t patch_offset(patch where, int64_t row, int64_t column) {
    return where.first + row * where.row_stride + column * where.pixel_stride;
}

INLINE vec patch_max(patch where, const real *x, int64_t lanes) {
    vec best = vec_splat(-INFINITY);
    for (int64_t row = 0; row < where.height; row++)
        for (int64_t column = 0; column < where.width; column++) {
            const int64_t at = patch_offset(where, row, column);
            prefetch(x, at + 2 * where.height * where.row_stride);
            best = vec_max_or_nan(vec_load(x, at, lanes), best);
        }
    return best;
}

INLINE void patch_route(patch where, const real *x, int64_t lanes, vec unspent, real *dx) {
    const vec best = patch_max(where, x, lanes);
    for (int64_t row = 0; row < where.height; row++) {
        for (int64_t column = 0; column < where.width; column++) {
            int64_t at = patch_offset(where, row, column);
            vec value = vec_load(x, at, lanes);
            vec_mask loses = (value != best) & ~vec_is_nan(value);
            vec_store(dx, at, lanes,
                      vec_load(dx, at, lanes) + vec_select(loses, vec_splat(0), unspent));
            unspent = vec_select(loses, unspent, vec_splat(0));
        }
    }
}

/* One image. Forward, `out` is y. Backward, it is dx, which starts at zero. */
INLINE void slide(podsim_window window, const real *x, bool backward, const real *dy, real *out) {
    int64_t pixel_at = 0;
    for (int64_t row = 0; row < window.height.output; row++) {
        for (int64_t column = 0; column < window.width.output; column++) {
            const patch where = patch_at(&window, row, column);
            FOR_VECTORS (c, lanes, window.channels) {
                if (backward)
                    patch_route(where, x + c, lanes, vec_load(dy, pixel_at + c, lanes), out + c);
                else
                    vec_store(out, pixel_at + c, lanes, patch_max(where, x + c, lanes));
            }
            pixel_at += window.channels;
        }
    }
}

INLINE int64_t input_count(const podsim_window *window) {
    return window->height.input * window->width.input * window->channels;
}

INLINE int64_t output_count(const podsim_window *window) {
    return window->height.output * window->width.output * window->channels;
}

KERNEL(void, podsim_max_pool, (const podsim_window *window, int64_t images, const void *x, void *y),
       (window, images, x, y)) {
    const int64_t inputs = input_count(window), outputs = output_count(window);
    for (int64_t i = 0; i < images; i++)
        slide(*window, (const real *)x + i * inputs, false, NULL, (real *)y + i * outputs);
}

KERNEL(void, podsim_max_pool_backward,
       (const podsim_window *window, int64_t images, const void *x, const void *dy, void *dx),
       (window, images, x, dy, dx)) {
    const int64_t inputs = input_count(window), outputs = output_count(window);
    for (int64_t i = 0; i < images; i++) {
        real *zeroed = memset((real *)dx + i * inputs, 0, (size_t)inputs * sizeof(real));
        slide(*window, (const real *)x + i * inputs, true, (const real *)dy + i * outputs, zeroed);
    }
}
