/* Convolution as a matrix product, a few images at a time so that all stays in cache.
 *
 * The image is copied onto a canvas with its padding. Each window of the canvas then becomes a row
 * of patches[pixels][taps], and the kernel is the matrix [taps][filters]. */
#include "kernels/conv.h"

#include "kernels/array.h"
#include "kernels/matmul.h"
#include "kernels/simd/vector.h"

/* Counts of carrier values. They saturate at INT64_MAX. */
typedef struct {
    int64_t image, canvas_row, canvas, pixels, taps, output;
    int64_t group;                          /* Images in one product. */
    bool is_pointwise;                      /* An image is its own patches. */
    int64_t patches_at, kernel_at, scratch; /* The scratch: canvas, patches, transposed kernel. */
} layout;

static int64_t padded_extent(podsim_window_axis axis) {
    int64_t reach = podsim_size_add((axis.output - 1) * axis.stride, axis.size);
    return PODSIM_MAX(reach, podsim_size_add(axis.padding, axis.input));
}

/* Room for a vector of any build to run past the end, and for what follows to stay aligned. */
static int64_t with_slack(int64_t count) {
    return podsim_size_mul(count / MOST_LANES + 2, MOST_LANES);
}

static bool is_pointwise(podsim_window_axis axis) {
    return axis.size == 1 && axis.stride == 1 && axis.output == axis.input;
}

/* Small images are grouped, but never into a product that would go to oneDNN. So the bits of an
 * image do not depend on those beside it. */
static layout layout_of(const podsim_conv2d *conv) {
    const podsim_window *w = &conv->window;
    layout l;
    l.image = podsim_size_mul(podsim_size_mul(w->height.input, w->width.input), w->channels);
    l.canvas_row = podsim_size_mul(padded_extent(w->width), w->channels);
    l.canvas = podsim_size_mul(padded_extent(w->height), l.canvas_row);
    l.pixels = podsim_size_mul(w->height.output, w->width.output);
    l.taps = podsim_size_mul(podsim_size_mul(w->height.size, w->width.size), w->channels);
    l.output = podsim_size_mul(l.pixels, conv->filters);
    l.group = PODSIM_MAX((PODSIM_LEAST_ONEDNN_EXTENT - 1) / PODSIM_MAX(l.pixels, 1), 1);
    l.is_pointwise = is_pointwise(w->height) && is_pointwise(w->width);
    l.patches_at = with_slack(l.canvas);
    l.kernel_at =
        podsim_size_add(l.patches_at, with_slack(podsim_size_mul(l.group * l.pixels, l.taps)));
    l.scratch = podsim_size_add(l.kernel_at, podsim_size_mul(l.taps, conv->filters));
    return l;
}

/* In the room of podsim_conv2d_patches, the canvas follows the patches. */
static int64_t kept_canvas_at(const podsim_conv2d *conv, layout l) {
    return with_slack(podsim_size_mul(podsim_size_mul(conv->batch, l.pixels), l.taps));
}

#if IS_FIRST_BUILD
int64_t podsim_conv2d_patches_count(const podsim_conv2d *conv) {
    const layout l = layout_of(conv);
    return podsim_size_add(kept_canvas_at(conv, l), with_slack(l.canvas));
}

int64_t podsim_im2col_scratch_count(const podsim_conv2d *conv) {
    return layout_of(conv).scratch;
}
#endif

static void clear(int64_t count, real *values) {
    memset(values, 0, (size_t)count * sizeof *values);
}

INLINE void copy_rows(int64_t rows, int64_t length, const real *from, int64_t from_stride, real *to,
                      int64_t to_stride) {
    for (int64_t row = 0; row < rows; row++)
        FOR_VECTORS (at, lanes, length)
            vec_store(to, row * to_stride + at, lanes,
                      vec_load(from, row * from_stride + at, lanes));
}

INLINE int64_t image_offset(const podsim_window *w, const layout *l) {
    return w->height.padding * l->canvas_row + w->width.padding * w->channels;
}

/* The canvas's padding is already zero. */
static void cut_patches(podsim_window w, layout l, const real *image, real *canvas, real *patches) {
    const int64_t image_row = w.width.input * w.channels, run = w.width.size * w.channels;
    copy_rows(w.height.input, image_row, image, image_row, canvas + image_offset(&w, &l),
              l.canvas_row);
    for (int64_t row = 0; row < w.height.output; row++) {
        const real *from = canvas + row * w.height.stride * l.canvas_row;
        for (int64_t column = 0; column < w.width.output; column++) {
            /* Whole vectors: what one writes past its run, the next run writes over. */
            for (int64_t k = 0; k < w.height.size; k++, patches += run)
                for (int64_t at = 0; at < run; at += WIDTH)
                    vec_store(patches, at, WIDTH, vec_load(from, k * l.canvas_row + at, WIDTH));
            from += w.width.stride * w.channels;
        }
    }
}

