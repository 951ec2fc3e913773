#include "sim/predict/print.h"

#include "sim/machine/facts.h"
#include "sim/predict/outlook.h"
#include "sim/text/json_csv.h"
#include "sim/timing/entries.h"
#include "sim/timing/summary.h"
#include "topology/spelling.h"

enum { LISTED_ENTRIES = 50, LISTED_LINKS = 3 };

static double examples_per_second(const podsim_timeline *timeline) {
    int64_t examples = timeline->totals.examples;
    return examples ? (double)examples / timeline->totals.seconds : NAN;
}

static podsim_status print_facts(const podsim_timeline *timeline, const podsim_pace *stored,
                                 FILE *out, podsim_error *err) {
    const podsim_machine *machine = timeline->machine;
    const podsim_step_summary summary = podsim_timeline_summarize(timeline);
    double rate = examples_per_second(timeline);
    podsim_table table = {0};
    podsim_machine_add_facts(machine, &table);
    podsim_workload_add_notes(timeline->workload, &table);
    if (timeline->workload->tokens > 0)
        podsim_outlook_add_facts(timeline, &table);
    else if (isnan(rate))
        podsim_table_fact(&table, "rate", "the busiest core at %s of its peak FLOP/s",
                          podsim_format_percent(timeline->totals.utilization).text);
    else if (timeline->totals.seconds > 0)
        podsim_table_fact(
            &table, "rate",
            "%s examples/s at a batch of %s; %s a chip; the busiest core at %s of its peak FLOP/s",
            podsim_format_rate(rate).text, podsim_format_count(timeline->totals.examples).text,
            podsim_format_rate(rate / machine->pod->chip_count).text,
            podsim_format_percent(timeline->totals.utilization).text);
    if (stored && !stored->examples)
        podsim_table_fact(&table, "stored step", "%s", podsim_format_seconds(stored->seconds).text);
    else if (stored)
        podsim_table_fact(&table, "stored step", "%s at a batch of %s",
                          podsim_format_seconds(stored->seconds).text,
                          podsim_format_count(stored->examples).text);
    podsim_step_summary_add_facts(&summary, LISTED_LINKS, &table);
    return podsim_table_print(&table, out, err);
}

static const char *describe_compute(const podsim_timeline *timeline, const podsim_entry *entry) {
    const podsim_compute *work =
        &podsim_step_get_node(timeline->workload->step, (int32_t)entry->node)->compute;
    if (2 * work->seconds > podsim_compute_price(&timeline->machine->pod->spec.chip, work).seconds)
        return "compute of a fixed duration";
    return podsim_span_is_bound_by_bandwidth(&timeline->spans[entry->node])
               ? "compute, bound by HBM"
               : "compute, bound by arithmetic";
}

static void add_entry(podsim_table *table, const podsim_timeline *timeline,
                      const podsim_entry *entry) {
    const podsim_step_vertex *vertex = &timeline->workload->step->vertices.items[entry->node];
    const podsim_step_node *node = &vertex->node;
    podsim_table_text(table, "%*s%s", 2 * vertex->depth, "", entry->name);
    podsim_table_quantity(table, entry->start_seconds, PODSIM_UNIT_SECONDS);
    podsim_table_quantity(table, entry->seconds, PODSIM_UNIT_SECONDS);
    podsim_table_quantity(table, entry->exposed_seconds, PODSIM_UNIT_SECONDS);
    if (timeline->totals.waiting_seconds > 0)
        podsim_table_quantity(table, entry->waiting_seconds, PODSIM_UNIT_SECONDS);
    podsim_table_integer(table, entry->repeat);

    switch (node->kind) {
    case PODSIM_STEP_COLLECTIVE:
        podsim_table_text(table, "%s of %s by %s, in %d group%s of %d cores", entry->op,
                          podsim_format_bytes(entry->bytes).text, entry->algorithm,
                          (int)entry->groups, podsim_plural(entry->groups), (int)entry->group_size);
        break;
    case PODSIM_STEP_COPY: podsim_table_text(table, "copies between cores"); break;
    case PODSIM_STEP_HOST_TRANSFER:
        podsim_table_text(table, "%s %s the host", podsim_format_bytes(node->host_bytes).text,
                          node->to_host ? "to" : "from");
        break;
    case PODSIM_STEP_BLOCK:
        podsim_table_text(table, node->is_pipelined ? "pipeline" : "block");
        break;
    default: podsim_table_copy(table, describe_compute(timeline, entry));
    }
    podsim_table_end_row(table);
}

