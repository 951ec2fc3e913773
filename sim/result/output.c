/* HDF5 has no journal, so a commit writes a whole new file beside the output, syncs it, renames it
 * over the output and syncs the folder. */
#include "sim/result/output.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/host/host.h"
#include "sim/result/host.h"
#include "sim/result/lock.h"

enum {
    WORK_PER_COMMIT = 30,   /* Commits then take 3%, which leaves room for the next to be larger. */
    PATIENCE_SECONDS = 3,   /* Ranks outlive a killed mpirun by about a second. */
    MAX_SYMBOLIC_LINKS = 40 /* As in Linux. */
};

/* A process id follows, so that no two processes ever write the same partial file. */
#define PARTIAL_SUFFIX ".podsim-partial-"

struct podsim_output {
    podsim_arena arena;
    const char *shown;  /* As the user gave it. */
    const char *target; /* With symbolic links followed, so that a commit does not replace them. */
    const char *folder, *partial, *previous, *lock_path;
    podsim_lock lock;
    bool must_keep_old; /* The target is still the file that --force replaces. */
    bool owns_previous; /* PATH.previous, if there is one, goes when the result is complete. */
    double claimed_at, committed_at, commit_seconds;
};

/* On failure this sets arena->failed and returns an empty string, so callers check only once. */
static char *join(podsim_arena *arena, const char *head, const char *tail) {
    static char nothing[1];
    size_t bytes = strlen(head) + strlen(tail) + 1;
    char *text = PODSIM_NEW(arena, char, (int64_t)bytes);
    if (!text) return nothing;
    snprintf(text, bytes, "%s%s", head, tail);
    return text;
}

static const char *folder_of(podsim_arena *arena, const char *path) {
    return join(arena, dirname(join(arena, path, "")), "/");
}

/* Unlike realpath, this follows a link to a file that does not exist yet. */
static const char *follow_links(podsim_arena *arena, const char *path) {
    for (int depth = 0; depth < MAX_SYMBOLIC_LINKS; depth++) {
        char next[PATH_MAX] = "";
        if (readlink(path, next, sizeof next - 1) < 0) break;
        path = join(arena, next[0] == '/' ? "" : folder_of(arena, path), next);
    }
    return path;
}

static podsim_status name_files(podsim_output *output, const char *path, podsim_error *err) {
    if (!*path) return PODSIM_FAIL(err, PODSIM_EINPUT, "the output's name is empty");
    podsim_arena *arena = &output->arena;
    output->shown = join(arena, path, "");
    output->target = follow_links(arena, output->shown);
    output->folder = folder_of(arena, output->target);
    char suffix[sizeof PARTIAL_SUFFIX + 16];
    snprintf(suffix, sizeof suffix, PARTIAL_SUFFIX "%d", (int)getpid());
    output->partial = join(arena, output->target, suffix);
    output->lock_path = join(arena, output->target, ".podsim-lock");
    output->previous = join(arena, output->target, ".previous");
    return arena->failed ? PODSIM_OUT_OF_MEMORY(err) : PODSIM_OK;
}

