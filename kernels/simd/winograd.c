/* The tiles of all images are taken a batch at a time, so that their points stay in cache. At each
 * of the 36 points, the batch is then one matrix product of [tiles][channels] by
 * [channels][filters]. */
#include "kernels/conv.h"

#include "kernels/array.h"
#include "kernels/matmul.h"
#include "kernels/simd/winograd_transforms.h"

enum {
    TILE = PODSIM_WINOGRAD_TILE,
    SIDE = PODSIM_WINOGRAD_KERNEL,
    ALL_POINTS = POINTS * POINTS,
    BATCH = 48 /* Tiles. */
};

/* Counts of carrier values. They saturate at INT64_MAX. */
typedef struct {
    int64_t input, output, kernel;                    /* From one point's matrix to the next. */
    int64_t output_at, kernel_at, turned_at, scratch; /* The input's points come first. */
} layout;

/* An odd number of cache lines, so that the points of a tile fall in different sets of the cache.
 */
static int64_t point_stride(int64_t rows, int64_t columns) {
    return podsim_size_mul((podsim_size_mul(rows, columns) / MOST_LANES + 1) | 1, MOST_LANES);
}

static layout layout_of(int64_t channels, int64_t filters) {
    layout l = {.input = point_stride(BATCH, channels),
                .output = point_stride(BATCH, filters),
                .kernel = point_stride(channels, filters)};
    l.output_at = podsim_size_mul(ALL_POINTS, l.input);
    l.kernel_at = podsim_size_add(l.output_at, podsim_size_mul(ALL_POINTS, l.output));
    l.turned_at = podsim_size_add(l.kernel_at, podsim_size_mul(ALL_POINTS, l.kernel));
    l.scratch = podsim_size_add(l.turned_at, podsim_size_mul((int64_t)SIDE * SIDE, l.kernel));
    return l;
}

#if IS_FIRST_BUILD
int64_t podsim_winograd_scratch_count(const podsim_conv2d *conv) {
    return layout_of(conv->window.channels, conv->filters).scratch;
}
#endif

/* Images, and how squares are cut from them: one every TILE pixels, from `padding` before. */
typedef struct {
    int64_t height, width, channels;
    int64_t top_padding, left_padding;
    int64_t tiles_down, tiles_across;
} tiling;

static tiling output_tiling(const podsim_conv2d *conv) {
    int64_t height = conv->window.height.output, width = conv->window.width.output;
    return (tiling){height,
                    width,
                    conv->filters,
                    0,
                    0,
                    podsim_ceil_div(height, TILE),
                    podsim_ceil_div(width, TILE)};
}

static tiling input_tiling(const podsim_conv2d *conv) {
    const podsim_window *w = &conv->window;
    const tiling out = output_tiling(conv);
    return (tiling){w->height.input,  w->width.input, w->channels,     w->height.padding,
                    w->width.padding, out.tiles_down, out.tiles_across};
}

/* A bit for each of the POINTS pixels from `first` on that lies in [0, length). */
INLINE unsigned inside(int64_t first, int64_t length) {
    int64_t low = PODSIM_MIN(PODSIM_MAX(-first, 0), POINTS);
    int64_t high = PODSIM_MIN(PODSIM_MAX(length - first, 0), POINTS);
    return ((1U << high) - 1) >> low << low;
}

INLINE square at_points(int64_t at, int64_t stride) {
    return (square){at, POINTS * stride, stride, WHOLE, WHOLE};
}

/* A row of tiles goes through its lines side by side, which the processor does not foresee. So each
 * tile asks for its share of the lines that come two rows of tiles after `row_start`. */
INLINE void fetch_ahead(const real *images, tiling t, int64_t row_start, int64_t column) {
    const int64_t share = (int64_t)TILE * TILE * t.channels;
    const int64_t first = row_start + (2 * t.tiles_across + column) * share;
    for (int64_t at = first; at < first + share; at += LINE_LANES) prefetch(images, at);
}

/* Transforms some tiles between images and points[point][tile][channel], in either direction. */
INLINE void transform_tiles(transform kind, tiling t, podsim_range tiles, const real *in, real *out,
                            int64_t stride) {
    int64_t column = tiles.begin % t.tiles_across,
            row = tiles.begin / t.tiles_across % t.tiles_down;
    int64_t image = tiles.begin / t.tiles_across / t.tiles_down;
    const int64_t line = t.width * t.channels;
    for (int64_t tile = 0; tile < podsim_range_length(tiles); tile++) {
        int64_t top = row * TILE - t.top_padding, left = column * TILE - t.left_padding;
        const square pixels = {(image * t.height + top) * line + left * t.channels, line,
                               t.channels, inside(top, t.height), inside(left, t.width)};
        const square points = at_points(tile * t.channels, stride);
        fetch_ahead(kind == POINTS_TO_OUTPUT ? out : in, t, (image * t.height + row * TILE) * line,
                    column);
        if (kind == POINTS_TO_OUTPUT)
            transform_channels(kind, t.channels, in, points, out, pixels);
        else
            transform_channels(kind, t.channels, in, pixels, out, points);
        if (++column < t.tiles_across) continue;
        column = 0;
        if (++row < t.tiles_down) continue;
        row = 0;
        image++;
    }
}

