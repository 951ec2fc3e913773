/* Every gradient against central differences in float64. A layer's scalar is sum(y * dy). */
#include <math.h>

#include "kernels/layers.h"
#include "kernels/matmul.h"
#include "tests/support/builds.h"

#define F64 PODSIM_FLOAT64
enum { ROWS = 40, COLUMNS = 3, CAPACITY = 2000 }; /* The rows are also two images of 5x4. */
enum { COUNT = ROWS * COLUMNS };

/* What a function may read, and the gradients that it fills in. */
typedef struct {
    double x[COUNT], weights[COUNT], dy[COUNT], y[COUNT];
    double dx[COUNT], dweights[COUNT];
    double scratch[CAPACITY];
    const podsim_loss *loss;
} problem;

static double projection(const problem *p) {
    double sum = 0;
    for (int i = 0; i < COUNT; i++) sum += p->y[i] * p->dy[i];
    return sum;
}

static double cross_entropy(problem *p) {
    int32_t classes[ROWS];
    double shares[COUNT]; /* Each row sums to 1. */
    for (int row = 0; row < ROWS; row++) classes[row] = row % COLUMNS;
    for (int i = 0; i < COUNT; i++) shares[i] = (i % COLUMNS + 1) / 6.0;
    const void *labels = p->loss->labels == PODSIM_LABELS_SPARSE ? (void *)classes : shares;
    const podsim_loss_args args = {
        ROWS, COLUMNS, p->x, labels, PODSIM_INT32, (double[]){0.5, 1, 3}, COLUMNS, 1, NULL, p->dx};
    return p->loss->compute(F64, &args);
}

static double l2_loss(problem *p) {
    memcpy(p->dx, p->x, sizeof p->dx);
    return podsim_sum_squares(F64, COUNT, p->x) / 2;
}

/* The weights are beta, then gamma. */
static double batch_norm(problem *p) {
    const podsim_batch_norm_params params = {COLUMNS, 1e-3, p->weights + COLUMNS, p->weights};
    podsim_moments moments[COLUMNS];
    podsim_batch_norm_moments(F64, ROWS, COLUMNS, p->x, moments);
    podsim_batch_norm_prepare(F64, &params, moments, p->scratch);
    podsim_batch_norm_normalize(F64, ROWS, COLUMNS, p->scratch, p->x, p->y);
    podsim_batch_norm_sums(F64, ROWS, COLUMNS, p->scratch, p->x, p->dy, p->dweights);
    podsim_batch_norm_backward(F64, ROWS, COLUMNS, p->scratch, p->dweights, ROWS, p->x, p->dy,
                               p->dx);
    return projection(p);
}

static double batch_norm_inference(problem *p) {
    const podsim_batch_norm_params params = {COLUMNS, 1e-3, p->weights + COLUMNS, p->weights};
    const double mean[] = {0.5, -1, 0}, variance[] = {1, 2, 0.25};
    podsim_batch_norm_prepare_inference(F64, &params, mean, variance, p->scratch);
    podsim_batch_norm_normalize(F64, ROWS, COLUMNS, p->scratch, p->x, p->y);
    podsim_batch_norm_sums(F64, ROWS, COLUMNS, p->scratch, p->x, p->dy, p->dweights);
    podsim_batch_norm_backward_inference(F64, ROWS, COLUMNS, p->scratch, p->dy, p->dx);
    return projection(p);
}

/* The weights are the bias, then the kernel. */
static double dense(problem *p) {
    const double *kernel = p->weights + COLUMNS;
    podsim_matmul(F64, &(podsim_product){ROWS, COLUMNS, COLUMNS, p->x, kernel, .c = p->y});
    podsim_bias_add(F64, ROWS, COLUMNS, p->y, p->weights, p->y);
    podsim_matmul(
        F64, &(podsim_product){ROWS, COLUMNS, COLUMNS, p->dy, kernel, p->dx, .b_transposed = true});
    podsim_column_sums(F64, ROWS, COLUMNS, p->dy, p->dweights);
    podsim_weight_gradient_range(
        F64, &(podsim_weight_gradient){ROWS, COLUMNS, COLUMNS, p->x, p->dy, F64}, 0,
        (int64_t)COLUMNS * COLUMNS, NULL, p->dweights + COLUMNS);
    return projection(p);
}

static double relu(problem *p) {
    podsim_relu(F64, COUNT, p->x, p->y);
    podsim_relu_backward(F64, COUNT, p->y, p->dy, p->dx);
    return projection(p);
}

