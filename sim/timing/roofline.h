/* The time that one core at full speed takes to compute. A chip's cores share it evenly. */
#pragma once

#include "sim/timing/workload.h"

/* The two overlap, so the work takes the longer of them. */
typedef struct {
    double arithmetic_seconds, hbm_seconds;
} podsim_roofline;

podsim_roofline podsim_roofline_price(const podsim_chip *chip, const podsim_compute_work *work);

/* Without padding. */
double podsim_compute_work_flops(const podsim_compute_work *work);
