/* Cross-replica batch norm, forward and, given dy, backward. The input is read up to three times:
 * for the statistics, for the gradient's sums, and for the outputs. The first two passes hold one
 * replica's share at a time. */
#include <inttypes.h>

#include "kernels/array.h"
#include "replica/ops/norm.h"
#include "sim/op/tensors.h"
#include "sim/op/work.h"
#include "sim/text/terminal.h"
#include "topology/spelling.h"

enum { MIN_RANK = 2, MAX_RANK = 5 };
enum { GAMMA, BETA, MOVING_MEAN, MOVING_VARIANCE, VARIABLES };

static const struct {
    const char *name;
    double initial;
} variable_table[VARIABLES] = {
    {"gamma", 1}, {"beta", 0}, {"moving_mean", 0}, {"moving_variance", 1}};

typedef struct {
    podsim_crew_norm norm;
    bool training, has_gradient;
    int64_t positions; /* Values of one channel in one row of x. */
    int64_t inner;     /* The product of the axes after the channels'. */
    podsim_op_tensor x, dy, y, dx, batch_mean, batch_variance;
    void *x_share, *dy_share; /* Channels last. */
    void *variables[VARIABLES];
    int64_t entries[PODSIM_NORM_COLLECTIVES]; /* -1 for one that will not run. */
} state;

/* ---- Preparing ---- */

static podsim_status find_channels(const podsim_op *op, state *own, podsim_error *err) {
    const podsim_h5_shape *shape = &op->first.shape;
    if (shape->rank < MIN_RANK || shape->rank > MAX_RANK || podsim_h5_shape_row_count(shape) == 0)
        return podsim_op_refuse(op, "x", err,
                                "has shape %s; batch_norm takes rank %d to %d, with no empty axis "
                                "but the first",
                                podsim_h5_shape_format(shape).text, MIN_RANK, MAX_RANK);
    int32_t given = op->config->op.axis, axis = given < 0 ? given + shape->rank : given;
    if (axis < 1 || axis >= shape->rank)
        return PODSIM_REFUSE(err, "op.axis",
                             "axis %d cannot hold the channels of 'x', whose shape is %s; use one "
                             "from 1 to %d, or -1 for the last",
                             given, podsim_h5_shape_format(shape).text, shape->rank - 1);
    own->norm.channels = shape->dims[axis];
    own->positions = podsim_h5_shape_row_count(shape) / shape->dims[axis];
    own->inner = 1;
    while (++axis < shape->rank) own->inner *= shape->dims[axis];
    return PODSIM_OK;
}

static podsim_status read_variables(podsim_op *op, state *own, podsim_error *err) {
    const podsim_op_config *settings = &op->config->op;
    int64_t channels = own->norm.channels;
    char missing[80] = "";
    for (int i = 0; i < VARIABLES; i++) {
        if ((i == GAMMA && !settings->scale) || (i == BETA && !settings->center)) continue;
        const char *name = variable_table[i].name;
        own->variables[i] = podsim_op_alloc(op, channels, podsim_dtype_bytes(op->carrier));
        if (!own->variables[i]) continue;
        if (podsim_h5_has(op->file, name) || (i >= MOVING_MEAN && !own->training)) {
            PODSIM_TRY(podsim_h5_read(op->file, name, op->carrier, PODSIM_H5_SHAPE(channels),
                                      own->variables[i], err));
        } else {
            podsim_array_fill(op->carrier, channels, variable_table[i].initial, own->variables[i]);
            PODSIM_APPEND_TEXT(missing, "%s%s", *missing ? ", " : "", name);
        }
    }
    if (*missing && podsim_comm_rank(op->comm) == 0)
        podsim_warn("%s has no %s; using the values of a new layer", podsim_h5_path(op->file),
                    missing);
    return PODSIM_OK;
}

static void add_collective(podsim_op *op, state *own, podsim_norm_collective which, bool runs) {
    podsim_norm_all_reduce sum = podsim_crew_norm_describe(&own->norm, which);
    own->entries[which] =
        runs ? podsim_op_add_all_reduce(op, sum.name, sum.group_size, sum.bytes) : -1;
}

static void add_work(podsim_op *op, state *own) {
    if (own->training) podsim_op_add_pass(op, "moments", &own->x, 1, 3);
    add_collective(op, own, PODSIM_NORM_STATISTICS, own->training);
    podsim_op_add_pass(op, "forward", &own->x, 2, 3);
    add_collective(op, own, PODSIM_NORM_MOVING, own->training);
    if (own->has_gradient) podsim_op_add_pass(op, "weight gradient", &own->x, 2, 5);
    add_collective(op, own, PODSIM_NORM_GRADIENT_SUMS, own->has_gradient && own->training);
    if (own->has_gradient) podsim_op_add_pass(op, "input gradient", &own->x, 3, 6);
    add_collective(op, own, PODSIM_NORM_VARIABLE_GRADIENTS, own->has_gradient);
}

