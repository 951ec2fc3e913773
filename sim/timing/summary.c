#include "sim/timing/summary.h"

#include "sim/timing/record.h"

static void summarize_links(podsim_step_summary *summary, const double *link_bytes) {
    const podsim_pod *pod = summary->machine->pod;
    for (int32_t link = 0; link < pod->link_count; link++) summary->link_bytes += link_bytes[link];
    summary->busiest_count = podsim_traffic_busiest(pod, (podsim_traffic){link_bytes, 1},
                                                    summary->busiest, PODSIM_BUSIEST_LINKS);
}

podsim_step_summary podsim_timeline_summarize(const podsim_timeline *timeline) {
    podsim_step_summary summary = {.machine = timeline->machine,
                                   .totals = timeline->totals,
                                   .limit = podsim_timeline_limit(timeline),
                                   .findings = timeline->findings};
    memcpy(summary.evidence, timeline->workload->evidence, sizeof summary.evidence);
    summarize_links(&summary, timeline->link_bytes);
    return summary;
}

podsim_status podsim_step_summary_read(podsim_h5_file *file, const podsim_machine *machine,
                                       podsim_step_summary *out, podsim_error *err) {
    podsim_status status = PODSIM_OK;
    podsim_arena arena = {0};
    const char *limit = NULL, *evidence = "";
    double *link_bytes = PODSIM_NEW(&arena, double, machine->pod->link_count);
    if (!link_bytes) return PODSIM_OUT_OF_MEMORY(err);

    *out = (podsim_step_summary){.machine = machine};
    PODSIM_CHECK(podsim_step_totals_read(file, machine->pod, &out->totals, err));
    PODSIM_CHECK(podsim_h5_load_string(file, "/step/limit", &arena, &limit, err));
    PODSIM_CHECK(podsim_h5_read(file, "/links/bytes", PODSIM_FLOAT64,
                                PODSIM_H5_SHAPE(machine->pod->link_count), link_bytes, err));
    PODSIM_CHECK(podsim_h5_load_optional_string(file, "/step/evidence", &arena, &evidence, err));
    out->findings.own = (podsim_pace){out->totals.seconds, out->totals.examples};
    PODSIM_CHECK(podsim_findings_read(file, &out->findings, err));
    snprintf(out->evidence, sizeof out->evidence, "%s", evidence);
    snprintf(out->limit.text, sizeof out->limit.text, "%s", limit);
    summarize_links(out, link_bytes);
done:
    podsim_arena_release(arena);
    return status;
}

static double shortfall_bytes(const podsim_step_totals *totals) {
    return fmax(podsim_memory_total(totals->memory) - totals->hbm_bytes, 0);
}

podsim_machine_text podsim_step_describe_memory(const podsim_step_totals *totals) {
    podsim_machine_text out;
    snprintf(out.text, sizeof out.text,
             podsim_step_fits(totals) ? "%.30s of %.30s a core"
                                      : "does not fit: needs %.30s a core, has %.30s",
             podsim_format_bytes(podsim_memory_total(totals->memory)).text,
             podsim_format_bytes(totals->hbm_bytes).text);
    if (!podsim_step_fits(totals))
        PODSIM_APPEND_TEXT(out.text, " of HBM, %s short",
                           podsim_format_bytes(shortfall_bytes(totals)).text);
    return out;
}

podsim_label podsim_format_rate(double rate) {
    if (rate >= 100 && rate < 1e15) return podsim_format_count(llround(rate));
    return podsim_format_quantity(rate, PODSIM_UNIT_NONE);
}

static void add_time_facts(const podsim_step_summary *summary, podsim_table *table) {
    const podsim_step_totals *totals = &summary->totals;
    char waiting[256] = "", bubble[96] = "";
    if (totals->bubble_seconds > 0)
        snprintf(bubble, sizeof bubble, " + %.40s pipeline bubble",
                 podsim_format_seconds(totals->bubble_seconds).text);
    if (totals->waiting_seconds > 0 && totals->slowest_core >= 0)
        snprintf(waiting, sizeof waiting, " + %s waiting for core %s",
                 podsim_format_seconds(totals->waiting_seconds).text,
                 podsim_machine_core_name(summary->machine, totals->slowest_core).text);
    podsim_table_fact(table, "step time", "%s%s = %s compute + %s exposed communication%s%s",
                      totals->is_lower_bound ? "at least " : "",
                      podsim_format_seconds(totals->seconds).text,
                      podsim_format_seconds(totals->compute_seconds).text,
                      podsim_format_seconds(totals->communication_seconds).text, bubble, waiting);
    if (totals->hidden_seconds > 0)
        podsim_table_fact(table, "overlap", "compute hides another %s of communication",
                          podsim_format_seconds(totals->hidden_seconds).text);
    podsim_table_fact(table, "limited by", "%s", summary->limit.text);
    podsim_findings_add_facts(&summary->findings, table);
    if (*summary->evidence) podsim_table_fact(table, "evidence", "%s", summary->evidence);
}

