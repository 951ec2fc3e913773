#include "sim/op/op.h"

#include <libgen.h>
#include <sys/statvfs.h>

#include "sim/cli/claim.h"
#include "sim/host/host.h"
#include "sim/machine/facts.h"
#include "sim/text/affix.h"
#include "sim/timing/summary.h"

/* A small file can declare a huge tensor, so free disk space is checked before the work starts. */
static podsim_status check_room(const char *path, double bytes, podsim_error *err) {
    struct statvfs disk;
    char *copy = strdup(path);
    bool known = copy && statvfs(dirname(copy), &disk) == 0 && disk.f_blocks > 0;
    free(copy);
    double room = known ? (double)disk.f_bfree * (double)disk.f_frsize : INFINITY;
    if (bytes <= room) return PODSIM_OK;
    return PODSIM_FAIL(err, PODSIM_EINPUT,
                       "%s: the outputs need %s, but its disk has %s free; write them elsewhere",
                       path, podsim_format_bytes(bytes).text, podsim_format_bytes(room).text);
}

static void add_output_fact(podsim_table *facts, const char *name, const json_t *output) {
    const json_t *value = json_object_get(output, "value");
    const char *dtype = json_string_value(json_object_get(output, "dtype"));
    if (json_is_null(value)) {
        podsim_table_fact(facts, name, "not finite (%s)", dtype);
        return;
    }
    char *text = json_dumps(value ? value : json_object_get(output, "shape"),
                            JSON_ENCODE_ANY | JSON_REAL_PRECISION(7));
    podsim_table_fact(facts, name, value ? "%s (%s)" : "shape %s, %s", text ? text : "?", dtype);
    free(text);
}

static podsim_status print_facts(const podsim_op *op, const podsim_step_summary *summary,
                                 const char *path, podsim_error *err) {
    podsim_table facts = {0};
    podsim_table_fact(&facts, "op", "%s, %s policy", op->name, op->policy.name);
    podsim_machine_add_facts(op->machine, &facts);
    for (void *at = json_object_iter(op->outputs); at; at = json_object_iter_next(op->outputs, at))
        add_output_fact(&facts, json_object_iter_key(at), json_object_iter_value(at));
    if (op->kind->takes_one_row_a_replica)
        podsim_table_fact(
            &facts, "algorithm", "%s, %s on the wire, sums in %s",
            op->timeline->spans[podsim_step_node_count(op->workload.step) - 1].plan->algorithm,
            podsim_dtype_name(op->sums.wire_type), podsim_dtype_name(op->sums.sum_type));
    if (op->copies.count)
        podsim_table_fact(&facts, "copies", "%s, of %s in all",
                          podsim_format_count(op->copies.count).text,
                          podsim_format_bytes((double)op->copies.bytes).text);
    podsim_step_summary_add_facts(summary, 1, &facts);
    podsim_table_fact(&facts, "result", "%s", path);
    return podsim_table_print(&facts, stdout, err);
}

static podsim_status print_json(const podsim_op *op, const podsim_step_summary *summary,
                                const char *path, podsim_error *err) {
    json_t *document = json_pack(
        "{ss ss ss ss so si sO sI sI so}", "op", op->name, "policy", op->policy.name, "wire_type",
        podsim_dtype_name(op->sums.wire_type), "sum_type", podsim_dtype_name(op->sums.sum_type),
        "pod", podsim_machine_pod_json(op->machine), "replicas", op->replicas.hosting.replicas,
        "outputs", op->outputs, "copies", (json_int_t)op->copies.count, "copied_bytes",
        (json_int_t)op->copies.bytes, "result", podsim_json_text(path));
    podsim_step_summary_add_json(summary, document);
    return podsim_json_print(document, stdout, err);
}

/* Rank 0 runs its part of the op as the content of the commit, so nothing may fail before that
 * while the others wait. */
static podsim_status commit_and_print(const podsim_call *call, podsim_op *op, podsim_output *output,
                                      podsim_error *err) {
    const podsim_commit commit = {.kind = PODSIM_RESULT_OP,
                                  .complete = true,
                                  .config = call->config,
                                  .derived = &op->derived,
                                  .ranks = podsim_comm_size(call->comm),
                                  .content = podsim_op_run,
                                  .context = op};
    PODSIM_TRY(podsim_output_commit(output, &commit, err));
    podsim_step_summary summary = podsim_timeline_summarize(op->timeline);
    const char *path = podsim_call_option(call, "output");
    return call->json ? print_json(op, &summary, path, err) : print_facts(op, &summary, path, err);
}

