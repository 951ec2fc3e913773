/* Chips, and the names and wraparound rules of their slices. */
#include <math.h>

#include "tests/support/check.h"
#include "topology/chip.h"

static const struct slice {
    const char *name;
    int32_t extent[PODSIM_AXES], cores;
    const char *wraps, *spelled;
} slices[] = {
    {"v2-8", {2, 2, 1}, 2, "", "v2-8"},
    {"v2-256", {8, 16, 1}, 2, "y", "v2-256"},
    {"v2-512", {16, 16, 1}, 2, "xy", "v2-512"},
    {"v3-32", {4, 4, 1}, 2, "", "v3-32"},
    {"v3-512", {16, 16, 1}, 2, "", "v3-512"},
    {"v3-1024", {16, 32, 1}, 2, "y", "v3-1024"},
    {"V3-2048", {32, 32, 1}, 2, "xy", "v3-2048"},
    {"v4-8", {2, 2, 1}, 1, "", "v4-8"},
    {"v4-64", {2, 4, 4}, 1, "", "v4-64"},
    {"v4-128", {4, 4, 4}, 1, "xyz", "v4-128"},
    {"v4-1536", {8, 8, 12}, 1, "xyz", "v4-1536"},
    {"v4-8192", {16, 16, 16}, 1, "xyz", "v4-8192"},
    {"v5p-256", {4, 4, 8}, 1, "xyz", "v5p-256"},
    {"v5p-384", {4, 4, 12}, 1, "xyz", "v5p-384"},
    {"v5p-12288", {16, 16, 24}, 1, "xyz", "v5p-12288"},
    {"v5p-17920", {16, 20, 28}, 1, "xyz", "v5p-17920"},
    {"v5e-1", {1, 1, 1}, 1, "", "v5e-1"},
    {"v5litepod-16", {4, 4, 1}, 1, "", "v5e-16"},
    {"v6e-128", {8, 16, 1}, 1, "y", "v6e-128"},
    {"TPU7x-32", {2, 2, 4}, 2, "", "tpu7x-32"},
    {"v4:4x4x16", {4, 4, 16}, 1, "xyz", "v4:4x4x16"},
    {" V4 : 4 x 4 X 8 ", {4, 4, 8}, 1, "xyz", "v4-256"},
    {"v4:4x4x6", {4, 4, 6}, 1, "", "v4:4x4x6"},
    {"v5e:16x4", {16, 4, 1}, 1, "x", "v5e:16x4"},
    {"v5e-3x5", {3, 5, 1}, 1, "", "v5e:3x5"},
    {"v3:8", {8, 1, 1}, 2, "", "v3:8x1"},
};

static void test_slice(void **state) {
    const struct slice *slice = *state;
    podsim_error err;
    podsim_pod_spec spec;
    assert_ok(podsim_pod_spec_from_slice(slice->name, NULL, &spec, &err));
    assert_memory_equal(spec.extent, slice->extent, sizeof spec.extent);
    assert_int_equal(spec.chip.cores, slice->cores);
    for (int axis = 0; axis < PODSIM_AXES; axis++)
        assert_int_equal(spec.wrap[axis], strchr(slice->wraps, "xyz"[axis]) != NULL);
    assert_string_equal(podsim_slice_name(&spec.chip, spec.extent).text, slice->spelled);
}

static const struct refusal {
    const char *name, *words;
} refusals[] = {
    {"v9-8", "use one of: tpu7x, v2, v3"},
    {"v3-24", "v3-8, v3-32, v3-64"},
    {"v4-129", "as in v4:4x4x6"},
    {"v4-99999999999999999999", "no slice is named"},
    {"v4", "is not a slice"},
    {"4x4x8", "is not a slice"},
    {"v4:4x", "is not a slice"},
    {"v4:4x4x4x4", "is not a slice"},
    {"v4:4x-4", "is not a slice"},
    {"v4-128abc", "is not a slice"},
    {"v4:4x0x4", "1 to 16384 chips along each axis"},
    {"v4:4294967297x1", "1 to 16384 chips along each axis"},
    {"v4:4096x4096x4096", "limit of 1048576 cores"},
};

static void test_refusal(void **state) {
    const struct refusal *refusal = *state;
    podsim_error err;
    podsim_pod *pod;
    assert_refused(podsim_pod_create_slice(refusal->name, &pod, &err), refusal->words);
    assert_string_equal(err.setting, "pod.slice");
    assert_null(pod);
}

static void test_every_named_slice_reads_back(void **state) {
    (void)state;
    podsim_error err;
    size_t count;
    const podsim_chip *chips = podsim_chips(&count);
    for (const podsim_chip *chip = chips; chip < chips + count; chip++) {
        int32_t extent[PODSIM_AXES];
        for (int32_t i = 0; podsim_chip_slice(chip, i, extent); i++) {
            podsim_pod_spec spec;
            podsim_spelling name = podsim_slice_name(chip, extent);
            assert_ok(podsim_pod_spec_from_slice(name.text, NULL, &spec, &err));
            assert_non_null(strchr(name.text, '-'));
            assert_memory_equal(spec.extent, extent, sizeof extent);
        }
    }
}

static void test_figures_have_their_units_and_are_checked(void **state) {
    (void)state;
    podsim_error err;
    const podsim_chip *v4;
    assert_ok(podsim_chip_find("V4", &v4, &err));
    assert_true(v4->peak_flops == 275e12 && v4->hbm_bytes == 32.0 * (1 << 30));
    assert_true(v4->link_bandwidth == 50e9 && v4->hop_latency > 0 && v4->hop_latency < 1e-5);
    podsim_chip chip = *v4;
    chip.link_efficiency = NAN;
    assert_refused(podsim_chip_check(&chip, &err), "chip.link_efficiency");
    chip = *v4;
    memcpy(chip.slices, "2x2 large", sizeof "2x2 large");
    assert_refused(podsim_chip_check(&chip, &err), "not a list of shapes");
}

int main(void) {
    struct CMUnitTest tests[2 + PODSIM_COUNT_OF(slices) + PODSIM_COUNT_OF(refusals)] = {
        cmocka_unit_test(test_every_named_slice_reads_back),
        cmocka_unit_test(test_figures_have_their_units_and_are_checked)};
    table_cases(tests + 2, slices, test_slice);
    table_cases(tests + 2 + PODSIM_COUNT_OF(slices), refusals, test_refusal);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
