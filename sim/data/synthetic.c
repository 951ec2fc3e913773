#include "sim/data/synthetic.h"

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

podsim_status podsim_synthetic_fill(const podsim_data_info *info, int32_t classes, uint64_t seed,
                                    int8_t *features, int32_t *labels, podsim_error *err) {
    int64_t count = info->feature_count;
    float *centre = calloc((size_t)count, 2 * sizeof *centre);
    if (!centre) return PODSIM_OUT_OF_MEMORY(err);
    float *noise = centre + count;
    double spread = centre_distance / sqrt(2 * (double)count);
    double deviation = 1 / (PODSIM_SYNTHETIC_UNIT * sqrt(1 + spread * spread));

    for (int32_t label = 0; label < PODSIM_MIN(classes, info->examples); label++) {
        podsim_random_normal(PODSIM_FLOAT32, (podsim_random){seed, PODSIM_STREAM_CENTRES},
                             label * count, count, 0, spread * deviation, centre);
        for (int64_t example = label; example < info->examples; example += classes) {
            podsim_random_normal(PODSIM_FLOAT32, (podsim_random){seed, PODSIM_STREAM_NOISE},
                                 example * count, count, 0, deviation, noise);
            quantize(count, centre, noise, features + example * count);
            labels[example] = label;
        }
    }
    free(centre);
    return PODSIM_OK;
}
