/* Element-wise work on flat arrays. As in <podsim/kernels.h>, a `void *` holds values of the call's
 * carrier. Unless a comment says otherwise, an output may be one of the inputs. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <podsim/dtype.h>

/* out = the nearest value of the floating type `dtype`, ties to even, still in the carrier.
 * bfloat16 turns subnormals into zero, as a TPU does. A type as wide as the carrier copies. */
void podsim_array_round(podsim_dtype carrier, podsim_dtype dtype, int64_t count, const void *x,
                        void *out);

/* out = stored * scale + offset. `stored` has any `dtype` but a complex one, and a 16-bit floating
 * type takes two bytes a value there. With scale 1 and offset 0 this unpacks. No overlap. */
void podsim_array_load(podsim_dtype carrier, podsim_dtype dtype, int64_t count, const void *stored,
                       double scale, double offset, void *out);
/* Rounds to the floating type `dtype` and packs in that type's own bytes. No overlap. */
void podsim_array_store(podsim_dtype carrier, podsim_dtype dtype, int64_t count, const void *x,
                        void *stored);

bool podsim_array_is_finite(podsim_dtype carrier, int64_t count, const void *x);

/* The 64-bit XXH3 hash of the values' bytes. */
uint64_t podsim_array_hash(podsim_dtype carrier, int64_t count, const void *x, uint64_t seed);

void podsim_array_fill(podsim_dtype carrier, int64_t count, double value, void *out);
void podsim_array_scale(podsim_dtype carrier, int64_t count, double factor, const void *x,
                        void *out);

/* Row `row` of out[][classes] becomes `on` at the label, and `off` elsewhere. */
static inline void podsim_array_one_hot(podsim_dtype carrier, int64_t classes, int64_t row,
                                        int64_t label, double off, double on, void *out) {
    size_t value_bytes = podsim_dtype_bytes(carrier);
    char *values = (char *)out + (size_t)(row * classes) * value_bytes;
    podsim_array_fill(carrier, classes, off, values);
    podsim_array_fill(carrier, 1, on, values + (size_t)label * value_bytes);
}

/* The reductions of a plan; podsim_moments_merge is the third. */
void podsim_array_add(podsim_dtype carrier, int64_t count, const void *a, const void *b, void *out);
/* Gives PODSIM_INT64_OVERFLOW where the sum overflows or either side already has. */
void podsim_array_add_checked(int64_t count, const int64_t *a, const int64_t *b, int64_t *out);

/* x[batches][rows][columns] becomes out[batches][columns][rows]. No overlap. To move a channel axis
 * last, `rows` is the channels and `columns` all that follows; swap the two to move it back. */
void podsim_array_transpose(podsim_dtype carrier, int64_t batches, int64_t rows, int64_t columns,
                            const void *x, void *out);
