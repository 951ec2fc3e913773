#include <math.h>

#include "kernels/random.h"
#include "tests/support/builds.h"

typedef void fill_fn(podsim_dtype, podsim_random, int64_t, int64_t, double, double, void *);
static const podsim_random source = {.seed = 7, .stream = 1ULL << 40};

static int64_t widest_draw(podsim_random random, uint64_t position) {
    return podsim_random_below(random, position, INT64_MAX);
}

/* The first of Random123's known answers: a key and a counter of zeros. */
static void test_the_generator_is_philox(void **state) {
    (void)state;
    assert_int_equal(widest_draw((podsim_random){0}, 0), 0xe169c58d6627e8d5 % INT64_MAX);
}

static void test_every_part_of_the_key_counts(void **state) {
    (void)state;
    const int64_t first = widest_draw((podsim_random){0}, 0);
    for (int bit = 0; bit < 64; bit++) {
        const uint64_t one = 1ULL << bit;
        assert_int_not_equal(widest_draw((podsim_random){.seed = one}, 0), first);
        assert_int_not_equal(widest_draw((podsim_random){.stream = one}, 0), first);
        assert_int_not_equal(widest_draw((podsim_random){0}, one), first);
    }
}

static void test_cutting_a_range_changes_nothing(test_build *b) {
    enum { COUNT = 1000 };
    const int64_t first = (1LL << 36) - 333;
    fill_fn *const fills[] = {podsim_random_uniform, podsim_random_normal};
    for (size_t i = 0; i < PODSIM_COUNT_OF(fills); i++) {
        void *whole = test_output(b, COUNT), *pieces = test_output(b, COUNT);
        fills[i](b->carrier, source, first, COUNT, -1, 2, whole);
        for (int32_t at = 0, taken; at < COUNT; at += taken) {
            taken = test_random_int(&b->random, 0, PODSIM_MIN(COUNT - at, 90));
            fills[i](b->carrier, source, first + at, taken, -1, 2, test_at(b, pieces, at));
        }
        expect_same_arrays(b, COUNT, pieces, whole);
    }
}

enum { DRAWS = 100000, BINS = 20 };

/* Chi-squared on 19 degrees of freedom passes 50 once in 7,600 times. */
static void assert_evenly_spread(const double *shares) {
    double counts[BINS] = {0}, chi_squared = 0, expected = (double)DRAWS / BINS;
    for (int i = 0; i < DRAWS; i++) {
        assert_true(shares[i] >= 0 && shares[i] < 1);
        counts[(int)(shares[i] * BINS)]++;
    }
    for (int bin = 0; bin < BINS; bin++) chi_squared += pow(counts[bin] - expected, 2) / expected;
    assert_true(chi_squared < 50);
}

static void test_distributions(void **state) {
    (void)state;
    static double x[DRAWS];
    podsim_random_uniform(PODSIM_FLOAT64, source, 0, DRAWS, -3, 5, x);
    for (int i = 0; i < DRAWS; i++) x[i] = (x[i] + 3) / 8;
    assert_evenly_spread(x);
    podsim_random_normal(PODSIM_FLOAT64, source, 0, DRAWS, 10, 2, x);
    for (int i = 0; i < DRAWS; i++) x[i] = erfc((10 - x[i]) / 2 / M_SQRT2) / 2;
    assert_evenly_spread(x);
    for (int i = 0; i < DRAWS; i++)
        x[i] = ((double)podsim_random_below(source, (uint64_t)i, BINS) + 0.5) / BINS;
    assert_evenly_spread(x);
}

/* Some draws share their random bits, as pairs. The bound is five standard errors. */
static void test_normal_draws_are_uncorrelated(void **state) {
    (void)state;
    static float x[DRAWS];
    podsim_random_normal(PODSIM_FLOAT32, source, 0, DRAWS, 0, 1, x);
    for (int lag = 1; lag <= 64; lag++) {
        double sum = 0;
        for (int i = lag; i < DRAWS; i++) sum += x[i] * x[i - lag];
        assert_true(fabs(sum) < 5 * sqrt(DRAWS));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_generator_is_philox),
        cmocka_unit_test(test_every_part_of_the_key_counts),
        build_test(test_cutting_a_range_changes_nothing),
        cmocka_unit_test(test_distributions),
        cmocka_unit_test(test_normal_draws_are_uncorrelated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
