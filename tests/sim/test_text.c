/* Tables, JSON, text for a terminal, and the nearest word. */
#include "tests/support/check.h"

#include <math.h>

#include "sim/text/json.h"
#include "sim/text/nearest.h"
#include "sim/text/table.h"
#include "sim/text/terminal.h"

static char printed[1024];

static int open_output(void **state) {
    *state = fmemopen(printed, sizeof printed, "w");
    return *state == NULL;
}

static int close_output(void **state) {
    return fclose(*state);
}

static void assert_printed(FILE *out, const char *expected) {
    fflush(out);
    assert_string_equal(printed, expected);
}

static void print_sample(podsim_table_style style, FILE *out) {
    podsim_table table = {.style = style};
    podsim_error err;
    podsim_table_heading(&table, "link", "name");
    podsim_table_heading(&table, "time", "seconds");
    podsim_table_heading(&table, "note", "note");
    podsim_table_end_row(&table);
    podsim_table_text(&table, "1,0,0:+x");
    podsim_table_quantity(&table, 1.25e-6, PODSIM_UNIT_SECONDS);
    podsim_table_text(&table, "=say \"%s\"", "\033");
    podsim_table_end_row(&table);
    podsim_table_text(&table, "é");
    podsim_table_integer(&table, -1234);
    podsim_table_end_row(&table);
    podsim_table_fact(&table, "-1", "@%d", 2);
    assert_ok(podsim_table_print(&table, out, &err));
}

static void test_aligned_table(void **state) {
    print_sample(PODSIM_TABLE_ALIGNED, *state);
    assert_printed(*state, "link         time  note\n"
                           "1,0,0:+x  1.25 us  =say \"\\x1b\"\n"
                           "é          -1,234\n"
                           "-1             @2\n");
}

static void test_csv_is_exact_quoted_and_runs_no_formula(void **state) {
    print_sample(PODSIM_TABLE_CSV, *state);
    assert_printed(*state, "name,seconds,note\n"
                           "\"1,0,0:+x\",1.25e-06,\"'=say \"\"\033\"\"\"\n"
                           "é,-1234\n"
                           "-1,'@2\n");
}

static void test_json(void **state) {
    const double numbers[] = {0.1, NAN, 1e300};
    podsim_error err;
    json_t *document = json_pack("{s:o, s:[{s:o}], s:{}}", "a\"", podsim_json_numbers(numbers, 3),
                                 "rows", "path", podsim_json_text("caf\xe9"), "empty");
    assert_ok(podsim_json_print(document, *state, &err));
    assert_printed(*state, "{\n"
                           "  \"a\\\"\": [0.1, null, 1e+300],\n"
                           "  \"rows\": [\n"
                           "    {\n"
                           "      \"path\": \"caf\xef\xbf\xbd\"\n"
                           "    }\n"
                           "  ],\n"
                           "  \"empty\": {}\n"
                           "}\n");
}

static void test_terminal_escapes(void **state) {
    const char *text = "é\n\xc2\x9b\xff\xc0\xaf層\xe2";
    podsim_terminal_print(*state, text);
    assert_printed(*state, "é\\x0a\\xc2\\x9b\\xff\\xc0\\xaf層\\xe2");
    assert_int_equal(podsim_terminal_text_width(text), 1 + 6 * 4 + 2 + 4);
    assert_int_equal(podsim_terminal_text_width("\u0e01\u0e31\u2705\U00020000"), 1 + 0 + 2 + 2);
    const char *surrogate = "\xed\xa0\x80", *past_the_last_code = "\xf4\x90\x80\x80";
    assert_int_equal(podsim_terminal_text_width(surrogate), 3 * 4);
    assert_int_equal(podsim_terminal_text_width(past_the_last_code), 4 * 4);
}

static void test_wrapping(void **state) {
    podsim_terminal_wrap(*state, "one two  three unbreakable x", 2, 9);
    assert_printed(*state, "one two\n  three\n  unbreakable\n  x\n");
}

static void test_nearest_word(void **state) {
    (void)state;
    static const char *const names[] = {"steps", "seed", "learning_rate", "per_replica_batch"};
    static const char *const cases[][2] = {
        {"step", "steps"},
        {"sede", "seed"},
        {"Learning-Rate", "learning_rate"},
        {"lr", "learning_rate"},
        {"batch_size", "per_replica_batch"},
        {"banana", ""},
        {"", ""},
        {"batch", "per_replica_batch"},
    };
    for (size_t i = 0; i < PODSIM_COUNT_OF(cases); i++) {
        podsim_nearest nearest = {.word = cases[i][0]};
        for (size_t k = 0; k < PODSIM_COUNT_OF(names); k++)
            podsim_nearest_offer(&nearest, names[k]);
        assert_string_equal(nearest.best, cases[i][1]);
    }
}

#define printing_test(test) cmocka_unit_test_setup_teardown(test, open_output, close_output)

int main(void) {
    const struct CMUnitTest tests[] = {
        printing_test(test_aligned_table),
        printing_test(test_csv_is_exact_quoted_and_runs_no_formula),
        printing_test(test_json),
        printing_test(test_terminal_escapes),
        printing_test(test_wrapping),
        cmocka_unit_test(test_nearest_word),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
