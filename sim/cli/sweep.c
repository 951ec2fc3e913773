#include "sim/sweep/sweep.h"

#include <errno.h>
#include <sys/stat.h>

#include <podsim/internal/text.h>

#include "sim/cli/ending.h"
#include "sim/cli/hlo_source.h"
#include "sim/cli/source.h"
#include "sim/cli/sweep_output.h"
#include "sim/host/host.h"
#include "sim/predict/prediction.h"
#include "sim/sweep/scores.h"

typedef struct {
    podsim_call *call;
    podsim_result source; /* If the operand is a result. */
    podsim_sweep_output output;
    podsim_sweep_spec spec;
    int64_t top;
} job;

static podsim_status make_grid(job *j, podsim_error *err) {
    const podsim_call *call = j->call;
    if (j->spec.train && podsim_config_has_workload(call->config))
        return PODSIM_FAIL(
            err, PODSIM_EINPUT,
            "--train needs a model with layers; a workload has no values to compute");
    podsim_sweep_grid *grid;
    PODSIM_TRY(podsim_sweep_grid_start(call->config, &grid, err));
    j->spec.grid = grid;
    const char *option;
    for (int i = 0; (option = podsim_call_option_at(call, "vary", i)); i++)
        PODSIM_TRY(podsim_sweep_grid_vary(grid, option, err));
    return podsim_sweep_grid_finish(grid, err);
}

/* With the folders above it. */
static podsim_status make_folder(const char *path, podsim_error *err) {
    char part[PATH_MAX];
    for (size_t end = 1; end <= strlen(path); end++) {
        if (path[end] != '/' && path[end] != '\0') continue;
        snprintf(part, sizeof part, "%.*s", (int)end, path);
        if (mkdir(part, ACCESSPERMS) && errno != EEXIST)
            return PODSIM_REFUSE(err, "sweep.keep", "cannot make the folder %.200s: %s", part,
                                 strerror(errno));
    }
    return PODSIM_OK;
}

static podsim_status prepare_alone(job *j, podsim_error *err) {
    const podsim_config *config = j->call->config;
    const podsim_result *earlier = &j->output.earlier;
    if (j->spec.resume && !j->output.path && !config->sweep.keep)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "--resume needs the earlier sweep's --output or --keep");
    if (earlier->file) {
        j->spec.train |= podsim_ranking_is_trained(earlier->file);
        PODSIM_TRY(podsim_scores_check_settings(earlier, config, err));
    }
    PODSIM_TRY(make_grid(j, err));
    return config->sweep.keep ? make_folder(config->sweep.keep, err) : PODSIM_OK;
}

static podsim_status prepare(job *j, podsim_error *err) {
    podsim_call *call = j->call;
    PODSIM_TRY(podsim_call_integer(call, "top", 1, INT32_MAX, &j->top, err));
    bool takes_stored_settings =
        j->spec.resume && !call->operands[0] && podsim_call_option(call, "output");
    if (!takes_stored_settings) PODSIM_TRY(podsim_call_configure_step(call, &j->source, err));
    PODSIM_TRY(podsim_sweep_output_claim(call, &j->output, err));
    if (takes_stored_settings) {
        PODSIM_TRY(podsim_call_configure_text(call, j->output.path, j->output.earlier.config, err));
        PODSIM_TRY(podsim_call_load_hlo(call, j->output.earlier.file, err));
    }
    return podsim_host_agree(call->comm, prepare_alone(j, err), err);
}

