#include "kernels/simd/transpose.h"

#include "kernels/array.h"

/* Interleaving the first half of the rows with the second, log2(WIDTH) times, transposes them. */
INLINE void transpose_square(vec rows[WIDTH]) {
    const vec_mask lane = vec_lane_numbers(), low = (lane >> 1) + (lane & 1) * WIDTH;
    UNROLLED
    for (int done = 1; done < WIDTH; done *= 2) {
        vec mixed[WIDTH];
        FOR_UNROLLED (i, WIDTH)
            mixed[i] = vec_shuffle(rows[i / 2], rows[(i + WIDTH) / 2],
                                   low + (real_int)(i % 2 * WIDTH / 2));
        FOR_UNROLLED (i, WIDTH) rows[i] = mixed[i];
    }
}

void VARIANT(podsim_transpose)(int64_t rows, int64_t columns, const real *x, int64_t x_stride,
                               real *out, int64_t out_stride) {
    FOR_VECTORS (row, height, rows) {
        FOR_VECTORS (column, width, columns) {
            vec square[WIDTH];
            FOR_UNROLLED (i, WIDTH)
                square[i] = i < height ? vec_load_masked(x, (row + i) * x_stride + column, width)
                                       : (vec){0};
            transpose_square(square);
            FOR_UNROLLED (i, WIDTH)
                if (i < width) vec_store(out, (column + i) * out_stride + row, height, square[i]);
        }
    }
}

KERNEL(void, podsim_array_transpose,
       (int64_t batches, int64_t rows, int64_t columns, const void *x, void *out),
       (batches, rows, columns, x, out)) {
    for (int64_t at = 0; at < batches * rows * columns; at += rows * columns)
        VARIANT(podsim_transpose)
        (rows, columns, (const real *)x + at, columns, (real *)out + at, rows);
}