static podsim_window window(void) {
    return (podsim_window){podsim_window_axis_make(5, 3, 2, true),
                           podsim_window_axis_make(4, 3, 1, true), COLUMNS};
}

static double conv2d(problem *p) {
    const podsim_conv2d conv = {window(), 4, 2};
    static double scratch[1 << 14];
    assert_true(podsim_conv2d_scratch_count(&conv) <= (int64_t)PODSIM_COUNT_OF(scratch));
    podsim_conv2d_forward(F64, &conv, 2, p->x, p->weights, p->y, scratch);
    podsim_conv2d_input_gradient(F64, &conv, 2, p->dy, p->weights, p->dx, scratch);
    podsim_conv2d_kernel_gradient(F64, &conv, 2, p->x, p->dy, p->dweights, scratch);
    return projection(p);
}

static double max_pool(problem *p) {
    const podsim_window w = window();
    podsim_max_pool(F64, &w, 2, p->x, p->y);
    podsim_max_pool_backward(F64, &w, 2, p->x, p->dy, p->dx);
    return projection(p);
}

static double average_pool(problem *p, bool counts_padding) {
    const podsim_window w = window();
    podsim_average_pool(F64, &w, counts_padding, 2, p->x, p->y);
    podsim_average_pool_backward(F64, &w, counts_padding, 2, p->dy, p->dx);
    return projection(p);
}

static double average_pool_with_padding(problem *p) {
    return average_pool(p, true);
}

static double average_pool_without_padding(problem *p) {
    return average_pool(p, false);
}

static double dropout(problem *p) {
    for (int i = 0; i < COUNT; i++) p->scratch[i] = i % 7 / 7.0;
    podsim_dropout(F64, COUNT, 0.3, p->scratch, p->x, p->y);
    podsim_dropout(F64, COUNT, 0.3, p->scratch, p->dy, p->dx);
    return projection(p);
}

static double global_average_pool(problem *p) {
    podsim_global_average_pool(F64, 2, ROWS / 2, COLUMNS, p->x, p->y);
    podsim_global_average_pool_backward(F64, 2, ROWS / 2, COLUMNS, p->dy, p->dx);
    return projection(p);
}

typedef double scalar_fn(problem *p);

/* With this step, truncation and rounding each leave an error near 1e-9. */
static void check_slope(scalar_fn *function, problem *p, double *input, double slope) {
    const double step = 1e-5, start = *input;
    *input = start + step;
    double above = function(p);
    *input = start - step;
    double difference = (above - function(p)) / (2 * step);
    *input = start;
    if (!(fabs(difference - slope) < 2e-8)) stop_test("slope %.12g, not %.12g", slope, difference);
}

static void check_gradients(scalar_fn *function, const podsim_loss *loss) {
    problem p = {.loss = loss};
    test_random random = test_random_seeded(3);
    for (int i = 0; i < COUNT; i++) {
        p.x[i] = test_random_real(&random, -2, 2);
        p.weights[i] = test_random_real(&random, -1, 1);
        p.dy[i] = test_random_real(&random, -1, 1);
    }
    function(&p);
    const problem solved = p;
    for (int i = 0; i < COUNT; i++) {
        check_slope(function, &p, &p.x[i], solved.dx[i]);
        check_slope(function, &p, &p.weights[i], solved.dweights[i]);
    }
}

static const struct row {
    const char *name;
    scalar_fn *function;
} rows[] = {{"l2_loss", l2_loss},
            {"batch_norm", batch_norm},
            {"batch_norm in inference", batch_norm_inference},
            {"dense", dense},
            {"relu", relu},
            {"conv2d", conv2d},
            {"max_pool", max_pool},
            {"average_pool with its padding", average_pool_with_padding},
            {"average_pool without it", average_pool_without_padding},
            {"dropout", dropout},
            {"global_average_pool", global_average_pool}};

static void test_row(void **state) {
    check_gradients(((const struct row *)*state)->function, NULL);
}

static void test_every_cross_entropy(void **state) {
    (void)state;
    for (size_t i = 0; i < podsim_loss_count; i++)
        check_gradients(cross_entropy, &podsim_losses[i]);
}

int main(void) {
    struct CMUnitTest tests[1 + PODSIM_COUNT_OF(rows)] = {
        cmocka_unit_test(test_every_cross_entropy)};
    table_cases(tests + 1, rows, test_row);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
