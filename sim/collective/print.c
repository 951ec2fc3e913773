#include "sim/collective/print.h"

#include "topology/collective/groups.h"
#include "topology/spelling.h"

static void add_question(const podsim_pricing *pricing, podsim_table *table) {
    const podsim_groups *groups = &pricing->groups;
    char shift[32] = "", size[96] = "";
    if (pricing->collective.targets)
        snprintf(shift, sizeof shift, " in the given pairs");
    else if (pricing->collective.op == PODSIM_PERMUTE)
        snprintf(shift, sizeof shift, " by %d", pricing->collective.shift);
    if (pricing->row_count == 1)
        snprintf(size, sizeof size, " of %s a core",
                 podsim_format_bytes((double)pricing->rows->bytes).text);
    podsim_table_fact(table, "collective", "%s%s%s",
                      podsim_collective_op_name(pricing->collective.op), shift, size);
    podsim_table_fact(table, "pod", "%s", podsim_machine_describe_pod(pricing->machine).text);
    int32_t least = groups->size;
    for (int32_t group = 0; group < groups->count; group++)
        least = PODSIM_MIN(least, podsim_groups_size_of(groups, group));
    podsim_table_fact(table, "groups", "%s of %s%s core%s, %s",
                      podsim_format_count(groups->count).text, least < groups->size ? "up to " : "",
                      podsim_format_count(groups->size).text, podsim_plural(groups->size),
                      pricing->groups_origin.text);
}

static void add_busiest_links(const podsim_pricing *pricing, const podsim_algorithm_price *priced,
                              podsim_table *table) {
    if (!priced->busiest_count)
        podsim_table_fact(table, "busiest links", "none: no data %s",
                          priced->dcn_bytes > 0 ? "moves within a slice" : "leaves a chip");
    podsim_link_loads_add_facts(pricing->machine, priced->busiest, priced->busiest_count,
                                "busiest links", "time", priced->seconds, table);
    if (priced->busiest_count)
        podsim_table_fact(table, "all links", "%s",
                          podsim_format_bytes(priced->total_link_bytes).text);
}

static void add_dcn(const podsim_pricing *pricing, const podsim_algorithm_price *priced,
                    podsim_table *table) {
    if (priced->dcn_bytes == 0) return;
    const podsim_link_load load = priced->busiest_dcn;
    podsim_table_fact(table, "between slices", "%s in all; %s carries %s, busy for %s of the time",
                      podsim_format_bytes(priced->dcn_bytes).text,
                      podsim_pod_resource_name(pricing->machine->pod, load.link).text,
                      podsim_format_bytes(load.bytes).text,
                      podsim_format_percent(load.busy_seconds / priced->seconds).text);
    if (priced->is_limited_by_dcn)
        podsim_table_fact(table, "limited by", "the network between slices (DCN)");
}

static void add_findings(const podsim_pricing *pricing, podsim_table *table) {
    const podsim_findings *findings = &pricing->findings;
    if (pricing->row_count > 1 && (*findings->better_flags || findings->healthy.seconds > 0))
        podsim_table_fact(table, "largest size", "%s, to which the following applies",
                          podsim_format_bytes((double)pricing->largest->bytes).text);
    if (*findings->better_flags)
        podsim_table_fact(table, "limited by", "%s", podsim_findings_placement(findings).text);
    podsim_findings_add_facts(findings, table);
}

