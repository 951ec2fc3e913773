#include "sim/op/op.h"

#include <inttypes.h>

#include <xxhash.h>

#include "sim/host/host.h"
#include "sim/op/tensors.h"
#include "sim/op/work.h"
#include "sim/ranks/agreement.h"
#include "sim/text/terminal.h"
#include "sim/timing/record.h"

/* Larger pieces leave the cache. Smaller ones make ranks on a busy host wait for each other more.
 */
enum { PIECE_VALUES = 1 << 20 };

static podsim_status choose_types(podsim_op *op, podsim_error *err) {
    const podsim_config *config = op->config;
    podsim_dtype input = op->first.dtype;
    PODSIM_TRY(podsim_config_find_policy(config, &input, &op->policy, err));
    op->policy = podsim_policy_resolve(op->policy, input);
    bool keeps_type = op->kind->keeps_input_type;
    if (keeps_type && !config->precision.policy &&
        !podsim_config_given(config, "precision.floatx")) {
        podsim_dtype stored =
            podsim_dtype_is_floating(op->first.dtype) ? op->first.dtype : PODSIM_FLOAT64;
        PODSIM_TRY(podsim_policy_parse(podsim_dtype_name(stored), &op->policy, err));
    }
    op->carrier = podsim_dtype_carrier(op->policy.compute);
    return podsim_payload_parse(keeps_type ? op->carrier : PODSIM_FLOAT64,
                                config->collectives.wire_type, config->collectives.sum_type,
                                &op->sums, err);
}

/* An op that takes one row a replica has that many replicas by default. */
static podsim_status create_machine(podsim_op *op, int64_t rows, podsim_error *err) {
    const podsim_assignment_config *given = &op->config->assignment;
    if (op->config->mesh.layout == PODSIM_LAYOUT_BEST)
        return PODSIM_REFUSE(err, "mesh.layout",
                             "an op has no step for which a layout could be best; leave it out");
    podsim_derived_settings derived = {0};
    if (op->kind->takes_one_row_a_replica && given->replicas == PODSIM_UNSET &&
        !given->core_assignment.items)
        derived.replicas = (int32_t)PODSIM_MIN(rows, INT32_MAX);
    podsim_config *counted;
    PODSIM_TRY(podsim_config_complete(op->config, &derived, &counted, err));
    podsim_status status = podsim_machine_create(counted, &op->machine, err);
    podsim_config_destroy(counted);
    return status;
}

static podsim_status place_replicas(podsim_op *op, podsim_error *err) {
    int64_t rows = podsim_h5_shape_rows(&op->first.shape);
    PODSIM_TRY(create_machine(op, rows, err));
    PODSIM_TRY(podsim_replica_set_init(&op->replicas, op->comm, op->machine->assignment, err));
    op->priced_machine = (podsim_machine){.pod = op->machine->pod,
                                          .planner = op->machine->planner,
                                          .assignment = &op->replicas.assignment};

    int32_t replicas = op->replicas.hosting.replicas;
    if (op->kind->takes_one_row_a_replica && rows != replicas)
        return PODSIM_REFUSE_TENSOR(op, op->kind->first_input, err,
                                    "has %" PRId64
                                    " rows for %d replicas; %s takes one row a replica",
                                    rows, replicas, op->name);
    int64_t row_count = PODSIM_MAX(podsim_h5_shape_row_count(&op->first.shape), 1);
    op->piece_rows = PODSIM_MAX(PODSIM_MIN(PIECE_VALUES / row_count, podsim_op_most_rows(op)), 1);
    PODSIM_TRY(podsim_workload_init(&op->workload, &op->replicas.assignment, err));
    op->workload.examples = rows;
    return PODSIM_OK;
}

/* Allocations succeed beyond what the host can back, so their sum is checked before any is used.
 * Spare ranks leave theirs untouched. */
static podsim_status check_memory(const podsim_op *op, podsim_error *err) {
    double busy = fmin((double)op->replicas.hosting.replicas / podsim_comm_size(op->comm), 1);
    if (podsim_host_check_memory(op->comm, busy * op->arena.bytes, 0,
                                 "spread the rows over more replicas, and those over more hosts",
                                 err))
        return podsim_error_prefix(err, "%s: ", podsim_h5_path(op->file));
    return op->arena.failed ? PODSIM_OUT_OF_MEMORY(err) : PODSIM_OK;
}

