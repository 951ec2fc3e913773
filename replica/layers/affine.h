/* What dense and conv2d share: y = (some product of x and a kernel) + bias. Each core of a replica
 * takes the whole input and makes its share of the output features. */
#pragma once

#include "replica/layers/layer.h"

enum { PODSIM_KERNEL, PODSIM_BIAS };

/* Declares the two variables. The kernel's last two axes are the input and output features. */
void podsim_affine_declare(podsim_layer *layer, podsim_shape kernel);

podsim_compute podsim_affine_forward_product(const podsim_layer *layer);
podsim_compute podsim_affine_kernel_product(const podsim_layer *layer);
podsim_compute podsim_affine_input_product(const podsim_layer *layer);

/* Starts such a layer's kind: its sharding, and its three tasks, given their code. */
#define PODSIM_AFFINE_KIND(forward, gradients, input_gradient)                                     \
    .takes = PODSIM_AS_WHOLE, .gives = PODSIM_AS_SPLIT,                                            \
    .tasks = {                                                                                     \
        {PODSIM_FORWARD, .on_core = (forward), .is_rowwise = true,                                 \
         .product = podsim_affine_forward_product},                                                \
        {PODSIM_WEIGHT_GRADIENT, .on_core = (gradients), .product = podsim_affine_kernel_product}, \
        {PODSIM_INPUT_GRADIENT(0), .on_core = (input_gradient), .is_rowwise = true,                \
         .product = podsim_affine_input_product},                                                  \
    }

/* The rows of its products for so many examples. */
int64_t podsim_affine_rows(const podsim_layer *layer, int64_t examples);

/* For a kernel on demand: as podsim_input_fn. `inputs` has a row for each of dy's. */
void podsim_affine_kernel_gradient(const podsim_task_args *args, const void *inputs,
                                   podsim_range range, const void *addend, void *out);

/* After the product is in y: adds the bias and rounds. */
void podsim_affine_finish_output(const podsim_task_args *args);
/* After any stored gradient of the kernel is in place: makes that of the bias, and rounds both. */
void podsim_affine_finish_gradients(const podsim_task_args *args);