static podsim_status open_tensors(podsim_op *op, state *own, podsim_error *err) {
    const podsim_h5_shape *shape = &op->first.shape;
    podsim_dtype dtype = op->policy.compute;
    int64_t share_count = podsim_op_most_rows(op) * podsim_h5_shape_row_count(shape);
    PODSIM_TRY(podsim_op_input(op, "x", shape, dtype, &own->x, err));
    own->y = podsim_op_output(op, "y", shape, dtype);
    own->x_share = podsim_op_alloc(op, share_count, podsim_dtype_bytes(op->carrier));
    if (own->has_gradient) {
        PODSIM_TRY(podsim_op_input(op, "dy", shape, dtype, &own->dy, err));
        own->dx = podsim_op_output(op, "dx", shape, dtype);
        own->dy_share = podsim_op_alloc(op, share_count, podsim_dtype_bytes(op->carrier));
    }
    podsim_h5_shape statistics =
        PODSIM_H5_SHAPE(op->crew.hosting.replicas / own->norm.group_size, own->norm.channels);
    own->batch_mean = podsim_op_group_output(op, "batch_mean", &statistics, op->carrier);
    own->batch_variance = podsim_op_group_output(op, "batch_variance", &statistics, op->carrier);
    return PODSIM_OK;
}

static podsim_status prepare(podsim_op *op, podsim_error *err) {
    state *own = op->state;
    const podsim_op_config *settings = &op->config->op;
    own->training = settings->training;
    own->has_gradient = podsim_h5_has(op->file, "dy");
    own->norm = (podsim_crew_norm){.crew = &op->crew,
                                   .carrier = op->carrier,
                                   .group_size = op->config->model.group_size,
                                   .epsilon = settings->epsilon,
                                   .momentum = settings->momentum,
                                   .bessel = settings->bessel,
                                   .sums = op->sums};
    PODSIM_TRY(podsim_crew_resolve_group(&op->crew, &own->norm.group_size, err));
    PODSIM_TRY(find_channels(op, own, err));
    PODSIM_TRY(open_tensors(op, own, err));
    PODSIM_TRY(read_variables(op, own, err));
    add_work(op, own);
    return PODSIM_OK;
}

/* ---- Running ---- */

/* Reads rows with their channels last. */
static void read_rows(podsim_op *op, const podsim_op_tensor *input, podsim_range rows, char *out) {
    const state *own = op->state;
    size_t row_bytes = (size_t)input->row_count * podsim_dtype_bytes(op->carrier);
    for (int64_t at = rows.begin; at < rows.end; at += op->piece_rows) {
        podsim_range piece = {at, PODSIM_MIN(at + op->piece_rows, rows.end)};
        char *target = out + (size_t)(at - rows.begin) * row_bytes;
        podsim_op_read(op, input, piece, own->inner == 1 ? target : input->values);
        if (own->inner > 1)
            podsim_array_transpose(op->carrier,
                                   podsim_range_length(piece) * own->positions / own->inner,
                                   own->norm.channels, own->inner, input->values, target);
    }
}

static void measure_shares(podsim_op *op, state *own, bool gradient) {
    for (int32_t hosted = 0; hosted < op->crew.hosting.count; hosted++) {
        podsim_range share = podsim_op_share(op, op->crew.hosting.first + hosted);
        int64_t vectors = podsim_range_length(share) * own->positions;
        read_rows(op, &own->x, share, own->x_share);
        if (gradient) {
            read_rows(op, &own->dy, share, own->dy_share);
            podsim_crew_norm_measure_gradient(&own->norm, hosted, vectors, own->x_share,
                                              own->dy_share);
        } else {
            podsim_batch_norm_measure(own->norm.batch, hosted, vectors, own->x_share);
        }
    }
}

static void write_batch_statistics(podsim_op *op, state *own) {
    size_t value_bytes = podsim_dtype_bytes(op->carrier);
    podsim_op_declare(op, &own->batch_mean, "Each group's mean of each channel.");
    podsim_op_declare(op, &own->batch_variance, "Each group's variance, with no correction.");
    for (int32_t group = 0; group < own->batch_mean.shape.dims[0]; group++) {
        podsim_op_piece piece = podsim_op_group_piece(op, group, own->norm.group_size);
        for (int64_t channel = 0; piece.is_hosted && channel < own->norm.channels; channel++) {
            podsim_moments moments =
                podsim_batch_norm_group_moments(own->norm.batch, piece.hosted)[channel];
            size_t at = (size_t)channel * value_bytes;
            podsim_array_fill(op->carrier, 1, moments.mean, (char *)own->batch_mean.values + at);
            podsim_array_fill(op->carrier, 1, moments.m2 / fmax(moments.count, 1),
                              (char *)own->batch_variance.values + at);
        }
        podsim_op_deliver(op, &piece, &own->batch_mean);
        podsim_op_deliver(op, &piece, &own->batch_variance);
    }
}

