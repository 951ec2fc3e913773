#include <podsim/internal/text.h>

#include "sim/sweep/outcome.h"

/* As ratios: what differs only by rounding, and what differs enough to show in three digits. */
static const double tie = 1 + 1e-9, notable = 1.01;

/* Causes follow a colon, with semicolons between them. */
PODSIM_PRINTF(2, 3) static void say_cause(podsim_reason *reason, const char *format, ...) {
    va_list args;
    va_start(args, format);
    PODSIM_APPEND_TEXT(reason->text, strchr(reason->text, ':') ? "; " : ": ");
    podsim_text_append_args(reason->text, sizeof reason->text, format, args);
    va_end(args);
}

static double per_example(const podsim_outcome *outcome, double seconds) {
    return seconds / (double)outcome->totals.examples;
}

static double loss_in(podsim_part part, const podsim_outcome *outcome, const podsim_outcome *best) {
    return per_example(outcome, outcome->parts[part].seconds) -
           per_example(best, best->parts[part].seconds);
}

static void contrast_layouts(podsim_reason *reason, podsim_part part,
                             const podsim_outcome_part *own, const podsim_outcome_part *best) {
    if (own->group_size != best->group_size) {
        say_cause(reason, "over %d cores, not %d", own->group_size, best->group_size);
        return;
    }
    if (own->hops > best->hops)
        say_cause(reason, "%s %d hops apart, not %d",
                  part == PODSIM_PART_OVER_REPLICAS ? "consecutive ones" : "cores", own->hops,
                  best->hops);
    if (strcmp(own->algorithm, best->algorithm) != 0)
        say_cause(reason, "%s, not %s", own->algorithm, best->algorithm);
}

static void contrast_costs(podsim_reason *reason, const podsim_outcome_part *own,
                           const podsim_outcome_part *best) {
    double extra_bandwidth_seconds = own->bandwidth_seconds - best->bandwidth_seconds;
    if (own->seconds - best->seconds > 2 * fmax(extra_bandwidth_seconds, 0)) {
        say_cause(reason, "more latency");
        return;
    }
    if (own->bytes > best->bytes * notable && best->bytes > 0)
        say_cause(reason, "%.3g times the bytes", own->bytes / best->bytes);
    if (own->bytes_per_s * notable < best->bytes_per_s && own->bytes > 0)
        say_cause(reason, "%s a core, not %s",
                  podsim_format_quantity(own->bytes_per_s, PODSIM_UNIT_BYTES_PER_SECOND).text,
                  podsim_format_quantity(best->bytes_per_s, PODSIM_UNIT_BYTES_PER_SECOND).text);
}

static void contrast_sizes(podsim_reason *reason, const podsim_outcome *own,
                           const podsim_outcome *best) {
    if (own->chips < best->chips)
        say_cause(reason, "on %d chips, not %d", own->chips, best->chips);
    else if (own->cores < best->cores)
        say_cause(reason, "on %d cores, not %d", own->cores, best->cores);
}

static void compare_times(podsim_reason *reason, podsim_part part, const podsim_outcome *outcome,
                          const podsim_outcome *best) {
    podsim_label own = podsim_format_seconds(outcome->parts[part].seconds);
    podsim_label other = podsim_format_seconds(best->parts[part].seconds);
    PODSIM_APPEND_TEXT(reason->text, "%s takes %s", podsim_part_name(part), own.text);
    if (best->parts[part].seconds <= 0)
        PODSIM_APPEND_TEXT(reason->text, best->parts[part].group_size ? " that the best hides"
                                                                      : " that the best avoids");
    else if (outcome->totals.examples == best->totals.examples)
        PODSIM_APPEND_TEXT(reason->text, ", not %s", other.text);
    else
        PODSIM_APPEND_TEXT(reason->text, " for %s examples, not %s for %s",
                           podsim_format_count(outcome->totals.examples).text, other.text,
                           podsim_format_count(best->totals.examples).text);
}

static void contrast_equals(podsim_reason *reason, const podsim_outcome *own,
                            const podsim_outcome *best) {
    if (own->chips > best->chips)
        PODSIM_APPEND_TEXT(reason->text, ", but on %d chips, not %d", own->chips, best->chips);
    else if (own->totals.hidden_seconds > best->totals.hidden_seconds * notable)
        PODSIM_APPEND_TEXT(reason->text, ", but with %s of communication to hide, not %s",
                           podsim_format_seconds(own->totals.hidden_seconds).text,
                           podsim_format_seconds(best->totals.hidden_seconds).text);
}

podsim_reason podsim_outcome_explain(const podsim_outcome *outcome, const podsim_outcome *best) {
    podsim_reason reason = {""};
    if (per_example(outcome, outcome->totals.seconds) <=
        per_example(best, best->totals.seconds) * tie) {
        PODSIM_APPEND_TEXT(reason.text, outcome == best ? "best" : "as good");
        contrast_equals(&reason, outcome, best);
        PODSIM_APPEND_TEXT(reason.text, "; limited by %s", outcome->text);
        return reason;
    }
    podsim_part worst = 0;
    for (podsim_part part = 0; part <= PODSIM_PART_COPIES; part++)
        if (loss_in(part, outcome, best) > loss_in(worst, outcome, best)) worst = part;
    compare_times(&reason, worst, outcome, best);

    const podsim_outcome_part *own = &outcome->parts[worst], *other = &best->parts[worst];
    if (*own->culprit.text) say_cause(&reason, "%s", own->culprit.text);
    if (worst == PODSIM_PART_COMPUTE) contrast_sizes(&reason, outcome, best);
    if (own->group_size && other->group_size) {
        contrast_layouts(&reason, worst, own, other);
        contrast_costs(&reason, own, other);
    } else if (own->group_size) {
        say_cause(&reason, "over %d cores", own->group_size);
    }
    return reason;
}
