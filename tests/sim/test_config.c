#include "tests/sim/config_fixture.h"

#include "replica/layers/spec.h"
#include "sim/config/table.h"
#include "tests/support/random.h"

static const char model[] = "model:\n"
                            "  layers:\n"
                            "  - {type: dense, name: first, units: 8}\n"
                            "  - {type: batch_norm, name: bn}\n"
                            "  - relu\n";

static void read_ok(podsim_config *config, const char *yaml) {
    podsim_error err;
    assert_ok(config_read(config, yaml, &err));
}

static void set_ok(podsim_config *config, const char *key, const char *value) {
    podsim_error err;
    assert_ok(podsim_config_set(config, key, value, "--set", &err));
}

/* `expected` has a line "key: before > after" for each change. */
static void assert_changes(const podsim_config *a, const podsim_config *b, const char *expected) {
    podsim_arena arena = {0};
    podsim_config_changes changes;
    podsim_error err;
    char found[1024] = "";
    assert_ok(podsim_config_compare(a, b, &arena, &changes, &err));
    for (const podsim_config_change *c = changes.items; c < changes.items + changes.count; c++)
        snprintf(found + strlen(found), sizeof found - strlen(found), "%s: %s > %s%s\n", c->key,
                 c->before, c->after, c->is_inert ? " (inert)" : "");
    podsim_arena_release(arena);
    assert_string_equal(found, expected);
}

static podsim_config *read_back(const podsim_config *config) {
    podsim_config *again;
    podsim_error err;
    char *yaml;
    assert_ok(podsim_config_write(config, &yaml, &err));
    assert_ok(podsim_config_create(&again, &err));
    assert_ok(podsim_config_read(again, "/elsewhere/b.yaml", yaml, strlen(yaml), &err));
    free(yaml);
    return again;
}

static void test_rows_are_unique_and_documented(void **state) {
    (void)state;
    const podsim_setting *row, *other;
    assert_null(podsim_setting_at(PODSIM_MAX_SETTINGS));
    for (size_t i = 0; (row = podsim_setting_at(i)); i++) {
        if (!row->help || row->help[strlen(row->help) - 1] != '.') stop_test("%s", row->key);
        /* A field of a C type that the table does not know would pass for a list of records. */
        assert_int_equal(row->kind == PODSIM_SETTING_RECORDS, row->records != NULL);
        for (size_t k = i + 1; (other = podsim_setting_at(k)); k++) {
            assert_null(podsim_key_within(row->key, other->key));
            assert_null(podsim_key_within(other->key, row->key));
            assert_int_not_equal(row->offset, other->offset);
            if (row->flag && other->flag) assert_string_not_equal(row->flag, other->flag);
        }
    }
}

static void test_defaults_and_unset_values(void **state) {
    const podsim_config *config = *state;
    assert_true(config->optimizer.beta_2 == 0.999);
    assert_int_equal(config->assignment.replicas, PODSIM_UNSET);
    assert_true(isnan(config->chip.link_bandwidth));
    assert_null(config->pod.slice);
    assert_null(config->model.layers.items);
    assert_null(podsim_config_given(config, "optimizer.beta_2"));
}

static void test_spellings_of_one_config(void **state) {
    static const char *const spellings[] = {
        "\xef\xbb\xbfpod:\r\n  wrap: x,y\r\n  twisted: yes\r\n  missing_cores: 1,0,0,1\r\n"
        "data:\r\n  shape: 4 x 4 x 8\r\n  scale: 1e-3\r\n",
        "{\n\t\"pod\":{\"wrap\":[\"x\",\"y\"],\"twisted\":true,\"missing_cores\":[1,0,0,1]},\n"
        "\t\"data\":{\"shape\":[4.0,4,8],\"scale\":\"0.001\",\"file\":null}\n}",
        "---\npod.wrap: x,y\npod.twisted: True\npod.missing_cores: ['1,0,0,1']\nmodel:\n"
        "data: {<<: {scale: 2, shape: [&side 4, *side, 8]}, scale: 0.001}\n...\n---\n",
    };
    podsim_config *config = *state, *other;
    podsim_error err;
    read_ok(config, "pod: {wrap: [x, y], twisted: true, missing_cores: [[1, 0, 0, 1]]}\n"
                    "data: {shape: [4, 4, 8], scale: 0.001}");
    assert_string_equal(config->pod.wrap, "x,y");
    assert_int_equal(config->pod.missing_cores.count, 1);
    assert_int_equal(config->pod.missing_cores.inner[0], 4);
    assert_int_equal(config->data.shape.items[2], 8);
    for (size_t i = 0; i < PODSIM_COUNT_OF(spellings); i++) {
        assert_ok(podsim_config_create(&other, &err));
        read_ok(other, spellings[i]);
        assert_changes(config, other, "");
        podsim_config_destroy(other);
    }
}

