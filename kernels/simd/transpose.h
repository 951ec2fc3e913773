/* Transposing a matrix that is part of a larger one. */
#pragma once

#include "kernels/simd/vector.h"

/* out[column][row] = x[row][column]; the strides count values from one row to the next. */
void VARIANT(podsim_transpose)(int64_t rows, int64_t columns, const real *x, int64_t x_stride,
                               real *out, int64_t out_stride);
