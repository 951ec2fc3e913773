#include <inttypes.h>

#include "sim/cli/claim.h"
#include "sim/cli/moved_data.h"
#include "sim/host/host.h"
#include "sim/replay/replay.h"
#include "sim/text/json.h"
#include "sim/text/table.h"
#include "sim/train/stored.h"

static podsim_status read_options(podsim_call *call, const podsim_result *result,
                                  podsim_replay_options *options, podsim_error *err) {
    const char *path = podsim_call_option(call, "output");
    *options = (podsim_replay_options){.last_step = -1, .saves = path != NULL, .tolerance = NAN};
    PODSIM_TRY(podsim_call_integer(call, "step", 0, INT64_MAX - 1, &options->last_step, err));
    PODSIM_TRY(podsim_call_tolerance(call, "tolerance", &options->tolerance, err));
    if (path && options->last_step < 0)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "--output saves the tensors of one step; say which with --step");
    if (!podsim_config_is_from_file(call->config, "steps"))
        return PODSIM_REFUSE(err, "steps",
                             "replay takes the stored steps; stop early with --step N");
    PODSIM_TRY(podsim_moved_data_find(call->config, podsim_call_option(call, "data"), err));
    return podsim_stored_run_check(result, call->config, true, err);
}

static const char *verdict_of(const podsim_audit *audit) {
    return audit->differs ? "different" : audit->same_bits ? "identical" : "within tolerance";
}

static void add_notes(const podsim_replay *replay, podsim_table *table) {
    const podsim_audit *a = &replay->audit;
    const podsim_provenance *made_by = &replay->made_by;
    if (made_by->cpu != PODSIM_CPU_SAME)
        podsim_table_fact(
            table, "note", "the run was made on %s, where matrix products may round differently",
            made_by->cpu == PODSIM_CPU_OTHER ? "another CPU or instruction set" : "an unknown CPU");
    if (podsim_release_is_other(made_by->first_release))
        podsim_table_fact(table, "note",
                          "the run was begun by podsim %s; this is %s, which may "
                          "round differently",
                          made_by->first_release.text, PODSIM_VERSION);
    if (a->has_drifted)
        podsim_table_fact(
            table, "note",
            "training has magnified rounding since step %" PRId64
            ", so the stored variables were checked by their hashes and their evaluation",
            a->drift_step);
    if (a->seconds > 0)
        podsim_table_fact(
            table, "note", "a step is now priced differently: %s, where the file has %s (%+.2g%%)",
            podsim_format_seconds(a->seconds).text, podsim_format_seconds(a->stored_seconds).text,
            100 * (a->seconds / a->stored_seconds - 1));
    if (a->tolerance > 0)
        podsim_table_fact(table, "tolerance", "|a - b| <= %.3g * (1 + max(|a|, |b|))",
                          a->tolerance);
}

static podsim_status print_text(const podsim_replay *replay, const char *snapshot, int64_t step,
                                podsim_error *err) {
    const podsim_audit *a = &replay->audit;
    podsim_table table = {0};
    if (!a->differs)
        podsim_table_fact(&table, verdict_of(a), "%s of %s steps%s",
                          podsim_format_count(replay->steps).text,
                          podsim_format_count(replay->stored_steps).text,
                          replay->steps == replay->stored_steps ? ", and the end state" : "");
    else if (a->step >= 0)
        podsim_table_fact(&table, verdict_of(a), "first at step %" PRId64 ", in %s: %s", a->step,
                          a->tensor, a->detail);
    else
        podsim_table_fact(&table, verdict_of(a), "after step %" PRId64 ", the last, in %s: %s",
                          replay->steps - 1, a->tensor, a->detail);
    const char *cause = podsim_replay_cause(replay);
    if (cause) podsim_table_fact(&table, "cause", "%s", cause);
    if (replay->divergence.status)
        podsim_table_fact(&table, "then", "%s", replay->divergence.message);
    add_notes(replay, &table);
    if (snapshot) podsim_table_fact(&table, "saved", "step %" PRId64 " in %s", step, snapshot);
    return podsim_table_print(&table, stdout, err);
}

static podsim_status print_json(const podsim_replay *replay, podsim_error *err) {
    const podsim_audit *a = &replay->audit;
    json_t *difference =
        !a->differs ? json_null()
                    : json_pack("{sI so so so}", "step",
                                (json_int_t)(a->step < 0 ? replay->steps - 1 : a->step), "tensor",
                                podsim_json_text(a->tensor), "largest", podsim_json_number(a->gap),
                                "detail", podsim_json_text(a->detail));
    const char *release = replay->made_by.first_release.text;
    return podsim_json_print(
        json_pack("{ss sb sI sb sf so so sb ss? so}", "verdict", verdict_of(a), "identical",
                  !a->differs && a->same_bits, "steps", (json_int_t)replay->steps, "other_cpu",
                  replay->made_by.cpu != PODSIM_CPU_SAME, "tolerance", a->tolerance,
                  "first_difference", difference, "podsim_version",
                  podsim_json_text(*release ? release : NULL), "repriced", a->seconds > 0, "cause",
                  podsim_replay_cause(replay), "divergence",
                  podsim_json_text(replay->divergence.status ? replay->divergence.message : NULL)),
        stdout, err);
}

static podsim_status run(podsim_call *call, podsim_error *err) {
    podsim_status status;
    podsim_result result;
    podsim_replay replay;
    podsim_replay_options options = {0};
    PODSIM_CHECK(podsim_stored_run_open(call->operands[0], call->comm, &result, err));
    PODSIM_CHECK(podsim_call_configure_text(call, result.path, result.config, err));
    PODSIM_CHECK(podsim_host_agree(call->comm, read_options(call, &result, &options, err), err));
    PODSIM_CHECK(
        podsim_call_claim_result(call, podsim_call_option(call, "output"), &options.output, err));
    PODSIM_CHECK(podsim_replay_run(&result, call->config, call->comm, &options, &replay, err));
    call->found_difference = replay.audit.differs;
    if (podsim_comm_rank(call->comm) == 0)
        status = call->json ? print_json(&replay, err)
                            : print_text(&replay, podsim_call_option(call, "output"),
                                         options.last_step, err);
    status = podsim_comm_agree(call->comm, status, err);
done:
    podsim_output_release(options.output);
    podsim_result_close(&result);
    return status;
}

static const podsim_option options[] = {
    {.name = "data",
     .metavar = "PATH",
     .help = "Where the data is now: its folder, or the HDF5 file."},
    {.name = "step",
     .metavar = "N",
     .help =
         "Stop after this step, counting from 0. It may be the step in which the run diverged."},
    {.name = "output",
     .letter = 'o',
     .metavar = "FILE",
     .help = "Save each replica's activations, statistics and gradients at that step."},
    {.name = "force", .help = "Replace the output if it exists."},
    {.name = "tolerance",
     .metavar = "T",
     .help = "Accept differences up to T * (1 + the value). By default 0; for a run of another CPU "
             "or release, enough to allow for rounding."},
    {0}};

const podsim_command podsim_replay_command = {
    .name = "replay",
    .summary = "Recompute a stored run and compare, step by step",
    .operands = "FILE",
    .description =
        "Needs only the result and its data, and runs on any number of ranks. It says "
        "\"identical\", or names the first step and tensor that differ and exits with status 1.",
    .example = "podsim replay out.h5\n"
               "podsim replay out.h5 --step 10 -o step10.h5",
    .options = options,
    .settings = "instruction_set",
    .is_distributed = true,
    .run = run};
