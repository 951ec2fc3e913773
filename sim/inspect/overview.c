#include "sim/inspect/overview.h"

#include <podsim/internal/text.h>

#include "sim/result/host.h"
#include "topology/spelling.h"

/* Each is NaN if the result lacks it. */
typedef struct {
    double eval_loss, eval_accuracy, eval_examples;
    double batch_loss, batch_accuracy;
    double copies, copied_bytes;
    double wall_seconds, ranks;
} extras;

static const struct {
    const char *dataset, *json_key;
    size_t offset;
    bool is_count;
} extra_sources[] = {
    {"/eval/loss", "eval_loss", offsetof(extras, eval_loss), false},
    {"/eval/accuracy", "eval_accuracy", offsetof(extras, eval_accuracy), false},
    {"/eval/examples", "eval_examples", offsetof(extras, eval_examples), true},
    {"/eval/batch_statistics/loss", "batch_statistics_loss", offsetof(extras, batch_loss), false},
    {"/eval/batch_statistics/accuracy", "batch_statistics_accuracy",
     offsetof(extras, batch_accuracy), false},
    {"/copies/count", "copies", offsetof(extras, copies), true},
    {"/copies/bytes", "copied_bytes", offsetof(extras, copied_bytes), false},
    {"/host/wall_seconds", "wall_seconds", offsetof(extras, wall_seconds), false},
    {"/host/ranks", "ranks", offsetof(extras, ranks), true},
};

static double *extra_at(extras *found, size_t source) {
    return (double *)((char *)found + extra_sources[source].offset);
}

static podsim_status read_extras(podsim_view *view, extras *found, podsim_error *err) {
    for (size_t i = 0; i < PODSIM_COUNT_OF(extra_sources); i++) {
        double *value = extra_at(found, i);
        *value = NAN;
        PODSIM_TRY(
            podsim_h5_read_optional(view->result.file, extra_sources[i].dataset, value, err));
    }
    return PODSIM_OK;
}

enum { SPARKLINE_COLUMNS = 60 };

typedef struct {
    char text[SPARKLINE_COLUMNS * sizeof "\u2588"];
} sparkline;

static sparkline draw_losses(const podsim_view *view) {
    static const char *const blocks[] = {"\u2581", "\u2582", "\u2583", "\u2584",
                                         "\u2585", "\u2586", "\u2587", "\u2588"};
    int64_t columns = PODSIM_MIN(view->step_count, SPARKLINE_COLUMNS);
    double means[SPARKLINE_COLUMNS], low = NAN, high = NAN;
    for (int64_t i = 0; i < columns; i++) {
        means[i] = podsim_view_loss_bucket(view, columns, i).mean;
        low = fmin(low, means[i]);
        high = fmax(high, means[i]);
    }
    sparkline line = {""};
    char *end = line.text;
    size_t top = PODSIM_COUNT_OF(blocks) - 1;
    for (int64_t i = 0; i < columns; i++) {
        double height = high > low ? (means[i] - low) / (high - low) : 0;
        bool known = isfinite(means[i]) && isfinite(height);
        end = stpcpy(end, known ? blocks[lround(height * (double)top)] : " ");
    }
    return line;
}

static void add_machine_facts(const podsim_view *view, podsim_table *table) {
    const podsim_machine *machine = view->machine;
    const int32_t *sizes = view->group_sizes.items;
    int64_t count = view->group_sizes.count;
    char groups[128] = "";
    for (int64_t i = 0; i < count && (count > 1 || *sizes < machine->assignment->replica_count);
         i++)
        PODSIM_APPEND_TEXT(groups, "%s%d%s", i ? " or " : ", in groups of ", sizes[i],
                           i && i + 1 == count ? ", by layer" : "");
    podsim_table_fact(table, "pod", "%s", podsim_machine_describe_pod(machine).text);
    podsim_table_fact(table, "placement", "%s%s", podsim_machine_describe_assignment(machine).text,
                      groups);
}

static podsim_status add_notes(podsim_view *view, podsim_table *table, podsim_error *err) {
    podsim_h5_file *file = view->result.file;
    podsim_h5_strings labels, texts;
    if (!podsim_h5_has(file, "/notes/label")) return PODSIM_OK;
    PODSIM_TRY(podsim_h5_load_strings(file, "/notes/label", &view->result.arena, &labels, err));
    PODSIM_TRY(podsim_h5_load_strings(file, "/notes/text", &view->result.arena, &texts, err));
    for (int64_t i = 0; i < PODSIM_MIN(labels.count, texts.count); i++)
        podsim_table_fact(table, labels.items[i], "%s", texts.items[i]);
    return PODSIM_OK;
}

static void add_training_facts(const podsim_view *view, podsim_table *table) {
    if (view->from_path)
        podsim_table_fact(table, "from", "%s, after its %.0f steps", view->from_path,
                          view->from_step);
    podsim_table_fact(table, "steps", "%s of %s, in %s of simulated time",
                      podsim_format_count(view->step_count).text,
                      podsim_format_count(PODSIM_MAX(view->config->steps, view->step_count)).text,
                      podsim_format_seconds(podsim_view_simulated_seconds(view)).text);
    if (view->step_count == 0) return;
    podsim_table_fact(table, "loss", "%.4g at first, %.4g at last, %.4g at best", view->losses[0],
                      view->losses[view->step_count - 1], podsim_view_loss_bucket(view, 1, 0).low);
}

static void add_score_fact(const char *label, double loss, double accuracy, const char *remark,
                           podsim_table *table) {
    if (isnan(loss)) return;
    podsim_table_fact(table, label, "loss %.4g%s%s%s", loss, isnan(accuracy) ? "" : ", accuracy ",
                      isnan(accuracy) ? "" : podsim_format_percent(accuracy).text, remark);
}

