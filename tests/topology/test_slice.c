/* Chips, and the names and wraparound rules of their slices. */
#include <math.h>

#include "tests/support/check.h"
#include "topology/chip.h"
#include "topology/pod.h"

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
    {"v5e:3x5", {3, 5, 1}, 1, "", "v5e:3x5"},
    {"tpu7x-4x4x4", {4, 4, 4}, 2, "xyz", "tpu7x-128"},
    {"v5p-1408", {4, 4, 44}, 1, "xyz", "v5p-1408"},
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
    {"v4-8320", "a smaller multiple of 128"},
    {"v6e-256x4", "4 slices of v6e-256"},
    {"V5LITEPOD-16 X 2", "write v5e:16x2"},
    {"v5p-128x1", "could mean"},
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

static void test_every_count_of_cubes_has_a_name(void **state) {
    (void)state;
    podsim_error err;
    size_t count;
    const podsim_chip *chips = podsim_chips(&count);
    for (const podsim_chip *chip = chips; chip < chips + count; chip++) {
        if (chip->wrap_rule != PODSIM_WRAP_WHOLE_CUBES) continue;
        for (int32_t size = 64; size <= podsim_extent_volume(chip->pod_shape); size += 64) {
            char name[64];
            podsim_pod_spec spec;
            snprintf(name, sizeof name, "%s-%d", chip->name, size * chip->tensor_cores);
            assert_ok(podsim_pod_spec_from_slice(name, NULL, &spec, &err));
            assert_int_equal(podsim_extent_volume(spec.extent), size);
            for (int axis = 0; axis < PODSIM_AXES; axis++)
                assert_true(spec.extent[axis] % 4 == 0 && spec.wrap[axis]);
            assert_string_equal(podsim_slice_name(chip, spec.extent).text, name);
            assert_null(podsim_slice_why_hypothetical(&spec));
        }
    }
}

static void test_a_shape_that_the_generation_lacks_is_hypothetical(void **state) {
    (void)state;
    const char *const rows[][2] = {{"v6e:32x32", "more chips"}, {"v5p:32x32x32", "more chips"},
                                   {"v5e:4x4x4", "along z"},    {"v5e:3x5", "that shape"},
                                   {"v5e:64x4", "that shape"},  {"v5p:4x4x6", "that shape"},
                                   {"v5e:16x8", NULL},          {"v5p:4x2x2", NULL},
                                   {"v5p:4x64x4", NULL}};
    podsim_error err;
    podsim_pod_spec spec;
    for (size_t i = 0; i < PODSIM_COUNT_OF(rows); i++) {
        assert_ok(podsim_pod_spec_from_slice(rows[i][0], NULL, &spec, &err));
        const char *why = podsim_slice_why_hypothetical(&spec);
        assert_true(rows[i][1] ? why && strstr(why, rows[i][1]) : !why);
    }
    assert_ok(podsim_pod_spec_from_slice("v5e-16", NULL, &spec, &err));
    spec.wrap[0] = true;
    assert_non_null(strstr(podsim_slice_why_hypothetical(&spec), "wraparound"));
}

static void test_hosts_drive_four_chips_or_a_whole_small_slice(void **state) {
    (void)state;
    const struct {
        const char *slice;
        int32_t hosts;
    } rows[] = {{"v5e-1", 1},  {"v5e-4", 1},  {"v5e-8", 1},  {"v6e-8", 1}, {"v6e:4x2", 1},
                {"v5e-16", 4}, {"v6e-32", 8}, {"v5p-16", 2}, {"v3-8", 1},  {"v3:2x4", 2}};
    for (size_t i = 0; i < PODSIM_COUNT_OF(rows); i++) {
        podsim_error err;
        podsim_pod *pod;
        assert_ok(podsim_pod_create_slice(rows[i].slice, &pod, &err));
        int32_t hosts = pod->task_count;
        podsim_pod_destroy(pod);
        assert_int_equal(hosts, rows[i].hosts);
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
    struct CMUnitTest tests[5 + PODSIM_COUNT_OF(slices) + PODSIM_COUNT_OF(refusals)] = {
        cmocka_unit_test(test_every_named_slice_reads_back),
        cmocka_unit_test(test_every_count_of_cubes_has_a_name),
        cmocka_unit_test(test_a_shape_that_the_generation_lacks_is_hypothetical),
        cmocka_unit_test(test_hosts_drive_four_chips_or_a_whole_small_slice),
        cmocka_unit_test(test_figures_have_their_units_and_are_checked)};
    table_cases(tests + 5, slices, test_slice);
    table_cases(tests + 5 + PODSIM_COUNT_OF(slices), refusals, test_refusal);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
