/* The printing half of units.h. */
#include "sim/text/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#include <podsim/internal/fail.h>
#include <podsim/internal/integer.h>

const char *podsim_unit_symbol(podsim_unit unit) {
    static const char *const symbols[] = {
        [PODSIM_UNIT_NONE] = "",
        [PODSIM_UNIT_BYTES] = "B",
        [PODSIM_UNIT_BYTES_PER_SECOND] = "B/s",
        [PODSIM_UNIT_SECONDS] = "s",
        [PODSIM_UNIT_FLOPS] = "FLOP",
        [PODSIM_UNIT_FLOPS_PER_SECOND] = "FLOP/s",
        [PODSIM_UNIT_COUNT] = "",
    };
    return symbols[unit];
}

PODSIM_PRINTF(1, 2) static podsim_label label_of(const char *format, ...) {
    podsim_label label;
    va_list args;
    va_start(args, format);
    vsnprintf(label.text, sizeof label.text, format, args);
    va_end(args);
    return label;
}

/* Keeps final zeros, so that a column of figures shows one precision. */
static podsim_label three_digits(double value) {
    double size = fabs(value);
    if (size >= 1e6 || size < 0.9995) return label_of(size == 0 ? "%g" : "%#.3g", value);
    return label_of("%.*f", size < 9.995 ? 2 : size < 99.95 ? 1 : 0, value);
}

static podsim_label format_time(double seconds) {
    static const char *const symbols[] = {"s", "ms", "us", "ns"};
    if (fabs(seconds) >= 7200) return label_of("%s h", three_digits(seconds / 3600).text);
    if (fabs(seconds) >= 600) return label_of("%s min", three_digits(seconds / 60).text);
    size_t step = 0;
    for (; fabs(seconds) < 0.9995 && step + 1 < PODSIM_COUNT_OF(symbols); step++) seconds *= 1000;
    return label_of("%s %s", three_digits(seconds).text, symbols[step]);
}

static podsim_label format_large_count(double count) {
    static const char *const suffixes[] = {"", " k", " M", " B", " T"};
    size_t step = 0;
    for (; fabs(count) >= 999.5 && step + 1 < PODSIM_COUNT_OF(suffixes); step++) count /= 1000;
    return label_of("%.3g%s", count, suffixes[step]);
}

podsim_label podsim_format_quantity(double value, podsim_unit unit) {
    static const char *const decimal[] = {"", "k", "M", "G", "T", "P", "E"};
    static const char *const binary[] = {"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};
    const char *symbol = podsim_unit_symbol(unit);
    if (unit == PODSIM_UNIT_NONE) return three_digits(value);
    if (unit == PODSIM_UNIT_COUNT) return format_large_count(value);
    if (value == 0 || !isfinite(value)) return label_of("%g %s", value, symbol);
    if (unit == PODSIM_UNIT_SECONDS) return format_time(value);

    bool is_size = unit == PODSIM_UNIT_BYTES;
    double base = is_size ? 1024 : 1000;
    size_t step = 0;
    for (; fabs(value) >= base - 0.5 && step + 1 < PODSIM_COUNT_OF(decimal); step++) value /= base;
    bool is_exact = is_size && value == trunc(value) && fabs(value) < base;
    return label_of("%s %s%s", (is_exact ? label_of("%.0f", value) : three_digits(value)).text,
                    (is_size ? binary : decimal)[step], symbol);
}

podsim_label podsim_format_bytes(double bytes) {
    return podsim_format_quantity(bytes, PODSIM_UNIT_BYTES);
}

podsim_label podsim_format_seconds(double seconds) {
    return podsim_format_quantity(seconds, PODSIM_UNIT_SECONDS);
}

podsim_label podsim_format_count(int64_t count) {
    podsim_label digits = label_of("%" PRId64, count), grouped = {""};
    size_t length = strlen(digits.text), used = 0;
    for (size_t i = 0; i < length; i++) {
        if (i > (count < 0) && (length - i) % 3 == 0) grouped.text[used++] = ',';
        grouped.text[used++] = digits.text[i];
    }
    return grouped;
}

podsim_label podsim_format_percent(double fraction) {
    return label_of("%.1f%%", 100 * fraction);
}

podsim_label podsim_format_exact(double value) {
    for (int digits = 15; digits < 17; digits++) {
        podsim_label label = label_of("%.*g", digits, value);
        if (strtod(label.text, NULL) == value) return label;
    }
    return label_of("%.17g", value);
}
