#include <math.h>

#include "tests/support/builds.h"

static const double epsilon = 1e-3;

/* The arrays of a forward and a backward pass on one core. */
typedef struct {
    int64_t rows, channels;
    void *x, *dy, *gamma, *beta, *coefficients, *y, *dx;
    podsim_moments *moments;
    double *sums;
} pass;

static pass draw_pass(test_build *b, int64_t rows, int64_t channels, double mean) {
    pass p = {.rows = rows, .channels = channels};
    test_name_subject(b, "%dx%d about %g", (int)rows, (int)channels, mean);
    p.x = test_input(b, rows * channels, mean - 2, mean + 2);
    p.dy = test_input(b, rows * channels, -1, 1);
    p.gamma = test_input(b, channels, 0.5, 2);
    p.beta = test_input(b, channels, -1, 1);
    p.coefficients = test_output(b, PODSIM_BATCH_NORM_COEFFICIENTS * channels);
    p.y = test_output(b, rows * channels);
    p.dx = test_output(b, rows * channels);
    p.moments = PODSIM_NEW(&b->arena, podsim_moments, channels);
    p.sums = PODSIM_NEW(&b->arena, double, 2 * channels);
    if (!p.moments || !p.sums) stop_test("out of memory");
    return p;
}

static void train(podsim_dtype carrier, pass p) {
    const podsim_batch_norm_params params = {p.channels, epsilon, p.gamma, p.beta};
    podsim_batch_norm_moments(carrier, p.rows, p.channels, p.x, p.moments);
    podsim_batch_norm_prepare(carrier, &params, p.moments, p.coefficients);
    podsim_batch_norm_normalize(carrier, p.rows, p.channels, p.coefficients, p.x, p.y);
    podsim_batch_norm_sums(carrier, p.rows, p.channels, p.coefficients, p.x, p.dy, p.sums);
    podsim_batch_norm_backward(carrier, p.rows, p.channels, p.coefficients, p.sums, (double)p.rows,
                               p.x, p.dy, p.dx);
}

/* Against two plain passes. float64 holds a mean to an epsilon of its size, which `slack` allows
 * for; in float32 a large mean must cost nothing. */
static void check_channel(test_build *b, pass p, int64_t c) {
    const int64_t end = p.rows * p.channels;
    exact n = (exact)p.rows, mean = 0, variance = 0, dbeta = 0, dgamma = 0;
    for (int64_t i = c; i < end; i += p.channels) mean += test_get(b, p.x, i) / n;
    for (int64_t i = c; i < end; i += p.channels) {
        exact deviation = test_get(b, p.x, i) - mean;
        variance += deviation * deviation / n;
        dbeta += test_get(b, p.dy, i);
        dgamma += test_get(b, p.dy, i) * deviation;
    }
    const exact inverse = 1 / sqrtl(variance + epsilon), gamma = test_get(b, p.gamma, c);
    const exact slack = b->carrier == PODSIM_FLOAT64 ? 8 + fabsl(mean) * inverse : 1;
    dgamma *= inverse;
    expect_same(b, p.moments[c].count, n);
    expect_near(b, p.moments[c].mean, mean, 4, fabsl(mean) + 2);
    expect_near(b, p.moments[c].m2, variance * n, 4 * slack, variance * n);
    expect_near(b, p.sums[c], dbeta, 1, n);
    expect_near(b, p.sums[p.channels + c], dgamma, 2 * slack, n);
    for (int64_t i = c; i < end; i += p.channels) {
        exact u = (test_get(b, p.x, i) - mean) * inverse, dy = test_get(b, p.dy, i);
        expect_near(b, test_get(b, p.y, i), gamma * u + test_get(b, p.beta, c), 4 * slack, 4);
        expect_near(b, test_get(b, p.dx, i), gamma * inverse * (dy - dbeta / n - u * dgamma / n),
                    4 * slack, gamma * inverse);
    }
}

static void test_training(test_build *b) {
    static const int64_t shapes[][2] = {{1, 7},   {16, 128}, {1001, 1}, {777, 3}, {90, 16},
                                        {35, 67}, {9, 1030}, {2, 2100}, {8, 127}, {9, 127},
                                        {7, 129}, {17, 64},  {2, 1024}, {2, 1025}};
    for (size_t i = 0; i < 2 * PODSIM_COUNT_OF(shapes); i++) {
        const pass p = draw_pass(b, shapes[i / 2][0], shapes[i / 2][1], i % 2 ? 1e4 : 0);
        train(b->carrier, p);
        for (int64_t c = 0; c < p.channels; c++) check_channel(b, p, c);
    }
}

static void test_inference_without_gamma_or_beta(test_build *b) {
    const pass p = draw_pass(b, 50, 5, 1);
    const podsim_batch_norm_params params = {.channels = p.channels, .epsilon = epsilon};
    void *mean = test_input(b, p.channels, 0, 2), *variance = test_input(b, p.channels, 1, 3);
    podsim_batch_norm_prepare_inference(b->carrier, &params, mean, variance, p.coefficients);
    podsim_batch_norm_normalize(b->carrier, p.rows, p.channels, p.coefficients, p.x, p.y);
    podsim_batch_norm_backward_inference(b->carrier, p.rows, p.channels, p.coefficients, p.dy,
                                         p.dx);
    for (int64_t i = 0, c = 0; i < p.rows * p.channels; c = ++i % p.channels) {
        exact inverse = 1 / sqrtl(test_get(b, variance, c) + epsilon);
        expect_near(b, test_get(b, p.y, i), (test_get(b, p.x, i) - test_get(b, mean, c)) * inverse,
                    2, 3);
        expect_near(b, test_get(b, p.dx, i), test_get(b, p.dy, i) * inverse, 2, 1);
    }
}

