#include "sim/replay/replay.h"

#include <inttypes.h>

#include "sim/host/host.h"
#include "sim/replay/snapshot.h"
#include "sim/train/progress.h"

/* Far above rounding, since training magnifies a last-bit difference in the matrix products. */
static const double other_cpu_tolerance = 1e-2;

/* Cuts the config down to the steps that the result holds. */
static podsim_status read_steps(const podsim_result *result, podsim_config *config,
                                int64_t last_step, podsim_error *err) {
    int64_t steps;
    PODSIM_TRY(podsim_h5_read_int(result->file, "/state/step", &steps, err));
    if (steps < 0) return PODSIM_FAIL(err, PODSIM_EIO, "%s: /state/step is negative", result->path);
    if (last_step >= steps)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "--step %" PRId64 ": %s holds %" PRId64 " steps, which count from 0",
                           last_step, result->path, steps);
    config->steps = steps;
    return PODSIM_OK;
}

static podsim_status start_audit(const podsim_run *run, podsim_h5_file *file, double tolerance,
                                 podsim_replay *replay, podsim_error *err) {
    podsim_past past;
    PODSIM_TRY(podsim_past_read(file, &past, err));
    replay->cpu = past.cpu;
    if (isnan(tolerance)) tolerance = past.cpu == PODSIM_CPU_SAME ? 0 : other_cpu_tolerance;
    return podsim_audit_init(&replay->audit, run, file, tolerance, err);
}

/* Stops early once a difference is settled, unless a snapshot is wanted. */
static podsim_status take_steps(podsim_run *run, const podsim_replay_options *options,
                                podsim_audit *audit, podsim_error *err) {
    int64_t steps = options->last_step < 0 ? run->config->steps : options->last_step + 1, stop = 0;
    podsim_progress progress = podsim_progress_start(0, steps, podsim_host_seconds());
    podsim_status status = PODSIM_OK;
    while (!stop && run->history.count < steps) {
        stop = podsim_audit_is_settled(audit) && !options->saves;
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

podsim_status podsim_replay_run(const podsim_result *result, podsim_config *config,
                                podsim_comm *comm, const podsim_replay_options *options,
                                podsim_replay *replay, podsim_error *err) {
    bool is_root = podsim_comm_rank(comm) == 0;
    podsim_status status;
    podsim_run *run = NULL;
    *replay = (podsim_replay){0};
    status = is_root ? read_steps(result, config, options->last_step, err) : PODSIM_OK;
    PODSIM_CHECK(podsim_comm_agree(comm, status, err));
    /* Of a run that is under way, each rank may have opened another commit. */
    bool complete = result->complete;
    podsim_comm_broadcast(comm, 0, &complete, sizeof complete);
    podsim_comm_broadcast(comm, 0, &config->steps, sizeof config->steps);
    podsim_run_options how = {
        .stored = result->file, .keep_tensors = options->saves, .quiet = true};
    PODSIM_CHECK(podsim_run_create(config, comm, &how, &run, err));
    if (is_root) status = start_audit(run, result->file, options->tolerance, replay, err);
    PODSIM_CHECK(podsim_comm_agree(comm, status, err));

    PODSIM_CHECK(take_steps(run, options, &replay->audit, err));
    replay->steps = run->history.count;
    replay->stored_steps = config->steps;
    if (options->saves) PODSIM_CHECK(podsim_snapshot_save(run, options->output, err));
    if (replay->steps == replay->stored_steps) {
        if (complete) podsim_run_evaluate(run, NULL, NULL);
        if (is_root) status = podsim_audit_add_end(&replay->audit, run, err);
        status = podsim_comm_agree(comm, status, err);
    }
    podsim_comm_broadcast(comm, 0, &replay->audit.differs, sizeof replay->audit.differs);
done:
    podsim_audit_release(&replay->audit);
    podsim_run_destroy(run);
    return status;
}
