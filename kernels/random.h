/* Counter-based random numbers (Philox 4x32-10). A draw depends on its seed, stream and position
 * alone: not on the machine, nor on how a range of positions is cut into calls. */
#pragma once

#include <stdint.h>

#include <podsim/dtype.h>

/* Give each use a stream of its own: different kinds of draw from one stream are correlated. */
typedef struct {
    uint64_t seed, stream;
} podsim_random;

/* Uniform in [0, bound), for a bound of at least 1. */
int64_t podsim_random_below(podsim_random random, uint64_t position, int64_t bound);

/* These fill out[count] with the draws at first, first + 1, ... Both carriers get the same numbers,
 * up to rounding. */
void podsim_random_uniform(podsim_dtype carrier, podsim_random random, int64_t first, int64_t count,
                           double low, double high, void *out);
void podsim_random_normal(podsim_dtype carrier, podsim_random random, int64_t first, int64_t count,
                          double mean, double deviation, void *out);
