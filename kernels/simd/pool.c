/* Max and average pooling, a vector of channels at a time. */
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

INLINE vec patch_sum(patch where, const real *x, int64_t lanes) {
    vec sum = vec_splat(0);
    for (int64_t row = 0; row < where.height; row++)
        for (int64_t column = 0; column < where.width; column++)
            sum += vec_load(x, patch_offset(where, row, column), lanes);
    return sum;
}

INLINE void patch_spread(patch where, int64_t lanes, vec share, real *dx) {
    for (int64_t row = 0; row < where.height; row++)
        for (int64_t column = 0; column < where.width; column++) {
            int64_t at = patch_offset(where, row, column);
            vec_store(dx, at, lanes, vec_load(dx, at, lanes) + share);
        }
}

typedef enum { MAX, MAX_BACKWARD, MEAN, MEAN_BACKWARD } pooling;

/* One image. Forward, `out` is y. Backward, it is dx, which starts at zero. */
INLINE void slide(pooling kind, podsim_window window, bool counts_padding, const real *x,
                  const real *dy, real *out) {
    int64_t pixel_at = 0;
    for (int64_t row = 0; row < window.height.output; row++) {
        for (int64_t column = 0; column < window.width.output; column++) {
            const patch where = patch_at(&window, row, column);
            const real size = (real)(counts_padding ? window.height.size * window.width.size
                                                    : where.height * where.width);
            FOR_VECTORS (c, lanes, window.channels) {
                const int64_t at = pixel_at + c;
                if (kind == MAX) vec_store(out, at, lanes, patch_max(where, x + c, lanes));
                if (kind == MEAN) vec_store(out, at, lanes, patch_sum(where, x + c, lanes) / size);
                if (kind == MAX_BACKWARD)
                    patch_route(where, x + c, lanes, vec_load(dy, at, lanes), out + c);
                if (kind == MEAN_BACKWARD)
                    patch_spread(where, lanes, vec_load(dy, at, lanes) / size, out + c);
            }
            pixel_at += window.channels;
        }
    }
}

/* x or dy is NULL where the kind does not read it. */
INLINE void pool(pooling kind, const podsim_window *window, bool counts_padding, int64_t images,
                 const real *x, const real *dy, real *out) {
    const int64_t inputs = window->height.input * window->width.input * window->channels;
    const int64_t outputs = window->height.output * window->width.output * window->channels;
    const bool backward = kind == MAX_BACKWARD || kind == MEAN_BACKWARD;
    for (int64_t i = 0; i < images; i++, out += backward ? inputs : outputs) {
        if (backward) memset(out, 0, (size_t)inputs * sizeof *out);
        slide(kind, *window, counts_padding, kind == MEAN_BACKWARD ? NULL : x + i * inputs,
              backward ? dy + i * outputs : NULL, out);
    }
}

KERNEL(void, podsim_max_pool, (const podsim_window *window, int64_t images, const void *x, void *y),
       (window, images, x, y)) {
    pool(MAX, window, false, images, x, NULL, y);
}

KERNEL(void, podsim_max_pool_backward,
       (const podsim_window *window, int64_t images, const void *x, const void *dy, void *dx),
       (window, images, x, dy, dx)) {
    pool(MAX_BACKWARD, window, false, images, x, dy, dx);
}

KERNEL(void, podsim_average_pool,
       (const podsim_window *window, bool counts_padding, int64_t images, const void *x, void *y),
       (window, counts_padding, images, x, y)) {
    pool(MEAN, window, counts_padding, images, x, NULL, y);
}

KERNEL(void, podsim_average_pool_backward,
       (const podsim_window *window, bool counts_padding, int64_t images, const void *dy, void *dx),
       (window, counts_padding, images, dy, dx)) {
    pool(MEAN_BACKWARD, window, counts_padding, images, NULL, dy, dx);
}
