/* The pieces of batch norm. The mean is subtracted before any product, and its rounding error in
 * the carrier is corrected for, so a large mean loses no precision. */
#include "kernels/array.h"
#include "kernels/simd/columns.h"

/* The rows of coefficients[PODSIM_BATCH_NORM_COEFFICIENTS][channels]:
 *     u = (x - CENTER - RESIDUE) * INVERSE_DEVIATION        y = (x - CENTER) * GAIN + SHIFT */
enum { CENTER, RESIDUE, INVERSE_DEVIATION, GAIN, SHIFT, COEFFICIENTS };
_Static_assert((int)COEFFICIENTS == PODSIM_BATCH_NORM_COEFFICIENTS, "the public count is stale");

INLINE const real *row_of(const void *coefficients, int64_t channels, int row) {
    return (const real *)coefficients + row * channels;
}

/* Deviations from an infinite first value are NaN, but the mean is that infinity unless the other
 * one, or a NaN, follows. */
static void restore_infinite_means(int64_t rows, int64_t channels, const real *x, int64_t count,
                                   podsim_moments *moments) {
    if (podsim_array_is_finite(CARRIER, count, x)) return;
    for (int64_t c = 0; c < count; c++) {
        if (!isinf(x[c])) continue;
        moments[c].mean = 0;
        for (int64_t row = 0; row < rows; row++) moments[c].mean += x[row * channels + c];
    }
}

/* One pass over the deviations from the first row. No value lies further than sqrt(rows) standard
 * deviations from the mean, so the subtraction loses at most log2(rows) of float64's bits. */
KERNEL(void, podsim_batch_norm_moments,
       (int64_t rows, int64_t channels, const void *x, podsim_moments *moments),
       (rows, channels, x, moments)) {
    if (rows == 0) {
        memset(moments, 0, (size_t)channels * sizeof *moments);
        return;
    }
    const column_terms terms = {rows, channels, .x = x, .center = x};
    column_strip strip;
    for (int64_t first = 0; first < channels; first += STRIP_COLUMNS) {
        strip_sum(SUM_DEVIATIONS, terms, first, &strip);
        for (int64_t i = 0; i < strip.count; i++) {
            double offset = strip.first.values[i] / (double)rows;
            double m2 = strip.second.values[i] - offset * strip.first.values[i];
            moments[first + i] =
                (podsim_moments){(double)rows, terms.center[first + i] + offset, m2 < 0 ? 0 : m2};
        }
        restore_infinite_means(rows, channels, terms.x + first, strip.count, moments + first);
    }
}

INLINE void prepare_channel(podsim_batch_norm_params params, int64_t channel, double mean,
                            double variance, real *coefficients) {
    const real *gamma = params.gamma, *beta = params.beta;
    double residue = mean - (real)mean, inverse_deviation = 1 / sqrt(variance + params.epsilon);
    double gain = gamma ? gamma[channel] * inverse_deviation : inverse_deviation;
    real *column = coefficients + channel;
    column[CENTER * params.channels] = (real)mean;
    column[RESIDUE * params.channels] = (real)residue;
    column[INVERSE_DEVIATION * params.channels] = (real)inverse_deviation;
    column[GAIN * params.channels] = (real)gain;
    column[SHIFT * params.channels] = (real)((beta ? beta[channel] : 0) - residue * gain);
}

KERNEL(void, podsim_batch_norm_prepare,
       (const podsim_batch_norm_params *params, const podsim_moments *moments, void *coefficients),
       (params, moments, coefficients)) {
    const podsim_batch_norm_params copy = *params;
    INDEPENDENT
    for (int64_t c = 0; c < copy.channels; c++) {
        double count = moments[c].count + (moments[c].count == 0);
        prepare_channel(copy, c, moments[c].mean, moments[c].m2 / count, coefficients);
    }
}

KERNEL(void, podsim_batch_norm_prepare_inference,
       (const podsim_batch_norm_params *params, const void *moving_mean,
        const void *moving_variance, void *coefficients),
       (params, moving_mean, moving_variance, coefficients)) {
    const real *mean = moving_mean, *variance = moving_variance;
    for (int64_t c = 0; c < params->channels; c++)
        prepare_channel(*params, c, mean[c], variance[c], coefficients);
}

KERNEL(void, podsim_batch_norm_normalize,
       (int64_t rows, int64_t channels, const void *coefficients, const void *x, void *y),
       (rows, channels, coefficients, x, y)) {
    const lines all = lines_of(rows, channels);
    real room[3][LINE_CAPACITY];
    const real *center = lines_repeat(all, row_of(coefficients, channels, CENTER), room[0]);
    const real *gain = lines_repeat(all, row_of(coefficients, channels, GAIN), room[1]);
    const real *shift = lines_repeat(all, row_of(coefficients, channels, SHIFT), room[2]);
    const bool streamed = lines_can_stream(all, y);
    FOR_LINE_VECTORS (start, place, lanes, all) {
        vec deviation = vec_load(x, start + place, lanes) - vec_load(center, place, lanes);
        store_or_stream(
            streamed, y, start + place, lanes,
            vec_fma(deviation, vec_load(gain, place, lanes), vec_load(shift, place, lanes)));
    }
    if (streamed) end_streaming();
}

