/* The reading half of units.h. */
#include "sim/text/units.h"

#include <ctype.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <strings.h>

#include <podsim/internal/fail.h>
#include <podsim/internal/integer.h>

#include "sim/text/affix.h"

enum { MAX_NUMBER_BYTES = 128 };

static const char *const expected[] = {
    [PODSIM_UNIT_NONE] = "a number, such as 0.5 or 15e12",
    [PODSIM_UNIT_BYTES] = "a size, such as 4096, 64MB or 1GiB",
    [PODSIM_UNIT_BYTES_PER_SECOND] = "a rate, such as 50GB/s or 400Gb/s",
    [PODSIM_UNIT_SECONDS] = "a time, such as 1us, 30s, 10min, 2h or 1:30:00",
    [PODSIM_UNIT_FLOPS] = "a count of operations, such as 4e9 or 4GFLOP",
    [PODSIM_UNIT_FLOPS_PER_SECOND] = "a rate, such as 275e12 or 275TFLOP/s",
    [PODSIM_UNIT_COUNT] = "a count, such as 15e12, 300B or 1.4T",
};

static const char *skip_blanks(const char *text) {
    return text + strspn(text, " \t");
}

/* Copies the text without its outer blanks and the underscores between digits. */
static bool tidy(const char *text, char out[MAX_NUMBER_BYTES]) {
    size_t used = 0;
    for (text = skip_blanks(text); *skip_blanks(text); text++) {
        if (used + 1 == MAX_NUMBER_BYTES) return false;
        bool groups = *text == '_' && used && isdigit((unsigned char)out[used - 1]) &&
                      isdigit((unsigned char)text[1]);
        if (!groups) out[used++] = *text;
    }
    out[used] = '\0';
    return true;
}

static bool is_one_of(const char *word, const char *a, const char *b) {
    return strcasecmp(word, a) == 0 || strcasecmp(word, b) == 0;
}

/* Passes over a prefix such as k, M or Gi, and returns its factor. */
static long double take_prefix(const char **suffix) {
    static const char prefixes[] = "KMGTPEZ";
    const char *prefix = **suffix ? strchr(prefixes, toupper((unsigned char)**suffix)) : NULL;
    if (!prefix) return 1;
    bool is_binary = tolower((unsigned char)(*suffix)[1]) == 'i';
    *suffix += is_binary ? 2 : 1;
    return powl(is_binary ? 1024 : 1000, (long double)(prefix - prefixes + 1));
}

static long double time_factor(const char *suffix) {
    static const struct {
        const char *name;
        long double seconds;
    } times[] = {{"ps", 1e-12L}, {"ns", 1e-9L}, {"us", 1e-6L}, {"µs", 1e-6L},
                 {"μs", 1e-6L},  {"ms", 1e-3L}, {"s", 1},      {"sec", 1},
                 {"m", 60},      {"min", 60},   {"h", 3600},   {"d", 86400}};
    for (size_t i = 0; i < PODSIM_COUNT_OF(times); i++)
        if (strcmp(suffix, times[i].name) == 0) return times[i].seconds;
    return 0;
}

/* Base units in one `suffix`; 0 if that is no unit of this kind. "Gb" means bits, so it is no size,
 * and "gb/s" could mean either, so it is no rate. */
static long double unit_factor(const char *suffix, podsim_unit unit) {
    if (!*suffix) return 1;
    bool is_capital = isupper((unsigned char)*suffix);
    const char *base = suffix;
    long double factor = take_prefix(&base);
    switch (unit) {
    case PODSIM_UNIT_BYTES:
        if (strcmp(base, "b") == 0) return is_capital ? 0 : factor;
        return is_one_of(base, "B", "bytes") ? factor : 0;
    case PODSIM_UNIT_BYTES_PER_SECOND:
        if (strcmp(base, "B/s") == 0 || strcmp(base, "Bps") == 0) return factor;
        if (strcmp(base, "b/s") == 0) return is_capital ? factor / 8 : 0;
        return strcmp(base, "bps") == 0 || strcmp(base, "bit/s") == 0 ? factor / 8 : 0;
    case PODSIM_UNIT_SECONDS: return time_factor(suffix);
    case PODSIM_UNIT_FLOPS: return is_one_of(base, "FLOP", "FLOPs") ? factor : 0;
    case PODSIM_UNIT_FLOPS_PER_SECOND: return is_one_of(base, "FLOP/s", "FLOPS") ? factor : 0;
    case PODSIM_UNIT_COUNT:
        return strcasecmp(suffix, "B") == 0 ? 1e9L : suffix[1] || *base ? 0 : factor;
    default: return 0;
    }
}

