/* The 16-bit types, against their definition: every value, and both sides of every tie. */
#include <float.h>
#include <math.h>

#include "kernels/array.h"
#include "tests/support/builds.h"

enum { CODES = 1 << 16, SIGN = 1 << 15 };

static const struct format {
    podsim_dtype dtype;
    int fraction_bits, bias;
    bool keeps_subnormals;
} formats[] = {{PODSIM_FLOAT16, 10, 15, true}, {PODSIM_BFLOAT16, 7, 127, false}};

static int infinity_code(const struct format *f) {
    return (2 * f->bias + 1) << f->fraction_bits;
}

/* Of a code without its sign. That of infinity gives the power of two that would come next. */
static double magnitude(const struct format *f, int code) {
    int one = 1 << f->fraction_bits, exponent = code / one;
    return ldexp(code % one + (exponent ? one : 0),
                 PODSIM_MAX(exponent, 1) - f->bias - f->fraction_bits);
}

static double decode(const struct format *f, int code) {
    int size = code % SIGN;
    double value = size < infinity_code(f) ? magnitude(f, size) : INFINITY;
    return size > infinity_code(f) ? NAN : code & SIGN ? -value : value;
}

static bool is_flushed(const struct format *f, int code) {
    return !f->keeps_subnormals && code % SIGN < 1 << f->fraction_bits;
}

static void test_every_code_unpacks_and_packs(test_build *b) {
    static uint16_t codes[CODES], packed[CODES];
    for (int code = 0; code < CODES; code++) codes[code] = (uint16_t)code;
    for (const struct format *f = formats; f < formats + PODSIM_COUNT_OF(formats); f++) {
        void *values = test_output(b, CODES);
        podsim_array_load(b->carrier, f->dtype, CODES, codes, 1, 0, values);
        podsim_array_store(b->carrier, f->dtype, CODES, values, packed);
        for (int code = 0; code < CODES; code++) {
            expect_same(b, test_get(b, values, code), decode(f, code));
            if (isnan(decode(f, code)))
                assert_true(isnan(decode(f, packed[code])));
            else
                assert_int_equal(packed[code], is_flushed(f, code) ? code & SIGN : code);
        }
    }
}

static double next_toward(const test_build *b, double from, double to) {
    return b->carrier == PODSIM_FLOAT32 ? nextafterf((float)from, (float)to) : nextafter(from, to);
}

/* Between a code and the next: the code itself, just below the tie, the tie, and just above. */
static void check_ties(test_build *b, const struct format *f, int sign) {
    enum { PROBES = 4 };
    const int64_t count = (int64_t)PROBES * infinity_code(f);
    void *values = test_output(b, count);
    for (int code = 0, at = 0; code < infinity_code(f); code++) {
        double low = magnitude(f, code), tie = (low + magnitude(f, code + 1)) / 2;
        double probes[PROBES] = {low, next_toward(b, tie, 0), tie, next_toward(b, tie, INFINITY)};
        for (int i = 0; i < PROBES; i++) test_set(b, values, at++, sign ? -probes[i] : probes[i]);
    }
    podsim_array_round(b->carrier, f->dtype, count, values, values);
    for (int code = 0, at = 0; code < infinity_code(f); code++) {
        int nearest[PROBES] = {code, code, code + code % 2, code + 1};
        for (int i = 0; i < PROBES; i++, at++) {
            exact got = test_get(b, values, at);
            expect_same(b, got, is_flushed(f, code) ? 0 : decode(f, sign | nearest[i]));
            assert_int_equal(!signbit(got), !sign);
        }
    }
}

static void test_every_tie_goes_to_even(test_build *b) {
    for (size_t i = 0; i < PODSIM_COUNT_OF(formats); i++) {
        test_name_subject(b, "%s", podsim_dtype_name(formats[i].dtype));
        check_ties(b, &formats[i], 0);
        check_ties(b, &formats[i], SIGN);
    }
}

static void test_values_beyond_the_range(test_build *b) {
    const double values[] = {INFINITY, -INFINITY, NAN, FLT_MAX, -FLT_MAX, 1e-45, 0};
    const double rounded[] = {INFINITY, -INFINITY, NAN, INFINITY, -INFINITY, 0, NAN};
    const int64_t count = PODSIM_COUNT_OF(values);
    for (size_t i = 0; i < PODSIM_COUNT_OF(formats); i++) {
        void *x = test_listed(b, count, values);
        /* A NaN of all ones, which adding half a unit would wrap round to zero. */
        memset(test_at(b, x, count - 1), 0xff, podsim_dtype_bytes(b->carrier));
        podsim_array_round(b->carrier, formats[i].dtype, count, x, x);
        expect_same_arrays(b, count, x, test_listed(b, count, rounded));
    }
}

static void test_float32_and_float64(test_build *b) {
    const double values[] = {1. / 3, -0.1, 1 + 0x1p-24, 1 + 0x3p-24, 1e-40, 1e-50, 1e39, NAN, 7};
    const int64_t count = PODSIM_COUNT_OF(values);
    void *x = test_listed(b, count, values), *narrow = test_output(b, count);
    void *wide = test_output(b, count);
    podsim_array_round(b->carrier, PODSIM_FLOAT32, count, x, narrow);
    podsim_array_round(b->carrier, PODSIM_FLOAT64, count, x, wide);
    for (int64_t i = 0; i < count; i++) expect_same(b, test_get(b, narrow, i), (float)values[i]);
    expect_same_arrays(b, count, wide, x);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        build_test(test_every_code_unpacks_and_packs),
        build_test(test_every_tie_goes_to_even),
        build_test(test_values_beyond_the_range),
        build_test(test_float32_and_float64),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