static void test_a_constant_channel_gives_beta_and_a_nan_stays_in_its_own(test_build *b) {
    const pass p = draw_pass(b, 200, 3, 0);
    for (int64_t row = 0; row < p.rows; row++) test_set(b, p.x, row * 3, 1234.567);
    test_set(b, p.x, 100 * 3 + 1, NAN);
    train(b->carrier, p);
    for (int64_t row = 0; row < p.rows; row++) {
        expect_same(b, test_get(b, p.y, row * 3), test_get(b, p.beta, 0));
        expect_same(b, test_get(b, p.y, row * 3 + 1), NAN);
    }
    check_channel(b, p, 2);
}

/* Outputs of 32 MiB take another way to memory if they are aligned, as an arena's are. */
static void test_large_outputs_equal_their_rows(void **state) {
    (void)state;
    enum { ROWS = 1 << 16, CHANNELS = 128, COUNT = ROWS * CHANNELS, TAIL = 2 * CHANNELS };
    podsim_arena arena = {0};
    float *x = PODSIM_NEW(&arena, float, COUNT), *y = PODSIM_NEW(&arena, float, COUNT);
    float coefficients[PODSIM_BATCH_NORM_COEFFICIENTS * CHANNELS], want[2][TAIL];
    podsim_moments moments[CHANNELS];
    double sums[2 * CHANNELS];
    for (int i = 0; i < COUNT; i++) x[i] = (float)(i % 251);
    const float *tail = x + COUNT - TAIL;
    float *dx = PODSIM_NEW(&arena, float, COUNT);
    train(PODSIM_FLOAT32,
          (pass){ROWS, CHANNELS, x, x, NULL, NULL, coefficients, y, dx, moments, sums});
    podsim_batch_norm_normalize(PODSIM_FLOAT32, 2, CHANNELS, coefficients, tail, want[0]);
    podsim_batch_norm_backward(PODSIM_FLOAT32, 2, CHANNELS, coefficients, sums, ROWS, tail, tail,
                               want[1]);
    assert_memory_equal(y + COUNT - TAIL, want[0], sizeof *want);
    assert_memory_equal(dx + COUNT - TAIL, want[1], sizeof *want);
    podsim_arena_release(arena);
}

/* Of one channel, whose values are dealt to replicas in shares. */
static podsim_moments merged(test_build *b, const double *values, const int *shares, int replicas) {
    podsim_moments all = {0}, own;
    for (int r = 0; r < replicas; values += shares[r++]) {
        podsim_batch_norm_moments(b->carrier, shares[r], 1, test_listed(b, shares[r], values),
                                  &own);
        podsim_moments_merge(1, &all, &own, &all);
    }
    return all;
}

static void test_merges_uneven_and_empty_shares(test_build *b) {
    podsim_moments m = merged(b, (double[]){1, 2, 3, 4}, (int[]){0, 1, 0, 3}, 4);
    expect_same(b, m.mean, 2.5);
    expect_same(b, m.m2 / m.count, 1.25);
    m = merged(b, (double[]){9999, 10001, 9999, 10001, 9999, 10001, 9999, 10001},
               (int[]){1, 1, 1, 1, 1, 1, 1, 1}, 8);
    assert_true(fabs(m.mean - 1e4) < 1e-11 && fabs(m.m2 / m.count - 1) < 1e-11);
}

static void test_an_infinite_value_is_the_mean_wherever_it_stands(test_build *b) {
    for (int place = 0; place < 4; place++) {
        double values[] = {1, 2, 3, 4};
        values[place] = -INFINITY;
        const podsim_moments m = merged(b, values, (int[]){2, 2}, 2);
        expect_same(b, m.mean, -INFINITY);
        expect_same(b, m.m2, NAN);
        values[(place + 1) % 4] = INFINITY;
        expect_same(b, merged(b, values, (int[]){2, 2}, 2).mean, NAN);
    }
}

static void test_moving_statistics(test_build *b) {
    const podsim_moments four = {4, 4, 56}, one = {1, 10, 0}, none = {0}; /* 0, 2, 4, 10; and 10 */
    const struct {
        podsim_moments groups[2];
        bool bessel;
        double mean, variance;
    } cases[] = {{{four, none}, false, 4, 14},
                 {{none, four}, true, 4, 56. / 3},
                 {{four, one}, false, 7, 7},
                 {{one, none}, true, 10, 0},
                 {{none, none}, false, 2, 1}};
    for (size_t i = 0; i < PODSIM_COUNT_OF(cases); i++) {
        void *mean = test_listed(b, 1, (double[]){2}), *variance = test_listed(b, 1, (double[]){1});
        double totals[3] = {0};
        for (int g = 0; g < 2; g++)
            podsim_batch_norm_tally(1, &cases[i].groups[g], cases[i].bessel, totals);
        podsim_batch_norm_update_moving(b->carrier, 1, totals, 0.99, mean, variance);
        expect_near(b, test_get(b, mean, 0), 0.99 * 2 + 0.01 * cases[i].mean, 2, 2);
        expect_near(b, test_get(b, variance, 0), 0.99 + 0.01 * cases[i].variance, 2, 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        build_test(test_training),
        build_test(test_inference_without_gamma_or_beta),
        build_test(test_a_constant_channel_gives_beta_and_a_nan_stays_in_its_own),
        cmocka_unit_test(test_large_outputs_equal_their_rows),
        build_test(test_merges_uneven_and_empty_shares),
        build_test(test_an_infinite_value_is_the_mean_wherever_it_stands),
        build_test(test_moving_statistics),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
