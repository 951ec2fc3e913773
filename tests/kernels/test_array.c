#include <math.h>

#include "kernels/array.h"
#include "tests/support/builds.h"

static const int64_t counts[] = {0,  1,  2,  3,  4,    5,    7,    8,    9,    15,   16,   17,
                                 63, 64, 65, 67, 1023, 1024, 1025, 4095, 4096, 4097, 20011};

static void check_arithmetic(test_build *b, int64_t count) {
    void *x = test_input(b, count, -1, 1), *y = test_input(b, count, -1, 1);
    void *sum = test_copy(b, count, x);
    void *scaled = test_output(b, count), *filled = test_output(b, count);
    podsim_array_add(b->carrier, count, sum, y, sum);
    podsim_array_scale(b->carrier, count, -0.25, x, scaled);
    podsim_array_fill(b->carrier, count, 1.5, filled);
    exact squares = 0;
    for (int64_t i = 0; i < count; i++) {
        exact left = test_get(b, x, i), right = test_get(b, y, i);
        expect_near(b, test_get(b, sum, i), left + right, 0.5, fabsl(left + right));
        expect_same(b, test_get(b, scaled, i), left / -4);
        expect_same(b, test_get(b, filled, i), 1.5);
        squares += left * left;
    }
    expect_near(b, podsim_sum_squares(b->carrier, count, x), squares, 3, squares);
}

static void test_arithmetic(test_build *b) {
    for (size_t i = 0; i < PODSIM_COUNT_OF(counts); i++) check_arithmetic(b, counts[i]);
}

static void test_finds_what_is_not_finite_anywhere(test_build *b) {
    enum { COUNT = 37 };
    const double spoilers[] = {NAN, INFINITY, -INFINITY};
    void *x = test_input(b, COUNT, -3e38, 3e38);
    for (int64_t i = 0; i < COUNT; i++) {
        assert_true(podsim_array_is_finite(b->carrier, COUNT, x));
        test_set(b, x, i, spoilers[i % 3]);
        assert_false(podsim_array_is_finite(b->carrier, COUNT, x));
        assert_true(podsim_array_is_finite(b->carrier, i, x));
        test_set(b, x, i, 1);
    }
}

static void test_loads_every_type(test_build *b) {
    const struct {
        podsim_dtype dtype;
        const void *stored;
        double second;
    } cases[] = {
        {PODSIM_INT8, (int8_t[]){1, -128}, -128},
        {PODSIM_UINT8, (uint8_t[]){1, 255}, 255},
        {PODSIM_INT16, (int16_t[]){1, -32768}, -32768},
        {PODSIM_UINT16, (uint16_t[]){1, 65535}, 65535},
        {PODSIM_INT32, (int32_t[]){1, INT32_MIN}, -0x1p31},
        {PODSIM_UINT32, (uint32_t[]){1, 1U << 31}, 0x1p31},
        {PODSIM_INT64, (int64_t[]){1, INT64_MIN}, -0x1p63},
        {PODSIM_UINT64, (uint64_t[]){1, 1ULL << 63}, 0x1p63},
        {PODSIM_FLOAT32, (float[]){1, -2.5f}, -2.5},
        {PODSIM_FLOAT64, (double[]){1, -2.5}, -2.5},
    };
    for (size_t i = 0; i < PODSIM_COUNT_OF(cases); i++) {
        void *out = test_output(b, 2);
        test_name_subject(b, "%s", podsim_dtype_name(cases[i].dtype));
        podsim_array_load(b->carrier, cases[i].dtype, 2, cases[i].stored, 0.5, 3, out);
        expect_same_arrays(b, 2, out, test_listed(b, 2, (double[]){3.5, cases[i].second / 2 + 3}));
    }
}

static void test_stores_and_loads_any_count(test_build *b) {
    enum { COUNT = 21 };
    for (podsim_dtype dtype = PODSIM_FLOAT16; dtype <= PODSIM_FLOAT64; dtype++) {
        double stored[COUNT];
        void *x = test_input(b, COUNT, -9, 9), *back = test_output(b, COUNT);
        podsim_array_store(b->carrier, dtype, COUNT, x, stored);
        podsim_array_load(b->carrier, dtype, COUNT, stored, 1, 0, back);
        podsim_array_round(b->carrier, dtype, COUNT, x, x);
        expect_same_arrays(b, COUNT, back, x);
    }
}

static void test_transposes(test_build *b) {
    for (int trial = 0; trial < 30; trial++) {
        int64_t rows = test_random_int(&b->random, 0, 40);
        int64_t columns = test_random_int(&b->random, 1, 40);
        int64_t size = rows * columns;
        void *x = test_input(b, 2 * size, -1, 1), *out = test_output(b, 2 * size);
        podsim_array_transpose(b->carrier, 2, rows, columns, x, out);
        for (int64_t i = 0; i < 2 * size; i++)
            expect_same(b, test_get(b, out, i - i % size + i % columns * rows + i % size / columns),
                        test_get(b, x, i));
    }
}

static void test_complex_squares_are_not_conjugated(test_build *b) {
    double sum[2];
    podsim_sum_squares_complex(b->carrier, 2, test_listed(b, 4, (double[]){1, 2, 3, -1}), sum);
    expect_same(b, sum[0], -3 + 8);
    expect_same(b, sum[1], 4 - 6);
}

static void test_integer_squares_are_exact_or_marked(void **state) {
    (void)state;
    const int64_t root = 3037000499; /* The largest whose square fits. */
    assert_int_equal(podsim_sum_squares_integer(PODSIM_INT8, 2, (int8_t[]){-128, 127}), 32513);
    assert_int_equal(podsim_sum_squares_integer(PODSIM_UINT16, 1, (uint16_t[]){65535}), 4294836225);
    assert_int_equal(podsim_sum_squares_integer(PODSIM_INT64, 1, &root), root * root);
    const int64_t overflows[] = {
        podsim_sum_squares_integer(PODSIM_INT64, 1, (int64_t[]){root + 1}),
        podsim_sum_squares_integer(PODSIM_INT32, 2, (int32_t[]){INT32_MIN, INT32_MIN}),
        podsim_sum_squares_integer(PODSIM_UINT32, 1, (uint32_t[]){UINT32_MAX}),
        podsim_sum_squares_integer(PODSIM_UINT64, 1, (uint64_t[]){UINT64_MAX})};
    for (size_t i = 0; i < PODSIM_COUNT_OF(overflows); i++)
        assert_int_equal(overflows[i], PODSIM_INT64_OVERFLOW);
}

static void test_an_overflow_survives_later_sums(void **state) {
    (void)state;
    int64_t sums[] = {INT64_MAX, -INT64_MAX, 5};
    podsim_array_add_checked(3, sums, (int64_t[]){2, -2, -7}, sums);
    podsim_array_add_checked(3, (int64_t[]){-9, 9, 1}, sums, sums);
    const int64_t want[] = {PODSIM_INT64_OVERFLOW, PODSIM_INT64_OVERFLOW, -1};
    assert_memory_equal(sums, want, sizeof want);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        build_test(test_arithmetic),
        build_test(test_finds_what_is_not_finite_anywhere),
        build_test(test_loads_every_type),
        build_test(test_stores_and_loads_any_count),
        build_test(test_transposes),
        build_test(test_complex_squares_are_not_conjugated),
        cmocka_unit_test(test_integer_squares_are_exact_or_marked),
        cmocka_unit_test(test_an_overflow_survives_later_sums),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
