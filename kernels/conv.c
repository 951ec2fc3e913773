/* Chooses the method of a convolution. */
#include "kernels/conv.h"

#include <podsim/internal/integer.h>

enum {
    /* With fewer channels or filters, the transforms cost more than they save. */
    LEAST_CHANNELS = 16,
    /* The kernel is transformed in every call, which pays only if enough tiles then use it. A large
     * one leaves the cache, and needs more. */
    LEAST_TILES = 4,
    LARGE_KERNEL = 64 * 64,
    LEAST_TILES_OF_LARGE_KERNEL = 16,
    /* Tiles that stick out of the image are paid for in full. */
    LEAST_PIXELS_IN_A_TILE = 9
};

static bool suits_winograd(podsim_window_axis axis) {
    return axis.size == PODSIM_WINOGRAD_KERNEL && axis.stride == 1;
}

bool podsim_conv2d_uses_winograd(const podsim_conv2d *conv) {
    const podsim_window *w = &conv->window;
    int64_t tiles = podsim_size_mul(podsim_ceil_div(w->height.output, PODSIM_WINOGRAD_TILE),
                                    podsim_ceil_div(w->width.output, PODSIM_WINOGRAD_TILE));
    bool is_large = podsim_size_mul(w->channels, conv->filters) > LARGE_KERNEL;
    return suits_winograd(w->height) && suits_winograd(w->width) &&
           PODSIM_MIN(w->channels, conv->filters) >= LEAST_CHANNELS &&
           podsim_size_mul(w->height.output, w->width.output) / LEAST_PIXELS_IN_A_TILE >= tiles &&
           podsim_size_mul(conv->batch, tiles) >=
               (is_large ? LEAST_TILES_OF_LARGE_KERNEL : LEAST_TILES);
}

#define METHOD(conv, call)                                                                         \
    (podsim_conv2d_uses_winograd(conv) ? podsim_winograd_##call : podsim_im2col_##call)

int64_t podsim_conv2d_scratch_count(const podsim_conv2d *conv) {
    return METHOD(conv, scratch_count)(conv);
}

void podsim_conv2d_forward(podsim_dtype carrier, const podsim_conv2d *conv, int64_t images,
                           const void *x, const void *kernel, void *y, void *scratch) {
    METHOD(conv, forward)(carrier, conv, images, x, kernel, y, scratch);
}

void podsim_conv2d_input_gradient(podsim_dtype carrier, const podsim_conv2d *conv, int64_t images,
                                  const void *dy, const void *kernel, void *dx, void *scratch) {
    METHOD(conv, input_gradient)(carrier, conv, images, dy, kernel, dx, scratch);
}

void podsim_conv2d_kernel_gradient(podsim_dtype carrier, const podsim_conv2d *conv, int64_t images,
                                   const void *x, const void *dy, void *dkernel, void *scratch) {
    METHOD(conv, kernel_gradient)(carrier, conv, images, x, dy, dkernel, scratch);
}