static bool same_file(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static podsim_status check_inputs(const podsim_output *output, const podsim_output_spec *spec,
                                  podsim_error *err) {
    for (size_t i = 0; i < spec->input_count; i++) {
        const char *input = spec->inputs[i];
        if (input && same_file(input, output->target))
            return PODSIM_FAIL(err, PODSIM_EINPUT,
                               "the output %s is also an input (%s); choose another output",
                               output->shown, input);
        if (input && (spec->force || spec->resume) && same_file(input, output->previous))
            return PODSIM_FAIL(err, PODSIM_EINPUT,
                               "the input %s would be lost in replacing %s; rename it first", input,
                               output->shown);
    }
    return PODSIM_OK;
}

/* The target must be an ordinary file that may be written, or not exist. */
static podsim_status check_target(const podsim_output *output, podsim_error *err) {
    struct stat facts;
    bool exists = stat(output->shown, &facts) == 0;
    if (exists && !S_ISREG(facts.st_mode))
        return PODSIM_FAIL(err, PODSIM_EINPUT, "the output %s is %s; name an ordinary file",
                           output->shown,
                           S_ISDIR(facts.st_mode) ? "a folder" : "a pipe or a device");
    if (exists ? access(output->target, W_OK) != 0 : errno != ENOENT)
        return PODSIM_FAIL(err, PODSIM_EINPUT, "%s: cannot write: %s", output->shown,
                           strerror(errno));
    return PODSIM_OK;
}

static bool is_unfinished_result(const char *path) {
    podsim_result result;
    podsim_error ignored;
    bool unfinished = podsim_result_open(path, &result, &ignored) == PODSIM_OK && !result.complete;
    podsim_result_close(&result);
    return unfinished;
}

/* Comes after the lock, since until then another process may make the file. */
static podsim_status settle_old_file(podsim_output *output, const podsim_output_spec *spec,
                                     podsim_error *err) {
    bool exists = access(output->target, F_OK) == 0;
    if (spec->resume && !exists)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "%s does not exist, so there is nothing to resume; leave out --resume",
                           output->shown);
    if (!exists) return PODSIM_OK;
    bool unfinished = is_unfinished_result(output->target);
    /* If a forced run was killed, keep the file that it set aside, not its unfinished result. */
    output->owns_previous = unfinished && access(output->previous, F_OK) == 0;
    if (spec->resume) return PODSIM_OK;
    if (!spec->force)
        return PODSIM_FAIL(err, PODSIM_EINPUT, "%s exists; %sreplace it with --force",
                           output->shown, unfinished ? "continue it with --resume, or " : "");
    output->must_keep_old = !output->owns_previous;
    return PODSIM_OK;
}

/* Removes the partial files that killed processes left beside the target. */
static void remove_stale_partials(const podsim_output *output) {
    const char *slash = strrchr(output->partial, '/'), *own = slash ? slash + 1 : output->partial;
    size_t stem_length = (size_t)(strrchr(own, '-') + 1 - own);
    DIR *folder = opendir(output->folder);
    if (!folder) return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strncmp(entry->d_name, own, stem_length) == 0)
            unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
}

static podsim_status claim(podsim_output *output, const podsim_output_spec *spec,
                           podsim_error *err) {
    PODSIM_TRY(name_files(output, spec->path, err));
    PODSIM_TRY(check_inputs(output, spec, err));
    PODSIM_TRY(check_target(output, err));
    double patience_seconds = spec->force || spec->resume ? PATIENCE_SECONDS : 0;
    PODSIM_TRY(
        podsim_lock_take(&output->lock, output->lock_path, output->shown, patience_seconds, err));
    remove_stale_partials(output);
    podsim_status status = settle_old_file(output, spec, err);
    if (status) podsim_lock_drop(&output->lock);
    return status;
}

podsim_status podsim_output_claim(const podsim_output_spec *spec, podsim_output **out,
                                  podsim_error *err) {
    signal(SIGXFSZ, SIG_IGN); /* A limit on file sizes then fails a write, as a full disk does. */
    *out = NULL;
    podsim_arena arena = {0};
    podsim_output *output = PODSIM_NEW(&arena, podsim_output, 1);
    if (!output) return PODSIM_OUT_OF_MEMORY(err);
    output->arena = arena;
    output->claimed_at = output->committed_at = podsim_host_seconds();
    podsim_status status = claim(output, spec, err);
    if (status)
        podsim_arena_release(output->arena);
    else
        *out = output;
    return status;
}

void podsim_output_release(podsim_output *output) {
    if (!output) return;
    podsim_lock_drop(&output->lock);
    podsim_arena_release(output->arena);
}

/* The lock file exists even when the target does not. */
bool podsim_output_is_at(const podsim_output *output, const char *path) {
    podsim_output other = {0};
    podsim_error ignored;
    bool same =
        !name_files(&other, path, &ignored) && same_file(other.lock_path, output->lock_path);
    podsim_arena_release(other.arena);
    return same;
}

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
    podsim_result_write_attributes(writer, commit->kind, commit->complete, commit->config);
    PODSIM_TRY(commit->content(writer, commit->context, err));
    double elapsed_seconds = podsim_host_seconds() - job->output->claimed_at;
    podsim_host_write(writer, commit->ranks, commit->earlier_wall_seconds + elapsed_seconds);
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