static podsim_status open_inputs(podsim_op *op, const podsim_op_inputs *inputs, podsim_error *err) {
    const char *group = op->config->op.input_group, *first = op->kind->first_input;
    PODSIM_TRY(podsim_h5_open(inputs->path, &op->file, err));
    if (group && podsim_h5_enter(op->file, group, err))
        return podsim_error_blame(err, "op.input_group");
    bool is_first_named = false;
    for (int i = 0; i < inputs->count; i++) {
        const char *input = inputs->elsewhere[i].input;
        PODSIM_TRY(podsim_h5_alias(op->file, input, inputs->elsewhere[i].dataset, err));
        is_first_named |= strcmp(input, first) == 0;
    }
    if (is_first_named || !podsim_h5_is_one_array(op->file)) return PODSIM_OK;
    return podsim_h5_alias(op->file, first, inputs->path, err);
}

podsim_status podsim_op_prepare(podsim_op *op, const char *name, const podsim_op_inputs *inputs,
                                const podsim_config *config, podsim_comm *comm, podsim_error *err) {
    *op = (podsim_op){.name = name, .comm = comm, .config = config, .outputs = json_object()};
    PODSIM_TRY(podsim_op_find(name, &op->kind, err));
    PODSIM_TRY(open_inputs(op, inputs, err));
    PODSIM_TRY(podsim_op_describe(op, op->kind->first_input, &op->first, err));
    PODSIM_TRY(choose_types(op, err));
    PODSIM_TRY(place_replicas(op, err));
    podsim_warning_fn *warn = podsim_comm_rank(comm) == 0 ? podsim_print_warning : NULL;
    PODSIM_TRY(podsim_arrival_find(config, op->machine, warn, &op->arrival, err));
    op->state = podsim_arena_alloc(&op->arena, 1, op->kind->state_bytes);
    if (op->state) PODSIM_TRY(op->kind->prepare(op, err));
    PODSIM_TRY(check_memory(op, err));
    const char *unused = podsim_h5_unused_alias(op->file);
    if (unused) return PODSIM_FAIL(err, PODSIM_EINPUT, "%s has no input '%.100s'", name, unused);
    podsim_machine_derive_settings(op->machine, &op->derived);
    op->derived.policy = op->policy.name;
    return podsim_op_price(op, err);
}

podsim_status podsim_op_compare_ranks(const podsim_op *op, podsim_error *err) {
    const podsim_h5_shape *shape = &op->first.shape;
    /* The size of the outputs shows whether an optional input is there. */
    const double facts[] = {op->first.dtype, op->output_bytes};
    uint64_t hash = XXH3_64bits_withSeed(shape->dims, (size_t)shape->rank * sizeof *shape->dims,
                                         XXH3_64bits(facts, sizeof facts));
    PODSIM_TRY(podsim_ranks_agree_on_data(op->comm, podsim_h5_path(op->file), hash, err));
    return podsim_ranks_agree_on_machine(op->comm, op->config, op->machine, err);
}

void podsim_op_release(podsim_op *op) {
    json_decref(op->outputs);
    podsim_timeline_destroy(op->timeline);
    podsim_workload_release(&op->workload);
    podsim_replica_set_release(&op->replicas);
    podsim_machine_destroy(op->machine);
    podsim_h5_close(op->file);
    podsim_arena_release(op->arena);
}

static void write_record(const podsim_op *op, podsim_h5_writer *writer) {
    podsim_h5_write_string(writer, "/op/name", op->name, "The op that was run.");
    podsim_h5_write_string(writer, "/op/policy", op->policy.name, "Its precision policy.");
    podsim_h5_write_string(writer, "/op/wire_type", podsim_dtype_name(op->sums.wire_type),
                           "The type to which a partial sum is rounded at every hop.");
    podsim_h5_write_string(writer, "/op/sum_type", podsim_dtype_name(op->sums.sum_type),
                           "The type in which a core adds partial sums.");
    podsim_h5_write_string(writer, "/host/input", podsim_h5_path(op->file),
                           "The file that held the inputs.");
    podsim_copy_count_write(op->copies, writer);
    podsim_machine_write(op->machine, writer);
    podsim_timeline_write(op->timeline, writer);
}

podsim_status podsim_op_run(podsim_h5_writer *writer, void *context, podsim_error *err) {
    podsim_op *op = context;
    op->writer = writer;
    podsim_status status = op->kind->run(op, err);
    op->writer = NULL;
    /* A failure to read comes first, since whatever followed it worked on stale values. */
    if (podsim_comm_agree(op->comm, op->failure.status, &op->failure)) {
        *err = op->failure;
        return err->status;
    }
    if (writer && !status) write_record(op, writer);
    return status;
}
