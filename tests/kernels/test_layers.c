#include <math.h>

#include "kernels/layers.h"
#include "tests/support/builds.h"

enum { IMAGES = 2 };

static void check_columns(test_build *b, int64_t rows, int64_t columns) {
    const int64_t count = rows * columns;
    void *x = test_input(b, count, -1, 1), *bias = test_input(b, columns, -1, 1);
    void *y = test_output(b, count), *dx = test_output(b, count);
    void *sums = test_output(b, columns), *means = test_output(b, columns);
    podsim_bias_add(b->carrier, rows, columns, x, bias, y);
    podsim_column_sums(b->carrier, rows, columns, x, sums);
    podsim_global_average_pool(b->carrier, 1, rows, columns, x, means);
    podsim_global_average_pool_backward(b->carrier, 1, rows, columns, bias, dx);
    for (int64_t c = 0; c < columns; c++) {
        exact sum = 0, n = (exact)rows;
        for (int64_t i = c; i < count; i += columns) {
            expect_near(b, test_get(b, y, i), test_get(b, x, i) + test_get(b, bias, c), 1, 1);
            expect_near(b, test_get(b, dx, i), test_get(b, bias, c) / n, 1, 1 / n);
            sum += test_get(b, x, i);
        }
        expect_near(b, test_get(b, sums, c), sum, 1, n);
        expect_near(b, test_get(b, means, c), sum / n, 1, 1);
    }
}

static void test_work_on_columns(test_build *b) {
    static const int64_t shapes[][2] = {{0, 4}, {1, 1}, {999, 1}, {49, 10}, {21, 128}, {11, 1100}};
    for (size_t i = 0; i < PODSIM_COUNT_OF(shapes); i++)
        check_columns(b, shapes[i][0], shapes[i][1]);
}

/* Rows under 128 values are joined into lines, which are summed 8 at a time in strips of 1024. */
static void test_columns_on_both_sides_of_each_switch(test_build *b) {
    static const int64_t widths[] = {1, 2, 15, 16, 17, 63, 64, 65, 127, 128, 129, 1023, 1024, 1025};
    for (size_t i = 0; i < PODSIM_COUNT_OF(widths); i++)
        for (int64_t rows = 7; rows <= (widths[i] > 1000 ? 9 : 33); rows += rows % 8 == 1 ? 6 : 1)
            check_columns(b, rows, widths[i]);
}

static void test_relu(test_build *b) {
    void *x = test_listed(b, 5, (double[]){-2, 0, 3, NAN, -INFINITY});
    void *dy = test_listed(b, 5, (double[]){INFINITY, 1, 7, 1, 1});
    podsim_relu(b->carrier, 5, x, x);
    podsim_relu_backward(b->carrier, 5, x, dy, dy);
    expect_same_arrays(b, 5, x, test_listed(b, 5, (double[]){0, 0, 3, NAN, 0}));
    expect_same_arrays(b, 5, dy, test_listed(b, 5, (double[]){0, 0, 7, 0, 0}));
}

static const struct axis_case {
    int64_t input, size, stride;
    bool same;
    int64_t output, padding;
} axis_cases[] = {{28, 3, 1, true, 28, 1}, {28, 3, 2, true, 14, 0}, {7, 3, 2, true, 4, 1},
                  {6, 1, 4, true, 2, 0},   {2, 5, 1, true, 2, 2},   {7, 2, 2, false, 3, 0},
                  {2, 3, 2, false, 0, 0}};

static void test_padding_is_tensorflows(void **state) {
    (void)state;
    for (size_t i = 0; i < PODSIM_COUNT_OF(axis_cases); i++) {
        const struct axis_case *c = &axis_cases[i];
        podsim_window_axis axis = podsim_window_axis_make(c->input, c->size, c->stride, c->same);
        assert_int_equal(axis.output, c->output);
        assert_int_equal(axis.padding, c->padding);
    }
}

static podsim_window_axis draw_axis(test_build *b, bool same) {
    int32_t size = test_random_int(&b->random, 1, 4);
    int32_t input = test_random_int(&b->random, same ? 1 : size, 7);
    return podsim_window_axis_make(input, size, test_random_int(&b->random, 1, 3), same);
}

/* Pixels are numbered through all images. */
typedef struct {
    podsim_window window;
    int64_t inputs, outputs, taps;
} sweep;

static sweep draw_sweep(test_build *b, int trial) {
    static const int64_t channels[] = {1, 3, 8, 19};
    podsim_window w = {.channels = channels[trial / 2 % 4]};
    w.height = draw_axis(b, trial % 2);
    w.width = draw_axis(b, trial % 2);
    test_name_subject(b, "trial %d", trial);
    return (sweep){w, IMAGES * w.height.input * w.width.input,
                   IMAGES * w.height.output * w.width.output, w.height.size * w.width.size};
}

