/* The path that a command writes its result to. Once there has been a commit, the path holds a
 * valid file whatever happens to the process, the disk or the power. All calls are local: rank 0
 * makes them, and passes the status to podsim_comm_agree. */
#pragma once

#include "sim/config/resolve.h"
#include "sim/h5/writer.h"
#include "sim/result/result.h"

typedef struct podsim_output podsim_output;

typedef struct {
    const char *path;
    bool force;  /* An existing file is replaced, and is kept as PATH.previous until then. */
    bool resume; /* The file must exist, and commits continue it. Read it after the claim. */
    /* The files that the command reads, none of which may be the output. NULLs are skipped. */
    const char *const *inputs;
    size_t input_count;
} podsim_output_spec;

/* Takes the path for this process alone, or refuses with PODSIM_EINPUT. It leaves an existing file
 * alone until the first commit. Claim before the work starts. *out is NULL on failure. */
podsim_status podsim_output_claim(const podsim_output_spec *spec, podsim_output **out,
                                  podsim_error *err);
void podsim_output_release(podsim_output *output); /* Accepts NULL. */
/* Whether `path` is the claimed one, under any spelling and whether or not it exists yet. */
bool podsim_output_is_at(const podsim_output *output, const char *path);

typedef struct {
    podsim_result_kind kind;
    bool complete;
    const podsim_config *config;
    const podsim_derived_settings *derived; /* Or NULL. */
    int ranks;
    podsim_h5_content_fn *content; /* Called exactly once a commit, even on a full disk. */
    void *context;
    /* The file that is being continued, or NULL. Its wall time counts too. What it has and the
     * commit lacks is the user's, and is kept, but for the paths that are `outdated`. */
    podsim_h5_file *earlier;
    podsim_names outdated;
} podsim_commit;

/* Replaces the file, atomically and durably, by one with the root attributes, the common facts
 * /host/{wall_seconds,ranks,name,cpu,podsim_version,hdf5_version}, and all that `content` writes.
 * On failure the last commit stands. */
podsim_status podsim_output_commit(podsim_output *output, const podsim_commit *commit,
                                   podsim_error *err);
/* The same for a result that is not HDF5, such as a page or a table. */
typedef podsim_status podsim_text_content_fn(FILE *stream, void *context, podsim_error *err);
podsim_status podsim_output_commit_text(podsim_output *output, podsim_text_content_fn *content,
                                        void *context, podsim_error *err);

/* What the last commit took, and so about what to leave before a time limit. */
double podsim_output_commit_seconds(const podsim_output *output);
/* Whether to commit again now, given the interval that is wanted. Cheap enough for every step. */
bool podsim_output_commit_due(const podsim_output *output, double wanted_seconds);
/* The rule behind it: the wait after a commit that took so long. It is what is wanted, or whatever
 * more keeps commits well under 5% of the run. */
double podsim_output_interval_seconds(double wanted_seconds, double commit_seconds);