static __attribute__((noinline)) void input_to_points(tiling t, podsim_range tiles, const real *x,
                                                      real *points, int64_t stride) {
    transform_tiles(INPUT_TO_POINTS, t, tiles, x, points, stride);
}

static podsim_range batch_from(int64_t first, int64_t tiles) {
    return (podsim_range){first, PODSIM_MIN(first + BATCH, tiles)};
}

/* `taps` says where the kernel's nine matrices of [channels][filters] lie. */
static void correlate(const podsim_conv2d *conv, int64_t images, const real *x, const real *kernel,
                      square taps, real *y, real *scratch) {
    const tiling in = input_tiling(conv), out = output_tiling(conv);
    const layout l = layout_of(in.channels, out.channels);
    real *inputs = scratch, *outputs = scratch + l.output_at, *kernels = scratch + l.kernel_at;
    transform_channels(KERNEL_TO_POINTS, in.channels * out.channels, kernel, taps, kernels,
                       at_points(0, l.kernel));
    const int64_t tiles = images * out.tiles_down * out.tiles_across;
    for (int64_t first = 0; first < tiles; first += BATCH) {
        const podsim_range batch = batch_from(first, tiles);
        input_to_points(in, batch, x, inputs, l.input);
        for (int64_t point = 0; point < ALL_POINTS; point++)
            podsim_matmul_direct(
                CARRIER, &(podsim_product){podsim_range_length(batch), out.channels, in.channels,
                                           inputs + point * l.input, kernels + point * l.kernel,
                                           .c = outputs + point * l.output});
        transform_tiles(POINTS_TO_OUTPUT, out, batch, outputs, y, l.output);
    }
}

static square taps_of(const podsim_conv2d *conv) {
    int64_t matrix = conv->window.channels * conv->filters;
    return (square){0, SIDE * matrix, matrix, WHOLE, WHOLE};
}

KERNEL(void, podsim_winograd_forward,
       (const podsim_conv2d *conv, int64_t images, const void *x, const void *kernel, void *y,
        void *scratch),
       (conv, images, x, kernel, y, scratch)) {
    correlate(conv, images, x, kernel, taps_of(conv), y, scratch);
}

static podsim_window_axis reversed(podsim_window_axis axis) {
    return (podsim_window_axis){.input = axis.output,
                                .size = SIDE,
                                .stride = 1,
                                .output = axis.input,
                                .padding = SIDE - 1 - axis.padding};
}

/* That is a convolution too, of dy with the kernel turned by half a turn and transposed. */
KERNEL(void, podsim_winograd_input_gradient,
       (const podsim_conv2d *conv, int64_t images, const void *dy, const void *kernel, void *dx,
        void *scratch),
       (conv, images, dy, kernel, dx, scratch)) {
    const podsim_window *w = &conv->window;
    const podsim_conv2d back = {{reversed(w->height), reversed(w->width), conv->filters},
                                .filters = w->channels};
    real *turned = (real *)scratch + layout_of(w->channels, conv->filters).turned_at;
    podsim_array_transpose(CARRIER, (int64_t)SIDE * SIDE, w->channels, conv->filters, kernel,
                           turned);
    square taps = taps_of(conv);
    taps = (square){(SIDE * SIDE - 1) * taps.column_stride, -taps.row_stride, -taps.column_stride,
                    WHOLE, WHOLE};
    correlate(&back, images, dy, turned, taps, dx, scratch);
}

KERNEL(void, podsim_winograd_kernel_gradient,
       (const podsim_conv2d *conv, int64_t images, const void *x, const void *dy, void *dkernel,
        void *scratch),
       (conv, images, x, dy, dkernel, scratch)) {
    const tiling in = input_tiling(conv), out = output_tiling(conv);
    const layout l = layout_of(in.channels, out.channels);
    real *inputs = scratch, *outputs = inputs + l.output_at, *kernels = inputs + l.kernel_at;
    const int64_t tiles = images * out.tiles_down * out.tiles_across;
    for (int64_t first = 0; first == 0 || first < tiles; first += BATCH) {
        const podsim_range batch = batch_from(first, tiles);
        input_to_points(in, batch, x, inputs, l.input);
        transform_tiles(OUTPUT_TO_POINTS, out, batch, dy, outputs, l.output);
        for (int64_t point = 0; point < ALL_POINTS; point++)
            podsim_matmul_direct(
                CARRIER, &(podsim_product){in.channels, out.channels, podsim_range_length(batch),
                                           inputs + point * l.input, outputs + point * l.output,
                                           kernels + point * l.kernel, .a_transposed = true,
                                           .accumulate = first > 0});
    }
    transform_channels(POINTS_TO_KERNEL, in.channels * out.channels, kernels,
                       at_points(0, l.kernel), dkernel, taps_of(conv));
}