static void test_utf16(void **state) {
    static const char text[] = "\xff\xfes\0e\0e\0d\0:\0 \0007\0";
    podsim_config *config = *state;
    podsim_error err;
    assert_ok(podsim_config_read(config, "a.yaml", text, sizeof text - 1, &err));
    assert_int_equal(config->seed, 7);
}

static void test_paths_start_at_the_file(void **state) {
    podsim_config *config = *state;
    read_ok(config, "data: {file: sub/données 1.h5, eval: {file: /abs/b.h5}}");
    assert_string_equal(config->data.train.file, "/nowhere/sub/données 1.h5");
    assert_string_equal(config->data.eval.file, "/abs/b.h5");
    set_ok(config, "data.file", "a #1: b.h5");
    assert_int_equal(config->data.train.file[0], '/');
    assert_null(strstr(config->data.train.file, "/nowhere"));
    assert_non_null(strstr(config->data.train.file, "/a #1: b.h5"));
}

static void test_set_reaches_into_layers(void **state) {
    podsim_config *config = *state;
    podsim_error err;
    read_ok(config, model);
    set_ok(config, "model.layers.0.units", "32");
    set_ok(config, "model.layers.bn.momentum", "0.5");
    set_ok(config, "model.layers.2.name", "last");
    set_ok(config, "model.layers.3", "{type: dense, units: 2}");
    assert_int_equal(config->model.layers.items[0].units, 32);
    assert_true(config->model.layers.items[1].momentum == 0.5);
    assert_string_equal(config->model.layers.items[2].name, "last");
    set_ok(config, "model.layers.bn", "null");
    assert_int_equal(config->model.layers.count, 3);
    assert_int_equal(config->model.layers.items[2].units, 2);
    assert_refused(podsim_config_set(config, "model.layers.bn.axis", "1", "--set", &err),
                   "--set (model.layers.bn.axis): the list has no item 'bn'");
    assert_refused(podsim_config_set(config, "model.layers.0.axis", "1", "--set", &err),
                   "--set (model.layers.0): unknown key 'axis'");
    set_ok(config, "model.layers.0.axis", "null");
    assert_refused(podsim_config_set(config, "model.layers.0.unit", "null", "--set", &err),
                   "'unit'");
}

static void test_set_merges_resets_and_replaces_alternatives(void **state) {
    podsim_config *config = *state;
    read_ok(config, "data: {per_replica_batch: 4, synthetic: {examples: 9}}\n"
                    "optimizer: {beta_1: 0.5, beta_2: 0.5}");
    set_ok(config, "data", "{global_batch: 64, file: a.h5}");
    assert_int_equal(config->data.per_replica_batch, PODSIM_UNSET);
    assert_int_equal(config->data.synthetic.examples, PODSIM_UNSET);
    set_ok(config, "optimizer.beta_1", "null");
    assert_true(config->optimizer.beta_1 == 0.9 && config->optimizer.beta_2 == 0.5);
    set_ok(config, "optimizer", "null");
    assert_true(config->optimizer.beta_2 == 0.999);
}

static void assert_blamed(const podsim_config *config, const char *key, const char *expected) {
    podsim_error err;
    podsim_error_set(&err, PODSIM_EINPUT, key, "no");
    podsim_config_blame(config, &err);
    podsim_config_blame(config, &err); /* A second time changes nothing. */
    assert_string_equal(err.message, expected);
}

static void test_errors_find_where_a_setting_was_given(void **state) {
    podsim_config *config = *state;
    read_ok(config, model);
    set_ok(config, "model.layers.bn.epsilon", "1");
    assert_blamed(config, "model.layers.0.units", "/nowhere/a.yaml:3: model.layers.0.units: no");
    assert_blamed(config, "model.layers.1.axis", "/nowhere/a.yaml:4: model.layers.1.axis: no");
    assert_blamed(config, "model.layers.1.epsilon", "--set (model.layers.1.epsilon): no");
    assert_blamed(config, "steps", "steps: no");
    assert_non_null(podsim_config_given(config, "model"));
    assert_null(podsim_config_given(config, "model.layers.1.axis"));
}

static void test_suggested_settings_become_flags(void **state) {
    static const char *const cases[][2] = {
        {"use assignment.packer=locality", "use --packer locality"},
        {"add data.file=PATH", "add --set data.file=PATH"},
        {"as in --vary model.group_size=2,4", "as in --vary model.group_size=2,4"},
        {"the output seed=3.h5 exists", "the output seed=3.h5 exists"}};
    (void)state;
    for (size_t i = 0; i < PODSIM_COUNT_OF(cases); i++) {
        podsim_error err;
        podsim_error_set(&err, PODSIM_EINPUT, "", "%s", cases[i][0]);
        podsim_error_name_flags(&err);
        podsim_error_name_flags(&err); /* A second time changes nothing. */
        assert_string_equal(err.message, cases[i][1]);
    }
}

