#include "sim/timing/roofline.h"

#include <podsim/internal/integer.h>

/* The MXU multiplies 16-bit numbers. A wider significand is cut into n pieces of bfloat16's 8 bits,
 * and n (n + 1) / 2 of their products reach the bits that are kept. */
static double mxu_passes(podsim_dtype dtype) {
    size_t bytes = podsim_dtype_bytes(dtype);
    double pieces = bytes <= 2 ? 1 : bytes == 4 ? 3 : 7;
    return pieces * (pieces + 1) / 2;
}

static double flops_padded_to(const podsim_compute_work *work, int32_t side) {
    double product = 2;
    for (size_t i = 0; i < PODSIM_COUNT_OF(work->product); i++)
        product *= (double)podsim_ceil_div(work->product[i], side) * side;
    return work->flops + product;
}

double podsim_compute_work_flops(const podsim_compute_work *work) {
    return flops_padded_to(work, 1);
}

podsim_roofline podsim_roofline_price(const podsim_chip *chip, const podsim_compute_work *work) {
    double efficiency = work->efficiency > 0 ? work->efficiency : 1;
    double flops_per_s = chip->peak_flops / chip->cores * efficiency / mxu_passes(work->dtype);
    return (podsim_roofline){
        .arithmetic_seconds = flops_padded_to(work, chip->mxu_side) / flops_per_s,
        .hbm_seconds = work->bytes / (chip->hbm_bandwidth / chip->cores),
    };
}
