#include "sim/sweep/outcome.h"

#include "sim/predict/prediction.h"
#include "sim/timing/summary.h"
#include "sim/train/train.h"

podsim_outcome podsim_outcome_of_error(const podsim_error *err) {
    podsim_outcome outcome = {.is_feasible = false};
    snprintf(outcome.text, sizeof outcome.text, "%.*s", (int)sizeof outcome.text - 1, err->message);
    return outcome;
}

static podsim_status measure_hops(const podsim_assignment *assignment,
                                  const podsim_collective_work *work, int32_t *hops,
                                  podsim_error *err) {
    podsim_packing packing;
    PODSIM_TRY(podsim_assignment_measure(
        assignment, work->scope == PODSIM_OVER_GROUP ? work->group_size : 1, &packing, err));
    *hops = work->scope == PODSIM_OVER_REPLICAS ? packing.ring_hops_max : packing.group_diameter;
    return PODSIM_OK;
}

static podsim_status describe_part(const podsim_timeline *timeline, const podsim_step_part *part,
                                   podsim_outcome_part *out, podsim_error *err) {
    *out = (podsim_outcome_part){.seconds = part->seconds,
                                 .bandwidth_seconds = part->bandwidth_seconds,
                                 .culprit = podsim_timeline_culprit(timeline, part)};
    const podsim_span *span = part->largest;
    if (!span || !span->plan) return PODSIM_OK;

    out->bytes = (double)span->work.repeat * span->work.collective.bytes;
    out->bytes_per_s = out->bytes / span->bandwidth_seconds;
    out->group_size = span->plan->groups.size;
    snprintf(out->algorithm, sizeof out->algorithm, "%s", span->plan->algorithm);
    return measure_hops(timeline->machine->assignment, &span->work.collective, &out->hops, err);
}

static podsim_status describe(const podsim_timeline *timeline, podsim_outcome *out,
                              podsim_error *err) {
    if (!podsim_step_fits(&timeline->totals))
        return PODSIM_FAIL(err, PODSIM_EINPUT, "%s of HBM",
                           podsim_step_describe_memory(&timeline->totals).text);
    out->totals = timeline->totals;
    out->chips = timeline->machine->pod->chip_count;
    out->replicas = timeline->machine->assignment->replica_count;
    out->cores = out->replicas * timeline->machine->assignment->cores_per_replica;
    snprintf(out->text, sizeof out->text, "%s", podsim_timeline_limit(timeline).text);

    podsim_step_part parts[PODSIM_PARTS];
    podsim_timeline_split(timeline, parts);
    for (int i = 0; i < PODSIM_PARTS; i++)
        PODSIM_TRY(describe_part(timeline, &parts[i], &out->parts[i], err));
    return PODSIM_OK;
}

podsim_outcome podsim_outcome_evaluate(podsim_config *config, bool train) {
    podsim_outcome outcome = {.is_feasible = true};
    podsim_prediction prediction;
    podsim_error err;
    podsim_status status = podsim_prediction_make(config, &prediction, &err);
    if (!status) status = describe(prediction.timeline, &outcome, &err);
    podsim_prediction_release(&prediction);
    if (!status && train) status = podsim_train(config, &outcome.loss, &outcome.accuracy, &err);
    return status ? podsim_outcome_of_error(&err) : outcome;
}
