/* Feeds a run's trainer: a step of training, or a pass over the evaluation data. */
#include <inttypes.h>

#include "replica/training/divergence.h"
#include "sim/train/run.h"
#include "sim/train/schedule.h"

typedef struct {
    podsim_dataset *dataset;
    podsim_dtype carrier;
    podsim_examples examples;
    bool augments;
} feeder;

static void feed(void *context, podsim_range rows, void *x, void *labels) {
    const feeder *from = context;
    podsim_examples share = podsim_examples_slice(from->examples, rows);
    podsim_dataset_gather_features(from->dataset, share, from->augments, from->carrier, x);
    podsim_dataset_gather_labels(from->dataset, share, from->carrier, labels);
}

/* Collective. Readies the examples of the replicas that this rank has a part in. */
static podsim_status fetch(const podsim_run *run, const feeder *from) {
    const podsim_hosting *hosting = &run->hosting;
    podsim_range rows = {0, 0};
    if (hosting->count > 0) {
        int32_t last = podsim_hosting_replica(hosting, hosting->count - 1);
        int32_t first = podsim_hosting_replica(hosting, 0);
        rows.begin = podsim_share(from->examples.count, hosting->replicas, first).begin;
        rows.end = podsim_share(from->examples.count, hosting->replicas, last).end;
    }
    return podsim_dataset_fetch(from->dataset, run->comm,
                                podsim_examples_slice(from->examples, rows));
}

podsim_status podsim_run_check_reads(const podsim_run *run, podsim_error *err) {
    for (int use = 0; use < run->dataset_count; use++) {
        if (!run->datasets[use].failure.status) continue;
        *err = run->datasets[use].failure;
        return err->status;
    }
    return PODSIM_OK;
}

podsim_status podsim_run_attempt_step(podsim_run *run, int64_t *signal, podsim_error *err) {
    feeder from = {
        run->datasets, run->training.model->frame.carrier,
        podsim_data_order_batch(&run->order, run->position, run->training.workload.examples), true};
    if (fetch(run, &from)) return podsim_run_check_reads(run, err);
    double learning_rate = podsim_learning_rate(&run->config->optimizer, run->history.count);
    podsim_step_outcome outcome = podsim_trainer_step(
        run->trainer, &(podsim_batch){from.examples.count, feed, &from, run->position},
        learning_rate, *signal);
    *signal = outcome.signal;
    run->latest.index = run->history.count;
    run->latest.examples = from.examples.count;
    run->latest.record = (podsim_step_record){outcome.loss, learning_rate, outcome.loss_scale,
                                              outcome.verdict == PODSIM_STEP_SKIPPED};
    if (outcome.verdict != PODSIM_STEP_DIVERGED) return PODSIM_OK;
    podsim_trainer_explain_divergence(run->trainer, err);
    return podsim_error_prefix(err, "training diverged at step %" PRId64 ": ", run->latest.index);
}

podsim_status podsim_run_step(podsim_run *run, int64_t *signal, podsim_error *err) {
    PODSIM_TRY(podsim_run_attempt_step(run, signal, err));
    run->position += run->latest.examples;
    run->copies.count += run->trainer->outcome.copies.count;
    run->copies.bytes = podsim_size_add(run->copies.bytes, run->trainer->outcome.copies.bytes);
    podsim_history_add(&run->history, run->trainer, run->latest.record);
    return PODSIM_OK;
}

static int64_t evaluate(podsim_run *run, podsim_mode mode, podsim_poll_fn *poll, void *context) {
    const podsim_model *model = run->training.model;
    feeder from = {&run->datasets[run->dataset_count - 1], model->frame.carrier, {0}, false};
    podsim_score total = {0};
    int64_t examples = from.dataset->info.examples;
    for (int64_t position = 0; position < examples; position += from.examples.count) {
        int64_t answer = poll ? poll(context) : 0;
        if (poll) podsim_comm_max(run->comm, &answer, 1);
        if (answer) return answer;
        from.examples = podsim_data_order_batch(&run->evaluation_order, position,
                                                run->training.workload.examples);
        if (fetch(run, &from)) return PODSIM_ENDED_BY_FAILURE;
        podsim_score score = podsim_trainer_score(
            run->trainer, &(podsim_batch){from.examples.count, feed, &from, position}, mode);
        total.loss += score.loss;
        total.correct += score.correct;
    }
    double terms = (double)examples * (double)podsim_model_loss_terms(model);
    run->evaluations[mode] = (podsim_evaluation){total.loss / terms, total.correct / terms};
    return 0;
}

int64_t podsim_run_extend_curve(podsim_run *run, podsim_poll_fn *poll, void *context) {
    int64_t step = run->history.count, every = run->config->eval.every;
    if (every < 1 || step % every || step == run->curve_step) return 0;
    int64_t answer = evaluate(run, PODSIM_MODE_INFERENCE, poll, context);
    if (answer) return answer;
    run->curve_step = step;
    if (podsim_comm_rank(run->comm) == 0)
        PODSIM_APPEND(&run->curve,
                      (podsim_curve_point){step, run->evaluations[PODSIM_MODE_INFERENCE]});
    return 0;
}

int64_t podsim_run_evaluate(podsim_run *run, podsim_poll_fn *poll, void *context) {
    bool is_new_point = run->curve_step != run->history.count;
    int64_t answer = podsim_run_extend_curve(run, poll, context);
    is_new_point &= run->curve_step == run->history.count;
    int count = 1 + run->config->eval.batch_statistics;
    /* A new point of the curve was the evaluation in inference mode. */
    for (int mode = is_new_point ? PODSIM_MODE_BATCH_STATISTICS : PODSIM_MODE_INFERENCE;
         !answer && mode < count; mode++)
        answer = evaluate(run, (podsim_mode)mode, poll, context);
    if (!answer) run->evaluation_count = count;
    return answer;
}
