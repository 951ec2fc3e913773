#include <dirent.h>
#include <math.h>

#include "kernels/array.h"
#include "kernels/matmul.h"
#include "tests/support/builds.h"

/* `flags` holds the product's three booleans. oneDNN keeps the first instruction set that it meets,
 * so its bits agree here too. */
static void check_product(test_build *b, int64_t rows, int64_t columns, int64_t depth, int flags) {
    podsim_product p = {rows,
                        columns,
                        depth,
                        .a_transposed = flags & 1,
                        .b_transposed = flags & 2,
                        .accumulate = flags & 4};
    void *before = test_input(b, rows * columns, -1, 1);
    p.a = test_input(b, rows * depth, -1, 1);
    p.b = test_input(b, depth * columns, -1, 1);
    p.c = p.accumulate ? test_copy(b, rows * columns, before) : test_output(b, rows * columns);
    test_name_subject(b, "%dx%dx%d, flags %d", (int)rows, (int)columns, (int)depth, flags);
    podsim_matmul(b->carrier, &p);
    const int64_t stride = rows * columns > 10000 ? 37 : 1; /* A large product is sampled. */
    for (int64_t i = 0; i < rows * columns; i += stride) {
        exact want = p.accumulate ? test_get(b, before, i) : 0, size = fabsl(want);
        for (int64_t k = 0, r = i / columns, c = i % columns; k < depth; k++) {
            exact term = test_get(b, p.a, p.a_transposed ? k * rows + r : r * depth + k) *
                         test_get(b, p.b, p.b_transposed ? c * depth + k : k * columns + c);
            want += term;
            size += fabsl(term);
        }
        expect_near(b, test_get(b, p.c, i), want, 3, size);
    }
}

static void test_products(test_build *b) {
    static const int64_t shapes[][3] = {{0, 3, 3},     {3, 0, 3},    {3, 5, 0},    {1, 1, 1},
                                        {16, 10, 128}, {23, 117, 9}, {5, 70, 261}, {129, 131, 130}};
    for (size_t i = 0; i < PODSIM_COUNT_OF(shapes); i++)
        for (int flags = 0; flags < 8; flags++)
            check_product(b, shapes[i][0], shapes[i][1], shapes[i][2], flags);
}

/* Columns are taken in panels of up to 64 and rows in tiles of up to 8. The depth is cut at 128,
 * and oneDNN takes over where every extent reaches 128. */
static void test_products_on_both_sides_of_each_switch(test_build *b) {
    for (int columns = 1; columns <= 130; columns++)
        check_product(b, 1 + columns % 17, columns, 3, columns % 8);
    for (int flags = 0; flags < 8; flags++) {
        for (int rows = 1; rows <= 17; rows++)
            check_product(b, rows, 65 - 31 * (rows % 3), 2, flags);
        for (int depth = 127; depth <= 129; depth++) check_product(b, 3, 5, depth, flags);
        check_product(b, 128 - (flags == 1), 128 - (flags == 2), 128 - (flags == 4), flags);
    }
}

static void test_onednn_starts_no_threads(void **state) {
    (void)state;
    enum { SIDE = 256 };
    static float a[SIDE * SIDE], c[SIDE * SIDE];
    podsim_matmul(PODSIM_FLOAT32, &(podsim_product){SIDE, SIDE, SIDE, a, a, .c = c});
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks) stop_test("cannot list this process's threads");
    int threads = 0;
    for (const struct dirent *task; (task = readdir(tasks));) threads += task->d_name[0] != '.';
    closedir(tasks);
    assert_int_equal(threads, 1);
}

static void *chained_gradient(test_build *b, const podsim_weight_gradient *g) {
    void *whole = test_output(b, g->inputs * g->outputs);
    for (int64_t i = 0; i < g->inputs * g->outputs; i++) {
        double sum = 0;
        for (int64_t row = 0; row < g->rows; row++) {
            double x = (double)test_get(b, g->x, row * g->inputs + i / g->outputs);
            double dy = (double)test_get(b, g->dy, row * g->outputs + i % g->outputs);
            sum = b->carrier == PODSIM_FLOAT32 ? fmaf((float)x, (float)dy, (float)sum)
                                               : fma(x, dy, sum);
        }
        test_set(b, whole, i, sum);
    }
    podsim_array_round(b->carrier, g->dtype, g->inputs * g->outputs, whole, whole);
    return whole;
}

static void test_any_range_of_a_weight_gradient_has_the_same_bits(test_build *b) {
    static const int64_t widths[] = {1, 10, 32, 64, 101, 128};
    for (size_t trial = 0; trial < 192; trial++) {
        podsim_weight_gradient g = {.outputs = widths[trial / 32], .dtype = trial % 4};
        g.rows = trial & 8 ? 1 : test_random_int(&b->random, 0, 20);
        g.inputs = test_random_int(&b->random, 1, 40);
        g.x = test_input(b, g.rows * g.inputs, -1, 1);
        g.dy = test_input(b, g.rows * g.outputs, -1, 1);
        const int32_t count = (int32_t)(g.inputs * g.outputs);
        const int32_t begin = test_random_int(&b->random, 0, count / 2);
        const int32_t end = test_random_int(&b->random, begin, count);
        const bool adds = trial & 4;
        void *want = test_at(b, chained_gradient(b, &g), begin);
        void *out = test_input(b, end - begin, -1, 1);
        if (adds) podsim_array_add(b->carrier, end - begin, out, want, want);
        podsim_weight_gradient_range(b->carrier, &g, begin, end, adds ? out : NULL, out);
        expect_same_arrays(b, end - begin, out, want);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        build_test(test_products),
        build_test(test_products_on_both_sides_of_each_switch),
        cmocka_unit_test(test_onednn_starts_no_threads),
        build_test(test_any_range_of_a_weight_gradient_has_the_same_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