static void test_written_config_reads_back(void **state) {
    podsim_config *config = *state;
    read_ok(config, model);
    read_ok(config, "pod: {slice: 'v4:4x4x8', slow_links: ['1,0,0:+x=0.1'], failed_chips: []}\n"
                    "assignment: {core_assignment: [[[0, 0, 0], [0, 0, 1]]]}\n"
                    "data: {file: \"é: #\\n\\\".h5\", x: 'null', y: '12'}\n"
                    "precision: {loss_scale: dynamic}\nseed: 9223372036854775807");
    config->assignment.replicas = 1; /* As a resolved value is stored. */
    podsim_config *again = read_back(config);
    assert_changes(config, again, "");
    assert_string_equal(again->data.train.file, "/nowhere/é: #\n\".h5");
    assert_string_equal(again->data.train.x, "null");
    assert_int_equal(again->assignment.core_assignment.items[5], 1);
    assert_int_equal(again->assignment.replicas, 1);
    assert_int_equal(again->seed, INT64_MAX);
    podsim_config_destroy(again);
}

static void test_written_doubles_are_exact(void **state) {
    podsim_config *config = *state;
    test_random random = test_random_seeded(3);
    for (int i = 0; i < 200; i++) {
        double mantissa = i % 2 ? 1 : test_random_real(&random, -1, 1);
        double scale = mantissa * pow(10, test_random_int(&random, -310, 300));
        config->data.scale = (podsim_reals){&scale, 1};
        podsim_config *again = read_back(config);
        assert_true(again->data.scale.items[0] == scale);
        podsim_config_destroy(again);
    }
}

static void test_comparison(void **state) {
    podsim_config *config = *state, *changed;
    podsim_error err;
    read_ok(config, model);
    assert_ok(podsim_config_copy(config, &changed, &err));
    set_ok(changed, "pod.mesh_shape", "2,2,2");
    set_ok(changed, "model.layers.first.units", "9");
    set_ok(changed, "model.layers.2", "null");
    set_ok(changed, "optimizer.beta_1", "9e-1");
    set_ok(changed, "output.max_time", "1min");
    assert_changes(config, changed,
                   "pod.mesh_shape: null > [2, 2, 2]\n"
                   "model.layers.0.units: 8 > 9\n"
                   "model.layers.2: {type: relu} > null\n"
                   "output.max_time: null > 60 (inert)\n");
    podsim_config_destroy(changed);
}

static void test_copy_outlives_its_original(void **state) {
    podsim_config *config = *state, *copy;
    podsim_error err;
    read_ok(config, model);
    assert_ok(podsim_config_copy(config, &copy, &err));
    set_ok(config, "model.layers.0.units", "1");
    podsim_config_destroy(config);
    *state = copy;
    set_ok(copy, "model.layers.0.use_bias", "no");
    assert_int_equal(copy->model.layers.items[0].units, 8);
    assert_string_equal(copy->model.layers.items[0].name, "first");
}

static void test_unreadable_files(void **state) {
    podsim_error err;
    assert_refused(podsim_config_include(*state, "chip", "/nowhere/a.yaml", &err), "No such file");
    assert_refused(podsim_config_include(*state, "chip", "/", &err), "Is a directory");
    assert_refused(podsim_config_include(*state, "chip", "/dev/zero", &err), "over 256 MiB");
}

static void test_text_of_a_scalar_reads_back(void **state) {
    (void)state;
    static const podsim_source source = {.name = "test"};
    static const char *const texts[] = {"a: b", "007", "null", "~", "", "[z", " {", "'q'", "\"q"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        podsim_arena arena = {0};
        podsim_error err;
        podsim_node read;
        char *text = podsim_node_text(&(podsim_node){PODSIM_NODE_SCALAR, .text = texts[i]});
        assert_int_equal(podsim_node_parse_value(text, &source, &arena, &read, &err), PODSIM_OK);
        assert_int_equal(read.kind, PODSIM_NODE_SCALAR);
        assert_string_equal(read.text, texts[i]);
        free(text);
        podsim_arena_release(arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_rows_are_unique_and_documented),
        config_test(test_defaults_and_unset_values),
        config_test(test_spellings_of_one_config),
        config_test(test_utf16),
        config_test(test_paths_start_at_the_file),
        config_test(test_set_reaches_into_layers),
        config_test(test_set_merges_resets_and_replaces_alternatives),
        config_test(test_errors_find_where_a_setting_was_given),
        cmocka_unit_test(test_suggested_settings_become_flags),
        config_test(test_written_config_reads_back),
        config_test(test_written_doubles_are_exact),
        cmocka_unit_test(test_text_of_a_scalar_reads_back),
        config_test(test_comparison),
        config_test(test_copy_outlives_its_original),
        config_test(test_unreadable_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
