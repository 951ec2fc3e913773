#include "kernels/simd/transpose.h"

#include "kernels/array.h"

void transpose(int64_t rows, int64_t columns, const real *x, int64_t x_stride, real *out,
               int64_t out_stride) {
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
        transpose(rows, columns, (const real *)x + at, columns, (real *)out + at, rows);
}