static void add_answer(const podsim_pricing *pricing, const podsim_pricing_row *row,
                       podsim_table *table) {
    const podsim_algorithm_price *priced = &row->chosen;
    double rate = podsim_pricing_bytes_per_s(row, priced);
    podsim_table_fact(table, "algorithm", "%s", priced->algorithm);
    podsim_table_fact(table, "time", "%s = %s launch + %s latency + %s transfer",
                      podsim_format_seconds(priced->seconds).text,
                      podsim_format_seconds(priced->cost.launch_seconds).text,
                      podsim_format_seconds(priced->cost.latency_seconds).text,
                      podsim_format_seconds(priced->cost.bandwidth_seconds).text);
    add_findings(pricing, table);
    podsim_table_fact(table, "lower bound", "%s",
                      podsim_format_seconds(row->lower_bound_seconds).text);
    podsim_table_fact(table, "bandwidth", "%s (size / time), %s bus bandwidth",
                      podsim_format_quantity(rate, PODSIM_UNIT_BYTES_PER_SECOND).text,
                      podsim_format_quantity(rate * podsim_pricing_bus_factor(pricing),
                                             PODSIM_UNIT_BYTES_PER_SECOND)
                          .text);
    add_busiest_links(pricing, priced, table);
    add_dcn(pricing, priced, table);
    podsim_table_fact(table, "evidence", "%s: %s", podsim_pricing_evidence(row),
                      row->doubt ? row->doubt : "timings of this chip back its link figures");
}

static void add_priced(const podsim_pricing *pricing, const podsim_pricing_row *row,
                       const podsim_algorithm_price *priced, podsim_table *table) {
    podsim_machine_text link = {""};
    if (priced->busiest_count)
        link = podsim_machine_link_name(pricing->machine, priced->busiest->link);
    if (priced->is_limited_by_dcn)
        link = podsim_machine_link_name(pricing->machine, priced->busiest_dcn.link);
    podsim_table_quantity(table, (double)row->bytes, PODSIM_UNIT_BYTES);
    podsim_table_copy(table, priced->algorithm);
    podsim_table_quantity(table, priced->seconds, PODSIM_UNIT_SECONDS);
    podsim_table_quantity(table, row->lower_bound_seconds, PODSIM_UNIT_SECONDS);
    podsim_table_quantity(table, podsim_pricing_bytes_per_s(row, priced),
                          PODSIM_UNIT_BYTES_PER_SECOND);
    podsim_table_copy(table, link.text);
    podsim_table_quantity(
        table, priced->is_limited_by_dcn ? priced->busiest_dcn.bytes : priced->busiest_link_bytes,
        PODSIM_UNIT_BYTES);
    podsim_table_quantity(table, priced->total_link_bytes, PODSIM_UNIT_BYTES);
    podsim_table_copy(table, podsim_pricing_evidence(row));
    podsim_table_end_row(table);
}

static void add_offers(const podsim_pricing *pricing, podsim_table *table) {
    PODSIM_HEADING_ROW(table, {"size", "bytes"}, {"algorithm", "algorithm"}, {"time", "seconds"},
                       {"bound", "lower_bound_seconds"}, {"bandwidth", "bytes_per_second"},
                       {"busiest link", "busiest_link"}, {"its load", "busiest_link_bytes"},
                       {"all links", "total_link_bytes"}, {"evidence", "evidence"});
    for (const podsim_pricing_row *row = pricing->rows; row < pricing->rows + pricing->row_count;
         row++) {
        if (!pricing->compares) add_priced(pricing, row, &row->chosen, table);
        for (int32_t i = 0; i < pricing->algorithm_count; i++)
            add_priced(pricing, row, &row->algorithms[i], table);
    }
}

/* Sizes down and algorithms across, with a star on the one that was chosen. */
static void add_times(const podsim_pricing *pricing, podsim_table *table) {
    podsim_table_heading(table, "size", "");
    for (int32_t i = 0; i < pricing->algorithm_count; i++)
        podsim_table_heading(table, pricing->rows->algorithms[i].algorithm, "");
    podsim_table_heading(table, "evidence", "");
    podsim_table_end_row(table);
    for (const podsim_pricing_row *row = pricing->rows; row < pricing->rows + pricing->row_count;
         row++) {
        podsim_table_quantity(table, (double)row->bytes, PODSIM_UNIT_BYTES);
        for (const podsim_algorithm_price *at = row->algorithms;
             at < row->algorithms + pricing->algorithm_count; at++) {
            char shown[sizeof(podsim_label) + 1];
            snprintf(shown, sizeof shown, "%s%s", at->algorithm == row->chosen.algorithm ? "*" : "",
                     podsim_format_seconds(at->seconds).text);
            podsim_table_number(table, at->seconds, shown);
        }
        podsim_table_copy(table, podsim_pricing_evidence(row));
        podsim_table_end_row(table);
    }
}

