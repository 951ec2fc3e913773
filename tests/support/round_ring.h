/* A ring of chips with round figures, on which times can be worked out by hand: 1 GB/s a link, 1 us
 * a hop and 10 us a launch. */
#pragma once

#include <math.h>

#include <podsim/step.h>

#include "tests/support/check.h"

enum { RING_CHIPS = 8 };

/* A fault of speed 0 is none. */
podsim_pod *round_ring_create(podsim_fault fault);

/* Sums of a few doubles, in another order. */
static inline void assert_same_time(double actual, double expected) {
    if (!(fabs(actual - expected) <= 1e-11 * fabs(expected) + 1e-15))
        stop_test("%.15g s, not %.15g s", actual, expected);
}

/* Initializers of a podsim_step_node. The step's first groups must be the whole ring. */
/* clang-format off */
#define COMPUTE_MS(ms)   .kind = PODSIM_STEP_COMPUTE, .compute = {.seconds = (ms) * 1e-3}
#define COLLECTIVE(...)  .kind = PODSIM_STEP_COLLECTIVE, .collective = {__VA_ARGS__}
/* Puts so many MB on each link of one direction: that many ms, after 11 us. */
#define SHIFT_MB(by, mb) COLLECTIVE(.op = PODSIM_PERMUTE, .shift = (by), .bytes = (mb) * 1e6)
#define HALF_SPEED_CORE  {.kind = PODSIM_SLOW_CORE, .chip = {3, 0, 0}, .speed = 0.5}
/* clang-format on */

/* An empty step on all its cores, whose first groups are the whole ring. With `stages` above 0,
 * class s + 1 is the s-th of that many equal parts. */
podsim_step *round_ring_step(int32_t stages);
