#include "tests/support/builds.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

enum { FENCE_BYTES = 72, FENCE_FILL = 0x5a }; /* A vector and a bit, to spoil the alignment. */

void test_name_subject(test_build *build, const char *format, ...) {
    va_list args;
    va_start(args, format);
    vsnprintf(build->subject, sizeof build->subject, format, args);
    va_end(args);
}

static size_t bytes_of(const test_build *build, int64_t count) {
    return (size_t)count * podsim_dtype_bytes(build->carrier);
}

void *test_output(test_build *build, int64_t count) {
    const size_t bytes = bytes_of(build, count), whole = FENCE_BYTES + bytes + FENCE_BYTES;
    char *block = podsim_arena_alloc(&build->arena, 1, whole);
    if (!block) stop_test("out of memory");
    memset(block, FENCE_FILL, whole);
    PODSIM_APPEND(&build->fences, block);
    PODSIM_APPEND(&build->fences, block + FENCE_BYTES + bytes);
    return memset(block + FENCE_BYTES, 0xff, bytes);
}

void *test_input(test_build *build, int64_t count, double low, double high) {
    void *values = test_output(build, count);
    for (int64_t i = 0; i < count; i++)
        test_set(build, values, i, test_random_real(&build->random, low, high));
    return values;
}

void *test_whole_numbers(test_build *build, int64_t count) {
    void *values = test_output(build, count);
    for (int64_t i = 0; i < count; i++)
        test_set(build, values, i, test_random_int(&build->random, -4, 4));
    return values;
}

void *test_listed(test_build *build, int64_t count, const double *values) {
    void *array = test_output(build, count);
    for (int64_t i = 0; i < count; i++) test_set(build, array, i, values[i]);
    return array;
}

void *test_copy(test_build *build, int64_t count, const void *values) {
    return memcpy(test_output(build, count), values, bytes_of(build, count));
}

exact test_get(const test_build *build, const void *values, int64_t index) {
    if (build->carrier == PODSIM_FLOAT32) return ((const float *)values)[index];
    return ((const double *)values)[index];
}

void test_set(const test_build *build, void *values, int64_t index, double value) {
    if (build->carrier == PODSIM_FLOAT32)
        ((float *)values)[index] = (float)value;
    else
        ((double *)values)[index] = value;
}

void *test_at(const test_build *build, void *values, int64_t index) {
    return (char *)values + bytes_of(build, index);
}

static bool same_bits(double a, double b) {
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

void test_expect(test_build *build, exact got, exact want, exact tolerance, int line) {
    const char *type = podsim_dtype_name(build->carrier), *isa = podsim_isa_name(podsim_isa_get());
    if (isfinite(want) ? !(fabsl(got - want) <= tolerance) : !same_bits((double)got, (double)want))
        stop_test("line %d, %s on %s, %s: got %.17Lg, want %.17Lg within %.2Lg", line, type, isa,
                  build->subject, got, want, tolerance);
    if (podsim_isa_get() == PODSIM_ISA_BASELINE) PODSIM_APPEND(&build->first_results, (double)got);
    if (build->checked >= build->first_results.count) stop_test("more checks than on the baseline");
    const double first = build->first_results.items[build->checked++];
    if (!same_bits((double)got, first))
        stop_test("line %d, %s, %s: %La on %s, but %a on the baseline", line, type, build->subject,
                  got, isa, first);
}

void expect_same_arrays(test_build *build, int64_t count, const void *got, const void *want) {
    for (int64_t i = 0; i < count; i++)
        expect_same(build, test_get(build, got, i), test_get(build, want, i));
}

static void run_once(test_build *build, const test_build_case *test) {
    build->random = test_random_seeded(1);
    build->checked = build->fences.count = 0;
    build->arena = (podsim_arena){0};
    test->body(build);
    for (int64_t i = 0; i < build->fences.count; i++)
        for (int byte = 0; byte < FENCE_BYTES; byte++)
            if (build->fences.items[i][byte] != FENCE_FILL)
                stop_test("a write outside array %d", (int)(i / 2));
    podsim_arena_release(build->arena);
}

void test_every_build(void **state) {
    podsim_error err;
    for (podsim_dtype carrier = PODSIM_FLOAT32; carrier <= PODSIM_FLOAT64; carrier++) {
        test_build build = {carrier,
                            .epsilon = carrier == PODSIM_FLOAT32 ? FLT_EPSILON : DBL_EPSILON};
        for (podsim_isa isa = PODSIM_ISA_BASELINE; isa <= podsim_isa_best(); isa++) {
            assert_ok(podsim_isa_set(isa, &err));
            run_once(&build, *state);
        }
        free(build.fences.items);
        free(build.first_results.items);
    }
}