static podsim_status print_entries(const podsim_timeline *timeline, bool all, FILE *out,
                                   podsim_error *err) {
    static const char *const headings[] = {"entry",   "start",  "time", "exposed",
                                           "waiting", "repeat", "what"};
    podsim_status status = PODSIM_OK;
    podsim_entries entries;
    double cutoff;
    PODSIM_CHECK(podsim_entries_list(timeline, &entries, err));
    PODSIM_CHECK(
        podsim_entries_find_cutoff(&entries, all ? INT64_MAX : LISTED_ENTRIES, &cutoff, err));
    podsim_table table = {0};
    for (size_t i = 0; i < PODSIM_COUNT_OF(headings); i++)
        if (timeline->totals.waiting_seconds > 0 || strcmp(headings[i], "waiting") != 0)
            podsim_table_copy(&table, headings[i]);
    podsim_table_end_row(&table);

    int64_t unlisted = 0;
    for (int64_t i = 0; i < entries.count; i++) {
        if (entries.items[i].seconds > cutoff)
            add_entry(&table, timeline, &entries.items[i]);
        else
            unlisted++;
    }
    PODSIM_CHECK(podsim_table_print(&table, out, err));
    if (unlisted)
        fprintf(out, "... and %s entries of at most %s each, which --all lists\n",
                podsim_format_count(unlisted).text, podsim_format_seconds(cutoff).text);
done:
    free(entries.items);
    return status;
}

podsim_status podsim_prediction_print(const podsim_timeline *timeline, const podsim_pace *stored,
                                      bool all, FILE *out, podsim_error *err) {
    PODSIM_TRY(print_facts(timeline, stored, out, err));
    fputc('\n', out);
    return print_entries(timeline, all, out, err);
}

static podsim_status add_entries_json(const podsim_timeline *timeline, json_t *document,
                                      podsim_error *err) {
    podsim_entries entries;
    podsim_status status = podsim_entries_list(timeline, &entries, err);
    json_t *all = json_array(), *collectives = json_array();
    for (int64_t i = 0; i < entries.count; i++) {
        json_t *entry = podsim_entry_json(&entries.items[i]);
        if (entries.items[i].op) json_array_append(collectives, entry);
        json_array_append_new(all, entry);
    }
    json_object_set_new(document, "collectives", collectives);
    json_object_set_new(document, "timeline", all);
    free(entries.items);
    return status;
}

static json_t *summary_json(const podsim_timeline *timeline, const podsim_pace *stored) {
    const podsim_machine *machine = timeline->machine;
    const podsim_step_summary summary = podsim_timeline_summarize(timeline);
    double rate = examples_per_second(timeline);
    json_t *document = json_pack(
        "{so si si sI so so}", "pod", podsim_machine_pod_json(machine), "replicas",
        machine->assignment->replica_count, "cores_per_replica",
        machine->assignment->cores_per_replica, "global_batch",
        (json_int_t)timeline->totals.examples, "examples_per_second", podsim_json_number(rate),
        "examples_per_chip_second", podsim_json_number(rate / machine->pod->chip_count));
    podsim_step_summary_add_json(&summary, document);
    if (timeline->workload->tokens > 0) podsim_outlook_add_json(timeline, document);
    if (timeline->workload->facts) json_object_update(document, timeline->workload->facts);
    if (stored) {
        json_object_set_new(document, "stored_step_seconds", podsim_json_number(stored->seconds));
        json_object_set_new(document, "stored_global_batch", json_integer(stored->examples));
    }
    return document;
}

podsim_status podsim_prediction_print_json(const podsim_timeline *timeline,
                                           const podsim_pace *stored, FILE *out,
                                           podsim_error *err) {
    json_t *document = summary_json(timeline, stored);
    if (!add_entries_json(timeline, document, err)) return podsim_json_print(document, out, err);
    json_decref(document);
    return err->status;
}

podsim_status podsim_prediction_print_csv(const podsim_timeline *timeline,
                                          const podsim_pace *stored, bool all, FILE *out,
                                          podsim_error *err) {
    json_t *document = summary_json(timeline, stored), *one_row = json_pack("[O]", document);
    podsim_status status = all ? add_entries_json(timeline, document, err) : PODSIM_OK;
    if (!status)
        status =
            podsim_json_print_csv(all ? json_object_get(document, "timeline") : one_row, out, err);
    json_decref(one_row);
    json_decref(document);
    return status;
}
