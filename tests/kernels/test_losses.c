/* Softmax and every loss, against their textbook forms. The tolerances allow a few roundings of the
 * largest term; subtracting the maximum from a logit is one of them. */
#include <math.h>

#include "kernels/losses.h"
#include "tests/support/builds.h"

/* Each way of cutting rows into spans, with its edges. */
static const int64_t shapes[][2] = {
    {0, 5},    {1, 1},    {37, 2},    {100, 3},  {33, 1},  {33, 4},  {33, 5},   {33, 6},
    {33, 7},   {16, 10},  {19, 17},   {5, 67},   {17, 80}, {35, 81}, {17, 300}, {4, 1025},
    {2, 4096}, {2, 4097}, {1, 13001}, {15, 6},   {16, 6},  {17, 6},  {7, 3},    {8, 3},
    {3, 1},    {4, 1},    {2, 1023},  {2, 1024}, {1, 4095}};
static const int64_t widths[] = {5, 200, 9000}; /* One for each of those ways. */
static const double gradient_scale = 0.375;

static podsim_loss_args draw_args(test_build *b, const podsim_loss *loss, int64_t rows,
                                  int64_t classes) {
    const int64_t count = rows * classes, weights = rows % 2 ? classes : 1;
    int64_t *labels = PODSIM_NEW(&b->arena, int64_t, rows);
    for (int64_t row = 0; row < rows; row++)
        labels[row] = test_random_int(&b->random, 0, (int32_t)classes - 1);
    test_name_subject(b, "%s on %dx%d", loss->name, (int)rows, (int)classes);
    podsim_loss_args args = {rows, classes, .label_dtype = PODSIM_INT64,
                             .pos_weight_count = weights, .gradient_scale = gradient_scale};
    args.logits = test_input(b, count, -6, 6);
    args.labels = loss->labels == PODSIM_LABELS_SPARSE
                      ? (void *)labels
                      : test_input(b, count, 0, loss->per_element ? 1 : 2 / (double)classes);
    args.pos_weight = test_input(b, weights, 0.5, 3);
    args.losses = test_output(b, loss->per_element ? count : rows);
    args.gradient = test_output(b, count);
    return args;
}

static exact log_sum_exp(const test_build *b, const void *x, int64_t row, int64_t classes) {
    exact sum = 0;
    for (int64_t c = 0; c < classes; c++) sum += expl(test_get(b, x, row * classes + c));
    return logl(sum);
}

static exact check_elements(test_build *b, const podsim_loss *loss, podsim_loss_args args) {
    exact sum = 0;
    for (int64_t i = 0; i < args.rows * args.classes; i++) {
        exact z = test_get(b, args.labels, i), x = test_get(b, args.logits, i);
        exact weight =
            loss->takes_pos_weight ? test_get(b, args.pos_weight, i % args.pos_weight_count) : 1;
        exact yes = 1 / (1 + expl(-x)), no = 1 / (1 + expl(x));
        exact want = -weight * z * logl(yes) - (1 - z) * logl(no);
        expect_near(b, test_get(b, args.losses, i), want, 4, want);
        expect_near(b, test_get(b, args.gradient, i),
                    gradient_scale * ((1 - z) * yes - weight * z * no), 2, 1);
        sum += want;
    }
    return sum;
}

static exact check_row(test_build *b, const podsim_loss *loss, podsim_loss_args args, int64_t row) {
    exact log_sum = log_sum_exp(b, args.logits, row, args.classes), want = 0;
    for (int64_t c = 0, i = row * args.classes; c < args.classes; c++, i++) {
        exact z = loss->labels == PODSIM_LABELS_SPARSE ? ((const int64_t *)args.labels)[row] == c
                                                       : test_get(b, args.labels, i);
        exact log_p = test_get(b, args.logits, i) - log_sum;
        expect_near(b, test_get(b, args.gradient, i), gradient_scale * (expl(log_p) - z), 5,
                    expl(log_p) + z);
        want -= z * log_p;
    }
    expect_near(b, test_get(b, args.losses, row), want, 4, 1 + want);
    return want;
}

