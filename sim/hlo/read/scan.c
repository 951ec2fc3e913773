#include "sim/hlo/read/scan.h"

#include <inttypes.h>

#include <podsim/internal/integer.h>

static const char *past_comment(const char *at) {
    if (at[1] == '/') return strchrnul(at, '\n');
    const char *end = strstr(at + 2, "*/");
    return end ? end + 2 : strchr(at, '\0');
}

char podsim_hlo_skip_blanks(podsim_hlo_scanner *s) {
    for (;;) {
        char c = *s->at;
        if (c == ' ' || c == '\n' || c == '\r' || c == '\t')
            s->at++;
        else if (c == '/' && (s->at[1] == '*' || s->at[1] == '/'))
            s->at = past_comment(s->at);
        else
            return c;
    }
}

bool podsim_hlo_accept_text(podsim_hlo_scanner *s, const char *text) {
    size_t length = strlen(text);
    bool is_next = podsim_hlo_peek(s) == *text && strncmp(s->at, text, length) == 0;
    if (is_next) s->at += length;
    return is_next;
}

void podsim_hlo_set_expected(podsim_hlo_scanner *s, const char *what) {
    char next = podsim_hlo_peek(s);
    size_t line = strcspn(s->at, "\r\n");
    if (next && s->at[line])
        (void)PODSIM_HLO_REFUSE(s->module, s->at, s->err, "expected %s, but found '%.*s'", what,
                                (int)PODSIM_MIN(line, 40), s->at);
    else
        (void)PODSIM_HLO_REFUSE(s->module, s->at - (!next && s->at > s->module->text), s->err,
                                "the module is truncated: its text ends where %s should be; copy "
                                "or dump the whole file again",
                                what);
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_name_byte(char c) {
    return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || is_digit(c) || c == '_' || c == '.' ||
           c == '-';
}

podsim_hlo_text podsim_hlo_scan_name(podsim_hlo_scanner *s) {
    podsim_hlo_accept(s, '%');
    const char *start = s->at, *end = start;
    while (is_name_byte(*end)) end++;
    s->at = end;
    return (podsim_hlo_text){start, (int32_t)(end - start)};
}

podsim_status podsim_hlo_scan_integer(podsim_hlo_scanner *s, int64_t low, int64_t high,
                                      int64_t *value) {
    bool is_negative = podsim_hlo_peek(s) == '-';
    const char *start = s->at, *at = start + is_negative;
    if (!is_digit(*at)) return PODSIM_HLO_EXPECTED(s, "a number");
    int64_t size = 0;
    for (; is_digit(*at); at++) size = podsim_size_add(podsim_size_mul(size, 10), *at - '0');
    *value = is_negative ? -size : size;
    s->at = at;
    if (*value >= low && *value <= high) return PODSIM_OK;
    return PODSIM_HLO_REFUSE(s->module, start, s->err,
                             "%.*s is out of range; here it must be from %" PRId64 " to %" PRId64,
                             (int)PODSIM_MIN(at - start, 40), start, low, high);
}

podsim_status podsim_hlo_scan_integers(podsim_hlo_scanner *s, const char *brackets, int64_t high,
                                       int64_t *values, int *count) {
    *count = 0;
    PODSIM_TRY(podsim_hlo_expect(s, brackets[0]));
    if (podsim_hlo_accept(s, brackets[1])) return PODSIM_OK;
    do {
        if (*count == PODSIM_HLO_MAX_RANK)
            return PODSIM_HLO_REFUSE(s->module, s->at, s->err,
                                     "more than %d dimensions, which is podsim's limit",
                                     PODSIM_HLO_MAX_RANK);
        if (podsim_hlo_peek(s) == '<')
            podsim_hlo_accept_text(s, "<="); /* A dynamic size's bound. */
        PODSIM_TRY(podsim_hlo_scan_integer(s, 0, high, &values[(*count)++]));
    } while (podsim_hlo_accept(s, ','));
    return podsim_hlo_expect(s, brackets[1]);
}

int64_t podsim_hlo_volume(const int64_t *sizes, int count) {
    int64_t product = 1;
    for (int i = 0; i < count; i++) product = podsim_size_mul(product, sizes[i]);
    return product;
}

/* Returns the closing quote, or the NUL. */
static const char *end_of_string(const char *at) {
    while (*(at += strcspn(at, "\"\\")) == '\\') at += at[1] ? 2 : 1;
    return at;
}

podsim_status podsim_hlo_scan_value(podsim_hlo_scanner *s, podsim_hlo_text *value) {
    enum { PLAIN, OPENS, CLOSES, QUOTE, SEPARATES, ENDS };
    static const uint8_t roles[256] = {
        ['('] = OPENS,  ['['] = OPENS, ['{'] = OPENS,     [')'] = CLOSES,     [']'] = CLOSES,
        ['}'] = CLOSES, ['"'] = QUOTE, [','] = SEPARATES, ['\n'] = SEPARATES, [0] = ENDS};
    const char *start = s->at + strspn(s->at, " \t"), *at = start;
    for (int32_t depth = 0;; at++) {
        while (roles[(uint8_t)*at] == PLAIN) at++;
        int role = roles[(uint8_t)*at];
        if (depth == 0 && role != OPENS && role != QUOTE) break;
        if (role == QUOTE) at = end_of_string(at + 1);
        if (!*at)
            return PODSIM_HLO_REFUSE(s->module, start, s->err,
                                     "the module is truncated: a bracket or a quote that opens "
                                     "here never closes; copy or dump the whole file again");
        depth += (role == OPENS) - (role == CLOSES);
    }
    s->at = at;
    while (at > start && (at[-1] == ' ' || at[-1] == '\r' || at[-1] == '\t')) at--;
    *value = (podsim_hlo_text){start, (int32_t)(at - start)};
    return PODSIM_OK;
}

podsim_status podsim_hlo_skip_arguments(podsim_hlo_scanner *s) {
    podsim_hlo_text ignored;
    do PODSIM_TRY(podsim_hlo_scan_value(s, &ignored));
    while (podsim_hlo_accept(s, ','));
    return podsim_hlo_expect(s, ')');
}
