#include "sim/quote/print.h"

#include "topology/spelling.h"

static void add_question(const podsim_quote *quote, podsim_table *table) {
    const podsim_groups *groups = &quote->groups;
    char shift[32] = "", size[96] = "";
    if (quote->collective.targets)
        snprintf(shift, sizeof shift, " in the given pairs");
    else if (quote->collective.op == PODSIM_PERMUTE)
        snprintf(shift, sizeof shift, " by %d", quote->collective.shift);
    if (quote->row_count == 1)
        snprintf(size, sizeof size, " of %s a core",
                 podsim_format_bytes((double)quote->rows->bytes).text);
    podsim_table_fact(table, "collective", "%s%s%s",
                      podsim_collective_op_name(quote->collective.op), shift, size);
    podsim_table_fact(table, "pod", "%s", podsim_machine_describe_pod(quote->machine).text);
    podsim_table_fact(table, "groups", "%s of %s core%s, %s",
                      podsim_format_count(groups->count).text,
                      podsim_format_count(groups->size).text, podsim_plural(groups->size),
                      quote->groups_origin.text);
}

static void add_busiest_links(const podsim_quote *quote, const podsim_offer *offer,
                              podsim_table *table) {
    if (!offer->busiest_count)
        podsim_table_fact(table, "busiest links", "none: no data %s",
                          offer->dcn_bytes > 0 ? "moves within a slice" : "leaves a chip");
    for (int32_t i = 0; i < offer->busiest_count; i++)
        podsim_table_fact(
            table, i ? "" : "busiest links", "%s of the time",
            podsim_link_load_describe(quote->machine, offer->busiest[i], offer->seconds).text);
    if (offer->busiest_count)
        podsim_table_fact(table, "all links", "%s",
                          podsim_format_bytes(offer->total_link_bytes).text);
}

static void add_dcn(const podsim_quote *quote, const podsim_offer *offer, podsim_table *table) {
    if (offer->dcn_bytes == 0) return;
    const podsim_link_load load = offer->busiest_dcn;
    podsim_table_fact(table, "between slices", "%s in all; %s carries %s, busy for %s of the time",
                      podsim_format_bytes(offer->dcn_bytes).text,
                      podsim_pod_resource_name(quote->machine->pod, load.link).text,
                      podsim_format_bytes(load.bytes).text,
                      podsim_format_percent(load.busy_seconds / offer->seconds).text);
    if (offer->is_limited_by_dcn)
        podsim_table_fact(table, "limited by", "the network between slices (DCN)");
}

static void add_answer(const podsim_quote *quote, const podsim_quote_row *row,
                       podsim_table *table) {
    const podsim_offer *offer = &row->chosen;
    double rate = podsim_quote_bytes_per_s(row, offer);
    podsim_table_fact(table, "algorithm", "%s", offer->algorithm);
    podsim_table_fact(table, "time", "%s = %s launch + %s latency + %s transfer",
                      podsim_format_seconds(offer->seconds).text,
                      podsim_format_seconds(offer->cost.launch_seconds).text,
                      podsim_format_seconds(offer->cost.latency_seconds).text,
                      podsim_format_seconds(offer->cost.bandwidth_seconds).text);
    podsim_table_fact(table, "lower bound", "%s",
                      podsim_format_seconds(row->lower_bound_seconds).text);
    podsim_table_fact(
        table, "bandwidth", "%s of buffer, %s on the bus",
        podsim_format_quantity(rate, PODSIM_UNIT_BYTES_PER_SECOND).text,
        podsim_format_quantity(rate * podsim_quote_bus_factor(quote), PODSIM_UNIT_BYTES_PER_SECOND)
            .text);
    add_busiest_links(quote, offer, table);
    add_dcn(quote, offer, table);
    podsim_table_fact(table, "evidence", "%s: %s", podsim_quote_evidence(row),
                      row->doubt ? row->doubt : "timings of this chip back its link figures");
}

static void add_offer_headings(podsim_table *table) {
    podsim_table_heading(table, "size", "bytes");
    podsim_table_heading(table, "algorithm", "algorithm");
    podsim_table_heading(table, "time", "seconds");
    podsim_table_heading(table, "bound", "lower_bound_seconds");
    podsim_table_heading(table, "bandwidth", "bytes_per_second");
    podsim_table_heading(table, "busiest link", "busiest_link");
    podsim_table_heading(table, "most on one", "busiest_link_bytes");
    podsim_table_heading(table, "on all", "total_link_bytes");
    podsim_table_heading(table, "evidence", "evidence");
    podsim_table_end_row(table);
}

static void add_offer(const podsim_quote *quote, const podsim_quote_row *row,
                      const podsim_offer *offer, podsim_table *table) {
    podsim_machine_text link = {""};
    if (offer->busiest_count) link = podsim_machine_link_name(quote->machine, offer->busiest->link);
    if (offer->is_limited_by_dcn)
        link = podsim_machine_link_name(quote->machine, offer->busiest_dcn.link);
    podsim_table_quantity(table, (double)row->bytes, PODSIM_UNIT_BYTES);
    podsim_table_text(table, "%s", offer->algorithm);
    podsim_table_quantity(table, offer->seconds, PODSIM_UNIT_SECONDS);
    podsim_table_quantity(table, row->lower_bound_seconds, PODSIM_UNIT_SECONDS);
    podsim_table_quantity(table, podsim_quote_bytes_per_s(row, offer),
                          PODSIM_UNIT_BYTES_PER_SECOND);
    podsim_table_text(table, "%s", link.text);
    podsim_table_quantity(
        table, offer->is_limited_by_dcn ? offer->busiest_dcn.bytes : offer->busiest_link_bytes,
        PODSIM_UNIT_BYTES);
    podsim_table_quantity(table, offer->total_link_bytes, PODSIM_UNIT_BYTES);
    podsim_table_text(table, "%s", podsim_quote_evidence(row));
    podsim_table_end_row(table);
}

