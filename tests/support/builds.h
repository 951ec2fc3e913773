/* Runs a kernel's test in both carriers and on every instruction set that this processor has, with
 * the same inputs, and requires the same bits of every value that the test checks. */
#pragma once

#include <podsim/internal/arena.h>
#include <podsim/internal/list.h>
#include <podsim/kernels.h>

#include "tests/support/check.h"
#include "tests/support/random.h"

/* References are computed in this, so that they can judge float64 too. */
typedef long double exact;

typedef struct {
    podsim_dtype carrier;
    double epsilon; /* The carrier's. */
    test_random random;
    char subject[96]; /* What a failure names. */
    podsim_arena arena;
    PODSIM_LIST(const char *) fences;
    PODSIM_LIST(double) first_results; /* Those of the first instruction set. */
    int64_t checked;
} test_build;

typedef struct {
    void (*body)(test_build *build);
} test_build_case;

void test_every_build(void **state);
#define build_test(body)                                                                           \
    { #body, test_every_build, NULL, NULL, &(test_build_case){body }, }

void test_name_subject(test_build *build, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Arrays of the carrier that last as long as the test. They are not aligned for vectors, and a
 * write just outside one fails the test. An output starts out as NaN. */
void *test_output(test_build *build, int64_t count);
void *test_input(test_build *build, int64_t count, double low, double high);
/* From -4 to 4, so that sums are exact and maxima often tie. */
void *test_whole_numbers(test_build *build, int64_t count);
void *test_listed(test_build *build, int64_t count, const double *values);
void *test_copy(test_build *build, int64_t count, const void *values);

exact test_get(const test_build *build, const void *values, int64_t index);
void test_set(const test_build *build, void *values, int64_t index, double value);
void *test_at(const test_build *build, void *values, int64_t index);

void test_expect(test_build *build, exact got, exact want, exact tolerance, int line);
/* Within `ulps` epsilons of `scale`, which is the size of the terms that made the value. NaN and
 * the infinities must match exactly. */
#define expect_near(build, got, want, ulps, scale)                                                 \
    test_expect(build, got, want, (exact)(ulps) * (build)->epsilon * (scale), __LINE__)
#define expect_same(build, got, want) test_expect(build, got, want, 0, __LINE__)
void expect_same_arrays(test_build *build, int64_t count, const void *got, const void *want);
