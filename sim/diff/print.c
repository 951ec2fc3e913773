#include "sim/diff/print.h"

enum { INDENT = 2 };

typedef struct {
    const char *title, *json_key;
    double seconds;
} named_time;

typedef struct {
    named_time items[5];
} result_times;

/* A sweep's times are those of its best row. */
static result_times times_of(const podsim_view *view) {
    double step = NAN, compute = NAN, communication = NAN;
    if (view->has_step) {
        step = view->step.totals.seconds;
        compute = view->step.totals.compute_seconds;
        communication = view->step.totals.communication_seconds;
    } else if (view->ranking.feasible_count) {
        step = view->ranking.rows[0].step_seconds;
        compute = view->ranking.rows[0].compute_seconds;
        communication = view->ranking.rows[0].communication_seconds;
    }
    return (result_times){{
        {view->machine ? "step" : "step of the best row", "step_seconds", step},
        {"  compute", "compute_seconds", compute},
        {"  communication", "communication_seconds", communication},
        {"all steps", "simulated_seconds",
         view->step_count ? podsim_view_simulated_seconds(view) : NAN},
        {"real time", "wall_seconds", view->wall_seconds},
    }};
}

static void add_side_fact(const char *label, const podsim_view *view, podsim_table *table) {
    const podsim_result *result = &view->result;
    podsim_table_fact(table, label, "%s: %s, %s", result->path,
                      podsim_result_kind_name(result->kind),
                      podsim_result_status_name(result->complete));
}

static void add_verdict_fact(const podsim_comparison *found, podsim_table *table) {
    const char *agreement = found->is_exact ? "identical" : "within the tolerance";
    if (found->same)
        podsim_table_fact(table, "verdict", "%s in all datasets outside /host", agreement);
    else if (found->datasets.count)
        podsim_table_fact(table, "verdict", "different, in %s of %s datasets",
                          podsim_format_count(found->datasets.count).text,
                          podsim_format_count(found->compared_count).text);
    else if (found->diverging_step >= 0)
        podsim_table_fact(table, "verdict", "different, in the hashes of /steps/digests alone");
    else
        podsim_table_fact(table, "verdict", "different in %s, though the datasets are %s",
                          found->a->result.complete == found->b->result.complete ? "settings"
                                                                                 : "status",
                          agreement);
}

static podsim_status print_verdict(const podsim_comparison *found, podsim_error *err) {
    podsim_table facts = {0};
    add_side_fact("A", found->a, &facts);
    add_side_fact("B", found->b, &facts);
    add_verdict_fact(found, &facts);
    int64_t step = found->diverging_step,
            shared = PODSIM_MIN(found->a->step_count, found->b->step_count);
    if (step >= 0 && found->diverges_in_bits)
        podsim_table_fact(&facts, "diverge",
                          "from step %lld, first in the bits of %s; the losses stay within the "
                          "tolerance, but the values below do not",
                          (long long)step, found->diverging_tensor);
    else if (step >= 0)
        podsim_table_fact(&facts, "diverge",
                          "at step %lld, first in %s; the losses there are %.9g and %.9g",
                          (long long)step, found->diverging_tensor, found->a->losses[step],
                          found->b->losses[step]);
    else if (shared > 0 && found->datasets.count)
        podsim_table_fact(&facts, "steps",
                          "%s of the %s steps that both have agree; what differs is below",
                          found->is_exact ? "the losses and hashes" : "the losses",
                          podsim_format_count(shared).text);
    return podsim_table_print(&facts, stdout, err);
}

static podsim_status print_settings(const podsim_config_changes *settings, podsim_error *err) {
    if (settings->count == 0) return PODSIM_OK;
    podsim_table table = {.indent = INDENT};
    PODSIM_HEADING_ROW(&table, {"setting", ""}, {"A", ""}, {"B", ""});
    for (int32_t i = 0; i < settings->count; i++) {
        const podsim_config_change *change = &settings->items[i];
        podsim_table_copy(&table, change->key);
        podsim_table_copy(&table, change->before);
        podsim_table_copy(&table, change->after);
        podsim_table_end_row(&table);
    }
    puts("\nSettings that differ");
    return podsim_table_print(&table, stdout, err);
}

static podsim_status print_times(const podsim_comparison *found, podsim_error *err) {
    const result_times a_times = times_of(found->a), b_times = times_of(found->b);
    podsim_table table = {.indent = INDENT};
    PODSIM_HEADING_ROW(&table, {"", ""}, {"A", ""}, {"B", ""}, {"B / A", ""});
    for (size_t i = 0; i < PODSIM_COUNT_OF(a_times.items); i++) {
        double a = a_times.items[i].seconds, b = b_times.items[i].seconds;
        if (isnan(a) || isnan(b)) continue;
        podsim_table_copy(&table, a_times.items[i].title);
        podsim_table_quantity(&table, a, PODSIM_UNIT_SECONDS);
        podsim_table_quantity(&table, b, PODSIM_UNIT_SECONDS);
        if (a > 0) podsim_table_quantity(&table, b / a, PODSIM_UNIT_NONE);
        podsim_table_end_row(&table);
    }
    puts("\nTimes");
    return podsim_table_print(&table, stdout, err);
}

