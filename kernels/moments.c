/* Combining statistics that are already in float64. */
#include <podsim/kernels.h>

#include <math.h>

/* Chan, Golub and LeVeque's update, which never subtracts one sum of squares from another. */
static podsim_moments merge(podsim_moments a, podsim_moments b) {
    if (a.count == 0) return b;
    if (b.count == 0) return a;
    double count = a.count + b.count, gap = b.mean - a.mean, shift = gap * (b.count / count);
    double mean = isinf(a.mean) ? a.mean + b.mean : a.mean + shift; /* inf - inf would be NaN. */
    return (podsim_moments){count, mean, a.m2 + b.m2 + gap * shift * a.count};
}

void podsim_moments_merge(int64_t count, const podsim_moments *a, const podsim_moments *b,
                          podsim_moments *out) {
    for (int64_t i = 0; i < count; i++) out[i] = merge(a[i], b[i]);
}

void podsim_batch_norm_tally(int64_t channels, const podsim_moments *moments, bool bessel,
                             double *totals) {
    for (int64_t c = 0; c < channels; c++) {
        double count = moments[c].count;
        if (count == 0) continue;
        totals[c] += moments[c].mean;
        totals[channels + c] += moments[c].m2 / (bessel && count > 1 ? count - 1 : count);
        totals[2 * channels + c] += 1;
    }
}
