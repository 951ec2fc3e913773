/* Matrix products straight from their operands, a tile of sums in registers at a time. An element
 * is a chain of fused multiply-adds along the depth, so how the tiles are cut changes no bit. */
#include "kernels/matmul.h"

#include "kernels/simd/round.h"
#include "kernels/simd/transpose.h"

/* c = addend + round(a times b). Strides count values; the addend, if any, is laid out as c is. */
typedef struct {
    int64_t rows, columns, depth;
    const real *a, *b, *addend;
    real *c;
    int64_t a_stride, b_stride, c_stride; /* From one stored row to the next. */
    bool a_transposed;
    podsim_dtype dtype;
} block;

/* The widest tile takes three quarters of the registers: 24 of 32, or 12 of 16. */
enum { MOST_VECTORS = PODSIM_VECTOR_BYTES == 64 ? 4 : 2, WIDE_TILE_ROWS = 6, MOST_ROWS = 8 };

/* In training, `a` is read in more streams than the hardware prefetcher tracks. */
enum { A_AHEAD = 3 * LINE_LANES };

/* All but `lanes` are constants. Only a tile one vector wide may have fewer lanes. */
typedef struct {
    int rows, vectors;
    int64_t lanes;
    bool a_transposed;
} tile;

/* The last step of every element: c = addend + round(sum). */
INLINE void store_sum(vec sum, podsim_dtype dtype, const real *addend, real *c, int64_t at,
                      int64_t lanes) {
    vec value = vec_round(sum, dtype);
    if (addend) value += vec_load(addend, at, lanes);
    vec_store(c, at, lanes, value);
}

INLINE void tile_store(const block *p, tile shape, int64_t at, podsim_dtype dtype,
                       vec sums[MOST_ROWS][MOST_VECTORS]) {
    const real *addend = p->addend;
    real *c = p->c;
    const int64_t stride = p->c_stride;
    UNROLLED
    for (int r = 0; r < shape.rows; r++, at += stride) {
        FOR_UNROLLED (v, shape.vectors)
            store_sum(sums[r][v], dtype, addend, c, at + v * WIDTH, shape.lanes);
    }
}

INLINE void tile_multiply(const block *p, tile shape, int64_t row, int64_t column) {
    const int64_t at = row * p->c_stride + column;
    const bool fetches = shape.vectors == MOST_VECTORS; /* Narrower tiles have no loads to spare. */
    vec sums[MOST_ROWS][MOST_VECTORS];
    FOR_UNROLLED (r, shape.rows) {
        FOR_UNROLLED (v, shape.vectors) {
            sums[r][v] = vec_splat(0);
            if (fetches) __builtin_prefetch(p->c + at + r * p->c_stride + v * WIDTH);
        }
    }
    const int64_t a_row_stride = shape.a_transposed ? 1 : p->a_stride;
    const int64_t a_step = shape.a_transposed ? p->a_stride : 1, b_step = p->b_stride;
    const real *a = p->a + row * a_row_stride, *b = p->b + column;
    for (int64_t k = 0, depth = p->depth; k < depth; k++) {
        vec across[MOST_VECTORS];
        if (fetches) prefetch(a, k * a_step + A_AHEAD);
        FOR_UNROLLED (v, shape.vectors)
            across[v] = vec_load(b, k * b_step + v * WIDTH, shape.lanes);
        FOR_UNROLLED (r, shape.rows) {
            vec down = vec_splat(a[k * a_step + r * a_row_stride]);
            FOR_UNROLLED (v, shape.vectors) sums[r][v] = vec_fma(down, across[v], sums[r][v]);
        }
    }

    if (is_narrowing(p->dtype))
        tile_store(p, shape, at, p->dtype, sums);
    else
        tile_store(p, shape, at, CARRIER, sums);
}

INLINE void panel_multiply(const block *p, int64_t column, int vectors, int64_t lanes,
                           bool a_transposed) {
    const int most = vectors == MOST_VECTORS ? WIDE_TILE_ROWS : MOST_ROWS;
    int64_t row = 0;
    for (; row + most <= p->rows; row += most)
        tile_multiply(p, (tile){most, vectors, lanes, a_transposed}, row, column);
    UNROLLED
    for (int rows = MOST_ROWS / 2; rows > 0; rows /= 2) {
        if (row + rows > p->rows) continue;
        tile_multiply(p, (tile){rows, vectors, lanes, a_transposed}, row, column);
        row += rows;
    }
}

/* A panel is all rows of the columns that one tile spans. Each width has a function of its own: in
 * a single one, GCC spills the addresses of the innermost loops. */
#define PANEL(name, vectors, lanes)                                                                \
    static __attribute__((noinline)) void name(const block *p, int64_t column) {                   \
        if (p->a_transposed)                                                                       \
            panel_multiply(p, column, vectors, lanes, true);                                       \
        else                                                                                       \
            panel_multiply(p, column, vectors, lanes, false);                                      \
    }