podsim_status podsim_pricing_print(const podsim_pricing *pricing, FILE *out, podsim_error *err) {
    podsim_table facts = {0}, table = {0};
    bool is_single = pricing->row_count == 1;
    add_question(pricing, &facts);
    if (is_single)
        add_answer(pricing, pricing->rows, &facts);
    else
        add_findings(pricing, &facts);
    PODSIM_TRY(podsim_table_print(&facts, out, err));
    if (is_single && !pricing->compares) return PODSIM_OK;

    fputc('\n', out);
    if (pricing->compares && !is_single)
        add_times(pricing, &table);
    else
        add_offers(pricing, &table);
    return podsim_table_print(&table, out, err);
}

podsim_status podsim_pricing_print_csv(const podsim_pricing *pricing, FILE *out,
                                       podsim_error *err) {
    podsim_table table = {.style = PODSIM_TABLE_CSV};
    add_offers(pricing, &table);
    return podsim_table_print(&table, out, err);
}

static json_t *priced_json(const podsim_pricing *pricing, const podsim_pricing_row *row,
                           const podsim_algorithm_price *priced) {
    double rate = podsim_pricing_bytes_per_s(row, priced);
    const podsim_named_number numbers[] = {
        {"seconds", priced->seconds},
        {"launch_seconds", priced->cost.launch_seconds},
        {"latency_seconds", priced->cost.latency_seconds},
        {"bandwidth_seconds", priced->cost.bandwidth_seconds},
        {"bytes_per_second", rate},
        {"bus_bytes_per_second", rate * podsim_pricing_bus_factor(pricing)},
        {"busiest_link_bytes", priced->busiest_link_bytes},
        {"total_link_bytes", priced->total_link_bytes},
        {"dcn_bytes", priced->dcn_bytes},
        {"dcn_busy_seconds", priced->busiest_dcn.busy_seconds},
    };
    json_t *object = json_pack("{ss sb}", "algorithm", priced->algorithm, "limited_by_dcn",
                               priced->is_limited_by_dcn);
    podsim_json_set_numbers(object, numbers, PODSIM_COUNT_OF(numbers));
    json_object_set_new(
        object, "busiest_links",
        podsim_link_loads_json(pricing->machine, priced->busiest, priced->busiest_count));
    return object;
}

static json_t *row_json(const podsim_pricing *pricing, const podsim_pricing_row *row) {
    json_t *object = json_pack("{sI so ss ss?}", "bytes", (json_int_t)row->bytes,
                               "lower_bound_seconds", podsim_json_number(row->lower_bound_seconds),
                               "evidence", podsim_pricing_evidence(row), "doubt", row->doubt);
    json_object_update_new(object, priced_json(pricing, row, &row->chosen));
    if (row == pricing->largest) podsim_findings_add_json(&pricing->findings, object);
    if (!pricing->compares) return object;
    json_t *algorithms = json_array();
    for (int32_t i = 0; i < pricing->algorithm_count; i++)
        json_array_append_new(algorithms, priced_json(pricing, row, &row->algorithms[i]));
    json_object_set_new(object, "algorithms", algorithms);
    return object;
}

podsim_status podsim_pricing_print_json(const podsim_pricing *pricing, FILE *out,
                                        podsim_error *err) {
    json_t *document =
        json_pack("{ss so si si}", "op", podsim_collective_op_name(pricing->collective.op), "pod",
                  podsim_machine_pod_json(pricing->machine), "groups", pricing->groups.count,
                  "group_size", pricing->groups.size);
    if (pricing->row_count == 1) {
        json_object_update_new(document, row_json(pricing, pricing->rows));
    } else {
        json_t *rows = json_array();
        for (int64_t i = 0; i < pricing->row_count; i++)
            json_array_append_new(rows, row_json(pricing, &pricing->rows[i]));
        json_object_set_new(document, "rows", rows);
    }
    return podsim_json_print(document, out, err);
}
