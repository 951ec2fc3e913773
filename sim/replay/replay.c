#include "sim/replay/replay.h"

#include <inttypes.h>

#include "sim/host/host.h"
#include "sim/replay/snapshot.h"
#include "sim/train/checkpoint.h"
#include "sim/train/progress.h"

/* Far above rounding, since training magnifies a last-bit difference in a sum or a product. */
static const double drift_tolerance = 1e-2;

/* The steps that the result holds. An incomplete run may have diverged in
 * the step after those, so that one may be asked for too. */
static podsim_status read_steps(const podsim_result *result, int64_t last_step, int64_t *out,
                                podsim_error *err) {
    int64_t steps;
    PODSIM_TRY(podsim_h5_read_int(result->file, "/state/step", &steps, err));
    if (steps < 0) return PODSIM_FAIL(err, PODSIM_EIO, "%s: /state/step is negative", result->path);
    if (last_step >= steps + !result->complete)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "there is no step %" PRId64 ": %s holds %" PRId64
                           " steps, which count from 0",
                           last_step, result->path, steps);
    double first = 0;
    PODSIM_TRY(podsim_h5_read_optional(result->file, "/from/step", &first, err));
    if (last_step >= 0 && (double)last_step < first)
        return PODSIM_FAIL(
            err, PODSIM_EINPUT,
            "%s went on from another run at step %.0f; replay that one for step %" PRId64,
            result->path, first, last_step);
    *out = steps;
    return PODSIM_OK;
}

static podsim_status cut_steps(const podsim_config *config, int64_t steps, podsim_config **out,
                               podsim_error *err) {
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, steps);
    PODSIM_TRY(podsim_config_copy(config, out, err));
    return podsim_config_set(*out, "steps", text, "/state/step", err);
}

static podsim_audit_rules choose_rules(const podsim_replay *replay, double tolerance) {
    const podsim_provenance *made_by = &replay->made_by;
    podsim_audit_rules rules = {.tolerance = tolerance,
                                .allows_new_price =
                                    strcmp(made_by->last_release.text, PODSIM_VERSION) != 0};
    if (!isnan(tolerance)) return rules;
    rules.doubts_sums = replay->suspect_sums == PODSIM_SUSPECT_VARIABLES;
    rules.follows_hashes = replay->suspect_sums != PODSIM_SUSPECT_NONE ||
                           podsim_release_is_other(made_by->first_release);
    rules.allows_drift = made_by->cpu != PODSIM_CPU_SAME || rules.follows_hashes;
    rules.tolerance = rules.allows_drift ? drift_tolerance : 0;
    return rules;
}

static podsim_status start_audit(const podsim_run *run, podsim_h5_file *file, double tolerance,
                                 podsim_replay *replay, podsim_error *err) {
    PODSIM_TRY(podsim_provenance_read(file, &replay->made_by, err));
    PODSIM_TRY(podsim_find_suspect_sums(file, &replay->made_by, &run->training,
                                        &replay->suspect_sums, err));
    return podsim_audit_init(&replay->audit, run, file, choose_rules(replay, tolerance), err);
}

/* Stops early once a difference is settled, unless a snapshot is wanted. */
static podsim_status take_steps(podsim_run *run, const podsim_replay_options *options,
                                podsim_audit *audit, podsim_error *err) {
    int64_t steps = options->last_step < 0 ? run->config->steps
                                           : PODSIM_MIN(options->last_step + 1, run->config->steps),
            stop = 0;
    podsim_progress progress =
        podsim_progress_start(run->history.count, steps, podsim_host_seconds());
    podsim_status status = PODSIM_OK;
    while (!stop && run->history.count < steps) {
        stop = podsim_audit_is_settled(audit) && !options->saves;
        podsim_run_extend_curve(run, NULL, NULL);
        PODSIM_CHECK(podsim_run_step(run, &stop, err));
        if (podsim_comm_rank(run->comm) != 0) continue;
        podsim_audit_add_step(audit, run);
        podsim_progress_update(&progress, run->history.count,
                               run->history.steps[run->history.count - 1].loss,
                               podsim_host_seconds());
    }
done:
    podsim_progress_end(&progress);
    return status;
}

