#include <podsim/internal/text.h>

#include "sim/sweep/outcome.h"
#include "topology/spelling.h"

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

static double seconds_for_work(const podsim_outcome *outcome) {
    return outcome->totals.seconds / podsim_outcome_work(outcome);
}

/* With three digits, or with as many as show that it is not 1. */
static podsim_label format_ratio(double ratio) {
    double excess = fabs(ratio - 1);
    podsim_label label;
    snprintf(label.text, sizeof label.text, "%.*g",
             excess > tie - 1 && excess < notable - 1 ? 1 + (int)ceil(-log10(excess)) : 3, ratio);
    return label;
}

static const podsim_outcome_part *part_named(const podsim_outcome *outcome, const char *name) {
    for (int i = 0; i < outcome->part_count; i++)
        if (strcmp(outcome->parts[i].name, name) == 0) return &outcome->parts[i];
    return NULL;
}

/* Of the larger group to the smaller. */
static double size_ratio(const podsim_outcome_part *a, const podsim_outcome_part *b) {
    return fmax(a->group_size, b->group_size) / fmin(a->group_size, b->group_size);
}

/* The same part of another outcome, which is empty if that has none. Traffic may span more axes
 * in one of them, as weights do over fsdp and over fsdp,context. Of several such parts, it is the
 * one whose groups are nearest in size. */
static const podsim_outcome_part *counterpart(const podsim_outcome_part *part,
                                              const podsim_outcome *outcome,
                                              const podsim_outcome *other) {
    static const podsim_outcome_part none = {.seconds = 0};
    const podsim_outcome_part *same = part_named(other, part->name);
    if (same) return same;
    size_t to_first_axis = strcspn(part->name, ",");
    for (const podsim_outcome_part *each = other->parts; each < other->parts + other->part_count;
         each++)
        if (strcspn(each->name, ",") == to_first_axis &&
            strncmp(each->name, part->name, to_first_axis) == 0 &&
            !part_named(outcome, each->name) &&
            (!same || size_ratio(each, part) < size_ratio(same, part)))
            same = each;
    return same ? same : &none;
}

static double loss_in(const podsim_outcome_part *part, const podsim_outcome *outcome,
                      const podsim_outcome *best) {
    return part->seconds / podsim_outcome_work(outcome) -
           counterpart(part, outcome, best)->seconds / podsim_outcome_work(best);
}

static void contrast_layouts(podsim_reason *reason, const podsim_outcome_part *own,
                             const podsim_outcome_part *best) {
    if (own->group_size != best->group_size) {
        say_cause(reason, "over %d cores, not %d", own->group_size, best->group_size);
        return;
    }
    if (own->hops > best->hops)
        say_cause(reason, "%s %d hop%s apart, not %d",
                  own->is_across_replicas ? "consecutive replicas" : "cores", own->hops,
                  podsim_plural(own->hops), best->hops);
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
        say_cause(reason, "on %d chip%s, not %d", own->chips, podsim_plural(own->chips),
                  best->chips);
    else if (own->cores < best->cores)
        say_cause(reason, "on %d core%s, not %d", own->cores, podsim_plural(own->cores),
                  best->cores);
}

static void compare_times(podsim_reason *reason, const podsim_outcome_part *part,
                          const podsim_outcome *outcome, const podsim_outcome *best) {
    const podsim_outcome_part *of_best = counterpart(part, outcome, best);
    podsim_label own = podsim_format_seconds(part->seconds);
    podsim_label other = podsim_format_seconds(of_best->seconds);
    PODSIM_APPEND_TEXT(reason->text, "%s takes %s", part->name, own.text);
    if (of_best->seconds <= 0)
        PODSIM_APPEND_TEXT(reason->text, of_best->group_size ? " that the best hides behind compute"
                                                             : ", where the best has none");
    else if (outcome->totals.examples != best->totals.examples)
        PODSIM_APPEND_TEXT(reason->text, " for %s examples, not %s for %s",
                           podsim_format_count(outcome->totals.examples).text, other.text,
                           podsim_format_count(best->totals.examples).text);
    else if (outcome->tokens != best->tokens)
        PODSIM_APPEND_TEXT(reason->text, " for %s tokens, not %s for %s",
                           podsim_format_count(llround(outcome->tokens)).text, other.text,
                           podsim_format_count(llround(best->tokens)).text);
    else if (strcmp(own.text, other.text) == 0)
        PODSIM_APPEND_TEXT(reason->text, ", %s more than the best",
                           podsim_format_seconds(part->seconds - of_best->seconds).text);
    else
        PODSIM_APPEND_TEXT(reason->text, ", not %s", other.text);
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
    if (outcome->totals.is_lower_bound) PODSIM_APPEND_TEXT(reason.text, "a lower bound; ");
    if (seconds_for_work(outcome) <= seconds_for_work(best) * tie) {
        PODSIM_APPEND_TEXT(reason.text, outcome == best ? "best" : "as good");
        contrast_equals(&reason, outcome, best);
        PODSIM_APPEND_TEXT(reason.text, "; limited by %s", outcome->text);
        return reason;
    }
    const podsim_outcome_part *own = outcome->parts;
    for (const podsim_outcome_part *part = own; part < outcome->parts + outcome->part_count; part++)
        if (loss_in(part, outcome, best) > loss_in(own, outcome, best)) own = part;
    compare_times(&reason, own, outcome, best);

    const podsim_outcome_part *other = counterpart(own, outcome, best);
    if (*own->culprit.text) say_cause(&reason, "%s", own->culprit.text);
    if (own == outcome->parts) contrast_sizes(&reason, outcome, best);
    if (own->group_size && other->group_size) {
        contrast_layouts(&reason, own, other);
        contrast_costs(&reason, own, other);
    } else if (own->group_size) {
        say_cause(&reason, "over %d cores", own->group_size);
    }
    return reason;
}

podsim_reason podsim_outcome_explain_cost(const podsim_outcome *outcome, const podsim_outcome *best,
                                          double ratio) {
    if (best->outlook.days > 0 && !(outcome->outlook.days > 0))
        return (podsim_reason){"its run has no length, and so no cost; set --tokens"};
    const double slowdown = seconds_for_work(outcome) / seconds_for_work(best);
    /* The two differ if the rows train on other counts of tokens. */
    const double time_ratio =
        best->outlook.days > 0 ? outcome->outlook.days / best->outlook.days : slowdown;
    if (outcome->price == best->price && !(fabs(time_ratio / slowdown - 1) > tie - 1))
        return podsim_outcome_explain(outcome, best);
    podsim_reason reason = {""};
    if (outcome->price > 0)
        PODSIM_APPEND_TEXT(reason.text, "costs %s times as much, and takes %s times as long",
                           format_ratio(ratio).text, format_ratio(time_ratio).text);
    else
        PODSIM_APPEND_TEXT(reason.text, "its chip has no price; set chip.price");
    return reason;
}