/* The input pixel under one tap of an output pixel's window, or -1 for padding. */
static int64_t pixel_under(podsim_window w, int64_t output, int64_t tap) {
    int64_t line = output / w.width.output, image = line / w.height.output;
    int64_t row = line % w.height.output * w.height.stride - w.height.padding + tap / w.width.size;
    int64_t column =
        output % w.width.output * w.width.stride - w.width.padding + tap % w.width.size;
    if (row < 0 || row >= w.height.input || column < 0 || column >= w.width.input) return -1;
    return (image * w.height.input + row) * w.width.input + column;
}

static void add_to(const test_build *b, void *values, int64_t index, exact term) {
    test_set(b, values, index, (double)(test_get(b, values, index) + term));
}

static void check_convolution(test_build *b, sweep s, int64_t filters) {
    const podsim_conv2d conv = {s.window, filters, 1};
    const int64_t channels = s.window.channels, x_count = s.inputs * channels;
    const int64_t y_count = s.outputs * filters, weights = s.taps * channels * filters;
    void *x = test_whole_numbers(b, x_count), *dy = test_whole_numbers(b, y_count),
         *kernel = test_whole_numbers(b, weights);
    void *y = test_input(b, y_count, 0, 0), *dx = test_input(b, x_count, 0, 0);
    void *dkernel = test_input(b, weights, 0, 0);
    for (int64_t output = 0; output < s.outputs; output++) {
        for (int64_t w = 0; w < weights; w++) {
            int64_t pixel = pixel_under(s.window, output, w / filters / channels);
            int64_t from = pixel * channels + w / filters % channels,
                    to = output * filters + w % filters;
            if (pixel < 0) continue;
            add_to(b, y, to, test_get(b, x, from) * test_get(b, kernel, w));
            add_to(b, dx, from, test_get(b, dy, to) * test_get(b, kernel, w));
            add_to(b, dkernel, w, test_get(b, x, from) * test_get(b, dy, to));
        }
    }
    void *scratch = test_output(b, podsim_conv2d_scratch_count(&conv)), *got;
    podsim_conv2d_input_gradient(b->carrier, &conv, IMAGES, dy, kernel,
                                 got = test_output(b, x_count), scratch);
    expect_same_arrays(b, x_count, got, dx);
    podsim_conv2d_forward(b->carrier, &conv, IMAGES, x, kernel, got = test_output(b, y_count),
                          scratch);
    expect_same_arrays(b, y_count, got, y);
    podsim_conv2d_kernel_gradient(b->carrier, &conv, IMAGES, x, dy, got = test_output(b, weights),
                                  scratch);
    expect_same_arrays(b, weights, got, dkernel);
}

static void test_convolution(test_build *b) {
    for (int trial = 0; trial < 24; trial++) check_convolution(b, draw_sweep(b, trial), 1 + trial);
}

static void test_a_huge_convolution_asks_for_too_much(void **state) {
    (void)state;
    const podsim_window_axis axis = podsim_window_axis_make(INT32_MAX, INT32_MAX, 1, true);
    assert_int_equal(podsim_conv2d_scratch_count(&(podsim_conv2d){{axis, axis, 9}, 9, 1}),
                     INT64_MAX);
}

static void check_max_pool(test_build *b, sweep s) {
    const int64_t channels = s.window.channels, x_count = s.inputs * channels;
    void *x = test_whole_numbers(b, x_count), *dy = test_whole_numbers(b, s.outputs * channels);
    void *y = test_output(b, s.outputs * channels), *dx = test_output(b, x_count);
    void *want_dx = test_input(b, x_count, 0, 0);
    test_set(b, x, x_count / 2, NAN);
    podsim_max_pool(b->carrier, &s.window, IMAGES, x, y);
    podsim_max_pool_backward(b->carrier, &s.window, IMAGES, x, dy, dx);
    for (int64_t i = 0; i < s.outputs * channels; i++) {
        int64_t best = -1;
        for (int64_t tap = 0; tap < s.taps; tap++) {
            int64_t pixel = pixel_under(s.window, i / channels, tap),
                    at = pixel * channels + i % channels;
            if (pixel < 0) continue;
            if (best < 0 || isnan(test_get(b, x, at)) || test_get(b, x, at) > test_get(b, x, best))
                best = at;
        }
        expect_same(b, test_get(b, y, i), test_get(b, x, best));
        add_to(b, want_dx, best, test_get(b, dy, i));
    }
    expect_same_arrays(b, x_count, dx, want_dx);
}

static void test_max_pool(test_build *b) {
    for (int trial = 0; trial < 40; trial++) check_max_pool(b, draw_sweep(b, trial));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        build_test(test_work_on_columns),
        build_test(test_columns_on_both_sides_of_each_switch),
        build_test(test_relu),
        cmocka_unit_test(test_padding_is_tensorflows),
        build_test(test_convolution),
        cmocka_unit_test(test_a_huge_convolution_asks_for_too_much),
        build_test(test_max_pool),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