PANEL(widest_panel, MOST_VECTORS, WIDTH)
PANEL(pair_panel, 2, WIDTH)
PANEL(single_panel, 1, WIDTH)
PANEL(short_panel, 1, p->columns % WIDTH)

static void block_multiply(const block *p) {
    enum { WIDEST = MOST_VECTORS * WIDTH, PAIR = 2 * WIDTH };
    int64_t column = 0;
    for (; p->columns - column >= WIDEST; column += WIDEST) widest_panel(p, column);
    for (; PAIR < WIDEST && p->columns - column >= PAIR; column += PAIR) pair_panel(p, column);
    for (; p->columns - column >= WIDTH; column += WIDTH) single_panel(p, column);
    if (column < p->columns) short_panel(p, column);
}

/* The depth is cut at the same places in every build, since that does change bits. */
enum { BLOCK_DEPTH = 128, BLOCK_COLUMNS = 256 / sizeof(real) };

KERNEL(void, podsim_matmul_direct, (const podsim_product *product), (product)) {
    const podsim_product m = *product;
    if (m.rows == 0 || m.columns == 0) return;
    if (m.depth == 0 && !m.accumulate) memset(m.c, 0, (size_t)(m.rows * m.columns) * sizeof(real));
    _Alignas(vec) real turned[BLOCK_DEPTH * BLOCK_COLUMNS];
    block p = {.rows = m.rows,
               .a_transposed = m.a_transposed,
               .a_stride = m.a_transposed ? m.rows : m.depth,
               .b_stride = m.b_transposed ? BLOCK_COLUMNS : m.columns,
               .c_stride = m.columns,
               .dtype = CARRIER};
    for (int64_t k = 0; k < m.depth; k += BLOCK_DEPTH) {
        p.depth = PODSIM_MIN(m.depth - k, BLOCK_DEPTH);
        p.a = (const real *)m.a + (m.a_transposed ? k * m.rows : k);
        for (int64_t column = 0; column < m.columns; column += BLOCK_COLUMNS) {
            const real *b = m.b;
            p.columns = PODSIM_MIN(m.columns - column, BLOCK_COLUMNS);
            if (m.b_transposed)
                transpose(p.columns, p.depth, b + column * m.depth + k, m.depth, turned,
                          BLOCK_COLUMNS);
            p.b = m.b_transposed ? turned : b + k * m.columns + column;
            p.c = (real *)m.c + column;
            p.addend = k > 0 || m.accumulate ? p.c : NULL;
            block_multiply(&p);
        }
    }
}

/* With a depth of 1, a tile saves no loads, and its rows evict each other. So this goes row by row.
 */
INLINE void outer_product(const block p, podsim_dtype dtype) {
    for (int64_t row = 0; row < p.rows; row++) {
        const vec down = vec_splat(p.a[row]);
        const int64_t at = row * p.c_stride;
        for (int64_t column = 0; column < p.columns; column += WIDTH)
            store_sum(vec_fma(down, vec_load(p.b, column, WIDTH), vec_splat(0)), dtype, p.addend,
                      p.c, at + column, WIDTH);
    }
}

KERNEL(void, podsim_weight_gradient_range,
       (const podsim_weight_gradient *gradient, int64_t begin, int64_t end, const void *addend,
        void *out),
       (gradient, begin, end, addend, out)) {
    const int64_t outputs = gradient->outputs;
    block p = {.depth = gradient->rows,
               .a_transposed = true,
               .a_stride = gradient->inputs,
               .b_stride = outputs,
               .c_stride = outputs,
               .dtype = gradient->dtype};
    if (begin >= end) return;
    int64_t input = begin / outputs, column = begin % outputs;
    for (int64_t row = 0; row < gradient->rows; row++)
        for (int64_t ahead = 0; ahead < A_AHEAD; ahead += LINE_LANES)
            prefetch(gradient->x, row * gradient->inputs + input + ahead);
    /* At most three blocks: the end of a row, whole rows, and the start of a row. */
    for (int64_t at = begin; at < end; at += p.rows * p.columns, input += p.rows, column = 0) {
        p.columns = PODSIM_MIN(outputs - column, end - at);
        p.rows = p.columns == outputs ? (end - at) / outputs : 1;
        p.a = (const real *)gradient->x + input;
        p.b = (const real *)gradient->dy + column;
        p.addend = addend ? (const real *)addend + (at - begin) : NULL;
        p.c = (real *)out + (at - begin);
        if (p.depth != 1 || p.columns % WIDTH)
            block_multiply(&p);
        else if (is_narrowing(p.dtype))
            outer_product(p, p.dtype);
        else
            outer_product(p, CARRIER);
    }
}