static void add_offers(const podsim_quote *quote, podsim_table *table) {
    add_offer_headings(table);
    for (const podsim_quote_row *row = quote->rows; row < quote->rows + quote->row_count; row++) {
        if (!quote->compares) add_offer(quote, row, &row->chosen, table);
        for (int32_t i = 0; i < quote->rival_count; i++)
            add_offer(quote, row, &row->rivals[i], table);
    }
}

/* Sizes down and algorithms across, with a star on the one that was chosen. */
static void add_times(const podsim_quote *quote, podsim_table *table) {
    podsim_table_heading(table, "size", "");
    for (int32_t i = 0; i < quote->rival_count; i++)
        podsim_table_heading(table, quote->rows->rivals[i].algorithm, "");
    podsim_table_heading(table, "evidence", "");
    podsim_table_end_row(table);
    for (const podsim_quote_row *row = quote->rows; row < quote->rows + quote->row_count; row++) {
        podsim_table_quantity(table, (double)row->bytes, PODSIM_UNIT_BYTES);
        for (const podsim_offer *at = row->rivals; at < row->rivals + quote->rival_count; at++) {
            char shown[sizeof(podsim_label) + 1];
            snprintf(shown, sizeof shown, "%s%s", at->algorithm == row->chosen.algorithm ? "*" : "",
                     podsim_format_seconds(at->seconds).text);
            podsim_table_number(table, at->seconds, shown);
        }
        podsim_table_text(table, "%s", podsim_quote_evidence(row));
        podsim_table_end_row(table);
    }
}

podsim_status podsim_quote_print(const podsim_quote *quote, FILE *out, podsim_error *err) {
    podsim_table facts = {0}, table = {0};
    bool is_single = quote->row_count == 1;
    add_question(quote, &facts);
    if (is_single) add_answer(quote, quote->rows, &facts);
    PODSIM_TRY(podsim_table_print(&facts, out, err));
    if (is_single && !quote->compares) return PODSIM_OK;

    fputc('\n', out);
    if (quote->compares && !is_single)
        add_times(quote, &table);
    else
        add_offers(quote, &table);
    return podsim_table_print(&table, out, err);
}

podsim_status podsim_quote_print_csv(const podsim_quote *quote, FILE *out, podsim_error *err) {
    podsim_table table = {.style = PODSIM_TABLE_CSV};
    add_offers(quote, &table);
    return podsim_table_print(&table, out, err);
}

static json_t *offer_json(const podsim_quote *quote, const podsim_quote_row *row,
                          const podsim_offer *offer) {
    double rate = podsim_quote_bytes_per_s(row, offer);
    const struct {
        const char *key;
        double value;
    } numbers[] = {
        {"seconds", offer->seconds},
        {"launch_seconds", offer->cost.launch_seconds},
        {"latency_seconds", offer->cost.latency_seconds},
        {"bandwidth_seconds", offer->cost.bandwidth_seconds},
        {"bytes_per_second", rate},
        {"bus_bytes_per_second", rate * podsim_quote_bus_factor(quote)},
        {"busiest_link_bytes", offer->busiest_link_bytes},
        {"total_link_bytes", offer->total_link_bytes},
        {"dcn_bytes", offer->dcn_bytes},
        {"dcn_busy_seconds", offer->busiest_dcn.busy_seconds},
    };
    json_t *object = json_pack("{ss sb}", "algorithm", offer->algorithm, "limited_by_dcn",
                               offer->is_limited_by_dcn);
    for (size_t i = 0; i < PODSIM_COUNT_OF(numbers); i++)
        json_object_set_new(object, numbers[i].key, podsim_json_number(numbers[i].value));
    json_object_set_new(
        object, "busiest_links",
        podsim_link_loads_json(quote->machine, offer->busiest, offer->busiest_count));
    return object;
}

static json_t *row_json(const podsim_quote *quote, const podsim_quote_row *row) {
    json_t *object = json_pack("{sI so ss ss?}", "bytes", (json_int_t)row->bytes,
                               "lower_bound_seconds", podsim_json_number(row->lower_bound_seconds),
                               "evidence", podsim_quote_evidence(row), "doubt", row->doubt);
    json_object_update_new(object, offer_json(quote, row, &row->chosen));
    if (!quote->compares) return object;
    json_t *rivals = json_array();
    for (int32_t i = 0; i < quote->rival_count; i++)
        json_array_append_new(rivals, offer_json(quote, row, &row->rivals[i]));
    json_object_set_new(object, "algorithms", rivals);
    return object;
}

podsim_status podsim_quote_print_json(const podsim_quote *quote, FILE *out, podsim_error *err) {
    json_t *document =
        json_pack("{ss so si si}", "op", podsim_collective_op_name(quote->collective.op), "pod",
                  podsim_machine_pod_json(quote->machine), "groups", quote->groups.count,
                  "group_size", quote->groups.size);
    if (quote->row_count == 1) {
        json_object_update_new(document, row_json(quote, quote->rows));
    } else {
        json_t *rows = json_array();
        for (int64_t i = 0; i < quote->row_count; i++)
            json_array_append_new(rows, row_json(quote, &quote->rows[i]));
        json_object_set_new(document, "rows", rows);
    }
    return podsim_json_print(document, out, err);
}
