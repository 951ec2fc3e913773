/* How long one core takes over a piece of work. Every front end of a step uses this one model. */
#pragma once

#include <podsim/dtype.h>
#include <podsim/pod.h>

PODSIM_BEGIN_DECLS

/* What one core does. Zero the fields that do not apply. */
typedef struct {
    double flops;       /* Besides those of the product. */
    double bytes;       /* Read from and written to HBM. */
    int64_t product[3]; /* m, n and k of a matrix product, before padding to the MXU. */
    podsim_dtype dtype; /* Of the operands. */
    double efficiency;  /* The part of the peak arithmetic rate that it reaches; 0 stands for 1. */
    double seconds;     /* A fixed duration, which is added. */
} podsim_compute;

typedef struct {
    double seconds;
    double hbm_seconds; /* The part of that which the rate of HBM sets. */
} podsim_compute_time;

PODSIM_API podsim_compute_time podsim_compute_price(const podsim_chip *chip,
                                                    const podsim_compute *work);
/* Those that do useful work: padding is left out. */
PODSIM_API double podsim_compute_flops(const podsim_compute *work);

PODSIM_END_DECLS
