/* The transforms of F(4x4, 3x3), on a vector of channels at a time.
 *
 * A polynomial is evaluated at the six points 0, A, -A, B, -B and infinity. With these A and B the
 * rounding error is a few times that of a direct sum, and several times less than with the usual 1
 * and 2. In Lavin and Gray's letters, y = At ((G g) * (Bt d)). */
#pragma once

#include "kernels/simd/vector.h"

enum { POINTS = 6 };

#define A 0.625
#define B 1.5
/* The reciprocals of the Lagrange denominators at 0, at A or -A, and at B or -B. */
#define AT_0 (1 / (A * A * B * B))
#define AT_A (1 / (2 * A * A * (A * A - B * B)))
#define AT_B (1 / (2 * B * B * (B * B - A * A)))

typedef enum {
    INPUT_TO_POINTS,  /* Bt */
    KERNEL_TO_POINTS, /* G */
    OUTPUT_TO_POINTS, /* A, for the gradient of the next */
    POINTS_TO_OUTPUT, /* At */
    POINTS_TO_KERNEL  /* Gt */
} transform;

INLINE int length_before(transform kind) {
    return kind == KERNEL_TO_POINTS ? 3 : kind == OUTPUT_TO_POINTS ? 4 : POINTS;
}

INLINE int length_after(transform kind) {
    return kind == POINTS_TO_KERNEL ? 3 : kind == POINTS_TO_OUTPUT ? 4 : POINTS;
}

INLINE vec times_plus(double factor, vec scaled, vec added) {
    return vec_fma(vec_splat((real)factor), scaled, added);
}

/* The values at a point and at its negative, from the even and the odd part. */
INLINE void at_both_signs(double point, vec even, vec odd, vec *out) {
    out[0] = times_plus(point, odd, even);
    out[1] = times_plus(-point, odd, even);
}

INLINE void transform_line(transform kind, const vec in[POINTS], vec out[POINTS]) {
    switch (kind) {
    case INPUT_TO_POINTS:
        out[0] = times_plus(A * A * B * B, in[0], times_plus(-A * A - B * B, in[2], in[4]));
        at_both_signs(A, times_plus(-B * B, in[2], in[4]), times_plus(-B * B, in[1], in[3]),
                      &out[1]);
        at_both_signs(B, times_plus(-A * A, in[2], in[4]), times_plus(-A * A, in[1], in[3]),
                      &out[3]);
        out[5] = times_plus(A * A * B * B, in[1], times_plus(-A * A - B * B, in[3], in[5]));
        break;
    case KERNEL_TO_POINTS:
        out[0] = in[0] * (real)AT_0;
        at_both_signs(A * AT_A, times_plus(A * A, in[2], in[0]) * (real)AT_A, in[1], &out[1]);
        at_both_signs(B * AT_B, times_plus(B * B, in[2], in[0]) * (real)AT_B, in[1], &out[3]);
        out[5] = in[2];
        break;
    case OUTPUT_TO_POINTS:
        out[0] = in[0];
        at_both_signs(A, times_plus(A * A, in[2], in[0]), times_plus(A * A, in[3], in[1]), &out[1]);
        at_both_signs(B, times_plus(B * B, in[2], in[0]), times_plus(B * B, in[3], in[1]), &out[3]);
        out[5] = in[3];
        break;
    case POINTS_TO_OUTPUT: {
        vec even_a = in[1] + in[2], odd_a = in[1] - in[2];
        vec even_b = in[3] + in[4], odd_b = in[3] - in[4];
        out[0] = in[0] + even_a + even_b;
        out[1] = times_plus(A, odd_a, odd_b * (real)B);
        out[2] = times_plus(A * A, even_a, even_b * (real)(B * B));
        out[3] = times_plus(A * A * A, odd_a, times_plus(B * B * B, odd_b, in[5]));
        break;
    }
    case POINTS_TO_KERNEL: {
        vec even_a = (in[1] + in[2]) * (real)AT_A, even_b = (in[3] + in[4]) * (real)AT_B;
        out[0] = times_plus(AT_0, in[0], even_a + even_b);
        out[1] = times_plus(A * AT_A, in[1] - in[2], (in[3] - in[4]) * (real)(B * AT_B));
        out[2] = times_plus(A * A, even_a, times_plus(B * B, even_b, in[5]));
    }
    }
}

#undef A
#undef B

/* A square of vectors in an array. What lies outside its rows and columns reads as zero, and is not
 * written. */
typedef struct {
    int64_t at, row_stride, column_stride;
    unsigned rows, columns; /* A bit for each. */
} square;

enum { WHOLE = (1 << POINTS) - 1 };

/* Hides where an address came from. Otherwise GCC works out all 72 of a transform before the loop
 * over channels, and keeps them on the stack. */
INLINE real *step(const real *address, int64_t stride) {
    real *next = (real *)address_of(address, stride);
    __asm__("" : "+r"(next));
    return next;
}

/* Transforms the columns of a square, and then its rows. */
INLINE void transform_square(transform kind, const real *in, square from, real *out, square to,
                             int64_t lanes) {
    vec half[POINTS][POINTS], line[POINTS], result[POINTS];
    in = step(in, from.at);
    FOR_UNROLLED (column, length_before(kind)) {
        const unsigned rows = from.columns >> column & 1 ? from.rows : 0;
        const real *at = in;
        FOR_UNROLLED (row, length_before(kind)) {
            line[row] =
                __builtin_expect(rows >> row & 1, 1) ? vec_load(at, 0, lanes) : vec_splat(0);
            at = step(at, from.row_stride);
        }
        transform_line(kind, line, result);
        FOR_UNROLLED (row, length_after(kind)) half[row][column] = result[row];
        in = step(in, from.column_stride);
    }
    out = step(out, to.at);
    FOR_UNROLLED (row, length_after(kind)) {
        const unsigned columns = to.rows >> row & 1 ? to.columns : 0;
        real *at = out;
        transform_line(kind, half[row], result);
        FOR_UNROLLED (column, length_after(kind)) {
            if (__builtin_expect(columns >> column & 1, 1)) vec_store(at, 0, lanes, result[column]);
            at = step(at, to.column_stride);
        }
        out = step(out, to.row_stride);
    }
}

/* The same for `count` channels, which lie side by side in both arrays. */
INLINE void transform_channels(transform kind, int64_t count, const real *in, square from,
                               real *out, square to) {
    EACH_VECTOR(at, lanes, count, transform_square(kind, in + at, from, out + at, to, lanes));
}
