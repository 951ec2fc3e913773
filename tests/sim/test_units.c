#include "tests/support/check.h"

#include <math.h>

#include "sim/text/units.h"
#include "tests/support/random.h"
#include "topology/spelling.h"

#define NONE PODSIM_UNIT_NONE
#define SIZE PODSIM_UNIT_BYTES
#define RATE PODSIM_UNIT_BYTES_PER_SECOND
#define COUNT PODSIM_UNIT_COUNT
#define TIME PODSIM_UNIT_SECONDS

typedef struct {
    const char *text;
    podsim_unit unit;
    double value;
} quantity;

/* Exact equality: a unit must give the bits of the same number written with an exponent. */
static void test_quantities(void **state) {
    (void)state;
    static const quantity cases[] = {
        {"1e-3", NONE, 0.001},
        {" .5 ", NONE, 0.5},
        {"+1_000.5", NONE, 1000.5},
        {"1GiB", SIZE, 1 << 30},
        {"1.5 KiB", SIZE, 1536},
        {"64MB", SIZE, 64e6},
        {"1gib", SIZE, 1 << 30},
        {"1EB", SIZE, 1e18},
        {"1e3kB", SIZE, 1e6},
        {"50GB/s", RATE, 50e9},
        {"400Gb/s", RATE, 50e9},
        {"400 Gbps", RATE, 50e9},
        {"1.1us", TIME, 1.1e-6},
        {"7µs", TIME, 7e-6},
        {"10min", TIME, 600},
        {"1:30:05", TIME, 5405},
        {"2", TIME, 2},
        {"4GFLOP", PODSIM_UNIT_FLOPS, 4e9},
        {"275TFLOP/s", PODSIM_UNIT_FLOPS_PER_SECOND, 275e12},
        {"15T", COUNT, 15e12},
        {"1.4t", COUNT, 1.4e12},
        {"300 B", COUNT, 300e9},
        {"20M", COUNT, 20e6},
    };
    podsim_error err;
    for (const quantity *c = cases; c < cases + PODSIM_COUNT_OF(cases); c++) {
        double value;
        assert_ok(podsim_parse_quantity(c->text, c->unit, &value, &err));
        if (value != c->value) stop_test("'%s' gave %.17g", c->text, value);
    }
}

static void test_what_is_no_quantity(void **state) {
    (void)state;
    static const struct {
        const char *text;
        podsim_unit unit;
    } cases[] = {
        {"", NONE},      {"12abc", NONE}, {"nan", NONE},     {"inf", NONE},  {"0x10", NONE},
        {"1,5", NONE},   {"1 2", NONE},   {"1e999", NONE},   {"1__0", NONE}, {"1GiB", NONE},
        {"1G", SIZE},    {"1Gb", SIZE},   {"1GB/s", SIZE},   {"GiB", SIZE},  {"50GB", RATE},
        {"1gb/s", RATE}, {"1:30", TIME},  {"1:60:00", TIME}, {"1Ms", TIME},  {"1TB", COUNT},
        {"1Ti", COUNT},  {"1x", COUNT},
    };
    podsim_error err;
    for (size_t i = 0; i < PODSIM_COUNT_OF(cases); i++) {
        double value;
        assert_refused(podsim_parse_quantity(cases[i].text, cases[i].unit, &value, &err),
                       cases[i].text);
    }
}

static void test_integers(void **state) {
    (void)state;
    podsim_error err;
    int64_t value;
    assert_ok(podsim_parse_integer("9223372036854775807", NONE, &value, &err));
    assert_int_equal(value, INT64_MAX);
    assert_ok(podsim_parse_integer("1e6", NONE, &value, &err));
    assert_int_equal(value, 1000000);
    assert_ok(podsim_parse_integer("010", NONE, &value, &err));
    assert_int_equal(value, 10);
    assert_ok(podsim_parse_integer("1.1kB", SIZE, &value, &err));
    assert_int_equal(value, 1100);
    assert_refused(podsim_parse_integer("1.5", NONE, &value, &err), "not a whole number");
    assert_refused(podsim_parse_integer("1e-30", NONE, &value, &err), "not a whole number");
    assert_refused(podsim_parse_integer("12abc", NONE, &value, &err), "not a whole number");
    assert_refused(podsim_parse_integer("9223372036854775808", NONE, &value, &err), "too large");
    assert_refused(podsim_parse_integer("8EiB", SIZE, &value, &err), "too large");
}

static void test_shapes(void **state) {
    (void)state;
    static const char *const spellings[] = {"4,4,8", "4x4x8", " 4 x 4 X 8 ", "4×4×8", "4, 4, 8"};
    static const char *const faulty[] = {"", "4x", "x4", "4,,8", "4 4", "4.5", "1,2,3,4", "4x3e9"};
    podsim_error err;
    int32_t values[3], count;
    for (size_t i = 0; i < PODSIM_COUNT_OF(spellings); i++) {
        assert_ok(podsim_parse_integers(spellings[i], values, 3, &count, &err));
        assert_string_equal(podsim_spell_integers(values, count, "x").text, "4x4x8");
    }
    for (size_t i = 0; i < PODSIM_COUNT_OF(faulty); i++)
        assert_refused(podsim_parse_integers(faulty[i], values, 3, &count, &err), faulty[i]);
    assert_refused(podsim_parse_integers("2147483648", values, 3, &count, &err), "too large");
}

static void test_formats(void **state) {
    (void)state;
    static const quantity cases[] = {
        {"1.75 MiB", SIZE, 1835008}, {"1 GiB", SIZE, 1 << 30},
        {"1023 B", SIZE, 1023},      {"0 B", SIZE, 0},
        {"46.2 GB/s", RATE, 46.2e9}, {"1.00 GB/s", RATE, 999.9e6},
        {"12.0 us", TIME, 12e-6},    {"1.00 ms", TIME, 999.9e-6},
        {"15.0 min", TIME, 900},     {"-2.50 ns", TIME, -2.5e-9},
        {"10.0", NONE, 9.999},       {"0.00123", NONE, 0.001234},
    };
    for (const quantity *c = cases; c < cases + PODSIM_COUNT_OF(cases); c++)
        assert_string_equal(podsim_format_quantity(c->value, c->unit).text, c->text);
    assert_string_equal(podsim_format_count(1835008).text, "1,835,008");
    assert_string_equal(podsim_format_count(-123456).text, "-123,456");
    assert_string_equal(podsim_format_percent(0.875).text, "87.5%");
    assert_string_equal(podsim_format_exact(0.1).text, "0.1");
    const int32_t many[60] = {0};
    assert_non_null(strstr(podsim_spell_integers(many, 60, ",").text, "0..."));
}

static void test_printed_quantities_read_back(void **state) {
    (void)state;
    test_random random = test_random_seeded(1);
    podsim_error err;
    for (int i = 0; i < 10000; i++) {
        double value = pow(10, test_random_real(&random, -12, 20)), read;
        podsim_unit unit = (podsim_unit)test_random_int(&random, 0, PODSIM_UNIT_FLOPS_PER_SECOND);
        assert_ok(podsim_parse_quantity(podsim_format_exact(value).text, unit, &read, &err));
        assert_true(read == value);
        assert_ok(
            podsim_parse_quantity(podsim_format_quantity(value, unit).text, unit, &read, &err));
        assert_true(fabs(read / value - 1) < 0.0051); /* Half of the third digit. */
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_quantities), cmocka_unit_test(test_what_is_no_quantity),
        cmocka_unit_test(test_integers),   cmocka_unit_test(test_shapes),
        cmocka_unit_test(test_formats),    cmocka_unit_test(test_printed_quantities_read_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
