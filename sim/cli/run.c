#include <limits.h>
#include <unistd.h>

#include "sim/cli/claim.h"
#include "sim/cli/ending.h"
#include "sim/cli/from.h"
#include "sim/cli/moved_data.h"
#include "sim/host/host.h"
#include "sim/replay/continuation.h"
#include "sim/result/settings.h"
#include "sim/text/affix.h"
#include "sim/train/stored.h"
#include "sim/train/summary.h"

typedef struct {
    podsim_call *call;
    const char *config_path, *from_path, *path;
    char default_path[PATH_MAX];
    bool is_root, resume;
    podsim_output *output;
    podsim_result stored, from;
    podsim_resumption resumed;
    podsim_run *run;
} job;

/* The configuration's name with .h5, in this folder, numbered if that is taken. */
static void choose_default_path(job *j) {
    const char *name = j->config_path ? basename(j->config_path)
                       : j->from_path ? basename(j->from_path)
                                      : "example";
    int length = podsim_path_stem_length(name);
    bool takes_any = j->resume || podsim_call_option(j->call, "force");
    snprintf(j->default_path, sizeof j->default_path, "%.*s.h5", length, name);
    for (int number = 2; !takes_any && access(j->default_path, F_OK) == 0; number++)
        snprintf(j->default_path, sizeof j->default_path, "%.*s-%d.h5", length, name, number);
    j->path = j->default_path;
}

static podsim_status open_stored(job *j, podsim_error *err) {
    podsim_call *call = j->call;
    PODSIM_TRY(podsim_stored_run_open(j->path, call->comm, &j->stored, err));
    if (!j->config_path)
        PODSIM_TRY(podsim_call_configure_text(call, j->path, j->stored.config, err));
    return podsim_host_agree(
        call->comm, podsim_stored_run_check(&j->stored, call->config, !j->config_path, err), err);
}

/* Collective. The other commands take a result as their operand, so people give one here too. */
static podsim_status configure_from_file(const job *j, podsim_error *err) {
    const char *path = j->config_path;
    podsim_status status = PODSIM_OK;
    if (j->is_root && podsim_h5_is_hdf5(path))
        status = PODSIM_FAIL(err, PODSIM_EINPUT,
                             "%s is an HDF5 file, not a configuration; continue a run with "
                             "--resume -o %s, or train on data with --set data.file=%s",
                             path, path, path);
    PODSIM_TRY(podsim_comm_agree(j->call->comm, status, err));
    return podsim_call_configure(j->call, path, err);
}

/* The earlier run's settings, to replay it. Destroy *out whatever this returns. */
static podsim_status configure_origin(const job *j, podsim_config **out, podsim_error *err) {
    PODSIM_TRY(podsim_result_read_config(&j->from, out, err));
    PODSIM_TRY(podsim_moved_data_follow(*out, j->call->config, err));
    return podsim_config_resolve(*out, err);
}

static podsim_status open_origin(job *j, podsim_error *err) {
    podsim_call *call = j->call;
    PODSIM_TRY(podsim_stored_run_open(j->from_path, call->comm, &j->from, err));
    if (!j->config_path)
        PODSIM_TRY(podsim_call_configure_text(call, j->from_path, j->from.config, err));
    PODSIM_TRY(podsim_host_agree(
        call->comm,
        podsim_from_adjust_settings(&j->from, call->config, !j->config_path, j->is_root, err),
        err));
    podsim_config *before;
    podsim_status status = podsim_host_agree(call->comm, configure_origin(j, &before, err), err);
    if (!status) status = podsim_replay_check_origin(&j->from, before, call->comm, err);
    podsim_config_destroy(before);
    return status;
}

