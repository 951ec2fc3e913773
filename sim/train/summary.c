#include "sim/train/summary.h"

#include "sim/machine/facts.h"
#include "sim/text/terminal.h"
#include "sim/timing/summary.h"
#include "topology/spelling.h"

static int64_t skipped_steps(const podsim_history *history) {
    int64_t skipped = 0;
    for (int64_t step = 0; step < history->count; step++) skipped += history->steps[step].skipped;
    return skipped;
}

void podsim_run_warn(const podsim_run *run) {
    int64_t examples = run->datasets->info.examples;
    if (run->history.count && run->training.workload.examples > examples)
        podsim_warn(
            "a batch of %s is more than the data's %s examples, so every step took them all; "
            "the simulated time is that of the full batch",
            podsim_format_count(run->training.workload.examples).text,
            podsim_format_count(examples).text);
    for (int mode = 0; mode < run->evaluation_count; mode++)
        if (!isfinite(run->evaluations[mode].loss))
            podsim_warn("the loss of the evaluation%s is not finite, so its accuracy means little",
                        mode ? " with batch statistics" : "");
}

static void add_training(const podsim_run *run, podsim_table *table) {
    const podsim_history *history = &run->history;
    const int64_t own_steps = history->count - history->inherited;
    if (history->inherited)
        podsim_table_fact(table, "went on", "after %s step%s of an earlier run",
                          podsim_format_count(history->inherited).text,
                          podsim_plural(history->inherited));
    if (own_steps == 0) return;
    podsim_table_fact(table, "loss", "%.4g to %.4g in %s step%s of %s examples",
                      history->steps[history->inherited].loss,
                      history->steps[history->count - 1].loss, podsim_format_count(own_steps).text,
                      podsim_plural(own_steps),
                      podsim_format_count(
                          PODSIM_MIN(run->training.workload.examples, run->datasets->info.examples))
                          .text);
    if (skipped_steps(history))
        podsim_table_fact(table, "loss scale", "%g, with %s of the steps skipped",
                          run->trainer->state.loss_scale.scale,
                          podsim_format_count(skipped_steps(history)).text);
    if (run->copies.count)
        podsim_table_fact(table, "copies", "%s between cores, %s",
                          podsim_format_count(run->copies.count).text,
                          podsim_format_bytes((double)run->copies.bytes).text);
}

podsim_status podsim_run_print(const podsim_run *run, const char *path, FILE *out,
                               podsim_error *err) {
    podsim_table table = {0};
    podsim_machine_add_facts(run->machine, &table);
    add_training(run, &table);
    for (int mode = 0; mode < run->evaluation_count; mode++)
        podsim_table_fact(&table, mode ? "" : "evaluation", "loss %.4g, accuracy %s %s",
                          run->evaluations[mode].loss,
                          podsim_format_percent(run->evaluations[mode].accuracy).text,
                          mode                     ? "with batch statistics"
                          : run->dataset_count > 1 ? "on the evaluation data"
                                                   : "on the training data");
    podsim_step_summary step = podsim_timeline_summarize(run->timeline);
    podsim_step_summary_add_facts(&step, 1, &table);
    podsim_workload_add_notes(&run->training.workload, &table);
    podsim_table_fact(&table, "result", "%s%s", path, run->evaluation_count ? "" : " (incomplete)");
    return podsim_table_print(&table, out, err);
}

static json_t *evaluation_json(podsim_evaluation evaluation) {
    return json_pack("{so so}", "loss", podsim_json_number(evaluation.loss), "accuracy",
                     podsim_json_number(evaluation.accuracy));
}

podsim_status podsim_run_print_json(const podsim_run *run, const char *path, FILE *out,
                                    podsim_error *err) {
    const podsim_history *history = &run->history;
    json_t *evaluation = run->evaluation_count
                             ? evaluation_json(run->evaluations[PODSIM_MODE_INFERENCE])
                             : json_null();
    if (run->evaluation_count > 1)
        json_object_set_new(evaluation, "batch_statistics",
                            evaluation_json(run->evaluations[PODSIM_MODE_BATCH_STATISTICS]));
    json_t *document = json_pack(
        "{so ss so si sI sI so so}", "output", podsim_json_text(path), "status",
        run->evaluation_count ? "complete" : "incomplete", "pod",
        podsim_machine_pod_json(run->machine), "replicas", run->hosting.replicas, "steps",
        (json_int_t)history->count, "skipped_steps", (json_int_t)skipped_steps(history), "loss",
        podsim_json_number(history->count ? history->steps[history->count - 1].loss : (double)NAN),
        "eval", evaluation);
    podsim_step_summary step = podsim_timeline_summarize(run->timeline);
    podsim_step_summary_add_json(&step, document);
    return podsim_json_print(document, out, err);
}
