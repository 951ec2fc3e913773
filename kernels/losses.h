/* The table of losses. A new one is a file in simd/losses/ and a row here. */
#pragma once

#include <podsim/kernels.h>

/* Columns: the name, which is also the kernel's after "podsim_"; the labels; whether there is a
 * loss for each element; whether it takes pos_weight. */
#define PODSIM_LOSSES(X)                                                                           \
    X(sparse_softmax_cross_entropy_with_logits, PODSIM_LABELS_SPARSE, false, false)                \
    X(softmax_cross_entropy_with_logits, PODSIM_LABELS_DENSE, false, false)                        \
    X(sigmoid_cross_entropy_with_logits, PODSIM_LABELS_DENSE, true, false)                         \
    X(weighted_cross_entropy_with_logits, PODSIM_LABELS_DENSE, true, true)

#define PODSIM_DECLARE_LOSS(name, ...) podsim_loss_fn podsim_##name;
PODSIM_LOSSES(PODSIM_DECLARE_LOSS)
