/* Winograd's method, and groups of images, against im2col on one image at a time. That is exact on
 * whole numbers, and test_layers.c holds it to the definition. */
#include <math.h>

#include "kernels/conv.h"
#include "tests/support/builds.h"

static podsim_window_axis padded_axis(int64_t input, int64_t size, int64_t padding) {
    return (podsim_window_axis){input, size, 1, input + 2 * padding - size + 1, padding};
}

/* Winograd's points magnify the rounding of a sum by up to a few tens. `terms` of at most 16 each,
 * with random signs, come to about 16 sqrt(terms). */
static void expect_sums(test_build *b, bool is_exact, int64_t count, const void *got,
                        const void *want, int64_t terms) {
    for (int64_t i = 0; i < count; i++)
        expect_near(b, test_get(b, got, i), test_get(b, want, i), is_exact ? 0 : 32,
                    16 * sqrt((double)terms));
}

static void check(test_build *b, podsim_conv2d conv, int64_t images) {
    const podsim_window *w = &conv.window;
    const int64_t in = w->height.input * w->width.input * w->channels;
    const int64_t out = w->height.output * w->width.output * conv.filters;
    const int64_t taps = w->height.size * w->width.size,
                  weights = taps * w->channels * conv.filters;
    void *x = test_whole_numbers(b, images * in), *dy = test_whole_numbers(b, images * out);
    void *kernel = test_whole_numbers(b, weights), *y = test_output(b, images * out);
    void *dx = test_output(b, images * in), *dkernel = test_input(b, weights, 0, 0);
    void *part = test_output(b, weights),
         *scratch = test_output(b, podsim_im2col_scratch_count(&conv));
    for (int64_t i = 0; i < images; i++) {
        void *own_x = test_at(b, x, i * in), *own_dy = test_at(b, dy, i * out);
        podsim_im2col_forward(b->carrier, &conv, 1, own_x, kernel, test_at(b, y, i * out), scratch);
        podsim_im2col_input_gradient(b->carrier, &conv, 1, own_dy, kernel, test_at(b, dx, i * in),
                                     scratch);
        podsim_im2col_kernel_gradient(b->carrier, &conv, 1, own_x, own_dy, part, scratch);
        for (int64_t k = 0; k < weights; k++)
            test_set(b, dkernel, k, (double)(test_get(b, dkernel, k) + test_get(b, part, k)));
    }

    const bool is_exact = !podsim_conv2d_uses_winograd(&conv);
    void *got = test_output(b, images * out);
    scratch = test_output(b, podsim_conv2d_scratch_count(&conv));
    podsim_conv2d_forward(b->carrier, &conv, images, x, kernel, got, scratch);
    expect_sums(b, is_exact, images * out, got, y, taps * w->channels);
    got = test_output(b, images * in);
    podsim_conv2d_input_gradient(b->carrier, &conv, images, dy, kernel, got, scratch);
    expect_sums(b, is_exact, images * in, got, dx, taps * conv.filters);
    podsim_conv2d_kernel_gradient(b->carrier, &conv, images, x, dy, part, scratch);
    expect_sums(b, is_exact, weights, part, dkernel, images * out / conv.filters);
}

static void test_winograd_with_any_edges_and_padding(test_build *b) {
    static const int64_t widths[] = {16, 17, 31, 32, 33};
    for (int trial = 0, used = 0; used < 20; trial++) {
        test_name_subject(b, "trial %d", trial);
        podsim_conv2d conv = {
            {padded_axis(test_random_int(&b->random, 3, 9), 3, test_random_int(&b->random, 0, 3)),
             padded_axis(test_random_int(&b->random, 3, 9), 3, test_random_int(&b->random, 0, 3)),
             widths[test_random_int(&b->random, 0, 4)]},
            widths[test_random_int(&b->random, 0, 2)],
            4};
        if (!podsim_conv2d_uses_winograd(&conv)) continue;
        check(b, conv, used++ % 3);
    }
}

static void test_both_sides_of_a_batch_of_tiles(test_build *b) {
    const podsim_window_axis one_tile = padded_axis(4, 3, 1), three_tiles = padded_axis(11, 3, 1);
    for (int64_t images = 47; images <= 49; images++)
        check(b, (podsim_conv2d){{one_tile, one_tile, 16}, 16, images}, images);
    check(b, (podsim_conv2d){{three_tiles, three_tiles, 16}, 16, 6}, 6);
}

static void test_both_sides_of_a_group_of_images(test_build *b) {
    for (int64_t size = 1; size <= 3; size += 2)
        for (int64_t images = 13; images <= 29; images += images == 15 ? 13 : 1) {
            const podsim_window_axis axis = padded_axis(3, size, size / 2); /* 14 to a group. */
            check(b, (podsim_conv2d){{axis, axis, 3}, 5, images}, images);
        }
}

static void test_an_image_has_the_same_bits_in_any_company(test_build *b) {
    for (int64_t channels = 15; channels <= 16; channels++) {
        enum { IMAGES = 15, SIDE = 7, FILTERS = 16, OUT = SIDE * SIDE * FILTERS };
        const podsim_window_axis axis = padded_axis(SIDE, 3, 1);
        const podsim_conv2d conv = {{axis, axis, channels}, FILTERS, 1};
        const int64_t in = channels * SIDE * SIDE;
        assert_int_equal(podsim_conv2d_uses_winograd(&conv), channels == 16);
        void *x = test_input(b, IMAGES * in, -1, 1), *y = test_output(b, (int64_t)IMAGES * OUT);
        void *kernel = test_input(b, 9 * channels * FILTERS, -1, 1), *alone = test_output(b, OUT);
        void *scratch = test_output(b, podsim_conv2d_scratch_count(&conv));
        podsim_conv2d_forward(b->carrier, &conv, IMAGES, x, kernel, y, scratch);
        for (int64_t i = 0; i < IMAGES; i++) {
            podsim_conv2d_forward(b->carrier, &conv, 1, test_at(b, x, i * in), kernel, alone,
                                  scratch);
            expect_same_arrays(b, OUT, alone, test_at(b, y, i * OUT));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {build_test(test_winograd_with_any_edges_and_padding),
                                       build_test(test_both_sides_of_a_batch_of_tiles),
                                       build_test(test_both_sides_of_a_group_of_images),
                                       build_test(test_an_image_has_the_same_bits_in_any_company)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
