#include "sim/cli/command.h"
#include "sim/diff/comparison.h"
#include "sim/inspect/listing.h"

enum { SHOWN_DATASETS = 10, INDENT = 2 };

typedef struct {
    const char *title, *json_key;
    double seconds;
} named_time;

typedef struct {
    named_time items[5];
} result_times;

/* A sweep's times are those of its best row. */
static podsim_status read_times(podsim_view *view, result_times *out, podsim_error *err) {
    double wall = NAN, step = NAN, compute = NAN, communication = NAN;
    PODSIM_TRY(podsim_h5_read_optional(view->result.file, "/host/wall_seconds", &wall, err));
    if (view->has_step) {
        step = view->step.totals.seconds;
        compute = view->step.totals.compute_seconds;
        communication = view->step.totals.communication_seconds;
    } else if (view->ranking.feasible_count) {
        step = view->ranking.rows[0].step_seconds;
        compute = view->ranking.rows[0].compute_seconds;
        communication = view->ranking.rows[0].communication_seconds;
    }
    *out = (result_times){{
        {view->machine ? "step" : "step of the best row", "step_seconds", step},
        {"  compute", "compute_seconds", compute},
        {"  communication", "communication_seconds", communication},
        {"all steps", "simulated_seconds",
         view->step_count ? podsim_view_simulated_seconds(view) : NAN},
        {"real time", "wall_seconds", wall},
    }};
    return PODSIM_OK;
}

typedef struct {
    podsim_view a, b;
    podsim_comparison found;
    result_times a_times, b_times;
} diff;

static void add_side_fact(const char *label, const podsim_view *view, podsim_table *table) {
    const podsim_result *result = &view->result;
    podsim_table_fact(table, label, "%s: %s, %s", result->path,
                      podsim_result_kind_name(result->kind),
                      podsim_result_status_name(result->complete));
}

static void add_verdict_fact(const diff *d, bool is_exact, podsim_table *table) {
    const podsim_comparison *found = &d->found;
    const char *agreement = is_exact ? "identical" : "within the tolerance";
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
                          d->a.result.complete == d->b.result.complete ? "settings" : "status",
                          agreement);
}

static podsim_status print_verdict(const diff *d, bool is_exact, podsim_error *err) {
    const podsim_comparison *found = &d->found;
    podsim_table facts = {0};
    add_side_fact("A", &d->a, &facts);
    add_side_fact("B", &d->b, &facts);
    add_verdict_fact(d, is_exact, &facts);
    int64_t step = found->diverging_step, shared = PODSIM_MIN(d->a.step_count, d->b.step_count);
    if (step >= 0 && found->diverges_in_bits)
        podsim_table_fact(&facts, "diverge",
                          "from step %lld, first in the bits of %s; the losses stay within the "
                          "tolerance, but the values below do not",
                          (long long)step, found->diverging_tensor);
    else if (step >= 0)
        podsim_table_fact(
            &facts, "diverge", "at step %lld, first in %s; the losses there are %.9g and %.9g",
            (long long)step, found->diverging_tensor, d->a.losses[step], d->b.losses[step]);
    else if (shared > 0 && found->datasets.count)
        podsim_table_fact(
            &facts, "steps", "%s of the %s steps that both have agree; what differs is below",
            is_exact ? "the losses and hashes" : "the losses", podsim_format_count(shared).text);
    return podsim_table_print(&facts, stdout, err);
}

static podsim_status print_settings(const podsim_config_changes *settings, podsim_error *err) {
    if (settings->count == 0) return PODSIM_OK;
    podsim_table table = {.indent = INDENT};
    PODSIM_HEADINGS(&table, {"setting", ""}, {"A", ""}, {"B", ""});
    for (int32_t i = 0; i < settings->count; i++) {
        const podsim_config_change *change = &settings->items[i];
        podsim_table_text(&table, "%s", change->key);
        podsim_table_text(&table, "%s", change->before);
        podsim_table_text(&table, "%s", change->after);
        podsim_table_end_row(&table);
    }
    puts("\nSettings that differ");
    return podsim_table_print(&table, stdout, err);
}

