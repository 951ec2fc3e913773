/* A cursor in a module's text, for its reader and for those of its attributes. It relies on the
 * NUL that ends the text, and never moves past it. */
#pragma once

#include "sim/hlo/read/module.h"

typedef struct {
    const podsim_hlo_module *module;
    const char *at;
    podsim_error *err;
} podsim_hlo_scanner;

/* Skips white space and comments, and returns the byte that follows. */
char podsim_hlo_skip_blanks(podsim_hlo_scanner *s);

static inline char podsim_hlo_peek(podsim_hlo_scanner *s) {
    s->at += *s->at == ' ';
    if (*s->at > '/' || *s->at == ',' || *s->at == '%') return *s->at;
    return podsim_hlo_skip_blanks(s);
}

/* Takes the byte if it comes next. */
static inline bool podsim_hlo_accept(podsim_hlo_scanner *s, char byte) {
    bool is_next = podsim_hlo_peek(s) == byte;
    s->at += is_next;
    return is_next;
}

bool podsim_hlo_accept_text(podsim_hlo_scanner *s, const char *text);

/* Refuses what comes next, which should have been `what`. */
#define PODSIM_HLO_EXPECTED(s, what)                                                               \
    (podsim_hlo_set_expected(s, what), (podsim_status)PODSIM_EINPUT)
void podsim_hlo_set_expected(podsim_hlo_scanner *s, const char *what);

static inline podsim_status podsim_hlo_expect(podsim_hlo_scanner *s, char byte) {
    const char quoted[] = {'\'', byte, '\'', '\0'};
    return podsim_hlo_accept(s, byte) ? PODSIM_OK : PODSIM_HLO_EXPECTED(s, quoted);
}

/* Letters, digits and _.- after an optional %. Its length is 0 if there are none. */
podsim_hlo_text podsim_hlo_scan_name(podsim_hlo_scanner *s);
podsim_status podsim_hlo_scan_integer(podsim_hlo_scanner *s, int64_t low, int64_t high,
                                      int64_t *value);
/* Up to PODSIM_HLO_MAX_RANK integers from 0 to `high`, in brackets such as "[]". */
podsim_status podsim_hlo_scan_integers(podsim_hlo_scanner *s, const char *brackets, int64_t high,
                                       int64_t *values, int *count);
/* The product of such integers, which sticks at INT64_MAX. */
int64_t podsim_hlo_volume(const int64_t *sizes, int count);
/* Any text, up to a comma, a line's end or a closing bracket that is outside brackets and strings.
 */
podsim_status podsim_hlo_scan_value(podsim_hlo_scanner *s, podsim_hlo_text *value);
/* Passes over values with commas between them, and the ')' that ends them. */
podsim_status podsim_hlo_skip_arguments(podsim_hlo_scanner *s);
/* Adds a shape's arrays to `module`, which is the scanner's. */
podsim_status podsim_hlo_scan_shape(podsim_hlo_scanner *s, podsim_hlo_module *module,
                                    podsim_hlo_shape *shape);