/* A run that may have drifted takes on the stored state, to evaluate it and to go on from it. */
static podsim_status audit_end(podsim_run *run, bool complete, podsim_audit *audit,
                               podsim_error *err) {
    podsim_trainer *trainer = run->trainer;
    bool is_root = podsim_comm_rank(run->comm) == 0;
    podsim_status status = is_root ? podsim_audit_add_end(audit, run, err) : PODSIM_OK;
    if (is_root && !status && podsim_audit_may_drift(audit))
        status = podsim_checkpoint_read(&trainer->state, trainer->optimizer, "", audit->file, err);
    PODSIM_TRY(podsim_comm_agree(run->comm, status, err));
    podsim_trainer_begin(trainer);
    (complete ? podsim_run_evaluate : podsim_run_extend_curve)(run, NULL, NULL);
    PODSIM_TRY(podsim_run_check_reads(run, err));
    if (is_root) status = podsim_audit_add_evaluations(audit, run, err);
    return podsim_comm_agree(run->comm, status, err);
}

/* The step after the stored ones, which must diverge again if the file says that it did. */
static void take_next_step(podsim_run *run, bool diverged, podsim_replay *replay) {
    if (!podsim_run_attempt_step(run, &(int64_t){0}, &replay->divergence) && diverged)
        podsim_audit_miss_divergence(&replay->audit, run->latest.index);
}

podsim_status podsim_replay_run(const podsim_result *result, const podsim_config *config,
                                podsim_comm *comm, const podsim_replay_options *options,
                                podsim_replay *replay, podsim_error *err) {
    bool is_root = podsim_comm_rank(comm) == 0;
    podsim_status status;
    podsim_run *run = NULL;
    podsim_config *cut = NULL; /* To the stored steps. */
    *replay = (podsim_replay){0};
    status =
        is_root ? read_steps(result, options->last_step, &replay->stored_steps, err) : PODSIM_OK;
    PODSIM_CHECK(podsim_comm_agree(comm, status, err));
    /* Of a run that is under way, each rank may have opened another commit. */
    bool complete = result->complete, diverged = podsim_h5_has(result->file, "/state/divergence");
    podsim_comm_broadcast(comm, 0, &diverged, sizeof diverged);
    podsim_comm_broadcast(comm, 0, &complete, sizeof complete);
    podsim_comm_broadcast(comm, 0, &replay->stored_steps, sizeof replay->stored_steps);
    PODSIM_CHECK(podsim_comm_agree(comm, cut_steps(config, replay->stored_steps, &cut, err), err));
    podsim_run_options how = {
        .stored = result->file, .keep_tensors = options->saves, .quiet = true};
    PODSIM_CHECK(podsim_run_create(cut, comm, &how, &run, err));
    if (is_root) status = start_audit(run, result->file, options->tolerance, replay, err);
    PODSIM_CHECK(podsim_comm_agree(comm, status, err));

    PODSIM_CHECK(take_steps(run, options, &replay->audit, err));
    replay->steps = run->history.count;
    bool wants_next = options->last_step == replay->stored_steps;
    if (options->saves && !wants_next)
        PODSIM_CHECK(podsim_snapshot_save(run, options->output, err));
    if (replay->steps == replay->stored_steps) {
        PODSIM_CHECK(audit_end(run, complete, &replay->audit, err));
        if (wants_next || (diverged && options->last_step < 0))
            take_next_step(run, diverged, replay);
        PODSIM_CHECK(podsim_run_check_reads(run, err));
    }
    if (options->saves && wants_next) PODSIM_CHECK(podsim_snapshot_save(run, options->output, err));
    podsim_comm_broadcast(comm, 0, &replay->audit.differs, sizeof replay->audit.differs);
done:
    podsim_audit_release(&replay->audit);
    podsim_run_destroy(run);
    podsim_config_destroy(cut);
    return status;
}

const char *podsim_replay_cause(const podsim_replay *replay) {
    const podsim_audit *audit = &replay->audit;
    if (!audit->differs || audit->has_same_update || replay->suspect_sums == PODSIM_SUSPECT_NONE)
        return NULL;
    if (audit->step == 0) return PODSIM_WRONG_SUMS_CAUSE;
    return replay->suspect_sums == PODSIM_SUSPECT_VARIABLES ? PODSIM_DOUBTFUL_SUMS_CAUSE : NULL;
}
