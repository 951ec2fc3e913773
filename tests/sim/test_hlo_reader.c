/* The parts of reading HLO whose answers a prediction does not show. */
#include "tests/support/check.h"

#include <podsim/internal/text.h>

#include "sim/hlo/program.h"
#include "tests/support/json_lines.h"
#include "tests/support/random.h"

static podsim_error err;

static podsim_hlo_program *read_text(const char *text) {
    podsim_hlo_module *module;
    podsim_hlo_program *program;
    assert_ok(podsim_hlo_read_bytes("m.hlo", text, strlen(text), &module, &err));
    assert_ok(podsim_hlo_program_create(module, &program, &err));
    return program;
}

static const struct spelling {
    const char *name, *header, *instruction, *groups;
} spellings[] = {
#define GLOBAL "num_partitions=8", "all-reduce(x), channel_id=1, use_global_device_ids=true"
#define MIXED "replica_count=2, num_partitions=3"
    {"absent", GLOBAL, "0 1 2 3 4 5 6 7|"},
    {"listed", GLOBAL ", replica_groups={{6,2},{5},{1,3,0}}", "6 2|1 3 0|"},
    {"iota", GLOBAL ", replica_groups=[2,4]<=[8]", "0 1 2 3|4 5 6 7|"},
    {"transposed", GLOBAL ", replica_groups=[4,2]<=[2,4]T(1,0)", "0 4|1 5|2 6|3 7|"},
    {"rotated", GLOBAL ", replica_groups=[2,4]<=[2,2,2]T(2,0,1)", "0 2 4 6|1 3 5 7|"},
    {"mesh", GLOBAL ", replica_groups=mesh['a'=2,'b'=4] {'a'}", "0 4|1 5|2 6|3 7|"},
    {"two axes", GLOBAL ", replica_groups=mesh['a'=2,'b'=4] {'b','a'}", "0 4 1 5 2 6 3 7|"},
    {"sub-axis", GLOBAL ", replica_groups=mesh['x'=8] {'x':(2)2}", "0 2|1 3|4 6|5 7|"},
    {"ids", GLOBAL ", replica_groups=mesh['a'=2,'b'=2], device_ids=(0,2,1,3) {'b'}", "0 2|1 3|"},
    {"iota ids", GLOBAL ", replica_groups=mesh['a'=2,'b'=2], device_ids=([2,2]T(1,0)) {'b'}",
     "0 2|1 3|"},
    {"replicas", MIXED, "all-reduce(x), replica_groups={{1,0}}", "3 0|4 1|5 2|"},
    {"whole replicas", MIXED, "all-gather(x), channel_id=1, replica_groups={{1,0}}",
     "3 4 5 0 1 2|"},
    {"partitions", MIXED, "all-to-all(x), channel_id=1, replica_groups={{2,0}}", "2 0|5 3|"},
    {"pairs", MIXED, "collective-permute(x), channel_id=1, source_target_pairs={{0,0},{1,2}}",
     "1 2|4 5|"},
    {"a header without counts", "x=y", "all-reduce(x), replica_groups={{0,5}}", "0 5|"},
};

static void groups_have_their_members_in_order(void **state) {
    const struct spelling *row = *state;
    char text[512] = "", found[128] = "";
    PODSIM_APPEND_TEXT(text,
                       "HloModule m, %s\nENTRY e {\n x = f32[] parameter(0)\n r = f32[] %s\n}",
                       row->header, row->instruction);
    podsim_hlo_program *program = read_text(text);
    const podsim_hlo_id_lists *lists = &program->devices.groups.items[0].lists;
    for (int64_t i = 0, at = 0; i < lists->sizes.count; i++)
        for (int32_t left = lists->sizes.items[i]; left > 0; left--)
            PODSIM_APPEND_TEXT(found, "%d%c", lists->ids.items[at++], left > 1 ? ' ' : '|');
    podsim_hlo_program_destroy(program);
    assert_string_equal(found, row->groups);
}

static bool starts_with(const podsim_hlo_id_lists *lists, const json_t *group) {
    bool is_same =
        lists->sizes.count > 0 && (size_t)lists->sizes.items[0] == json_array_size(group);
    for (size_t i = 0; is_same && i < json_array_size(group); i++)
        is_same = lists->ids.items[i] == json_integer_value(json_array_get(group, i));
    return is_same;
}

