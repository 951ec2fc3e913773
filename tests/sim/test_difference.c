#include <math.h>

#include "sim/result/difference.h"
#include "tests/support/check.h"

static void places_count_across_pieces(void **state) {
    (void)state;
    const float a[] = {1, NAN, 3, 4, 5, 6}, b[] = {1, NAN, 3.5f, 4, 7, 6};
    podsim_difference difference = {0};
    podsim_difference_add(&difference, PODSIM_FLOAT32, a, b, 3);
    podsim_difference_add(&difference, PODSIM_FLOAT32, a + 3, b + 3, 3);
    assert_string_equal(
        podsim_difference_format(&difference, &PODSIM_H5_SHAPE(2, 3)).text,
        "2 of 6 values differ, first at [0, 2] (3 and 3.5), by at most 2 at [1, 1]");
}

static void no_tolerance_excuses_what_is_not_finite(void **state) {
    (void)state;
    const double a[] = {100, 0, INFINITY, NAN, INFINITY}, b[] = {101, 0.1, 1, 1, INFINITY};
    podsim_difference difference = {.absolute_tolerance = 0.1, .relative_tolerance = 0.01};
    podsim_difference_add(&difference, PODSIM_FLOAT64, a, b, 5);
    assert_int_equal(difference.differing, 2);
    assert_int_equal(difference.first.offset, 2);
    assert_true(isinf(difference.largest.gap));
}

static void large_integers_and_complex_parts_are_told_apart(void **state) {
    (void)state;
    podsim_difference integers = {0}, pairs = {0};
    podsim_difference_add(&integers, PODSIM_UINT64, &(uint64_t){UINT64_MAX},
                          &(uint64_t){UINT64_MAX - 1}, 1);
    assert_true(integers.first.gap == 1);
    podsim_difference_add(&pairs, PODSIM_COMPLEX64, (float[]){1, 2, 3, 4}, (float[]){1, 2, 4, 8},
                          2);
    assert_int_equal(pairs.differing, 1);
    assert_true(pairs.first.offset == 1 && pairs.first.gap == 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(places_count_across_pieces),
        cmocka_unit_test(no_tolerance_excuses_what_is_not_finite),
        cmocka_unit_test(large_integers_and_complex_parts_are_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
