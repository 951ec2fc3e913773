/* The two methods behind the convolutions of kernels/layers.h. Each has the same four calls. */
#pragma once

#include "kernels/layers.h"

typedef int64_t podsim_conv_scratch_fn(const podsim_conv2d *conv);
typedef void podsim_conv_fn(podsim_dtype carrier, const podsim_conv2d *conv, int64_t images,
                            const void *first, const void *second, void *out, void *scratch);

/* For any convolution. */
podsim_conv_scratch_fn podsim_im2col_scratch_count;
podsim_conv_fn podsim_im2col_forward, podsim_im2col_input_gradient, podsim_im2col_kernel_gradient;

/* Winograd's F(4x4, 3x3), for a 3x3 kernel and a stride of 1. A tile of 4x4 outputs takes 36
 * multiplications for each channel and filter, and not 144 (Lavin and Gray, CVPR 2016). */
enum { PODSIM_WINOGRAD_TILE = 4, PODSIM_WINOGRAD_KERNEL = 3 };
podsim_conv_scratch_fn podsim_winograd_scratch_count;
podsim_conv_fn podsim_winograd_forward, podsim_winograd_input_gradient,
    podsim_winograd_kernel_gradient;

/* It depends on the shape and on a replica's batch, and not on the images of one call. */
bool podsim_conv2d_uses_winograd(const podsim_conv2d *conv);
