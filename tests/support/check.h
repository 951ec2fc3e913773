/* cmocka, with the headers that it needs first, and assertions on podsim's errors. */
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include <podsim/error.h>
#include <podsim/internal/integer.h>

/* fail_msg never returns, but does not tell the analyser so. */
#define stop_test(...)                                                                             \
    do {                                                                                           \
        fail_msg(__VA_ARGS__);                                                                     \
        abort();                                                                                   \
    } while (0)

/* Within a part of the expected value. */
#define assert_close(actual, expected, part) check_close(#actual, actual, expected, part)

static inline void check_close(const char *what, double actual, double expected, double part) {
    if (!(fabs(actual - expected) <= part * fabs(expected)))
        stop_test("%s is %.15g, not %.15g", what, actual, expected);
}

/* These two expect a podsim_error named `err` in scope, which the call is given. */
#define assert_ok(call)                                                                            \
    do {                                                                                           \
        if ((call) != PODSIM_OK) stop_test("%s", err.message);                                     \
    } while (0)

#define assert_refused(call, words)                                                                \
    do {                                                                                           \
        assert_int_equal(call, PODSIM_EINPUT);                                                     \
        if (!strstr(err.message, words)) stop_test("no '%s' in: %s", words, err.message);          \
    } while (0)

/* Fills tests[] with one named case for each row of a table; a row has a `name`. */
#define table_cases(tests, rows, function)                                                         \
    for (size_t row = 0; row < PODSIM_COUNT_OF(rows); row++) (tests)[row] = (struct CMUnitTest) {  \
            (rows)[row].name, function, NULL, NULL, (void *)&(rows)[row]                           \
        }
