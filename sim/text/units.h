/* Numbers as people write and read them: 1GiB, 50GB/s, 1.5us, 1e-3, 4x4x8. */
#pragma once

#include <stdint.h>

#include <podsim/error.h>

typedef enum {
    PODSIM_UNIT_NONE,
    PODSIM_UNIT_BYTES,            /* B, kB or KB, MB, ... EB; KiB, MiB, ... EiB */
    PODSIM_UNIT_BYTES_PER_SECOND, /* Those with /s; or bits, as in 400Gb/s and 400Gbps */
    PODSIM_UNIT_SECONDS,          /* ps, ns, us, ms, s, min, h, d; or H:MM:SS */
    PODSIM_UNIT_FLOPS,            /* FLOP, kFLOP, ... ZFLOP */
    PODSIM_UNIT_FLOPS_PER_SECOND, /* Those with /s, or FLOPS */
    PODSIM_UNIT_COUNT             /* k, M, B or G, T: as tokens and parameters are counted */
} podsim_unit;

/* "B", "B/s", "s", "FLOP", "FLOP/s"; or "". */
const char *podsim_unit_symbol(podsim_unit unit);

/* Each of these reads the whole text, or refuses it with a message that quotes it. */

/* A finite decimal number and, optionally, a unit of the given kind. *value is in the base unit. */
podsim_status podsim_parse_quantity(const char *text, podsim_unit unit, double *value,
                                    podsim_error *err);
/* A whole number: 12, -3, 10_000 or 1e6. With a unit also 1.5KiB, since that is whole. */
podsim_status podsim_parse_integer(const char *text, podsim_unit unit, int64_t *value,
                                   podsim_error *err);
/* One to `capacity` integers, joined by commas or by x: "2,2,1,2", "4 x 4 x 8". */
podsim_status podsim_parse_integers(const char *text, int32_t *values, int32_t capacity,
                                    int32_t *count, podsim_error *err);

/* Returned by value, so `printf("%s", podsim_format_seconds(t).text)` needs no buffer. */
typedef struct {
    char text[64];
} podsim_label;

/* Three significant digits and the unit that suits: "1.75 MiB", "46.2 GB/s", "12.0 us", "70.6 B".
 */
podsim_label podsim_format_quantity(double value, podsim_unit unit);
podsim_label podsim_format_bytes(double bytes);
podsim_label podsim_format_seconds(double seconds);
/* "1,835,008" */
podsim_label podsim_format_count(int64_t count);
/* "87.5%" for 0.875 */
podsim_label podsim_format_percent(double fraction);
/* The shortest text that reads back as the same double. */
podsim_label podsim_format_exact(double value);
