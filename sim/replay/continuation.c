#include "sim/replay/continuation.h"

#include "sim/replay/replay.h"
#include "sim/text/terminal.h"

/* A wrong sum is wrong in every step, so the first usually settles it. If not, all are replayed.
 * *out is the cause on rank 0, or NULL. */
static podsim_status find_wrong_sums(const podsim_result *result, const podsim_config *config,
                                     podsim_comm *comm, const char **out, podsim_error *err) {
    podsim_replay replay;
    const podsim_audit *audit = &replay.audit;
    podsim_replay_options options = {.last_step = 0, .tolerance = NAN};
    PODSIM_TRY(podsim_replay_run(result, config, comm, &options, &replay, err));
    bool is_open = audit->rules.doubts_sums && !audit->has_same_update && !audit->differs;
    podsim_comm_broadcast(comm, 0, &is_open, sizeof is_open);
    options.last_step = -1;
    if (is_open) PODSIM_TRY(podsim_replay_run(result, config, comm, &options, &replay, err));
    *out = podsim_comm_rank(comm) == 0 ? podsim_replay_cause(&replay) : NULL;
    return PODSIM_OK;
}

/* Collective. Fails if rank 0 has a cause. */
static podsim_status refuse_wrong_sums(const podsim_result *result, const char *cause,
                                       podsim_comm *comm, podsim_error *err) {
    podsim_status status =
        cause ? PODSIM_FAIL(err, PODSIM_EINPUT, "%s cannot be continued: %s", result->path, cause)
              : PODSIM_OK;
    return podsim_comm_agree(comm, status, err);
}

podsim_status podsim_replay_check_resumption(const podsim_result *result, const podsim_run *run,
                                             podsim_resumption *out, podsim_error *err) {
    podsim_provenance *made_by = &out->provenance;
    out->file = result->file;
    PODSIM_TRY(
        podsim_comm_agree(run->comm, podsim_provenance_read(result->file, made_by, err), err));
    podsim_suspect_sums suspect;
    podsim_status status =
        podsim_find_suspect_sums(result->file, made_by, &run->training, &suspect, err);
    PODSIM_TRY(podsim_comm_agree(run->comm, status, err));
    podsim_comm_broadcast(run->comm, 0, &suspect, sizeof suspect);
    const char *cause = NULL;
    if (suspect != PODSIM_SUSPECT_NONE && run->history.count > 0)
        PODSIM_TRY(find_wrong_sums(result, run->config, run->comm, &cause, err));
    PODSIM_TRY(refuse_wrong_sums(result, cause, run->comm, err));
    if (podsim_comm_rank(run->comm) == 0 && podsim_release_is_other(made_by->last_release))
        podsim_warn("podsim %s wrote %s; this is %s, which prices all its steps anew and may round "
                    "the next ones differently",
                    made_by->last_release.text, result->path, PODSIM_VERSION);
    return PODSIM_OK;
}

static podsim_status needs_check(const podsim_result *result, bool *out, podsim_error *err) {
    podsim_provenance made_by;
    podsim_suspect_sums suspect;
    int64_t steps;
    PODSIM_TRY(podsim_provenance_read(result->file, &made_by, err));
    PODSIM_TRY(podsim_find_suspect_sums(result->file, &made_by, NULL, &suspect, err));
    PODSIM_TRY(podsim_h5_read_int(result->file, "/state/step", &steps, err));
    *out = suspect != PODSIM_SUSPECT_NONE && steps > 0;
    return PODSIM_OK;
}

podsim_status podsim_replay_check_origin(const podsim_result *result, const podsim_config *config,
                                         podsim_comm *comm, podsim_error *err) {
    bool is_suspect = false;
    podsim_error failure;
    const char *cause = NULL;
    PODSIM_TRY(podsim_comm_agree(comm, needs_check(result, &is_suspect, err), err));
    podsim_comm_broadcast(comm, 0, &is_suspect, sizeof is_suspect);
    if (is_suspect && find_wrong_sums(result, config, comm, &cause, &failure) &&
        podsim_comm_rank(comm) == 0)
        podsim_warn("podsim 1.0.0 may have got the sums of %s wrong, and it cannot be replayed to "
                    "find out: %s",
                    result->path, failure.message);
    return refuse_wrong_sums(result, cause, comm, err);
}