static podsim_status print_times(const diff *d, podsim_error *err) {
    podsim_table table = {.indent = INDENT};
    PODSIM_HEADINGS(&table, {"", ""}, {"A", ""}, {"B", ""}, {"B / A", ""});
    for (size_t i = 0; i < PODSIM_COUNT_OF(d->a_times.items); i++) {
        double a = d->a_times.items[i].seconds, b = d->b_times.items[i].seconds;
        if (isnan(a) || isnan(b)) continue;
        podsim_table_text(&table, "%s", d->a_times.items[i].title);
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
        PODSIM_HEADINGS(table, {"dataset", ""}, {"differing", ""}, {"of", ""}, {"largest gap", ""},
                        {"at", ""}, {"A", ""}, {"B", ""});
    podsim_table_text(table, "%s", change->name);
    podsim_table_integer(table, difference->differing);
    podsim_table_integer(table, difference->compared);
    podsim_table_quantity(table, at->gap, PODSIM_UNIT_NONE);
    podsim_table_text(table, "%s", podsim_h5_shape_format_index(&change->shape, at->offset).text);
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

static podsim_status print_text(const diff *d, bool is_exact, int64_t limit, podsim_error *err) {
    PODSIM_TRY(print_verdict(d, is_exact, err));
    PODSIM_TRY(print_settings(&d->found.settings, err));
    PODSIM_TRY(print_times(d, err));
    PODSIM_TRY(print_datasets(&d->found, false, limit, err));
    return print_datasets(&d->found, true, limit, err);
}

static json_t *side_json(const podsim_view *view, const result_times *times) {
    const podsim_result *result = &view->result;
    json_t *side = json_pack("{so ss ss}", "file", podsim_json_text(result->path), "kind",
                             podsim_result_kind_name(result->kind), "status",
                             podsim_result_status_name(result->complete));
    for (size_t i = 0; i < PODSIM_COUNT_OF(times->items); i++)
        json_object_set_new(side, times->items[i].json_key,
                            podsim_json_number(times->items[i].seconds));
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

static json_t *diff_json(const diff *d) {
    const podsim_comparison *found = &d->found;
    json_t *datasets = json_array();
    for (int64_t i = 0; i < found->datasets.count; i++)
        json_array_append_new(datasets, dataset_json(&found->datasets.items[i]));
    json_t *step = found->diverging_step < 0 ? json_null() : json_integer(found->diverging_step);
    return json_pack("{sb so so so so so so}", "identical", found->same, "a",
                     side_json(&d->a, &d->a_times), "b", side_json(&d->b, &d->b_times), "settings",
                     settings_json(&found->settings), "first_diverging_step", step,
                     "first_diverging_tensor", podsim_json_text(found->diverging_tensor),
                     "datasets", datasets);
}

static podsim_status read_tolerance(const podsim_call *call, const char *name, double *value,
                                    podsim_error *err) {
    const char *text = podsim_call_option(call, name);
    if (text && podsim_parse_quantity(text, PODSIM_UNIT_NONE, value, err))
        return podsim_error_prefix(err, "--%s: ", name);
    if (*value < 0) return PODSIM_FAIL(err, PODSIM_EINPUT, "--%s: %s is negative", name, text);
    return PODSIM_OK;
}

static podsim_status run(podsim_call *call, podsim_error *err) {
    podsim_status status = PODSIM_OK;
    podsim_difference tolerance = {0};
    diff d = {0};
    PODSIM_CHECK(read_tolerance(call, "atol", &tolerance.absolute_tolerance, err));
    PODSIM_CHECK(read_tolerance(call, "rtol", &tolerance.relative_tolerance, err));
    PODSIM_CHECK(podsim_view_open(call->operands[0], &d.a, err));
    PODSIM_CHECK(podsim_view_open(call->operands[1], &d.b, err));
    PODSIM_CHECK(read_times(&d.a, &d.a_times, err));
    PODSIM_CHECK(read_times(&d.b, &d.b_times, err));
    PODSIM_CHECK(podsim_comparison_make(&d.a, &d.b, tolerance, &d.found, err));
    call->found_difference = !d.found.same;
    int64_t limit = podsim_call_option(call, "all") ? INT64_MAX : SHOWN_DATASETS;
    status = call->json ? podsim_json_print(diff_json(&d), stdout, err)
                        : print_text(&d, podsim_difference_is_exact(&tolerance), limit, err);
done:
    podsim_comparison_release(&d.found);
    podsim_view_close(&d.a);
    podsim_view_close(&d.b);
    return status;
}

const podsim_command podsim_diff_command = {
    .name = "diff",
    .summary = "Compare two result files",
    .operands = "A B",
    .description = "Shows the settings that differ, the first step at which two runs diverge, the "
                   "times, and the largest differences. Facts about the host do not count. The "
                   "exit status is 0 if the results are the same, and 1 if not.",
    .example = "podsim diff before.h5 after.h5\n"
               "podsim diff laptop.h5 cluster.h5 --rtol 1e-4 --atol 1e-6",
    .options =
        (const podsim_option[]){
            {.name = "rtol",
             .metavar = "X",
             .help = "Let values differ by this part of the larger."},
            {.name = "atol", .metavar = "X", .help = "Let values differ by this much more."},
            {.name = "all", .help = "List every dataset that differs."},
            {0}},
    .run = run,
};