static podsim_status prepare(job *j, podsim_error *err) {
    podsim_call *call = j->call;
    if (j->resume && podsim_call_option(call, "force"))
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "--resume continues the output and --force replaces it; give only one");
    if (j->resume && j->from_path)
        return PODSIM_FAIL(
            err, PODSIM_EINPUT,
            "--resume continues the output and --from starts a new one; give only one");
    if (j->config_path)
        PODSIM_TRY(configure_from_file(j, err));
    else if (!j->resume && !j->from_path)
        PODSIM_TRY(podsim_call_configure_example(call, err));
    if (j->from_path) PODSIM_TRY(open_origin(j, err));
    PODSIM_TRY(podsim_call_claim_result(call, j->path, &j->output, err));
    PODSIM_TRY(j->resume
                   ? open_stored(j, err)
                   : podsim_host_agree(call->comm, podsim_config_resolve(call->config, err), err));

    podsim_run_options options = {
        .stored = j->stored.file, .from = j->from_path ? &j->from : NULL, .resume = j->resume};
    podsim_status status = podsim_run_create(call->config, call->comm, &options, &j->run, err);
    if (status == PODSIM_EFAILED) status = err->status = PODSIM_EINPUT; /* The data has changed. */
    if (status || !j->resume) return status;
    return podsim_replay_check_resumption(&j->stored, j->run, &j->resumed, err);
}

/* On rank 0. */
static podsim_status report(const job *j, podsim_ending ending, podsim_error *err) {
    podsim_run_warn(j->run);
    PODSIM_TRY(
        (j->call->json ? podsim_run_print_json : podsim_run_print)(j->run, j->path, stdout, err));
    char advice[sizeof err->message / 2];
    snprintf(advice, sizeof advice,
             "after step %s of %s; `podsim run --resume -o %.256s` goes on from there",
             podsim_format_count(j->run->history.count).text,
             podsim_format_count(j->run->config->steps).text, j->path);
    return podsim_ending_report(ending, advice, err);
}

static podsim_status run(podsim_call *call, podsim_error *err) {
    podsim_status status;
    podsim_ending ending;
    job j = {.call = call,
             .config_path = call->operands[0],
             .from_path = podsim_call_option(call, "from"),
             .path = podsim_call_option(call, "output"),
             .is_root = podsim_comm_rank(call->comm) == 0,
             .resume = podsim_call_option(call, "resume") != NULL};
    if (!j.path) choose_default_path(&j);
    PODSIM_CHECK(prepare(&j, err));
    if (!j.is_root) podsim_result_close(&j.stored);
    podsim_loop_catch_signals();
    PODSIM_CHECK(
        podsim_loop_run(j.run, j.output, &j.resumed, call->start_seconds, NULL, &ending, err));
    status = podsim_comm_agree(call->comm, j.is_root ? report(&j, ending, err) : PODSIM_OK, err);
done:
    podsim_run_destroy(j.run);
    podsim_result_close(&j.stored);
    podsim_result_close(&j.from);
    podsim_output_release(j.output);
    return status;
}

static const podsim_option options[] = {
    {.name = "output",
     .letter = 'o',
     .metavar = "FILE",
     .help = "The result. By default CONFIG's name with .h5, numbered if that is taken."},
    {.name = "force",
     .help =
         "Replace the output if it exists. It is kept as FILE.previous until the run is complete."},
    {.name = "resume",
     .help = "Continue from the output, on any number of ranks. CONFIG may be left out."},
    {.name = "from",
     .metavar = "RESULT",
     .help =
         "Continue from that run's state, in a new output. Any setting may change, if the model "
         "keeps its variables. CONFIG may be left out. --steps counts the earlier steps too."},
    {0}};

const podsim_command podsim_run_command = {
    .name = "run",
    .summary = "Train a model on the simulated pod",
    .operands = "[CONFIG]",
    .description =
        "Every replica computes its own gradients, and the collectives follow their plans "
        "with real data, so the result has the same bits alone or on any number of MPI "
        "ranks. The output is valid from the start, and is brought up to date every few "
        "seconds. Without CONFIG it trains a built-in example.",
    .example = "podsim run --slice v3-32 --group-size 4 -o out.h5\n"
               "mpirun -np 8 podsim run configs/fashion_mnist.yaml -o fashion.h5\n"
               "podsim run --resume -o out.h5 --steps 500\n"
               "podsim run --from out.h5 -o lost.h5 --steps 600 --failed-chip 1,1,0 --group-size 2",
    .options = options,
    .settings =
        "pod chip assignment mesh collectives precision device_policy model steps seed output",
    .is_distributed = true,
    .run = run};
