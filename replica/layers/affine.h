/* What dense and conv2d share: y = (some product of x and a kernel) + bias. Each core of a replica
 * takes the whole input and makes its share of the output features. */
#pragma once

#include "replica/layers/stage.h"

enum { PODSIM_KERNEL, PODSIM_BIAS };

/* Declares the two variables. The kernel's last two axes are the input and output features. */
void podsim_affine_declare(podsim_stage *stage, podsim_shape kernel);

podsim_demand podsim_affine_forward_demand(const podsim_stage *stage);
podsim_demand podsim_affine_kernel_demand(const podsim_stage *stage);
podsim_demand podsim_affine_input_demand(const podsim_stage *stage);

/* After the product is in y: adds the bias and rounds. */
void podsim_affine_finish_output(const podsim_view *view);
/* After any stored gradient of the kernel is in place: makes that of the bias, and rounds both. */
void podsim_affine_finish_gradients(const podsim_view *view);
