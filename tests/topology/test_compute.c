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

/* The same chip, calibrated. Its HBM moves 50 GB/s, and 1 MB in 20 us. */
static const podsim_chip real = {.cores = 1,
                                 .peak_flops = 1e12,
                                 .hbm_bandwidth = 1e11,
                                 .mxu_side = 128,
                                 .int8_speedup = 2,
                                 .mxu_efficiency = 0.8,
                                 .ragged_efficiency = 0.5,
                                 .attention_efficiency = 0.25,
                                 .hbm_efficiency = 0.5,
                                 .kernel_overhead = 1e-6,
                                 .fill_bytes = 1e6,
                                 .softmax_passes = 2,
                                 .score_bytes = 10,
                                 .gather_overhead = 1e-8};

#define CUBE .product = {1024, 1024, 1024}, .dtype = PODSIM_BFLOAT16
#define CUBE_SECONDS (0x1p31 / 0.8e12)
#define ATTENTION(...)                                                                             \
    .attention = {.queries = 1000, .seq_len = 8192, .v_head_dim = 128, __VA_ARGS__}
/* One key for each query: two passes of 256 FLOPs, at a quarter of the peak. */
#define KEY_SECONDS (1000 * 512 / 0.25e12)
#define QUERY_SECONDS (1000 * 4096 / 5e10)

static const struct calibrated {
    const char *name;
    podsim_compute work;
    double seconds; /* Less the kernel's overhead. */
    double flops;
} calibrated[] = {
    {"a product fills and drains", {CUBE}, CUBE_SECONDS + 20e-6, 0x1p31},
    {"recomputation is not useful", {CUBE, .is_overhead = true}, CUBE_SECONDS + 20e-6, 0},
    {"a stated efficiency is all", {CUBE, .efficiency = 0.4}, 2 * CUBE_SECONDS - 1e-6, 0x1p31},
    {"int8 doubles the rate",
     {CUBE, .quantization = PODSIM_QUANTIZED_INT8},
     CUBE_SECONDS / 2 + 20e-6,
     0x1p31},
    {"a type that the chip lacks does not",
     {CUBE, .quantization = PODSIM_QUANTIZED_FP8},
     CUBE_SECONDS + 20e-6,
     0x1p31},
    {"ragged groups compute two more tiles",
     {CUBE, .batch = 3, .is_ragged = true},
     3 * CUBE_SECONDS * 1.25 / 0.5 + 20e-6,
     3 * 0x1p31},
    {"a product may be bound by its bytes", {CUBE, .bytes = 1e9}, 20e-3 + 20e-6, 0x1p31},
    {"a gather pays for each row", {.bytes = 1e6, .gathered_rows = 1000}, 30e-6, 0},
    {"splash computes half, and the diagonal's blocks",
     {ATTENTION(.head_dim = 128)},
     5120 * KEY_SECONDS + QUERY_SECONDS,
     512e3 * 4096},
    {"a narrow head is no faster",
     {ATTENTION(.head_dim = 64)},
     5120 * KEY_SECONDS + QUERY_SECONDS,
     384e3 * 4096},
    {"a window costs a block more",
     {ATTENTION(.head_dim = 128, .window = 128)},
     (127 + 2048) * KEY_SECONDS + QUERY_SECONDS,
     512e3 * 127},
    {"a window longer than the sequence is none",
     {ATTENTION(.head_dim = 128, .window = 9000)},
     5120 * KEY_SECONDS + QUERY_SECONDS,
     512e3 * 4096},
    {"flash waits for its softmax",
     {ATTENTION(.head_dim = 128, .kernel = PODSIM_ATTENTION_FLASH)},
     4608 * KEY_SECONDS * 1.25 + QUERY_SECONDS,
     512e3 * 4096},
    {"stored scores pass through HBM, both ways",
     {ATTENTION(.head_dim = 128, .kernel = PODSIM_ATTENTION_DOT_PRODUCT, .is_backward = true)},
     8192 * (2 * KEY_SECONDS + 1.5 * 1000 * 10 / 5e10),
     2 * 512e3 * 4096},
};

static void test_calibrated(void **state) {
    const struct calibrated *example = *state;
    assert_same_time(podsim_compute_price(&real, &example->work).seconds, example->seconds + 1e-6);
    assert_same_time(podsim_compute_flops(&example->work), example->flops);
}

int main(void) {
    struct CMUnitTest tests[PODSIM_COUNT_OF(examples) + PODSIM_COUNT_OF(calibrated)];
    table_cases(tests, examples, test_example);
    table_cases(tests + PODSIM_COUNT_OF(examples), calibrated, test_calibrated);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