/* H:MM:SS. Two fields are refused: batch systems read them as minutes and people as hours. */
static bool read_clock(const char *text, long double *seconds) {
    char hours[7], minutes[3], rest[3], extra;
    if (sscanf(text, "%6[0-9]:%2[0-9]:%2[0-9]%c", hours, minutes, rest, &extra) != 3) return false;
    long double m = strtold(minutes, NULL), s = strtold(rest, NULL);
    *seconds = (strtold(hours, NULL) * 60 + m) * 60 + s;
    return m < 60 && s < 60;
}

/* A long double holds every int64_t. With `as_double`, a bare number is rounded only once. */
static bool read_number(const char *text, podsim_unit unit, bool as_double, long double *value) {
    char number[MAX_NUMBER_BYTES], *end;
    if (!tidy(text, number)) return false;
    if (unit == PODSIM_UNIT_SECONDS && strchr(number, ':')) return read_clock(number, value);
    long double mantissa = strtold(number, &end);
    size_t length = (size_t)(end - number);
    if (length == 0 || strspn(number, "+-.0123456789eE") < length) return false; /* inf, 0x10 */
    long double factor = unit_factor(skip_blanks(end), unit);
    *value = as_double && factor == 1 ? strtod(number, NULL) : mantissa * factor;
    return factor != 0;
}

podsim_status podsim_parse_quantity(const char *text, podsim_unit unit, double *value,
                                    podsim_error *err) {
    long double number;
    if (!read_number(text, unit, true, &number))
        return PODSIM_FAIL(err, PODSIM_EINPUT, "'%.100s' is not %s", text, expected[unit]);
    if (!isfinite((double)number))
        return PODSIM_FAIL(err, PODSIM_EINPUT, "'%.100s' is too large", text);
    *value = (double)number;
    return PODSIM_OK;
}

podsim_status podsim_parse_integer(const char *text, podsim_unit unit, int64_t *value,
                                   podsim_error *err) {
    long double number;
    bool is_number = read_number(text, unit, false, &number);
    if (!is_number && unit)
        return PODSIM_FAIL(err, PODSIM_EINPUT, "'%.100s' is not %s", text, expected[unit]);
    /* 1.1kB is whole, though 1.1 has no exact binary form. */
    if (!is_number || fabsl(number - roundl(number)) > fabsl(number) * 0x1p-62L)
        return PODSIM_FAIL(err, PODSIM_EINPUT, "'%.100s' is not a whole number", text);
    if (!(fabsl(number) <= INT64_MAX))
        return PODSIM_FAIL(err, PODSIM_EINPUT, "'%.100s' is too large", text);
    *value = llroundl(number);
    return PODSIM_OK;
}

/* The length of the comma, x or multiplication sign that starts the text; 0 if there is none. */
static size_t separator_bytes(const char *text) {
    if (podsim_starts_with(text, "×")) return strlen("×");
    return *text == ',' || *text == 'x' || *text == 'X';
}

podsim_status podsim_parse_integers(const char *text, int32_t *values, int32_t capacity,
                                    int32_t *count, podsim_error *err) {
    const char *at = skip_blanks(text);
    for (*count = 0; isdigit((unsigned char)at[*at == '-']);) {
        char *end;
        long long value = strtoll(at, &end, 10);
        if (value < INT32_MIN || value > INT32_MAX)
            return PODSIM_FAIL(err, PODSIM_EINPUT, "'%.100s' has too large a number", text);
        if (*count == capacity)
            return PODSIM_FAIL(err, PODSIM_EINPUT, "'%.100s' has more than %d numbers", text,
                               capacity);
        values[(*count)++] = (int32_t)value;
        at = skip_blanks(end);
        if (!*at) return PODSIM_OK;
        if (!separator_bytes(at)) break;
        at = skip_blanks(at + separator_bytes(at));
    }
    return PODSIM_FAIL(err, PODSIM_EINPUT,
                       "'%.100s' is not a list of whole numbers, such as 2,2,1 or 4x4x8", text);
}
