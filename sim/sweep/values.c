#include "sim/sweep/values.h"

#include <ctype.h>
#include <math.h>

#include "sim/text/arena_format.h"
#include "sim/text/range.h"
#include "sim/text/units.h"

void podsim_values_add(podsim_values *values, const podsim_node *place, const char *text) {
    values->failed |= !text;
    if (text)
        PODSIM_APPEND(values, (podsim_node){.kind = PODSIM_NODE_SCALAR,
                                            .text = text,
                                            .line = place->line,
                                            .source = place->source});
}

typedef struct {
    double first, last, step;
    bool multiplies;
} range;

/* Takes the first unit, from the given one on, in which all three parts parse. */
static bool read_range(podsim_range_text parts, podsim_unit unit, range *out) {
    out->multiplies = parts.is_factor;
    for (; unit <= PODSIM_UNIT_COUNT; unit++) {
        podsim_unit step_unit = out->multiplies ? PODSIM_UNIT_NONE : unit;
        podsim_error ignored;
        if (!podsim_parse_quantity(parts.first, unit, &out->first, &ignored) &&
            !podsim_parse_quantity(parts.last, unit, &out->last, &ignored) &&
            !podsim_parse_quantity(parts.step ? parts.step : "1", step_unit, &out->step, &ignored))
            return true;
    }
    return false;
}

static podsim_status parse_range(const char *text, podsim_unit unit, range *out,
                                 podsim_error *err) {
    char copy[64];
    if (snprintf(copy, sizeof copy, "%s", text) >= (int)sizeof copy ||
        !read_range(podsim_range_cut(copy), unit, out))
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "'%.100s' is not a range; write one as 1..8, 0..1:0.25 or 1..64:x2",
                           text);
    bool rises = out->multiplies ? out->first > 0 && out->step > 1 : out->step > 0;
    if (!rises || out->first > out->last)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "the range '%s' must rise from its first value to its last", text);
    return PODSIM_OK;
}

static podsim_status add_range(podsim_values *values, const podsim_node *written, podsim_unit unit,
                               podsim_arena *arena, podsim_error *err) {
    range r;
    PODSIM_TRY(parse_range(written->text, unit, &r, err));
    double steps = r.multiplies ? log(r.last / r.first) / log(r.step) : (r.last - r.first) / r.step;
    steps += 1e-9; /* So that rounding does not lose the last value. */
    if (steps + (double)values->count >= PODSIM_MAX_SWEEP_POINTS)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "the range '%s' passes the limit of %s points; give it a step, as in "
                           "0..1000:50 or 1..1024:x2",
                           written->text, podsim_format_count(PODSIM_MAX_SWEEP_POINTS).text);
    for (int32_t i = 0; i <= (int32_t)steps; i++)
        podsim_values_add(
            values, written,
            podsim_arena_format(arena, "%.15g",
                                r.multiplies ? r.first * pow(r.step, i) : r.first + r.step * i));
    return PODSIM_OK;
}

/* A path such as ../a.h5 or 1/../a.h5 has the dots too. */
static bool is_range(const podsim_node *value) {
    if (value->kind != PODSIM_NODE_SCALAR || !strstr(value->text, "..")) return false;
    return isdigit((unsigned char)value->text[value->text[0] == '-']) &&
           !strstr(value->text, "../");
}

static podsim_status add_item(podsim_values *values, const podsim_node *item, podsim_unit unit,
                              podsim_arena *arena, podsim_error *err) {
    if (is_range(item)) return add_range(values, item, unit, arena, err);
    PODSIM_APPEND(values, *item);
    return PODSIM_OK;
}

/* The length of the text up to its first separator outside brackets and quotes, or to its end. */
static size_t length_before(const char *text, char separator) {
    size_t at = 0;
    char quote = 0;
    for (int depth = 0; text[at] && (text[at] != separator || depth > 0 || quote); at++) {
        if (quote && text[at] == quote)
            quote = 0;
        else if (!quote && strchr("'\"", text[at]))
            quote = text[at];
        else if (!quote)
            depth += (strchr("[{", text[at]) != NULL) - (strchr("]}", text[at]) != NULL);
    }
    return at;
}

static podsim_status add_piece(podsim_values *values, const podsim_node *written, const char *piece,
                               size_t length, podsim_unit unit, podsim_arena *arena,
                               podsim_error *err) {
    char *text = podsim_arena_format(arena, "%.*s", (int)length, piece);
    if (!text) return PODSIM_OUT_OF_MEMORY(err);
    text = podsim_trim(text);
    if (!*text)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "'%.100s' has an empty value; write null for the default",
                           written->text);
    podsim_node item;
    if (podsim_node_parse_value(text, written->source, arena, &item, err))
        return PODSIM_FAIL(err, err->status, "cannot read '%.100s'; check its brackets and quotes",
                           text);
    item.line = written->line;
    return add_item(values, &item, unit, arena, err);
}

static podsim_status add_separated(podsim_values *values, const podsim_node *written,
                                   podsim_unit unit, podsim_arena *arena, podsim_error *err) {
    const char *rest = written->text;
    char separator = rest[length_before(rest, ';')] ? ';' : ',';
    do {
        size_t length = length_before(rest, separator);
        PODSIM_TRY(add_piece(values, written, rest, length, unit, arena, err));
        rest += length;
    } while (*rest && *++rest);
    return PODSIM_OK;
}

podsim_status podsim_values_expand(podsim_values *values, const podsim_node *written,
                                   podsim_unit unit, podsim_arena *arena, podsim_error *err) {
    if (written->kind == PODSIM_NODE_SCALAR) {
        PODSIM_TRY(add_separated(values, written, unit, arena, err));
    } else {
        for (int32_t i = 0; i < written->count; i++)
            PODSIM_TRY(add_item(values, &written->items[i], unit, arena, err));
    }
    if (values->failed) return PODSIM_OUT_OF_MEMORY(err);
    return values->count ? PODSIM_OK : PODSIM_FAIL(err, PODSIM_EINPUT, "give at least one value");
}