static podsim_status find_inputs(podsim_call *call, podsim_op_inputs *inputs, podsim_error *err) {
    *inputs = (podsim_op_inputs){.path = podsim_call_option(call, "input")};
    for (const char *word; (word = podsim_call_option_at(call, "dataset", inputs->count));) {
        char *input = podsim_arena_text(&call->arena, word);
        if (!input) return PODSIM_OUT_OF_MEMORY(err);
        const char *dataset = podsim_cut_at(input, "=");
        if (!*input || !dataset || !*dataset)
            return PODSIM_FAIL(err, PODSIM_EINPUT,
                               "--dataset: expected INPUT=DATASET, as in x=train/images, but got "
                               "'%.100s'",
                               word);
        for (int i = 0; i < inputs->count; i++)
            if (strcmp(inputs->elsewhere[i].input, input) == 0)
                return PODSIM_FAIL(err, PODSIM_EINPUT, "--dataset: %.100s is given twice", input);
        if (inputs->count == PODSIM_MAX_OP_INPUTS)
            return PODSIM_FAIL(err, PODSIM_EINPUT, "--dataset: no op has more than %d inputs",
                               PODSIM_MAX_OP_INPUTS);
        inputs->elsewhere[inputs->count].input = input;
        inputs->elsewhere[inputs->count++].dataset = dataset;
    }
    return PODSIM_OK;
}

static podsim_status run(podsim_call *call, podsim_error *err) {
    podsim_op op = {0};
    podsim_output *output = NULL;
    const char *path = podsim_call_option(call, "output");
    bool writes = podsim_comm_rank(call->comm) == 0;
    PODSIM_TRY(podsim_call_configure(call, call->operands[1], err));
    podsim_op_inputs inputs;
    PODSIM_TRY(find_inputs(call, &inputs, err));
    PODSIM_TRY(podsim_call_claim_result(call, path, &output, err));

    podsim_status status = podsim_config_resolve(call->config, err);
    if (!status)
        status = podsim_op_prepare(&op, call->operands[0], &inputs, call->config, call->comm, err);
    if (!status && writes) status = check_room(path, op.output_bytes, err);
    PODSIM_CHECK(podsim_host_agree(call->comm, status, err));
    PODSIM_CHECK(podsim_op_compare_ranks(&op, err));
    status = writes ? commit_and_print(call, &op, output, err) : podsim_op_run(NULL, &op, err);
    status = podsim_comm_agree(call->comm, status, err);
done:
    podsim_output_release(output);
    podsim_op_release(&op);
    return status;
}

static const podsim_option options[] = {
    {.name = "input",
     .letter = 'i',
     .metavar = "FILE",
     .is_required = true,
     .help = "An HDF5 or .npz file whose root datasets are the inputs: x, dy, gamma, beta, "
             "moving_mean and "
             "moving_variance for batch_norm; x for all_reduce; t for l2_loss; and otherwise "
             "logits, labels and pos_weight. --set input_group=NAME takes them from a group. A "
             ".npy file is the first input."},
    {.name = "dataset",
     .metavar = "INPUT=DATASET",
     .repeats = true,
     .help = "Take an input from a dataset of another name, or from a .npy file: x=train/images, "
             "labels=y.npy."},
    {.name = "output",
     .letter = 'o',
     .metavar = "FILE",
     .is_required = true,
     .help = "The result: the outputs, with the placement, the simulated time and the link loads."},
    {.name = "force", .help = "Replace an output that exists."},
    {0}};

const podsim_command podsim_op_command = {
    .name = "op",
    .summary = "Run one op on your own tensors, across replicas",
    .operands = "NAME [CONFIG]",
    .description = "Deals the rows of the inputs to the replicas, runs the op and its collectives "
                   "with real values, and stores the outputs in the original order. The bits are "
                   "the same alone and under mpirun. batch_norm takes training, momentum, epsilon, "
                   "axis, center, scale and bessel through --set.",
    .example = "podsim op softmax -i logits.h5 -o out.h5 --replicas 4\n"
               "podsim op batch_norm -i x.h5 -o out.h5 --group-size 2 --set epsilon=0.01\n"
               "podsim op all_reduce -i x.h5 -o out.h5 --algorithm ring --wire-type bfloat16",
    .options = options,
    .settings =
        "pod chip assignment mesh collectives precision device_policy model.group_size op seed",
    .bare_section = "op",
    .subjects = podsim_op_names,
    .is_distributed = true,
    .run = run};