static void check_loss(test_build *b, const podsim_loss *loss, podsim_loss_args args) {
    const double sum = loss->compute(b->carrier, &args);
    exact want = loss->per_element ? check_elements(b, loss, args) : 0;
    for (int64_t row = 0; !loss->per_element && row < args.rows; row++)
        want += check_row(b, loss, args, row);
    expect_near(b, sum, want, 4, want + 1);

    /* Neither leaving outputs out nor working in place changes a bit. */
    const void *gradient = args.gradient;
    args.losses = args.gradient = NULL;
    expect_same(b, loss->compute(b->carrier, &args), sum);
    args.logits = args.gradient = test_copy(b, args.rows * args.classes, args.logits);
    expect_same(b, loss->compute(b->carrier, &args), sum);
    expect_same_arrays(b, args.rows * args.classes, args.gradient, gradient);
}

static void test_losses(test_build *b) {
    for (const podsim_loss *loss = podsim_losses; loss < podsim_losses + podsim_loss_count; loss++)
        for (size_t i = 0; i < PODSIM_COUNT_OF(shapes); i++)
            check_loss(b, loss, draw_args(b, loss, shapes[i][0], shapes[i][1]));
}

static void test_softmax(test_build *b) {
    for (size_t s = 0; s < PODSIM_COUNT_OF(shapes); s++) {
        const int64_t rows = shapes[s][0], classes = shapes[s][1], count = rows * classes;
        void *x = test_input(b, count, -4, 4), *p = test_output(b, count);
        void *log_p = test_copy(b, count, x);
        podsim_softmax(b->carrier, rows, classes, x, p);
        podsim_log_softmax(b->carrier, rows, classes, log_p, log_p);
        for (int64_t row = 0, i = 0; row < rows; row++) {
            const exact log_sum = log_sum_exp(b, x, row, classes);
            for (int64_t c = 0; c < classes; c++, i++) {
                exact want = test_get(b, x, i) - log_sum;
                expect_near(b, test_get(b, p, i), expl(want), 8, expl(want));
                expect_near(b, test_get(b, log_p, i), want, 2, 1 - want);
            }
        }
    }
}

/* An output of 32 MiB takes another way to memory, and a row's bits must not depend on that. */
static void test_a_large_output_equals_its_rows(void **state) {
    (void)state;
    enum { ROWS = 1000, CLASSES = 9001, PERIOD = 7 };
    static float x[ROWS][CLASSES], first[PERIOD][CLASSES];
    for (int row = 0; row < ROWS; row++)
        for (int c = 0; c < CLASSES; c++) x[row][c] = (float)((row % PERIOD + 1) * c % 13);
    podsim_softmax(PODSIM_FLOAT32, PERIOD, CLASSES, x, first);
    podsim_softmax(PODSIM_FLOAT32, ROWS, CLASSES, x, x);
    for (int row = 0; row < ROWS; row++)
        assert_memory_equal(x[row], first[row % PERIOD], sizeof *x);
}

/* A row of `fill`, but for its last two logits. */
static void *row_ending(test_build *b, int64_t classes, double fill, double second_last,
                        double last) {
    void *x = test_output(b, classes);
    for (int64_t c = 0; c < classes; c++) test_set(b, x, c, fill);
    test_set(b, x, classes - 2, second_last);
    test_set(b, x, classes - 1, last);
    return x;
}

static void test_softmax_of_extreme_rows(test_build *b) {
    const struct {
        double fill, second_last, last, first_p, last_p, first_log_p;
    } rows[] = {
        {-INFINITY, 1e4, 1e4, 0, 0.5, -INFINITY},
        {-1e30, 0, 1e30, 0, 1, -2e30},
        {0, 0, NAN, NAN, NAN, NAN},
        {0, 0, INFINITY, NAN, NAN, NAN},
        {-INFINITY, -INFINITY, -INFINITY, NAN, NAN, NAN},
    };
    for (size_t w = 0; w < PODSIM_COUNT_OF(widths); w++) {
        for (size_t r = 0; r < PODSIM_COUNT_OF(rows); r++) {
            void *x = row_ending(b, widths[w], rows[r].fill, rows[r].second_last, rows[r].last);
            void *p = test_output(b, widths[w]);
            test_name_subject(b, "row %zu of %d classes", r, (int)widths[w]);
            podsim_softmax(b->carrier, 1, widths[w], x, p);
            podsim_log_softmax(b->carrier, 1, widths[w], x, x);
            expect_same(b, test_get(b, p, 0), rows[r].first_p);
            expect_same(b, test_get(b, p, widths[w] - 1), rows[r].last_p);
            expect_near(b, test_get(b, x, 0), rows[r].first_log_p, 1, 2e30);
        }
    }
}

