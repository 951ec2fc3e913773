/* HDF5 has no journal, so a commit writes a whole new file beside the output, syncs it, renames it
 * over the output and syncs the folder. */
#include "sim/result/output_state.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/result/host.h"

enum { WORK_PER_COMMIT = 30 }; /* Commits then take 3%, which leaves room for a larger one. */

static podsim_status fail_to_write(const podsim_output *output, podsim_error *err) {
    return PODSIM_FAIL(err, PODSIM_EIO, "%s: cannot write: %s", output->shown, strerror(errno));
}

/* A hard link leaves no moment at which the target is missing, but some file systems have none. */
static podsim_status keep_old_file(podsim_output *output, podsim_error *err) {
    unlink(output->previous);
    if (link(output->target, output->previous) && rename(output->target, output->previous) &&
        errno != ENOENT)
        return fail_to_write(output, err);
    output->owns_previous = true;
    return PODSIM_OK;
}

/* Some file systems cannot sync a folder, and there nothing more can be done. */
static void sync_folder(const char *folder) {
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) return;
    fsync(descriptor);
    close(descriptor);
}

static podsim_status replace_target(podsim_output *output, bool complete, podsim_error *err) {
    struct stat old;
    if (stat(output->target, &old) == 0) chmod(output->partial, old.st_mode & ACCESSPERMS);
    if (output->must_keep_old && !complete) PODSIM_TRY(keep_old_file(output, err));
    output->must_keep_old = false;
    if (rename(output->partial, output->target)) return fail_to_write(output, err);
    sync_folder(output->folder);
    if (complete && output->owns_previous) unlink(output->previous);
    return PODSIM_OK;
}

/* Takes the status of writing the partial file. */
static podsim_status finish_commit(podsim_output *output, podsim_status status, bool complete,
                                   podsim_error *err) {
    if (!status) status = replace_target(output, complete, err);
    if (status) unlink(output->partial);
    return status;
}

typedef struct {
    const podsim_output *output;
    const podsim_commit *commit;
} commit_job;

static podsim_status write_result(podsim_h5_writer *writer, void *context, podsim_error *err) {
    const commit_job *job = context;
    const podsim_commit *commit = job->commit;
    char *yaml;
    if (podsim_config_write_stored(commit->config, commit->derived, &yaml, err))
        podsim_h5_writer_out_of_memory(writer); /* The content still runs: ranks may wait for it. */
    else
        podsim_result_write_attributes(writer, commit->kind, commit->complete, yaml);
    free(yaml);
    PODSIM_TRY(commit->content(writer, commit->context, err));
    double earlier_seconds = 0, elapsed_seconds = podsim_host_seconds() - job->output->claimed_at;
    if (commit->earlier)
        PODSIM_TRY(
            podsim_h5_read_optional(commit->earlier, "/host/wall_seconds", &earlier_seconds, err));
    podsim_host_write(writer, commit->ranks, earlier_seconds + elapsed_seconds);
    if (commit->earlier) podsim_h5_keep(writer, commit->earlier, commit->outdated);
    return PODSIM_OK;
}

podsim_status podsim_output_commit(podsim_output *output, const podsim_commit *commit,
                                   podsim_error *err) {
    double started_at = podsim_host_seconds();
    commit_job job = {output, commit};
    podsim_status status =
        podsim_h5_write_file(output->partial, output->shown, write_result, &job, err);
    status = finish_commit(output, status, commit->complete, err);
    output->committed_at = podsim_host_seconds();
    output->commit_seconds = output->committed_at - started_at;
    return status;
}

podsim_status podsim_output_commit_text(podsim_output *output, podsim_text_content_fn *content,
                                        void *context, podsim_error *err) {
    FILE *stream = fopen(output->partial, "wxe");
    if (!stream) return fail_to_write(output, err);
    podsim_status status = content(stream, context, err);
    if (!status && (fflush(stream) || ferror(stream) || fsync(fileno(stream))))
        status = fail_to_write(output, err);
    if (fclose(stream) && !status) status = fail_to_write(output, err);
    return finish_commit(output, status, true, err);
}

double podsim_output_commit_seconds(const podsim_output *output) {
    return output->commit_seconds;
}

double podsim_output_interval_seconds(double wanted_seconds, double commit_seconds) {
    return PODSIM_MAX(wanted_seconds, WORK_PER_COMMIT * commit_seconds);
}

bool podsim_output_commit_due(const podsim_output *output, double wanted_seconds) {
    return podsim_host_seconds() - output->committed_at >=
           podsim_output_interval_seconds(wanted_seconds, output->commit_seconds);
}
