/* Taking an output's path for this process. */
#include "sim/result/output_state.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/host/host.h"
#include "sim/text/arena_format.h"

enum {
    PATIENCE_SECONDS = 3,   /* Ranks outlive a killed mpirun by about a second. */
    MAX_SYMBOLIC_LINKS = 40 /* As in Linux. */
};

/* A process id follows, so that no two processes ever write the same partial file. */
#define PARTIAL_SUFFIX ".podsim-partial-"

/* On failure this sets arena->failed and returns an empty string, so callers check only once. */
static char *join(podsim_arena *arena, const char *head, const char *tail) {
    static char nothing[1];
    char *text = podsim_arena_format(arena, "%s%s", head, tail);
    return text ? text : nothing;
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
    output->partial =
        podsim_arena_format(arena, "%s" PARTIAL_SUFFIX "%d", output->target, (int)getpid());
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