static void test_masked_logits(test_build *b) {
    for (size_t w = 0; w < PODSIM_COUNT_OF(widths); w++) {
        podsim_loss_args args = {1,
                                 widths[w],
                                 row_ending(b, widths[w], -INFINITY, 3, 3),
                                 row_ending(b, widths[w], 0, 0, 1),
                                 PODSIM_INT32,
                                 .gradient_scale = 1,
                                 .gradient = test_output(b, widths[w])};
        expect_near(b, podsim_softmax_cross_entropy_with_logits(b->carrier, &args), logl(2), 1, 1);
        args.labels = &(int32_t){0};
        expect_same(b, podsim_sparse_softmax_cross_entropy_with_logits(b->carrier, &args),
                    INFINITY);
        expect_same(b, test_get(b, args.gradient, 0), -1);
    }
}

/* Where a loss is far below 1, it must still be right to its own last digits. */
static void test_sigmoid_tails(test_build *b) {
    enum { COUNT = 2000 };
    const double reach = b->carrier == PODSIM_FLOAT32 ? 85 : 700;
    podsim_loss_args args = {COUNT,
                             1,
                             test_input(b, COUNT, -reach, 0),
                             test_input(b, COUNT, 0, 0),
                             .gradient_scale = 1,
                             .losses = test_output(b, COUNT),
                             .gradient = test_output(b, COUNT)};
    podsim_sigmoid_cross_entropy_with_logits(b->carrier, &args);
    for (int64_t i = 0; i < COUNT; i++) {
        exact x = test_get(b, args.logits, i), power = expl(x), ulps = 3 - x / 6;
        expect_near(b, test_get(b, args.losses, i), log1pl(power), ulps, power);
        expect_near(b, test_get(b, args.gradient, i), power / (1 + power), ulps, power);
    }
}

static void test_counts_correct_predictions(test_build *b) {
    const podsim_loss sparse = {.labels = PODSIM_LABELS_SPARSE}, dense = {0};
    const podsim_loss each = {.per_element = true};
    podsim_loss_args args = {3, 2, test_listed(b, 6, (double[]){1, -1, 2, 2, -3, 4}),
                             (int32_t[]){0, 1, 1}, .label_dtype = PODSIM_INT32};
    assert_int_equal(podsim_loss_count_correct(&sparse, b->carrier, &args), 2);
    args.labels = test_listed(b, 6, (double[]){0.1, 0.9, 1, 0, 0, 1});
    assert_int_equal(podsim_loss_count_correct(&dense, b->carrier, &args), 2);
    assert_int_equal(podsim_loss_count_correct(&each, b->carrier, &args), 3);
}

static void test_finds_the_first_invalid_label(void **state) {
    (void)state;
    assert_int_equal(podsim_labels_first_invalid(PODSIM_INT32, 3, 2, (int32_t[]){1, 2, -1}), 1);
    assert_int_equal(podsim_labels_first_invalid(PODSIM_INT32, 3, 3, (int32_t[]){1, 2, -1}), 2);
    assert_int_equal(podsim_labels_first_invalid(PODSIM_INT64, 2, 2, (int64_t[]){1LL << 32, 0}), 0);
    assert_int_equal(podsim_labels_first_invalid(PODSIM_INT64, 2, 2, (int64_t[]){1, 0}), -1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        build_test(test_losses),
        build_test(test_softmax),
        cmocka_unit_test(test_a_large_output_equals_its_rows),
        build_test(test_softmax_of_extreme_rows),
        build_test(test_masked_logits),
        build_test(test_sigmoid_tails),
        build_test(test_counts_correct_predictions),
        cmocka_unit_test(test_finds_the_first_invalid_label),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
