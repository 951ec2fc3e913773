#include "sim/predict/print.h"

#include "sim/timing/summary.h"
#include "topology/spelling.h"

enum { LISTED_ENTRIES = 50, LISTED_LINKS = 3 };

static double examples_per_second(const podsim_timeline *timeline) {
    return (double)timeline->totals.examples / timeline->totals.seconds;
}

static podsim_status print_facts(const podsim_timeline *timeline, const podsim_stored_step *stored,
                                 FILE *out, podsim_error *err) {
    const podsim_machine *machine = timeline->machine;
    const podsim_step_summary summary = podsim_timeline_summarize(timeline);
    double rate = examples_per_second(timeline);
    podsim_table table = {0};
    podsim_table_fact(&table, "pod", "%s", podsim_machine_describe_pod(machine).text);
    podsim_table_fact(&table, "placement", "%s", podsim_machine_describe_assignment(machine).text);
    if (timeline->totals.seconds > 0)
        podsim_table_fact(
            &table, "rate",
            "%s examples/s at a batch of %s; %s a chip; the busiest core at %s of its peak FLOP/s",
            podsim_format_rate(rate).text, podsim_format_count(timeline->totals.examples).text,
            podsim_format_rate(rate / machine->pod->chip_count).text,
            podsim_format_percent(timeline->totals.utilization).text);
    if (stored)
        podsim_table_fact(&table, "stored step", "%s at a batch of %s",
                          podsim_format_seconds(stored->seconds).text,
                          podsim_format_count(stored->examples).text);
    podsim_step_summary_add_facts(&summary, LISTED_LINKS, &table);
    return podsim_table_print(&table, out, err);
}

static void add_entry(podsim_table *table, const podsim_span *span) {
    podsim_table_text(table, "%s", span->work.name);
    podsim_table_quantity(table, span->start_seconds, PODSIM_UNIT_SECONDS);
    podsim_table_quantity(table, span->seconds, PODSIM_UNIT_SECONDS);
    podsim_table_quantity(table, span->exposed_seconds, PODSIM_UNIT_SECONDS);
    podsim_table_integer(table, span->work.repeat);

    const podsim_plan *plan = span->plan;
    if (plan)
        podsim_table_text(table, "%s of %s by %s, in %d group%s of %d cores",
                          podsim_collective_op_name(plan->op),
                          podsim_format_bytes(span->work.collective.bytes).text, plan->algorithm,
                          plan->groups.count, podsim_plural(plan->groups.count), plan->groups.size);
    else if (span->work.kind == PODSIM_WORK_COPY)
        podsim_table_text(table, "copy from one core");
    else
        podsim_table_text(table, "compute, bound by %s",
                          span->bandwidth_seconds > 0 ? "HBM" : "arithmetic");
    podsim_table_end_row(table);
}

/* The time of the longest entry that a listing has no room for; -1 if it has room for all. */
static double longest_unlisted_seconds(const podsim_timeline *timeline) {
    double longest[LISTED_ENTRIES + 2]; /* Falling. The last is scratch. */
    for (size_t i = 0; i < PODSIM_COUNT_OF(longest); i++) longest[i] = -1;
    for (int64_t i = 0; i < timeline->span_count; i++) {
        if (podsim_span_is_trivial(&timeline->spans[i])) continue;
        int at = LISTED_ENTRIES + 1;
        for (; at > 0 && timeline->spans[i].seconds > longest[at - 1]; at--)
            longest[at] = longest[at - 1];
        longest[at] = timeline->spans[i].seconds;
    }
    return longest[LISTED_ENTRIES];
}

static podsim_status print_entries(const podsim_timeline *timeline, bool all, FILE *out,
                                   podsim_error *err) {
    static const char *const headings[] = {"entry", "start", "time", "exposed", "repeat", "what"};
    podsim_table table = {0};
    for (size_t i = 0; i < PODSIM_COUNT_OF(headings); i++)
        podsim_table_text(&table, "%s", headings[i]);
    podsim_table_end_row(&table);

    double cutoff = all ? -1 : longest_unlisted_seconds(timeline);
    int64_t unlisted = 0;
    for (int64_t i = 0; i < timeline->span_count; i++) {
        const podsim_span *span = &timeline->spans[i];
        if (podsim_span_is_trivial(span)) continue;
        if (span->seconds > cutoff)
            add_entry(&table, span);
        else
            unlisted++;
    }
    PODSIM_TRY(podsim_table_print(&table, out, err));
    if (unlisted)
        fprintf(out, "... and %s entries of at most %s each, which --all lists\n",
                podsim_format_count(unlisted).text, podsim_format_seconds(cutoff).text);
    return PODSIM_OK;
}

podsim_status podsim_prediction_print(const podsim_timeline *timeline,
                                      const podsim_stored_step *stored, bool all, FILE *out,
                                      podsim_error *err) {
    PODSIM_TRY(print_facts(timeline, stored, out, err));
    fputc('\n', out);
    return print_entries(timeline, all, out, err);
}

static json_t *entry_json(const podsim_span *span) {
    json_t *entry = json_pack("{so ss sI sf sf sf}", "name", podsim_json_text(span->work.name),
                              "kind", podsim_work_kind_name(span->work.kind), "repeat",
                              (json_int_t)span->work.repeat, "start_seconds", span->start_seconds,
                              "seconds", span->seconds, "exposed_seconds", span->exposed_seconds);
    const podsim_plan *plan = span->plan;
    if (plan)
        json_object_update_new(
            entry, json_pack("{ss ss sf si si}", "op", podsim_collective_op_name(plan->op),
                             "algorithm", plan->algorithm, "bytes", span->work.collective.bytes,
                             "groups", plan->groups.count, "group_size", plan->groups.size));
    return entry;
}

podsim_status podsim_prediction_print_json(const podsim_timeline *timeline,
                                           const podsim_stored_step *stored, FILE *out,
                                           podsim_error *err) {
    const podsim_machine *machine = timeline->machine;
    const podsim_step_summary summary = podsim_timeline_summarize(timeline);
    double rate = examples_per_second(timeline);
    json_t *entries = json_array(), *collectives = json_array();
    for (int64_t i = 0; i < timeline->span_count; i++) {
        if (podsim_span_is_trivial(&timeline->spans[i])) continue;
        json_t *entry = entry_json(&timeline->spans[i]);
        if (timeline->spans[i].plan) json_array_append(collectives, entry);
        json_array_append_new(entries, entry);
    }
    json_t *document = json_pack(
        "{so si si sI so so}", "pod", podsim_machine_pod_json(machine), "replicas",
        machine->assignment->replica_count, "cores_per_replica",
        machine->assignment->cores_per_replica, "global_batch",
        (json_int_t)timeline->totals.examples, "examples_per_second", podsim_json_number(rate),
        "examples_per_chip_second", podsim_json_number(rate / machine->pod->chip_count));
    podsim_step_summary_add_json(&summary, document);
    if (stored) {
        json_object_set_new(document, "stored_step_seconds", podsim_json_number(stored->seconds));
        json_object_set_new(document, "stored_global_batch", json_integer(stored->examples));
    }
    json_object_set_new(document, "collectives", collectives);
    json_object_set_new(document, "timeline", entries);
    return podsim_json_print(document, out, err);
}
