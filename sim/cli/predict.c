#include "sim/cli/claim.h"
#include "sim/cli/source.h"
#include "sim/placement/advice.h"
#include "sim/predict/placing.h"
#include "sim/predict/prediction.h"
#include "sim/predict/print.h"
#include "sim/text/affix.h"
#include "sim/text/terminal.h"
#include "sim/timing/record.h"

static bool overrides_settings(const podsim_call *call) {
    for (int i = 0; i < call->argument_count; i++)
        if (call->arguments[i].setting) return true;
    return podsim_call_option(call, "set") != NULL;
}

/* A stored run that was given a replica count keeps it on a larger pod. */
static void warn_of_idle_cores(const podsim_call *call, const podsim_machine *machine) {
    const podsim_assignment *assignment = machine->assignment;
    int32_t used = assignment->replica_count * assignment->cores_per_replica;
    if (2 * used <= machine->pod->core_count &&
        podsim_config_is_from_file(call->config, "assignment.replicas"))
        podsim_warn("the stored run's replicas use %d of these %d cores; to fill the pod, add "
                    "--replicas null",
                    used, machine->pod->core_count);
}

static podsim_status predict(podsim_call *call, podsim_h5_file *stored,
                             podsim_prediction *prediction, podsim_error *err) {
    if (stored && !overrides_settings(call))
        return podsim_prediction_restore(call->config, stored, prediction, err);
    PODSIM_TRY(podsim_prediction_make(call->config, prediction, err));
    if (stored) warn_of_idle_cores(call, prediction->machine);
    const podsim_finding idle = podsim_describe_idle_replicas(
        prediction->timeline->totals.examples, prediction->machine->assignment->replica_count);
    if (*idle.text) podsim_warn("%s", idle.text);
    podsim_machine_warn_of_lost_shape(prediction->machine, call->config);
    return podsim_timeline_diagnose(prediction->timeline, call->config, err);
}

typedef struct {
    const podsim_timeline *timeline;
    const podsim_pace *before;
} priced_step;

static podsim_status print_json(FILE *out, void *context, podsim_error *err) {
    const priced_step *priced = context;
    return podsim_prediction_print_json(priced->timeline, priced->before, out, err);
}

static podsim_status run(podsim_call *call, podsim_error *err) {
    podsim_status status = PODSIM_OK;
    podsim_prediction prediction = {0};
    podsim_result stored = {0};
    podsim_output *output = NULL;
    podsim_pace step;
    const char *path = podsim_call_option(call, "output");
    const bool stores_json = path && podsim_path_ends_in(path, ".json");
    PODSIM_CHECK(podsim_call_configure_step(call, &stored, err));
    PODSIM_CHECK(
        (stores_json ? podsim_call_claim : podsim_call_claim_result)(call, path, &output, err));
    if (stored.file) {
        PODSIM_CHECK(podsim_h5_read_real(stored.file, "/step/seconds", &step.seconds, err));
        PODSIM_CHECK(podsim_h5_read_int(stored.file, "/step/examples", &step.examples, err));
    }
    PODSIM_CHECK(podsim_config_resolve(call->config, err));
    PODSIM_CHECK(predict(call, stored.file, &prediction, err));
    priced_step priced = {prediction.timeline, stored.file ? &step : NULL};
    if (stores_json)
        PODSIM_CHECK(podsim_output_commit_text(output, print_json, &priced, err));
    else if (output)
        PODSIM_CHECK(podsim_prediction_commit(&prediction, output, err));
    bool all = podsim_call_option(call, "all") != NULL;
    if (call->json)
        status = print_json(stdout, &priced, err);
    else if (podsim_call_option(call, "csv"))
        status = podsim_prediction_print_csv(priced.timeline, priced.before, all, stdout, err);
    else
        status = podsim_prediction_print(priced.timeline, priced.before, all, stdout, err);
done:
    podsim_output_release(output);
    podsim_prediction_release(&prediction);
    podsim_result_close(&stored);
    return status;
}

static const podsim_option options[] = {
    {.name = "output",
     .letter = 'o',
     .metavar = "FILE",
     .help = "Store the prediction: as JSON if the name ends so, and otherwise as HDF5."},
    {.name = "force", .help = "Replace the output if it exists."},
    {.name = "all", .help = "List every entry of a long step, not only the longest."},
    {.name = "csv",
     .help = "Print the summary as one row of CSV; with --all, a row for each entry."},
    {0}};

const podsim_command podsim_predict_command = {
    .name = "predict",
    .summary = "Price one training step, without computing it",
    .operands = "[CONFIG]",
    .description =
        "Says how long a step takes and what limits it, with each collective, the "
        "busiest links and the HBM that a core needs. CONFIG is a configuration of run, "
        "for which the time is the same as run's; or one with a workload section; or "
        "the name of a preset, such as llama3-70b; or the XLA HLO of a JAX program; or a "
        "stored run, which flags move to another pod. No data is loaded.",
    .example = "podsim predict llama3-70b --slice v6e-256 --mesh fsdp=-1 --tokens 15e12\n"
               "podsim predict configs/resnet50.yaml --group-size 8\n"
               "podsim predict step.hlo --slice v5e-256 --mesh data=64,tensor=4\n"
               "podsim predict out.h5 --slice v4-128",
    .options = options,
    .settings = "pod chip assignment mesh collectives precision device_policy model workload seed",
    .run = run};