/* The adjoint of cut_patches. */
static void add_patches(podsim_window w, layout l, const real *patches, real *canvas, real *image) {
    const int64_t image_row = w.width.input * w.channels, run = w.width.size * w.channels;
    clear(l.canvas, canvas);
    for (int64_t column = 0; column < w.width.output; column++) {
        for (int64_t k = 0; k < w.height.size; k++) {
            /* Rows innermost: windows side by side overlap, and would wait for each other. */
            for (int64_t row = 0; row < w.height.output; row++) {
                const real *from = patches + (row * w.width.output + column) * l.taps + k * run;
                real *to = canvas + (row * w.height.stride + k) * l.canvas_row +
                           column * w.width.stride * w.channels;
                FOR_VECTORS (at, lanes, run)
                    vec_store(to, at, lanes, vec_load(to, at, lanes) + vec_load(from, at, lanes));
            }
        }
    }
    copy_rows(w.height.input, image_row, canvas + image_offset(&w, &l), l.canvas_row, image,
              image_row);
}

static void cut_images(podsim_window w, layout l, int64_t count, const real *images, real *canvas,
                       real *patches) {
    for (int64_t i = 0; i < count; i++)
        cut_patches(w, l, images + i * l.image, canvas, patches + i * l.pixels * l.taps);
}

/* The patches of `count` images. The canvas's padding is already zero. */
static const real *patches_of(podsim_window w, layout l, int64_t count, const real *images,
                              real *scratch) {
    if (l.is_pointwise) return images;
    cut_images(w, l, count, images, scratch, scratch + l.patches_at);
    return scratch + l.patches_at;
}

KERNEL(void, podsim_conv2d_patches,
       (const podsim_conv2d *conv, int64_t images, const void *x, void *patches),
       (conv, images, x, patches)) {
    const layout l = layout_of(conv);
    real *canvas = (real *)patches + kept_canvas_at(conv, l);
    clear(l.canvas, canvas);
    cut_images(conv->window, l, images, x, canvas, patches);
}

KERNEL(void, podsim_im2col_forward,
       (const podsim_conv2d *conv, int64_t images, const void *x, const void *kernel, void *y,
        void *scratch),
       (conv, images, x, kernel, y, scratch)) {
    const layout l = layout_of(conv);
    clear(l.canvas, scratch);
    for (int64_t i = 0; i < images; i += l.group) {
        int64_t count = PODSIM_MIN(l.group, images - i);
        const real *patches =
            patches_of(conv->window, l, count, (const real *)x + i * l.image, scratch);
        podsim_matmul(CARRIER, &(podsim_product){count * l.pixels, conv->filters, l.taps, patches,
                                                 kernel, .c = (real *)y + i * l.output});
    }
}

KERNEL(void, podsim_im2col_input_gradient,
       (const podsim_conv2d *conv, int64_t images, const void *dy, const void *kernel, void *dx,
        void *scratch),
       (conv, images, dy, kernel, dx, scratch)) {
    const layout l = layout_of(conv);
    real *canvas = scratch, *patches = canvas + l.patches_at, *transposed = canvas + l.kernel_at;
    podsim_array_transpose(CARRIER, 1, l.taps, conv->filters, kernel, transposed);
    for (int64_t i = 0; i < images; i += l.group) {
        int64_t count = PODSIM_MIN(l.group, images - i);
        real *out = (real *)dx + i * l.image;
        podsim_matmul(CARRIER, &(podsim_product){count * l.pixels, l.taps, conv->filters,
                                                 (const real *)dy + i * l.output, transposed,
                                                 .c = l.is_pointwise ? out : patches});
        for (int64_t k = 0; !l.is_pointwise && k < count; k++)
            add_patches(conv->window, l, patches + k * l.pixels * l.taps, canvas,
                        out + k * l.image);
    }
}

KERNEL(void, podsim_im2col_kernel_gradient,
       (const podsim_conv2d *conv, int64_t images, const void *x, const void *dy, void *dkernel,
        void *scratch),
       (conv, images, x, dy, dkernel, scratch)) {
    const layout l = layout_of(conv);
    clear(l.canvas, scratch);
    for (int64_t i = 0; i == 0 || i < images; i += l.group) {
        int64_t count = PODSIM_MIN(l.group, images - i);
        const real *patches =
            patches_of(conv->window, l, count, (const real *)x + i * l.image, scratch);
        podsim_matmul(CARRIER, &(podsim_product){l.taps, conv->filters, count * l.pixels, patches,
                                                 (const real *)dy + i * l.output, dkernel,
                                                 .a_transposed = true, .accumulate = i > 0});
    }
}
