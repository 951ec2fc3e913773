/* Biases, ReLU, dropout and global average pooling. */
#include "kernels/layers.h"

#include "kernels/simd/columns.h"

KERNEL(void, podsim_bias_add,
       (int64_t rows, int64_t columns, const void *x, const void *bias, void *y),
       (rows, columns, x, bias, y)) {
    const lines all = lines_of(rows, columns);
    real room[LINE_CAPACITY];
    const real *biases = lines_repeat(all, bias, room);
    FOR_LINE_VECTORS (start, place, lanes, all)
        vec_store(y, start + place, lanes,
                  vec_load(x, start + place, lanes) + vec_load(biases, place, lanes));
}

static void scaled_column_sums(int64_t rows, int64_t columns, const real *x, double factor,
                               real *sums) {
    column_strip strip;
    for (int64_t first = 0; first < columns; first += STRIP_COLUMNS) {
        strip_sum(SUM_VALUES, (column_terms){rows, columns, .x = x}, first, &strip);
        for (int64_t i = 0; i < strip.count; i++)
            sums[first + i] = (real)(strip.first.values[i] * factor);
    }
}

KERNEL(void, podsim_column_sums, (int64_t rows, int64_t columns, const void *x, void *sums),
       (rows, columns, x, sums)) {
    scaled_column_sums(rows, columns, x, 1, sums);
}

KERNEL(void, podsim_relu, (int64_t count, const void *x, void *y), (count, x, y)) {
    FOR_VECTORS (at, lanes, count)
        vec_store(y, at, lanes, vec_max(vec_splat(0), vec_load(x, at, lanes)));
}

KERNEL(void, podsim_relu_backward, (int64_t count, const void *y, const void *dy, void *dx),
       (count, y, dy, dx)) {
    FOR_VECTORS (at, lanes, count)
        vec_store(dx, at, lanes,
                  vec_select(vec_load(y, at, lanes) > 0, vec_load(dy, at, lanes), vec_splat(0)));
}

KERNEL(void, podsim_dropout,
       (int64_t count, double rate, const void *draws, const void *x, void *y),
       (count, rate, draws, x, y)) {
    const real scale = (real)(1 / (1 - rate));
    FOR_VECTORS (at, lanes, count)
        vec_store(y, at, lanes,
                  vec_select(vec_load(draws, at, lanes) >= (real)rate,
                             vec_load(x, at, lanes) * scale, vec_splat(0)));
}

KERNEL(void, podsim_global_average_pool,
       (int64_t images, int64_t pixels, int64_t channels, const void *x, void *y),
       (images, pixels, channels, x, y)) {
    for (int64_t image = 0; image < images; image++)
        scaled_column_sums(pixels, channels, (const real *)x + image * pixels * channels,
                           1 / (double)pixels, (real *)y + image * channels);
}

KERNEL(void, podsim_global_average_pool_backward,
       (int64_t images, int64_t pixels, int64_t channels, const void *dy, void *dx),
       (images, pixels, channels, dy, dx)) {
    const lines all = lines_of(pixels, channels);
    const real share = 1 / (real)pixels;
    real room[LINE_CAPACITY];
    for (int64_t image = 0; image < images; image++) {
        const real *slopes = lines_repeat(all, (const real *)dy + image * channels, room);
        FOR_LINE_VECTORS (start, place, lanes, all)
            vec_store(dx, image * all.count + start + place, lanes,
                      vec_load(slopes, place, lanes) * share);
    }
}
