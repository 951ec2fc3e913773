/* Flips and crops, against padding, mirroring and cutting an image one pixel at a time. */
#include "tests/support/check.h"

#include "sim/data/transform.h"
#include "tests/support/random.h"

enum { MAX_SIDE = 7, MAX_CHANNELS = 3, MAX_VALUES = MAX_SIDE * MAX_SIDE * MAX_CHANNELS };

static const double scales[MAX_CHANNELS] = {2, 3, 5}, offsets[MAX_CHANNELS] = {-1, 0.5, 7};

/* Every stored value is its own place, plus one, so no two crops are alike. */
static bool is_crop(const podsim_transform *t, const double *out, bool flipped, int64_t top,
                    int64_t left) {
    for (int64_t i = 0; i < t->height * t->width * t->channels; i++) {
        int64_t c = i % t->channels, x = i / t->channels % t->width + left - t->crop;
        int64_t y = i / t->channels / t->width + top - t->crop;
        bool is_padding = x < 0 || x >= t->width || y < 0 || y >= t->height;
        int64_t pixel = y * t->width + (flipped ? t->width - 1 - x : x);
        int64_t place = t->has_planes ? c * t->height * t->width + pixel : pixel * t->channels + c;
        if (out[i] != (is_padding ? 0 : (double)place + 1) * scales[c] + offsets[c]) return false;
    }
    return true;
}

/* Which of the 2 * shifts * shifts outcomes the example has, in both carriers. */
static int64_t find_outcome(const podsim_transform *t, int64_t epoch, int64_t example) {
    double stored[MAX_VALUES], out[MAX_VALUES];
    float narrow[MAX_VALUES], narrow_out[MAX_VALUES];
    for (int i = 0; i < MAX_VALUES; i++) stored[i] = narrow[i] = (float)i + 1;
    podsim_transform_apply(t, epoch, example, PODSIM_FLOAT64, stored, out);
    podsim_transform_apply(t, epoch, example, PODSIM_FLOAT32, narrow, narrow_out);
    for (int64_t i = 0; i < t->height * t->width * t->channels; i++)
        assert_true(out[i] == narrow_out[i]);
    int64_t shifts = 2 * t->crop + 1;
    for (int64_t k = 0; k < (1 + t->flips) * shifts * shifts; k++)
        if (is_crop(t, out, k >= shifts * shifts, k / shifts % shifts, k % shifts)) return k;
    return -1;
}

static podsim_transform transform(int64_t height, int64_t width, int32_t channels) {
    return (podsim_transform){height,
                              width,
                              channels,
                              .unit = 1,
                              .scale = {scales, channels},
                              .offset = {offsets, channels}};
}

static void every_output_is_a_crop_of_the_padded_image(void **state) {
    (void)state;
    test_random random = test_random_seeded(1);
    for (int draw = 0; draw < 2000; draw++) {
        podsim_transform t =
            transform(test_random_int(&random, 1, MAX_SIDE), test_random_int(&random, 1, MAX_SIDE),
                      (int32_t)test_random_int(&random, 1, MAX_CHANNELS));
        t.has_planes = draw & 1;
        t.flips = draw & 2;
        t.crop = (int32_t)test_random_int(&random, 0, (int32_t)PODSIM_MIN(t.height, t.width) - 1);
        assert_true(find_outcome(&t, draw / 7, draw) >= 0);
    }
}

/* 18 outcomes, 500 times each, give or take four deviations of 22. */
static void the_seed_the_epoch_and_the_example_each_draw_evenly(void **state) {
    (void)state;
    enum { OUTCOMES = 18, DRAWS = 500 * OUTCOMES };
    podsim_transform t = transform(4, 4, 1);
    t.flips = true;
    t.crop = 1;
    for (int varied = 0; varied < 3; varied++) {
        int counts[OUTCOMES] = {0};
        for (int64_t i = 0; i < DRAWS; i++) {
            t.seed = varied == 0 ? (uint64_t)i : 0;
            int64_t outcome = find_outcome(&t, varied == 1 ? i : 0, varied == 2 ? i : 0);
            assert_true(outcome >= 0);
            counts[PODSIM_MAX(outcome, 0)]++;
        }
        for (int k = 0; k < OUTCOMES; k++) assert_in_range(counts[k], 412, 588);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_output_is_a_crop_of_the_padded_image),
        cmocka_unit_test(the_seed_the_epoch_and_the_example_each_draw_evenly)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