void podsim_link_loads_add_facts(const podsim_machine *machine, const podsim_link_load *loads,
                                 int32_t count, const char *label, const char *whole,
                                 double seconds, podsim_table *table) {
    for (const podsim_link_load *load = loads; load < loads + count; load++) {
        double speed = machine->pod->links[load->link].speed;
        char slow[40] = "";
        if (speed != 1) snprintf(slow, sizeof slow, " at %g times its speed", speed);
        podsim_table_fact(table, load == loads ? label : "",
                          "%s carries %s%s, busy for %s of the %s",
                          podsim_machine_link_name(machine, load->link).text,
                          podsim_format_bytes(load->bytes).text, slow,
                          podsim_format_percent(load->busy_seconds / seconds).text, whole);
    }
}

void podsim_step_summary_add_facts(const podsim_step_summary *summary, int32_t links,
                                   podsim_table *table) {
    add_time_facts(summary, table);
    if (podsim_memory_total(summary->totals.memory) > 0)
        podsim_table_fact(table, "HBM", "%s", podsim_step_describe_memory(&summary->totals).text);

    const char *label = links > 1 ? "busiest links" : "busiest link";
    if (links > 0 && summary->busiest_count == 0)
        podsim_table_fact(table, label, "none: no data leaves a chip");
    podsim_link_loads_add_facts(summary->machine, summary->busiest,
                                PODSIM_MIN(links, summary->busiest_count), label, "step",
                                summary->totals.seconds, table);
}

static json_t *memory_json(const podsim_step_totals *totals) {
    podsim_memory_use use = totals->memory;
    return json_pack("{sf sf sf sf sf sf sf sb}", "variables", use.bytes[PODSIM_HOLDS_VARIABLES],
                     "gradients", use.bytes[PODSIM_HOLDS_GRADIENTS], "optimizer",
                     use.bytes[PODSIM_HOLDS_OPTIMIZER], "activations",
                     use.bytes[PODSIM_HOLDS_ACTIVATIONS], "total", podsim_memory_total(use),
                     "capacity", totals->hbm_bytes, "shortfall", shortfall_bytes(totals), "fits",
                     podsim_step_fits(totals));
}

json_t *podsim_link_loads_json(const podsim_machine *machine, const podsim_link_load *loads,
                               int32_t count) {
    json_t *links = json_array();
    for (int32_t i = 0; i < count; i++) {
        podsim_link_load load = loads[i];
        json_array_append_new(links,
                              json_pack("{ss sf sf sf}", "link",
                                        podsim_machine_link_name(machine, load.link).text, "bytes",
                                        load.bytes, "busy_seconds", load.busy_seconds, "speed",
                                        machine->pod->links[load.link].speed));
    }
    return links;
}

void podsim_workload_add_notes(const podsim_workload *workload, podsim_table *table) {
    for (int64_t i = 0; i < workload->notes.count; i++)
        podsim_table_fact(table, workload->notes.items[i].label, "%s",
                          workload->notes.items[i].text);
}

void podsim_step_summary_add_json(const podsim_step_summary *summary, json_t *object) {
    const podsim_step_totals *totals = &summary->totals;
    const podsim_named_number numbers[] = {
        {"step_seconds", totals->seconds},
        {"compute_seconds", totals->compute_seconds},
        {"communication_seconds", totals->communication_seconds},
        {"bubble_seconds", totals->bubble_seconds},
        {"waiting_seconds", totals->waiting_seconds},
        {"hidden_seconds", totals->hidden_seconds},
        {"utilization", totals->utilization},
        {"total_link_bytes", summary->link_bytes},
    };
    podsim_json_set_numbers(object, numbers, PODSIM_COUNT_OF(numbers));

    json_t *slowest = json_null();
    if (totals->slowest_core >= 0)
        slowest =
            json_string(podsim_machine_core_name(summary->machine, totals->slowest_core).text);
    json_object_set_new(object, "slowest_core", slowest);
    json_object_set_new(object, "is_lower_bound", json_boolean(totals->is_lower_bound));
    if (*summary->evidence)
        json_object_set_new(object, "evidence", podsim_json_text(summary->evidence));
    json_object_set_new(object, "limit", podsim_json_text(summary->limit.text));
    podsim_findings_add_json(&summary->findings, object);
    json_object_set_new(object, "memory", memory_json(totals));
    json_object_set_new(
        object, "busiest_links",
        podsim_link_loads_json(summary->machine, summary->busiest, summary->busiest_count));
}
