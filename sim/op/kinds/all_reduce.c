/* Sums the rows of x, one a replica, and measures the result against a sum in float64. */
#include "kernels/array.h"
#include "sim/op/tensors.h"
#include "sim/op/work.h"

enum { TILE = 32 << 10 }; /* The columns of the float64 sum that are under way at a time. */

typedef struct {
    podsim_op_tensor x, output;
    int32_t group_size;
    char *rows;      /* [hosted][columns] */
    char *originals; /* The same as the file has them; `rows` if no rounding changes them. */
    podsim_dtype original_type;
    double *exact, *terms; /* [TILE] */
    const podsim_plan *plan;
} state;

static podsim_status prepare(podsim_op *op, podsim_error *err) {
    state *own = op->state;
    podsim_h5_shape shape = op->first.shape;
    own->group_size = op->config->model.group_size;
    PODSIM_TRY(podsim_replica_set_resolve_group(&op->replicas, &own->group_size, err));
    PODSIM_TRY(podsim_op_input(op, "x", &shape, op->policy.compute, &own->x, err));

    shape.dims[0] = op->replicas.hosting.replicas / own->group_size;
    own->output = podsim_op_group_output(op, "output", &shape, op->carrier);
    op->sums.count = own->x.row_count;
    own->rows = podsim_arena_alloc(&op->arena, op->replicas.hosting.count * op->sums.count,
                                   podsim_dtype_bytes(op->carrier));
    own->originals = own->rows;
    own->original_type = op->carrier;
    if (op->first.dtype != op->policy.compute && op->policy.compute != PODSIM_FLOAT64) {
        own->original_type = podsim_dtype_is_floating(op->first.dtype)
                                 ? podsim_dtype_carrier(op->first.dtype)
                                 : PODSIM_FLOAT64;
        own->originals = podsim_arena_alloc(&op->arena, op->replicas.hosting.count * op->sums.count,
                                            podsim_dtype_bytes(own->original_type));
    }
    own->exact = podsim_arena_alloc(&op->arena, TILE, sizeof *own->exact);
    own->terms = podsim_arena_alloc(&op->arena, TILE, sizeof *own->terms);
    return podsim_op_add_all_reduce(op, op->name, own->group_size, op->sums, &own->plan, err);
}

/* Magnitudes, as the bits of a double. Those have the order of the values, with NaN on top. */
enum { LARGEST_ERROR, LARGEST_SUM, MAGNITUDES };

static int64_t magnitude_bits(double value) {
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits & INT64_MAX;
}

static void compare(const double *exact, const double *result, int64_t count, int64_t *largest) {
    int64_t error = largest[LARGEST_ERROR], sum = largest[LARGEST_SUM];
    for (int64_t i = 0; i < count; i++) {
        bool agree = result[i] == exact[i] || (isnan(result[i]) && isnan(exact[i]));
        error = PODSIM_MAX(error, agree ? 0 : magnitude_bits(result[i] - exact[i]));
        sum = PODSIM_MAX(sum, isfinite(exact[i]) ? magnitude_bits(exact[i]) : 0);
    }
    largest[LARGEST_ERROR] = error;
    largest[LARGEST_SUM] = sum;
}

/* The float64 sum of some columns goes through each group in replica order, from rank to rank, and
 * the group's last replica compares. */
