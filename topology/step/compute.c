#include <podsim/compute.h>

#include <math.h>

#include <podsim/internal/integer.h>

/* The MXU multiplies 16-bit numbers. A wider significand is cut into n pieces of bfloat16's 8 bits,
 * and n (n + 1) / 2 of their products reach the bits that are kept. */
static double mxu_passes(podsim_dtype dtype) {
    double pieces = dtype == PODSIM_FLOAT64 ? 7 : dtype == PODSIM_FLOAT32 ? 3 : 1;
    return pieces * (pieces + 1) / 2;
}

static double flops_padded_to(const podsim_compute *work, int32_t side) {
    double product = 2;
    for (size_t i = 0; i < PODSIM_COUNT_OF(work->product); i++)
        product *= (double)podsim_ceil_div(work->product[i], side) * side;
    return work->flops + product;
}

double podsim_compute_flops(const podsim_compute *work) {
    return flops_padded_to(work, 1);
}

podsim_compute_time podsim_compute_price(const podsim_chip *chip, const podsim_compute *work) {
    double efficiency = work->efficiency > 0 ? work->efficiency : 1;
    double flops_per_s = chip->peak_flops / chip->cores * efficiency / mxu_passes(work->dtype);
    double arithmetic_seconds = flops_padded_to(work, chip->mxu_side) / flops_per_s;
    double hbm_seconds = work->bytes / (chip->hbm_bandwidth / chip->cores);
    return (podsim_compute_time){fmax(arithmetic_seconds, hbm_seconds) + work->seconds,
                                 hbm_seconds > arithmetic_seconds ? hbm_seconds : 0};
}