static podsim_status share_statistics(podsim_op *op, state *own, podsim_error *err) {
    void **variables = own->variables;
    if (own->training) measure_shares(op, own, false);
    podsim_batch_norm_share(own->norm.batch, own->training,
                            &(podsim_batch_norm_variables){variables[GAMMA], variables[BETA],
                                                           variables[MOVING_MEAN],
                                                           variables[MOVING_VARIANCE]});
    if (own->training) {
        write_batch_statistics(op, own);
        PODSIM_TRY(podsim_crew_norm_update_moving(&own->norm, variables[MOVING_MEAN],
                                                  variables[MOVING_VARIANCE], err));
    }
    for (int i = MOVING_MEAN; i <= MOVING_VARIANCE; i++)
        podsim_op_write(op, variable_table[i].name, op->carrier,
                        PODSIM_H5_SHAPE(own->norm.channels), variables[i],
                        "A moving statistic of each channel, after any update.");
    return PODSIM_OK;
}

/* The variable's own array is no longer needed, and takes its gradient. */
static void write_gradient(podsim_op *op, const char *name, const double *sums, void *variable) {
    const state *own = op->state;
    if (!variable) return;
    podsim_array_store(PODSIM_FLOAT64, op->carrier, own->norm.channels, sums, variable);
    podsim_op_write(op, name, op->carrier, PODSIM_H5_SHAPE(own->norm.channels), variable,
                    "The gradient of a variable, summed over all replicas.");
}

static podsim_status share_gradient(podsim_op *op, state *own, podsim_error *err) {
    measure_shares(op, own, true);
    PODSIM_TRY(podsim_crew_norm_share_gradient(&own->norm, own->training, err));
    write_gradient(op, "dbeta", own->norm.total, own->variables[BETA]);
    write_gradient(op, "dgamma", own->norm.total + own->norm.channels, own->variables[GAMMA]);
    return PODSIM_OK;
}

static void compute_piece(podsim_op *op, state *own, const podsim_op_piece *piece) {
    int64_t vectors = piece->count * own->positions;
    bool moves_axis = own->inner > 1;
    void *y = moves_axis ? own->x_share : own->y.values;
    void *dx = moves_axis ? own->dy_share : own->dx.values;
    read_rows(op, &own->x, piece->rows, y);
    if (own->has_gradient) {
        read_rows(op, &own->dy, piece->rows, dx);
        podsim_batch_norm_input_gradient(own->norm.batch, piece->hosted, vectors, y, dx, dx);
    }
    podsim_batch_norm_output(own->norm.batch, piece->hosted, vectors, y, y);
    if (!moves_axis) return;
    int64_t blocks = vectors / own->inner, channels = own->norm.channels;
    podsim_array_transpose(op->carrier, blocks, own->inner, channels, y, own->y.values);
    if (own->has_gradient)
        podsim_array_transpose(op->carrier, blocks, own->inner, channels, dx, own->dx.values);
}

static void write_outputs(podsim_op *op, state *own) {
    podsim_op_declare(op, &own->y, "x, normalized, times gamma plus beta.");
    if (own->has_gradient) podsim_op_declare(op, &own->dx, "The gradient by x, given dy.");
    for (podsim_op_piece piece = {0}; podsim_op_next_piece(op, &piece);) {
        if (piece.is_hosted) compute_piece(op, own, &piece);
        podsim_op_deliver(op, &piece, &own->y);
        if (own->has_gradient) podsim_op_deliver(op, &piece, &own->dx);
    }
}

static podsim_status run(podsim_op *op, podsim_error *err) {
    podsim_status status;
    state *own = op->state;
    for (int i = 0; i < PODSIM_NORM_COLLECTIVES; i++)
        own->norm.plans[i] = own->entries[i] < 0 ? NULL : podsim_op_plan(op, own->entries[i]);
    PODSIM_CHECK(podsim_crew_norm_start(&own->norm, err));
    PODSIM_CHECK(share_statistics(op, own, err));
    if (own->has_gradient) PODSIM_CHECK(share_gradient(op, own, err));
    write_outputs(op, own);
done:
    podsim_crew_norm_stop(&own->norm);
    return status;
}

const podsim_op_kind podsim_op_batch_norm = {
    .first_input = "x", .state_bytes = sizeof(state), .prepare = prepare, .run = run};
