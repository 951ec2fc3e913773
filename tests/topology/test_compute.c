/* Compute times on a chip with round figures: 1 TFLOP/s, and 100 GB/s of HBM. */
#include "tests/support/round_ring.h"

static const struct example {
    const char *name;
    podsim_compute work;
    podsim_compute_time time;
} examples[] = {
    {"arithmetic hides less HBM traffic", {.flops = 2e9, .bytes = 1e8}, {2e-3, 0}},
    {"HBM traffic hides less arithmetic", {.flops = 2e9, .bytes = 3e8}, {3e-3, 3e-3}},
    {"float32 takes one pass", {.flops = 1e9, .dtype = PODSIM_FLOAT32}, {1e-3, 0}},
    {"or three",
     {.flops = 1e9, .dtype = PODSIM_FLOAT32, .precision = PODSIM_MATMUL_HIGH},
     {3e-3, 0}},
    {"or six",
     {.flops = 1e9, .dtype = PODSIM_FLOAT32, .precision = PODSIM_MATMUL_HIGHEST},
     {6e-3, 0}},
    {"bfloat16 takes one at any precision",
     {.flops = 1e9, .dtype = PODSIM_BFLOAT16, .precision = PODSIM_MATMUL_HIGHEST},
     {1e-3, 0}},
    {"efficiency lowers the rate", {.flops = 1e9, .efficiency = 0.25}, {4e-3, 0}},
    {"a fixed duration is added", {.flops = 1e9, .seconds = 2e-3}, {3e-3, 0}},
    {"a product is padded to the MXU", {.product = {1, 129, 256}}, {2 * 128 * 256 * 256 / 1e12, 0}},
};

static void test_example(void **state) {
    const struct example *example = *state;
    const podsim_chip chip = {
        .cores = 1, .peak_flops = 1e12, .hbm_bandwidth = 1e11, .mxu_side = 128};
    podsim_compute_time time = podsim_compute_price(&chip, &example->work);
    assert_same_time(time.seconds, example->time.seconds);
    assert_same_time(time.hbm_seconds, example->time.hbm_seconds);
}

int main(void) {
    struct CMUnitTest tests[PODSIM_COUNT_OF(examples)];
    table_cases(tests, examples, test_example);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