static void check_columns(podsim_op *op, const podsim_executor *sum, podsim_range columns,
                          int64_t *largest) {
    state *own = op->state;
    const podsim_hosting *hosting = &op->replicas.hosting;
    size_t value_bytes = podsim_dtype_bytes(op->carrier);
    int64_t count = podsim_range_length(columns), bytes = count * (int64_t)sizeof *own->exact;
    for (int32_t hosted = 0; hosted < hosting->count; hosted++) {
        int32_t replica = hosting->first + hosted, member = replica % own->group_size;
        if (member == 0)
            podsim_array_fill(PODSIM_FLOAT64, count, 0, own->exact);
        else if (hosted == 0)
            podsim_comm_receive(op->comm, podsim_hosting_rank(hosting, replica - 1), own->exact,
                                bytes);
        const char *row = own->originals + (size_t)(hosted * op->sums.count + columns.begin) *
                                               podsim_dtype_bytes(own->original_type);
        podsim_array_load(PODSIM_FLOAT64, own->original_type, count, row, 1, 0, own->terms);
        podsim_array_add(PODSIM_FLOAT64, count, own->exact, own->terms, own->exact);

        if (member + 1 == own->group_size) {
            const char *result = podsim_executor_result(sum, hosted);
            podsim_array_load(PODSIM_FLOAT64, op->carrier, count,
                              result + (size_t)columns.begin * value_bytes, 1, 0, own->terms);
            compare(own->exact, own->terms, count, largest);
        } else if (hosted + 1 == hosting->count) {
            podsim_comm_send(op->comm, podsim_hosting_rank(hosting, replica + 1), own->exact,
                             bytes);
        }
    }
}

static void write_errors(podsim_op *op, const podsim_executor *sum) {
    int64_t bits[MAGNITUDES] = {0};
    for (int64_t at = 0; at < op->sums.count; at += TILE)
        check_columns(op, sum, (podsim_range){at, PODSIM_MIN(at + TILE, op->sums.count)}, bits);
    podsim_comm_max(op->comm, bits, MAGNITUDES);
    double largest[MAGNITUDES];
    memcpy(largest, bits, sizeof largest);
    double error = largest[LARGEST_ERROR];
    podsim_op_write_scalar(
        op, "max_abs_error", PODSIM_FLOAT64, error,
        "The largest difference between output and the sum in float64 of the file's values.");
    podsim_op_write_scalar(op, "max_relative_error", PODSIM_FLOAT64,
                           error == 0 ? 0 : error / largest[LARGEST_SUM],
                           "That difference over the largest magnitude in the float64 sum.");
}

/* With one group, the output is a row without the axis of groups. */
static void write_output(podsim_op *op, const podsim_executor *sum) {
    state *own = op->state;
    podsim_h5_shape shape = own->output.shape;
    int32_t groups = op->replicas.hosting.replicas / own->group_size;
    if (groups == 1) {
        shape.rank = PODSIM_MAX(shape.rank - 1, 0);
        memmove(shape.dims, shape.dims + 1, (size_t)shape.rank * sizeof *shape.dims);
        if (op->writer)
            podsim_op_write(op, "output", op->carrier, shape, podsim_executor_result(sum, 0),
                            "The sum of the rows of x, as every replica holds it.");
        return;
    }
    podsim_op_declare(op, &own->output, "The sum of each group's rows of x.");
    for (int32_t group = 0; group < groups; group++) {
        podsim_op_piece piece = podsim_op_group_piece(op, group, own->group_size);
        if (piece.is_hosted)
            memcpy(own->output.values, podsim_executor_result(sum, piece.hosted),
                   (size_t)op->sums.count * podsim_dtype_bytes(op->carrier));
        podsim_op_deliver(op, &piece, &own->output);
    }
}

static podsim_status run(podsim_op *op, podsim_error *err) {
    state *own = op->state;
    const podsim_hosting *hosting = &op->replicas.hosting;
    const podsim_executor *sum;
    podsim_range hosted = {hosting->first, hosting->first + hosting->count};
    podsim_op_read(op, &own->x, hosted, own->rows);
    podsim_op_tensor unrounded = own->x;
    unrounded.dtype = unrounded.held = own->original_type;
    if (own->originals != own->rows) podsim_op_read(op, &unrounded, hosted, own->originals);
    PODSIM_TRY(podsim_replica_set_reduce(&op->replicas, own->plan, op->sums, own->rows,
                                         (size_t)op->sums.count * podsim_dtype_bytes(op->carrier),
                                         &sum, err));
    write_output(op, sum);
    write_errors(op, sum);
    return PODSIM_OK;
}

const podsim_op_kind podsim_op_all_reduce = {.first_input = "x",
                                             .takes_one_row_a_replica = true,
                                             .keeps_input_type = true,
                                             .state_bytes = sizeof(state),
                                             .prepare = prepare,
                                             .run = run};