static void add_gap_row(const podsim_dataset_change *change, podsim_table *table) {
    const podsim_difference *difference = &change->difference;
    const podsim_difference_at *at = &difference->largest;
    if (table->cells.count == 0)
        PODSIM_HEADING_ROW(table, {"dataset", ""}, {"differing", ""}, {"of", ""},
                           {"largest gap", ""}, {"at", ""}, {"A", ""}, {"B", ""});
    podsim_table_copy(table, change->name);
    podsim_table_integer(table, difference->differing);
    podsim_table_integer(table, difference->compared);
    podsim_table_quantity(table, at->gap, PODSIM_UNIT_NONE);
    podsim_table_copy(table, podsim_h5_shape_format_index(&change->shape, at->offset).text);
    podsim_table_value(table, at->a);
    podsim_table_value(table, at->b);
    podsim_table_end_row(table);
}

static podsim_status print_datasets(const podsim_comparison *found, bool about_machine,
                                    int64_t limit, podsim_error *err) {
    podsim_table gaps = {.indent = INDENT}, mismatches = {.indent = INDENT};
    int64_t count = 0;
    for (int64_t i = 0; i < found->datasets.count; i++) {
        const podsim_dataset_change *change = &found->datasets.items[i];
        if (change->is_about_machine != about_machine || count++ >= limit) continue;
        if (change->mismatch)
            podsim_table_fact(&mismatches, change->name, "%s", change->mismatch);
        else
            add_gap_row(change, &gaps);
    }
    if (count > 0)
        puts(about_machine ? "\nDifferences in the pod, placement and time"
                           : "\nLargest differences in values");
    podsim_status status = podsim_table_print(&gaps, stdout, err);
    if (!status) status = podsim_table_print(&mismatches, stdout, err);
    podsim_table_release(&mismatches);
    if (count > limit)
        printf("%*sand %s more, which --all lists\n", INDENT, "",
               podsim_format_count(count - limit).text);
    return status;
}

podsim_status podsim_comparison_print(const podsim_comparison *found, int64_t limit,
                                      podsim_error *err) {
    PODSIM_TRY(print_verdict(found, err));
    PODSIM_TRY(print_settings(&found->settings, err));
    PODSIM_TRY(print_times(found, err));
    PODSIM_TRY(print_datasets(found, false, limit, err));
    return print_datasets(found, true, limit, err);
}

static json_t *side_json(const podsim_view *view) {
    const result_times times = times_of(view);
    const podsim_result *result = &view->result;
    json_t *side = json_pack("{so ss ss}", "file", podsim_json_text(result->path), "kind",
                             podsim_result_kind_name(result->kind), "status",
                             podsim_result_status_name(result->complete));
    for (size_t i = 0; i < PODSIM_COUNT_OF(times.items); i++)
        json_object_set_new(side, times.items[i].json_key,
                            podsim_json_number(times.items[i].seconds));
    return side;
}

static json_t *settings_json(const podsim_config_changes *settings) {
    json_t *list = json_array();
    for (int32_t i = 0; i < settings->count; i++) {
        const podsim_config_change *change = &settings->items[i];
        json_array_append_new(list, json_pack("{so so so}", "key", podsim_json_text(change->key),
                                              "a", podsim_json_text(change->before), "b",
                                              podsim_json_text(change->after)));
    }
    return list;
}

static json_t *place_json(const podsim_difference_at *at, const podsim_h5_shape *shape) {
    return json_pack("{ss so so so}", "index", podsim_h5_shape_format_index(shape, at->offset).text,
                     "a", podsim_json_number(at->a), "b", podsim_json_number(at->b), "gap",
                     podsim_json_number(at->gap));
}

static json_t *dataset_json(const podsim_dataset_change *change) {
    const podsim_difference *difference = &change->difference;
    json_t *name = podsim_json_text(change->name);
    if (change->mismatch)
        return json_pack("{so so}", "name", name, "mismatch", podsim_json_text(change->mismatch));
    return json_pack("{so sI sI so so}", "name", name, "values", (json_int_t)difference->compared,
                     "differing", (json_int_t)difference->differing, "first",
                     place_json(&difference->first, &change->shape), "largest",
                     place_json(&difference->largest, &change->shape));
}

podsim_status podsim_comparison_print_json(const podsim_comparison *found, podsim_error *err) {
    json_t *datasets = json_array();
    for (int64_t i = 0; i < found->datasets.count; i++)
        json_array_append_new(datasets, dataset_json(&found->datasets.items[i]));
    json_t *step = found->diverging_step < 0 ? json_null() : json_integer(found->diverging_step);
    json_t *document =
        json_pack("{sb so so so so so so}", "identical", found->same, "a", side_json(found->a), "b",
                  side_json(found->b), "settings", settings_json(&found->settings),
                  "first_diverging_step", step, "first_diverging_tensor",
                  podsim_json_text(found->diverging_tensor), "datasets", datasets);
    return podsim_json_print(document, stdout, err);
}
