/* The arithmetic of layers, other than matrix products and batch norm. A `void *` holds values of
 * the call's carrier. Outputs are overwritten, and overlap no input unless a comment allows it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <podsim/dtype.h>

/* y[rows][columns] = x + bias[columns]. y may be x. */
void podsim_bias_add(podsim_dtype carrier, int64_t rows, int64_t columns, const void *x,
                     const void *bias, void *y);
/* sums[columns] of x[rows][columns], accumulated in float64: the gradient of a bias. */
void podsim_column_sums(podsim_dtype carrier, int64_t rows, int64_t columns, const void *x,
                        void *sums);

/* NaN stays NaN. y may be x. */
void podsim_relu(podsim_dtype carrier, int64_t count, const void *x, void *y);
/* dx = dy where y > 0, else 0. The layer's input serves as well as y. dx may be y or dy. */
void podsim_relu_backward(podsim_dtype carrier, int64_t count, const void *y, const void *dy,
                          void *dx);

/* y = x / (1 - rate) where the uniform draw is at least the rate, else 0. y may be x. */
void podsim_dropout(podsim_dtype carrier, int64_t count, double rate, const void *draws,
                    const void *x, void *y);

/* y[images][channels] = the mean over the pixels of x[images][pixels][channels]. */
void podsim_global_average_pool(podsim_dtype carrier, int64_t images, int64_t pixels,
                                int64_t channels, const void *x, void *y);
void podsim_global_average_pool_backward(podsim_dtype carrier, int64_t images, int64_t pixels,
                                         int64_t channels, const void *dy, void *dx);

/* How a window slides along one axis of an image. */
typedef struct {
    int64_t input, size, stride;
    int64_t output;  /* Positions of the window; 0 if it does not fit. */
    int64_t padding; /* Before the first pixel. */
} podsim_window_axis;

/* TensorFlow's `same` or `valid` padding. The three numbers are at least 1. */
podsim_window_axis podsim_window_axis_make(int64_t input, int64_t size, int64_t stride, bool same);

/* Slides over x[images][height.input][width.input][channels], and gives
 * y[images][height.output][width.output][channels, or the filters of a convolution]. */
typedef struct {
    podsim_window_axis height, width;
    int64_t channels;
} podsim_window;

/* Padding never wins; a NaN does. */
void podsim_max_pool(podsim_dtype carrier, const podsim_window *window, int64_t images,
                     const void *x, void *y);
/* Each dy goes to the first largest value of its window. */
void podsim_max_pool_backward(podsim_dtype carrier, const podsim_window *window, int64_t images,
                              const void *x, const void *dy, void *dx);

/* The mean of each window, with its padding as zeros if `counts_padding`, or else without it. */
void podsim_average_pool(podsim_dtype carrier, const podsim_window *window, bool counts_padding,
                         int64_t images, const void *x, void *y);
void podsim_average_pool_backward(podsim_dtype carrier, const podsim_window *window,
                                  bool counts_padding, int64_t images, const void *dy, void *dx);

/* Cross-correlation with kernel[height.size][width.size][channels][filters], without a bias. */
typedef struct {
    podsim_window window;
    int64_t filters;
    int64_t batch; /* The images that a replica has. With the shape, it chooses the method. */
} podsim_conv2d;

/* Carrier values of `scratch` that the three calls below need, for any number of images. Saturates
 * at INT64_MAX. Nothing is kept there between calls. */
int64_t podsim_conv2d_scratch_count(const podsim_conv2d *conv);
void podsim_conv2d_forward(podsim_dtype carrier, const podsim_conv2d *conv, int64_t images,
                           const void *x, const void *kernel, void *y, void *scratch);
void podsim_conv2d_input_gradient(podsim_dtype carrier, const podsim_conv2d *conv, int64_t images,
                                  const void *dy, const void *kernel, void *dx, void *scratch);
void podsim_conv2d_kernel_gradient(podsim_dtype carrier, const podsim_conv2d *conv, int64_t images,
                                   const void *x, const void *dy, void *dkernel, void *scratch);

/* Starts patches[] with x's windows as rows: [images x output pixels][taps x channels]. It needs
 * room for so many values, which serve up to conv->batch images. */
int64_t podsim_conv2d_patches_count(const podsim_conv2d *conv);
void podsim_conv2d_patches(podsim_dtype carrier, const podsim_conv2d *conv, int64_t images,
                           const void *x, void *patches);
