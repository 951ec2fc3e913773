/* The L2 loss of a tensor of any type: each replica adds up its squares, one all-reduce joins
 * them, and the total is halved once. Below, `dtype` is a carrier, an integer or a complex type. */
#pragma once

#include "replica/ops/replicas.h"

/* Starts zeroed. */
typedef union {
    double parts[2]; /* Real, imaginary. */
    int64_t integer;
} podsim_squares;

void podsim_squares_add(podsim_squares *squares, podsim_dtype dtype, int64_t count,
                        const void *values);
/* `sums` gives the types of a floating sum, whose carrier is float64. Integers travel as int64. */
podsim_payload podsim_squares_payload(podsim_dtype dtype, podsim_payload sums);
/* Collective. Refuses an integer sum that has overflowed, naming the tensor. */
podsim_status podsim_squares_finish(podsim_replica_set *set, const podsim_plan *plan,
                                    podsim_payload payload, const podsim_squares *hosted,
                                    const char *tensor, podsim_squares *loss, podsim_error *err);