static void check_first_groups(const json_t *answer) {
    char path[512] = "";
    podsim_hlo_module *module;
    podsim_hlo_program *program;
    PODSIM_APPEND_TEXT(path, TEST_DATA "/hlo/%s.gz",
                       json_string_value(json_object_get(answer, "file")));
    assert_ok(podsim_hlo_read(path, &module, &err));
    assert_ok(podsim_hlo_program_create(module, &program, &err));
    size_t i, j;
    json_t *collective, *group;
    json_array_foreach(json_object_get(answer, "collectives"), i, collective) {
        json_array_foreach(json_object_get(collective, "first_groups"), j, group) {
            /* A pair that moves nothing is left out. */
            bool is_found = json_equal(json_array_get(group, 0), json_array_get(group, 1));
            for (int64_t k = 0; k < program->devices.groups.count; k++)
                is_found |= starts_with(&program->devices.groups.items[k].lists, group);
            if (!is_found) stop_test("%s lacks first group %zu of collective %zu", path, j, i);
        }
    }
    podsim_hlo_program_destroy(program);
}

static void dumped_modules_have_the_recorded_groups(void **state) {
    (void)state;
    json_t *answers = test_json_lines(TEST_DATA "/hlo/expected.jsonl", 38);
    for (size_t i = 0; i < json_array_size(answers); i++)
        check_first_groups(json_array_get(answers, i));
    json_decref(answers);
}

static void a_convolution_counts_only_taps_that_meet_an_input(void **state) {
    (void)state;
    test_random random = test_random_seeded(1);
    for (int draw = 0; draw < 20000; draw++) {
        int inputs = test_random_int(&random, 1, 9), window = test_random_int(&random, 1, 9);
        int outputs = test_random_int(&random, 1, 20), stride = test_random_int(&random, 1, 9);
        int low = test_random_int(&random, -9, 20), holes = test_random_int(&random, 1, 9);
        int spacing = test_random_int(&random, 1, 4), taps = 0;
        for (int o = 0; o < outputs; o++)
            for (int k = 0; k < window; k++) {
                int p = o * stride + k * spacing - low;
                taps += p >= 0 && p % holes == 0 && p / holes < inputs;
            }
        char text[512] = "";
        PODSIM_APPEND_TEXT(
            text,
            "HloModule m\nENTRY e {\n x = f32[3,2,%d] parameter(0)\n w = f32[%d,5,3] parameter(1)\n"
            " r = f32[2,%d,5] convolution(x, w), dim_labels=fb0_0oi->b0f, "
            "window={size=%d stride=%d pad=%d_0 lhs_dilate=%d rhs_dilate=%d}\n}",
            inputs, window, outputs, window, stride, low, holes, spacing);
        podsim_hlo_program *program = read_text(text);
        if (program->products.items[0].flops != 2.0 * 2 * 5 * 3 * taps)
            stop_test("not %d taps: %s", taps, text);
        podsim_hlo_program_destroy(program);
    }
}

static void a_module_cut_anywhere_is_called_truncated(void **state) {
    (void)state;
    podsim_hlo_module *whole, *cut;
    assert_ok(podsim_hlo_read(TEST_DATA "/hlo/loops.spmd.hlo.gz", &whole, &err));
    size_t end = (size_t)(strrchr(whole->text, '}') - whole->text);
    for (size_t length = strlen("HloModule"); length <= end; length++)
        assert_refused(podsim_hlo_read_bytes("m.hlo", whole->text, length, &cut, &err),
                       "is truncated");
    podsim_hlo_destroy(whole);
}

int main(void) {
    struct CMUnitTest tests[] = {
        [PODSIM_COUNT_OF(spellings)] = cmocka_unit_test(dumped_modules_have_the_recorded_groups),
        cmocka_unit_test(a_convolution_counts_only_taps_that_meet_an_input),
        cmocka_unit_test(a_module_cut_anywhere_is_called_truncated)};
    table_cases(tests, spellings, groups_have_their_members_in_order);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
