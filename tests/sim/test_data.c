/* The order of examples, and synthetic ones. tests/cli/test_data.py covers the files. */
#include "tests/sim/config_fixture.h"

#include "sim/data/order.h"

static podsim_error err;

static void each_epoch_is_a_new_permutation_with_a_short_last_batch(void **state) {
    (void)state;
    enum { EXAMPLES = 23, BATCH = 5, EPOCHS = 3 };
    int64_t taken[EPOCHS][EXAMPLES], position = 0;
    podsim_data_order order, resumed;
    assert_ok(podsim_data_order_init(&order, EXAMPLES, true, 7, &err));
    for (int epoch = 0; epoch < EPOCHS; epoch++) {
        uint32_t seen = 0;
        for (int at = 0; at < EXAMPLES; at += BATCH) {
            podsim_examples batch = podsim_data_order_batch(&order, position, BATCH);
            assert_int_equal(batch.count, at == 20 ? 3 : BATCH);
            for (int i = 0; i < batch.count; i++)
                seen |= 1U << (taken[epoch][at + i] = batch.indices[i]);
            position += batch.count;
        }
        assert_int_equal(seen, (1U << EXAMPLES) - 1);
    }
    assert_memory_not_equal(taken[0], taken[1], sizeof *taken);

    assert_ok(podsim_data_order_init(&resumed, EXAMPLES, true, 7, &err));
    assert_memory_equal(podsim_data_order_batch(&resumed, 2 * EXAMPLES + BATCH, BATCH).indices,
                        &taken[2][BATCH], BATCH * sizeof **taken);
    podsim_data_order_release(&order);
    podsim_data_order_release(&resumed);
}

static void every_order_is_as_likely(void **state) {
    (void)state;
    enum { EPOCHS = 6000 };
    int counts[3][3] = {{0}};
    podsim_data_order order;
    assert_ok(podsim_data_order_init(&order, 3, true, 1, &err));
    for (int64_t epoch = 0; epoch < EPOCHS; epoch++) {
        const int64_t *indices = podsim_data_order_batch(&order, 3 * epoch, 3).indices;
        counts[indices[0]][indices[1]]++;
    }
    podsim_data_order_release(&order);
    for (int first = 0; first < 3; first++) /* 1000 each, give or take four deviations of 29. */
        for (int step = 1; step < 3; step++)
            assert_in_range(counts[first][(first + step) % 3], 884, 1116);
}

enum { EXAMPLES = 4000, FEATURES = 50, CLASSES = 10 };

static int nearest_centre(const double *x, double centres[CLASSES][FEATURES]) {
    double distances[CLASSES] = {0};
    int nearest = 0;
    for (int c = 0; c < CLASSES; c++) {
        for (int i = 0; i < FEATURES; i++) distances[c] += pow(x[i] - centres[c][i], 2);
        if (distances[c] < distances[nearest]) nearest = c;
    }
    return nearest;
}

static void synthetic_classes_are_learnable_but_overlap(void **state) {
    static double x[EXAMPLES][FEATURES], centres[CLASSES][FEATURES];
    static int32_t labels[EXAMPLES];
    podsim_dataset dataset;
    podsim_data_order order;
    assert_ok(config_read(
        *state, "data: {synthetic: {examples: 4000, shape: [5, 10], classes: 10}}", &err));
    assert_ok(
        podsim_dataset_load(*state, podsim_comm_alone(), PODSIM_DATA_TRAINING, &dataset, &err));
    assert_ok(podsim_dataset_fit_labels(&dataset, &podsim_losses[0], CLASSES, &err));
    assert_ok(podsim_data_order_init(&order, EXAMPLES, false, 0, &err));
    podsim_examples all = podsim_data_order_batch(&order, 0, EXAMPLES);
    podsim_dataset_gather_features(&dataset, all, false, PODSIM_FLOAT64, x);
    podsim_dataset_gather_labels(&dataset, all, PODSIM_FLOAT64, labels);
    podsim_data_order_release(&order);
    podsim_dataset_release(&dataset);

    double squares = 0;
    int right = 0;
    for (int e = 0; e < EXAMPLES; e++)
        for (int i = 0; i < FEATURES; i++) {
            centres[labels[e]][i] += x[e][i] * CLASSES / EXAMPLES;
            squares += x[e][i] * x[e][i];
        }
    for (int e = 0; e < EXAMPLES; e++) right += nearest_centre(x[e], centres) == labels[e];
    assert_in_range(right, EXAMPLES * 90 / 100, EXAMPLES * 99 / 100);
    assert_true(fabs(squares / (EXAMPLES * FEATURES) - 1) < 0.1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_epoch_is_a_new_permutation_with_a_short_last_batch),
        cmocka_unit_test(every_order_is_as_likely),
        config_test(synthetic_classes_are_learnable_but_overlap)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