KERNEL(void, podsim_batch_norm_sums,
       (int64_t rows, int64_t channels, const void *coefficients, const void *x, const void *dy,
        double *sums),
       (rows, channels, coefficients, x, dy, sums)) {
    if (rows == 0) { /* Exact zeros, whatever the coefficients of a group without rows. */
        memset(sums, 0, 2 * (size_t)channels * sizeof *sums);
        return;
    }
    const column_terms terms = {rows, channels, x, dy, row_of(coefficients, channels, CENTER)};
    const real *residue = row_of(coefficients, channels, RESIDUE);
    const real *inverse_deviation = row_of(coefficients, channels, INVERSE_DEVIATION);
    column_strip strip;
    for (int64_t first = 0; first < channels; first += STRIP_COLUMNS) {
        strip_sum(SUM_PRODUCTS, terms, first, &strip);
        INDEPENDENT
        for (int64_t i = 0; i < strip.count; i++) {
            int64_t c = first + i;
            sums[c] = strip.first.values[i];
            sums[channels + c] =
                (strip.second.values[i] - residue[c] * sums[c]) * inverse_deviation[c];
        }
    }
}

/* dx = GAIN * (dy - mean(dy) - u * mean(dy * u)) = GAIN * (dy - level - (x - CENTER) * slope), for
 * the channels of one strip. x, dy and dx start at the strip's first channel. */
static void backward_strip(lines all, int64_t width, const real *coefficients, const real *levels,
                           const real *slopes, const real *x, const real *dy, real *dx) {
    real room[4][LINE_CAPACITY];
    const real *center = lines_repeat(all, row_of(coefficients, all.columns, CENTER), room[0]);
    const real *gain = lines_repeat(all, row_of(coefficients, all.columns, GAIN), room[1]);
    const real *level = lines_repeat(all, levels, room[2]);
    const real *slope = lines_repeat(all, slopes, room[3]);
    const bool streamed = lines_can_stream(all, dx);
    for (int64_t start = 0; start < all.count; start += all.length) {
        FOR_VECTORS (place, lanes, PODSIM_MIN(width, all.count - start)) {
            vec deviation = vec_load(x, start + place, lanes) - vec_load(center, place, lanes);
            vec rest = vec_load(dy, start + place, lanes) - vec_load(level, place, lanes);
            rest = vec_fma(-deviation, vec_load(slope, place, lanes), rest);
            store_or_stream(streamed, dx, start + place, lanes,
                            rest * vec_load(gain, place, lanes));
        }
    }
    if (streamed) end_streaming();
}

KERNEL(void, podsim_batch_norm_backward,
       (int64_t rows, int64_t channels, const void *coefficients, const double *sums,
        double group_rows, const void *x, const void *dy, void *dx),
       (rows, channels, coefficients, sums, group_rows, x, dy, dx)) {
    if (rows == 0) return;
    const lines all = lines_of(rows, channels);
    const real *residue = row_of(coefficients, channels, RESIDUE);
    const real *inverse_deviation = row_of(coefficients, channels, INVERSE_DEVIATION);
    const double share = 1 / group_rows;
    real levels[STRIP_COLUMNS], slopes[STRIP_COLUMNS];
    for (int64_t first = 0; first < channels; first += STRIP_COLUMNS) {
        for (int64_t c = first; c < PODSIM_MIN(channels, first + STRIP_COLUMNS); c++) {
            double slope = sums[channels + c] * share * inverse_deviation[c];
            slopes[c - first] = (real)slope;
            levels[c - first] = (real)(sums[c] * share - residue[c] * slope);
        }
        backward_strip(all, PODSIM_MIN(all.length - first, STRIP_COLUMNS),
                       (const real *)coefficients + first, levels, slopes, (const real *)x + first,
                       (const real *)dy + first, (real *)dx + first);
    }
}

KERNEL(void, podsim_batch_norm_backward_inference,
       (int64_t rows, int64_t channels, const void *coefficients, const void *dy, void *dx),
       (rows, channels, coefficients, dy, dx)) {
    const lines all = lines_of(rows, channels);
    real room[LINE_CAPACITY];
    const real *gain = lines_repeat(all, row_of(coefficients, channels, GAIN), room);
    FOR_LINE_VECTORS (start, place, lanes, all)
        vec_store(dx, start + place, lanes,
                  vec_load(dy, start + place, lanes) * vec_load(gain, place, lanes));
}

KERNEL(void, podsim_batch_norm_update_moving,
       (int64_t channels, const double *totals, double momentum, void *moving_mean,
        void *moving_variance),
       (channels, totals, momentum, moving_mean, moving_variance)) {
    real *mean = moving_mean, *variance = moving_variance;
    for (int64_t c = 0; c < channels; c++) {
        double groups = totals[2 * channels + c];
        if (groups == 0) continue;
        double weight = (1 - momentum) / groups;
        mean[c] = (real)(momentum * mean[c] + weight * totals[c]);
        variance[c] = (real)(momentum * variance[c] + weight * totals[channels + c]);
    }
}
