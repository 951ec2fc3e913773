/* Raising and passing on errors. Not installed. */
#pragma once

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <podsim/error.h>

#define PODSIM_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

PODSIM_PRINTF(4, 5)
static inline void podsim_error_set(podsim_error *err, podsim_status status, const char *setting,
                                    const char *format, ...) {
    va_list args;
    va_start(args, format);
    err->status = status;
    snprintf(err->setting, sizeof err->setting, "%s", setting);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
}

/* Puts context, such as a file's name, in front of the message. Returns the error's status. */
PODSIM_PRINTF(2, 3)
static inline podsim_status podsim_error_prefix(podsim_error *err, const char *format, ...) {
    const podsim_error cause = *err;
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    size_t used = strlen(err->message);
    size_t kept = strnlen(cause.message, sizeof err->message - 1 - used);
    memcpy(err->message + used, cause.message, kept);
    err->message[used + kept] = '\0';
    return err->status;
}

/* Names the setting that caused an error. Returns the error's status. */
static inline podsim_status podsim_error_blame(podsim_error *err, const char *setting) {
    snprintf(err->setting, sizeof err->setting, "%s", setting);
    return err->status;
}

/* Each of these fills *err and is an expression whose value is the status. They are macros so that
 * the compiler and the analyser see that the value is never PODSIM_OK. */
#define PODSIM_FAIL(err, code, ...)                                                                \
    (podsim_error_set(err, code, "", __VA_ARGS__), (podsim_status)(code))
#define PODSIM_OUT_OF_MEMORY(err) PODSIM_FAIL(err, PODSIM_ENOMEM, "out of memory")
/* Bad input that one setting is to blame for. The command line adds where it was given. */
#define PODSIM_REFUSE(err, setting, ...)                                                           \
    (podsim_error_set(err, PODSIM_EINPUT, setting, __VA_ARGS__), (podsim_status)PODSIM_EINPUT)

/* In a function with nothing to release: returns a failed call's status. */
#define PODSIM_TRY(call)                                                                           \
    do {                                                                                           \
        podsim_status tried = (call);                                                              \
        if (tried) return tried;                                                                   \
    } while (0)

/* In a function with a `status` variable and one way out, the label `done`. */
#define PODSIM_CHECK(call)                                                                         \
    do {                                                                                           \
        status = (call);                                                                           \
        if (status) goto done;                                                                     \
    } while (0)
#define PODSIM_REQUIRE(condition, err, code, ...)                                                  \
    PODSIM_CHECK((condition) ? PODSIM_OK : PODSIM_FAIL(err, code, __VA_ARGS__))