static void add_evaluation_facts(const extras *found, podsim_table *table) {
    char examples[64] = "";
    if (isfinite(found->eval_examples))
        snprintf(examples, sizeof examples, " on %.30s examples",
                 podsim_format_count(llround(found->eval_examples)).text);
    add_score_fact("evaluation", found->eval_loss, found->eval_accuracy, examples, table);
    add_score_fact("", found->batch_loss, found->batch_accuracy, " with batch statistics", table);
}

static podsim_status add_host_fact(podsim_view *view, const extras *found, podsim_table *table,
                                   podsim_error *err) {
    if (isnan(found->wall_seconds) || isnan(found->ranks)) return PODSIM_OK;
    podsim_host_name cpu;
    PODSIM_TRY(podsim_host_read_name(view->result.file, "/host/cpu", &cpu, err));
    podsim_table_fact(table, "host", "%s of real time on %.0f rank%s%s%s",
                      podsim_format_seconds(found->wall_seconds).text, found->ranks,
                      podsim_plural(llround(found->ranks)), *cpu.text ? " of " : "", cpu.text);
    return PODSIM_OK;
}

static void add_status_fact(const podsim_view *view, podsim_table *table) {
    const char *kind = podsim_result_kind_name(view->result.kind);
    if (view->result.complete)
        podsim_table_fact(table, "result", "%s, complete", kind);
    else if (view->divergence)
        podsim_table_fact(table, "result", "%s, incomplete: %s", kind, view->divergence);
    else if (view->stopped_by)
        podsim_table_fact(table, "result", "%s, incomplete: stopped by a %s", kind,
                          view->stopped_by);
    else
        podsim_table_fact(table, "result", "%s, incomplete: still running, or stopped early", kind);
}

podsim_status podsim_overview_add_facts(podsim_view *view, bool with_figures, podsim_table *table,
                                        podsim_error *err) {
    const podsim_result *result = &view->result;
    extras found = {0};
    PODSIM_TRY(read_extras(view, &found, err));
    add_status_fact(view, table);
    if (view->op) podsim_table_fact(table, "op", "%s", view->op);
    if (view->machine) add_machine_facts(view, table);
    PODSIM_TRY(add_notes(view, table, err));
    if (result->kind == PODSIM_RESULT_RUN) add_training_facts(view, table);
    if (with_figures && view->step_count > 1)
        podsim_table_fact(table, "", "%s", draw_losses(view).text);
    add_evaluation_facts(&found, table);
    if (view->has_step)
        podsim_step_summary_add_facts(&view->step, with_figures ? PODSIM_BUSIEST_LINKS : 1, table);
    if (found.copies > 0)
        podsim_table_fact(table, "copies", "%.0f between cores, %s in all", found.copies,
                          podsim_format_bytes(found.copied_bytes).text);
    return add_host_fact(view, &found, table, err);
}

static void add_machine_json(const podsim_view *view, json_t *object) {
    const podsim_assignment *assignment = view->machine->assignment;
    json_object_set_new(object, "pod", podsim_machine_pod_json(view->machine));
    json_object_set_new(object, "replicas", json_integer(assignment->replica_count));
    json_object_set_new(object, "cores_per_replica", json_integer(assignment->cores_per_replica));
    json_object_set_new(object, "group_size", json_integer(view->group_sizes.items[0]));
    json_object_set_new(object, "group_sizes",
                        podsim_json_integers(view->group_sizes.items, view->group_sizes.count));
    if (!view->has_step) return;
    json_object_set_new(object, "simulated_seconds",
                        podsim_json_number(podsim_view_simulated_seconds(view)));
    podsim_step_summary_add_json(&view->step, object);
}

static void add_training_json(const podsim_view *view, json_t *object) {
    int64_t steps = view->step_count;
    json_object_set_new(object, "steps", json_integer(steps));
    json_object_set_new(object, "planned_steps", json_integer(view->config->steps));
    if (view->from_path)
        json_object_set_new(object, "from",
                            json_pack("{so sI}", "file", podsim_json_text(view->from_path), "step",
                                      (json_int_t)llround(view->from_step)));
    json_object_set_new(object, "divergence", podsim_json_text(view->divergence));
    json_object_set_new(object, "stopped_by", podsim_json_text(view->stopped_by));
    json_object_set_new(object, "first_loss", podsim_json_number(steps ? view->losses[0] : NAN));
    json_object_set_new(object, "last_loss",
                        podsim_json_number(steps ? view->losses[steps - 1] : NAN));
    json_object_set_new(object, "best_loss",
                        podsim_json_number(podsim_view_loss_bucket(view, 1, 0).low));
}

podsim_status podsim_overview_add_json(podsim_view *view, json_t *object, podsim_error *err) {
    const podsim_result *result = &view->result;
    extras found = {0};
    PODSIM_TRY(read_extras(view, &found, err));
    json_object_set_new(object, "file", podsim_json_text(result->path));
    json_object_set_new(object, "kind", json_string(podsim_result_kind_name(result->kind)));
    json_object_set_new(object, "status", json_string(podsim_result_status_name(result->complete)));
    if (view->op) json_object_set_new(object, "op", podsim_json_text(view->op));
    if (result->kind == PODSIM_RESULT_RUN) add_training_json(view, object);
    for (size_t i = 0; i < PODSIM_COUNT_OF(extra_sources); i++) {
        double value = *extra_at(&found, i);
        if (!isfinite(value)) continue;
        json_object_set_new(object, extra_sources[i].json_key,
                            extra_sources[i].is_count ? json_integer(llround(value))
                                                      : json_real(value));
    }
    if (view->machine)
        add_machine_json(view, object);
    else
        podsim_ranking_add_json(&view->ranking, object);
    return PODSIM_OK;
}
