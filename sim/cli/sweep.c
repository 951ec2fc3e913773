#include "sim/sweep/sweep.h"

#include "sim/cli/claim.h"
#include "sim/cli/source.h"
#include "sim/predict/prediction.h"

static podsim_status make_grid(podsim_call *call, podsim_grid **grid, podsim_error *err) {
    if (podsim_call_option(call, "train") && podsim_config_has_workload(call->config))
        return PODSIM_FAIL(
            err, PODSIM_EINPUT,
            "--train needs a model with layers; a workload has no values to compute");
    PODSIM_TRY(podsim_grid_start(call->config, grid, err));
    const char *option;
    for (int i = 0; (option = podsim_call_option_at(call, "vary", i)); i++)
        PODSIM_TRY(podsim_grid_vary(*grid, option, err));
    return podsim_grid_finish(*grid, err);
}

static podsim_status print_json(FILE *out, void *ranking, podsim_error *err) {
    json_t *document = json_object();
    podsim_ranking_add_json(ranking, document);
    return podsim_json_print(document, out, err);
}

static podsim_status print_csv(FILE *out, void *ranking, podsim_error *err) {
    return podsim_ranking_print_csv(ranking, out, err);
}

static podsim_status write_ranking(podsim_h5_writer *writer, void *ranking, podsim_error *err) {
    (void)err;
    podsim_ranking_write(ranking, writer);
    return PODSIM_OK;
}

static podsim_status store(const podsim_call *call, podsim_output *output, podsim_ranking *ranking,
                           podsim_error *err) {
    const char *path = podsim_call_option(call, "output");
    if (podsim_path_ends_in(path, ".csv"))
        return podsim_output_commit_text(output, print_csv, ranking, err);
    if (podsim_path_ends_in(path, ".json"))
        return podsim_output_commit_text(output, print_json, ranking, err);
    return podsim_call_commit(call, output, PODSIM_RESULT_SWEEP, write_ranking, ranking, err);
}

/* On rank 0. `output` may be NULL. */
static podsim_status deliver(const podsim_call *call, podsim_output *output, int64_t top,
                             podsim_ranking *ranking, podsim_error *err) {
    if (output) PODSIM_TRY(store(call, output, ranking, err));
    if (call->json) return print_json(stdout, ranking, err);
    if (podsim_call_option(call, "csv")) return print_csv(stdout, ranking, err);
    return podsim_ranking_print(ranking, top, stdout, err);
}

static podsim_status run(podsim_call *call, podsim_error *err) {
    podsim_status status = PODSIM_OK;
    podsim_comm *comm = call->comm;
    bool leads = podsim_comm_rank(comm) == 0;
    podsim_output *output = NULL;
    podsim_result stored = {0};
    podsim_ranking ranking = {0};
    podsim_grid *grid = NULL;
    int64_t top = INT64_MAX;

    PODSIM_CHECK(podsim_call_integer(call, "top", 1, INT32_MAX, &top, err));
    PODSIM_CHECK(podsim_call_configure_step(call, &stored, err));
    PODSIM_CHECK(podsim_comm_agree(comm, make_grid(call, &grid, err), err));
    PODSIM_CHECK(podsim_call_claim_result(call, podsim_call_option(call, "output"), ".csv .json",
                                          &output, err));
    PODSIM_CHECK(
        podsim_sweep_run(comm, grid, podsim_call_option(call, "train") != NULL, &ranking, err));
    status = leads ? deliver(call, output, top, &ranking, err) : PODSIM_OK;
    status = podsim_comm_agree(comm, status, err);
done:
    podsim_ranking_release(&ranking);
    podsim_output_release(output);
    podsim_result_close(&stored);
    return status;
}

static const podsim_option options[] = {
    {.name = "vary",
     .metavar = "KEY=VALUES",
     .repeats = true,
     .help = "A setting, or a flag's name, and its values: a list (ring,torus or 2x2x1x1,1x4x1x1; "
             "x,y;none if they hold commas), a range (1..8, 0..1:0.25, 1..64:x2), cores:K for "
             "every computation shape of K cores, or chips:N for every slice of N chips."},
    {.name = "train", .help = "Also train each point, and add its loss and accuracy."},
    {.name = "top", .metavar = "N", .help = "Show only the best N rows of the table."},
    {.name = "csv", .help = "Print every point as CSV."},
    {.name = "output",
     .letter = 'o',
     .metavar = "FILE",
     .help = "Store the ranking: as CSV or JSON if the name ends so, and otherwise as HDF5."},
    {.name = "force", .help = "Replace the output if it exists."},
    {0}};

const podsim_command podsim_sweep_command = {
    .name = "sweep",
    .summary = "Rank every combination of some settings",
    .operands = "[CONFIG]",
    .description = "Predicts a step for every combination of the values in --vary and in the "
                   "file's sweep section, ranks them, and says why each has its place. The order "
                   "is by step time, or by examples a second if the global batch differs. Points "
                   "that cannot run are listed with the cause. CONFIG is whatever predict takes. "
                   "Under mpirun the ranks share out the points.",
    .example = "podsim sweep configs/resnet50.yaml --vary group-size=1..64:x2 "
               "--vary packer=tensorflow,locality\n"
               "podsim sweep configs/transformer.yaml --vary computation-shape=cores:16",
    .options = options,
    .settings = "pod chip assignment mesh collectives precision device_policy model steps seed",
    .is_distributed = true,
    .run = run};
