/* What conv2d and the pools share: a square window that slides over an image. */
#pragma once

#include "kernels/layers.h"
#include "replica/layers/layer.h"

/* Over one core's input, at the stride and padding of the layer's spec. */
podsim_window podsim_layer_window(const podsim_layer *layer, int32_t size);
/* Sets the output's height and width, or refuses the layer's `key`, which gave the size. */
podsim_status podsim_layer_fit_window(podsim_layer *layer, const char *key, int32_t size,
                                      podsim_error *err);
/* The `build` of a pool. */
podsim_status podsim_pool_build(podsim_layer *layer, podsim_error *err);
