/* Transposing, a square of WIDTH vectors at a time. */
#pragma once

#include "kernels/simd/vector.h"

/* Shuffles are cheapest within a group of 16 bytes, or of whole groups. */
enum { GROUP_LANES = 16 / sizeof(real), GROUPS = WIDTH / GROUP_LANES };

/* Transposes every square of GROUP_LANES rows and lanes, by interleaving rows again and again. */
INLINE void transpose_within_groups(vec rows[WIDTH]) {
    const vec_mask lane = vec_lane_numbers(), inner = lane % GROUP_LANES;
    const vec_mask low = lane - inner + inner / 2 + inner % 2 * WIDTH;
    UNROLLED
    for (int done = 1; done < GROUP_LANES; done *= 2) {
        vec mixed[WIDTH];
        FOR_UNROLLED (i, WIDTH) {
            const vec *pair = rows + i - i % GROUP_LANES + i % GROUP_LANES / 2;
            mixed[i] = vec_shuffle(pair[0], pair[GROUP_LANES / 2],
                                   low + (real_int)(i % 2 * GROUP_LANES / 2));
        }
        FOR_UNROLLED (i, WIDTH) rows[i] = mixed[i];
    }
}

/* Moves those squares across the diagonal, by parting even groups from odd ones again and again. */
INLINE void transpose_groups(vec rows[WIDTH]) {
    const vec_mask lane = vec_lane_numbers(), even = 2 * lane - lane % GROUP_LANES;
    UNROLLED
    for (int done = 1; done < GROUPS; done *= 2) {
        vec mixed[WIDTH];
        FOR_UNROLLED (i, WIDTH) {
            const vec *pair = rows + 2 * (i % (WIDTH / 2)) - i % GROUP_LANES;
            mixed[i] = vec_shuffle(pair[0], pair[GROUP_LANES],
                                   even + (real_int)(i / (WIDTH / 2) * GROUP_LANES));
        }
        FOR_UNROLLED (i, WIDTH) rows[i] = mixed[i];
    }
}

INLINE void transpose_square(vec rows[WIDTH]) {
    transpose_within_groups(rows);
    transpose_groups(rows);
}

/* out[column][row] = x[row][column]; the strides count values from one row to the next. */
#define transpose VARIANT(podsim_transpose)
void transpose(int64_t rows, int64_t columns, const real *x, int64_t x_stride, real *out,
               int64_t out_stride);
