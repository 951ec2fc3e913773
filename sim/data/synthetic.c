#include "sim/data/synthetic.h"

#include <math.h>
#include <stdlib.h>

#include <podsim/internal/fail.h>

#include "kernels/random.h"
#include "sim/data/streams.h"

/* Between two centres, in deviations of the noise. The best classifier confuses a given pair of
 * classes about 3 times in 1000. */
static const double centre_distance = 5.5;

static void quantize(int64_t count, const float *centre, const float *noise, int8_t *out) {
    for (int64_t i = 0; i < count; i++) {
        int32_t level = (int32_t)(centre[i] + noise[i]);
        out[i] = (int8_t)PODSIM_MAX(PODSIM_MIN(level, INT8_MAX), -INT8_MAX);
    }
}

podsim_status podsim_synthetic_features(int32_t classes, uint64_t seed, int64_t count,
                                        podsim_range rows, int8_t *features, podsim_error *err) {
    float *centre = calloc((size_t)count, 2 * sizeof *centre);
    if (!centre) return PODSIM_OUT_OF_MEMORY(err);
    float *noise = centre + count;
    double spread = centre_distance / sqrt(2 * (double)count);
    double deviation = 1 / (PODSIM_SYNTHETIC_UNIT * sqrt(1 + spread * spread));

    for (int64_t first = rows.begin; first < PODSIM_MIN(rows.begin + classes, rows.end); first++) {
        podsim_random_normal(PODSIM_FLOAT32, (podsim_random){seed, PODSIM_STREAM_CENTRES},
                             first % classes * count, count, 0, spread * deviation, centre);
        for (int64_t example = first; example < rows.end; example += classes) {
            podsim_random_normal(PODSIM_FLOAT32, (podsim_random){seed, PODSIM_STREAM_NOISE},
                                 example * count, count, 0, deviation, noise);
            quantize(count, centre, noise, features + (example - rows.begin) * count);
        }
    }
    free(centre);
    return PODSIM_OK;
}

void podsim_synthetic_labels(int32_t classes, podsim_range rows, int32_t *labels) {
    for (int64_t example = rows.begin; example < rows.end; example++)
        labels[example - rows.begin] = (int32_t)(example % classes);
}