/* On rank 0. */
static podsim_status report(const job *j, const podsim_ranking *ranking, podsim_ending ending,
                            podsim_error *err) {
    if (j->call->json)
        PODSIM_TRY(podsim_ranking_print_json(ranking, stdout, err));
    else if (podsim_call_option(j->call, "csv"))
        PODSIM_TRY(podsim_ranking_print_csv(ranking, stdout, err));
    else
        PODSIM_TRY(podsim_ranking_print(ranking, j->top, stdout, err));
    char advice[sizeof err->message / 2] = "";
    PODSIM_APPEND_TEXT(advice, "after %s of %s points",
                       podsim_format_count(ranking->finished_count).text,
                       podsim_format_count(j->spec.grid->point_count).text);
    if (j->output.path)
        PODSIM_APPEND_TEXT(advice, "; `podsim sweep --resume -o %.256s` goes on from there",
                           j->output.path);
    else if (j->call->config->sweep.keep)
        PODSIM_APPEND_TEXT(advice, "; the same command with --resume goes on from there");
    return podsim_ending_report(ending, advice, err);
}

static podsim_status run(podsim_call *call, podsim_error *err) {
    podsim_status status;
    podsim_ranking ranking = {0};
    podsim_ending ending;
    job j = {.call = call,
             .spec = {.train = podsim_call_option(call, "train"),
                      .force = podsim_call_option(call, "force"),
                      .resume = podsim_call_option(call, "resume"),
                      .start_seconds = call->start_seconds},
             .top = INT64_MAX};
    PODSIM_CHECK(prepare(&j, err));
    const podsim_sweep_store store = {j.output.path ? podsim_sweep_output_commit : NULL, &j.output,
                                      j.output.earlier.file};
    podsim_loop_catch_signals();
    PODSIM_CHECK(podsim_sweep_run(call->comm, &j.spec, &store, &ranking, &ending, err));
    if (podsim_comm_rank(call->comm) == 0) status = report(&j, &ranking, ending, err);
    status = podsim_comm_agree(call->comm, status, err);
done:
    podsim_ranking_release(&ranking);
    podsim_sweep_output_release(&j.output);
    podsim_result_close(&j.source);
    return status;
}

static const podsim_option options[] = {
    {.name = "vary",
     .metavar = "KEY=VALUES",
     .repeats = true,
     .help = "KEY is a setting or a flag's name. VALUES is a list (ring,torus), with semicolons if "
             "values hold commas ('x,y;none'); a range in steps of 1, of an amount or of a factor "
             "(1..8, 0..1:0.25, 1..64:x2); cores:K for every computation shape of K cores; chips:N "
             "or v4:chips:N for every slice of N chips; or all for a transformer's meshes."},
    {.name = "train", .help = "Also train each point, and add its loss and accuracy."},
    {.name = "top", .metavar = "N", .help = "Show only the best N rows of the table."},
    {.name = "csv", .help = "Print every point as CSV."},
    {.name = "output",
     .letter = 'o',
     .metavar = "FILE",
     .help = "Store the ranking: as CSV or JSON if the name ends so, and otherwise as HDF5. Points "
             "are added as they finish."},
    {.name = "force", .help = "Replace the output and the kept results if they exist."},
    {.name = "resume",
     .help = "Continue from the output, on any number of ranks, and train no point again. CONFIG "
             "may be left out."},
    {0}};

const podsim_command podsim_sweep_command = {
    .name = "sweep",
    .summary = "Rank every combination of some settings",
    .operands = "[CONFIG]",
    .description =
        "Predicts a step for every combination of the values in --vary and in the "
        "file's sweep section, ranks them, and says why each has its place. The order "
        "is by step time, or by the rate if the batch differs, or with --rank by cost. Points "
        "that cannot run are listed with the cause. CONFIG is whatever predict takes. "
        "Under mpirun the ranks share out the points.",
    .example = "podsim sweep llama3-70b --vary slice=v5p-1024,v6e-256 --vary mesh=all --tokens "
               "15e12 --rank cost\n"
               "podsim sweep configs/resnet50.yaml --vary group-size=1..64:x2 "
               "--vary packer=tensorflow,locality\n"
               "podsim sweep configs/transformer.yaml --vary computation-shape=cores:16",
    .options = options,
    .settings = "pod chip assignment mesh collectives precision device_policy model steps seed "
                "output workload sweep",
    .is_distributed = true,
    .run = run};
