#include "sim/sweep/outcome.h"

/* Smaller differences are rounding. */
static const double tie = 1e-9;

PODSIM_PRINTF(2, 3) static void say(podsim_reason *reason, const char *format, ...) {
    size_t used = strlen(reason->text);
    va_list args;
    va_start(args, format);
    vsnprintf(reason->text + used, sizeof reason->text - used, format, args);
    va_end(args);
}

static double per_example(const podsim_outcome *outcome, double seconds) {
    return seconds / (double)outcome->totals.examples;
}

static double loss_in(podsim_part part, const podsim_outcome *outcome, const podsim_outcome *best) {
    return per_example(outcome, outcome->parts[part].seconds) -
           per_example(best, best->parts[part].seconds);
}

/* Lists what sets two transfers apart, after a colon. */
static void contrast(podsim_reason *reason, podsim_part part, const podsim_outcome_part *own,
                     const podsim_outcome_part *best) {
    const char *joint = ": ";
    if (own->group_size != best->group_size) {
        say(reason, "%sover %d cores, not %d", joint, own->group_size, best->group_size);
        joint = "; ";
    }
    if (own->hops > best->hops) {
        say(reason, "%s%s %d hops apart, not %d", joint,
            part == PODSIM_PART_OVER_REPLICAS ? "consecutive replicas up to" : "cores up to",
            own->hops, best->hops);
        joint = "; ";
    }
    if (strcmp(own->algorithm, best->algorithm) != 0) {
        say(reason, "%s%s, not %s", joint, own->algorithm, best->algorithm);
        joint = "; ";
    }
    double load = own->busiest_link_bytes / best->busiest_link_bytes;
    double latency = own->seconds - own->bandwidth_seconds;
    double best_latency = best->seconds - best->bandwidth_seconds;
    if (latency - best_latency > fmax(own->bandwidth_seconds - best->bandwidth_seconds, 0))
        say(reason, "%smore latency", joint);
    else if (load > 1.005 && isfinite(load))
        say(reason, "%s%.3g times the bytes on its busiest link", joint, load);
}

static void compare_times(podsim_reason *reason, podsim_part part, const podsim_outcome *outcome,
                          const podsim_outcome *best) {
    podsim_label own = podsim_format_seconds(outcome->parts[part].seconds);
    podsim_label other = podsim_format_seconds(best->parts[part].seconds);
    say(reason, "%s takes %s", podsim_part_name(part), own.text);
    if (best->parts[part].seconds <= 0)
        say(reason, ", and none in the best");
    else if (outcome->totals.examples == best->totals.examples)
        say(reason, ", not %s", other.text);
    else
        say(reason, " for %s examples, not %s for %s",
            podsim_format_count(outcome->totals.examples).text, other.text,
            podsim_format_count(best->totals.examples).text);
}

podsim_reason podsim_outcome_explain(const podsim_outcome *outcome, const podsim_outcome *best) {
    podsim_reason reason = {""};
    if (per_example(outcome, outcome->totals.seconds) <=
        per_example(best, best->totals.seconds) * (1 + tie)) {
        say(&reason, "%s; limited by %s", outcome == best ? "best" : "as good", outcome->text);
        return reason;
    }
    podsim_part worst = 0;
    for (podsim_part part = 0; part <= PODSIM_PART_COPIES; part++)
        if (loss_in(part, outcome, best) > loss_in(worst, outcome, best)) worst = part;
    compare_times(&reason, worst, outcome, best);

    const podsim_outcome_part *own = &outcome->parts[worst], *other = &best->parts[worst];
    if (own->group_size && other->group_size)
        contrast(&reason, worst, own, other);
    else if (worst == PODSIM_PART_COMPUTE && outcome->chips != best->chips)
        say(&reason, ": on %d chips, not %d", outcome->chips, best->chips);
    else if (worst == PODSIM_PART_COMPUTE && outcome->replicas != best->replicas)
        say(&reason, ": on %d replicas, not %d", outcome->replicas, best->replicas);
    return reason;
}
