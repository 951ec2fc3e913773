/* What conv2d and max_pool share: a square window that slides over an image. */
#pragma once

#include "kernels/layers.h"
#include "replica/layers/stage.h"

/* Over one core's input, at the stride and padding of the stage's spec. */
podsim_window podsim_stage_window(const podsim_stage *stage, int32_t size);
/* Sets the output's height and width, or refuses the layer's `key`, which gave the size. */
podsim_status podsim_stage_fit_window(podsim_stage *stage, const char *key, int32_t size,
                                      podsim_error *err);
