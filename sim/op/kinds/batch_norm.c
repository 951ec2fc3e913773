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

typedef struct {
    podsim_lone_norm norm;
    bool has_gradient;
    int64_t channels;
    int64_t positions; /* Values of one channel in one row of x. */
    int64_t inner;     /* The product of the axes after the channels'. */
    podsim_op_tensor x, dy, y, dx, batch_mean, batch_variance;
    void *x_share, *dy_share; /* Channels last. */
} state;

/* ---- Preparing ---- */

static podsim_status find_channels(const podsim_op *op, state *own, podsim_error *err) {
    const podsim_h5_shape *shape = &op->first.shape;
    if (shape->rank < MIN_RANK || shape->rank > MAX_RANK || podsim_h5_shape_row_count(shape) == 0)
        return PODSIM_REFUSE_TENSOR(
            op, "x", err,
            "has shape %s; batch_norm takes rank %d to %d, with no empty axis "
            "but the first",
            podsim_h5_shape_format(shape).text, MIN_RANK, MAX_RANK);
    int32_t given = op->config->op.axis, axis = given < 0 ? given + shape->rank : given;
    if (axis < 1 || axis >= shape->rank)
        return PODSIM_REFUSE(err, "op.axis",
                             "axis %d cannot hold the channels of 'x', whose shape is %s; use one "
                             "from 1 to %d, or -1 for the last",
                             given, podsim_h5_shape_format(shape).text, shape->rank - 1);
    own->channels = shape->dims[axis];
    own->positions = podsim_h5_shape_row_count(shape) / shape->dims[axis];
    own->inner = 1;
    while (++axis < shape->rank) own->inner *= shape->dims[axis];
    return PODSIM_OK;
}

static podsim_status read_variables(podsim_op *op, state *own, podsim_error *err) {
    char missing[80] = "";
    for (int i = 0; i < PODSIM_LAYER_VARIABLES; i++) {
        const podsim_variable *variable = &own->norm.layer.variables[i];
        if (!variable->name) continue;
        void *values = own->norm.variables[i] =
            podsim_arena_alloc(&op->arena, own->channels, podsim_dtype_bytes(op->carrier));
        if (!values) continue;
        if (podsim_h5_has(op->file, variable->name) ||
            (variable->role == PODSIM_VARIABLE_MOVING && !own->norm.training)) {
            PODSIM_TRY(podsim_h5_read(op->file, variable->name, op->carrier,
                                      PODSIM_H5_SHAPE(own->channels), values, err));
        } else {
            podsim_array_fill(op->carrier, own->channels, variable->initial, values);
            PODSIM_APPEND_TEXT(missing, "%s%s", *missing ? ", " : "", variable->name);
        }
    }
    if (*missing && podsim_comm_rank(op->comm) == 0)
        podsim_warn("%s has no %s; using the values of a new layer", podsim_h5_path(op->file),
                    missing);
    return PODSIM_OK;
}

static podsim_status add_nodes(podsim_op *op, state *own, podsim_error *err) {
    for (int i = 0; i < PODSIM_NORM_PHASES; i++) {
        podsim_norm_phase *phase = &own->norm.phases[i];
        if (!podsim_lone_norm_has_phase(&own->norm, phase) ||
            (phase->is_backward && !own->has_gradient))
            continue;
        if (phase->exchange.group_size)
            PODSIM_TRY(podsim_op_add_all_reduce(op, phase->name, phase->exchange.group_size,
                                                phase->exchange.payload, &phase->plan, err));
        else
            podsim_op_add_pass(op, phase->name, &own->x,
                               __builtin_popcount(phase->task->reads | phase->task->writes));
    }
    return PODSIM_OK;
}

static podsim_status open_tensors(podsim_op *op, state *own, podsim_error *err) {
    const podsim_h5_shape *shape = &op->first.shape;
    podsim_dtype dtype = op->policy.compute;
    int64_t share_count = podsim_op_most_rows(op) * podsim_h5_shape_row_count(shape);
    PODSIM_TRY(podsim_op_input(op, "x", shape, dtype, &own->x, err));
    own->y = podsim_op_output(op, "y", shape, dtype);
    own->x_share = podsim_arena_alloc(&op->arena, share_count, podsim_dtype_bytes(op->carrier));
    if (own->has_gradient) {
        PODSIM_TRY(podsim_op_input(op, "dy", shape, dtype, &own->dy, err));
        own->dx = podsim_op_output(op, "dx", shape, dtype);
        own->dy_share =
            podsim_arena_alloc(&op->arena, share_count, podsim_dtype_bytes(op->carrier));
    }
    podsim_h5_shape statistics = PODSIM_H5_SHAPE(
        op->replicas.hosting.replicas / own->norm.layer.spec.group_size, own->channels);
    own->batch_mean = podsim_op_group_output(op, "batch_mean", &statistics, op->carrier);
    own->batch_variance = podsim_op_group_output(op, "batch_variance", &statistics, op->carrier);
    return PODSIM_OK;
}

static podsim_status prepare(podsim_op *op, podsim_error *err) {
    state *own = op->state;
    const podsim_op_config *settings = &op->config->op;
    const podsim_layer_spec spec = {.group_size = op->config->model.group_size,
                                    .epsilon = settings->epsilon,
                                    .momentum = settings->momentum,
                                    .center = settings->center,
                                    .scale = settings->scale,
                                    .bessel = settings->bessel};
    PODSIM_TRY(find_channels(op, own, err));
    PODSIM_TRY(
        podsim_lone_norm_init(&own->norm, &op->replicas, spec, own->channels, op->sums, err));
    own->norm.training = settings->training;
    own->has_gradient = podsim_h5_has(op->file, "dy");
    PODSIM_TRY(open_tensors(op, own, err));
    PODSIM_TRY(read_variables(op, own, err));
    return add_nodes(op, own, err);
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
                                   own->channels, own->inner, input->values, target);
    }
}

static podsim_norm_share read_share(void *context, int32_t hosted, bool backward) {
    podsim_op *op = context;
    const state *own = op->state;
    podsim_range rows = podsim_op_share(op, op->replicas.hosting.first + hosted);
    read_rows(op, &own->x, rows, own->x_share);
    if (backward) read_rows(op, &own->dy, rows, own->dy_share);
    return (podsim_norm_share){podsim_range_length(rows) * own->positions, own->x_share,
                               own->dy_share, NULL};
}

static void write_batch_statistics(podsim_op *op, state *own) {
    size_t value_bytes = podsim_dtype_bytes(op->carrier);
    podsim_op_declare(op, &own->batch_mean, "Each group's mean of each channel.");
    podsim_op_declare(op, &own->batch_variance, "Each group's variance, with no correction.");
    for (int32_t group = 0; group < own->batch_mean.shape.dims[0]; group++) {
        podsim_op_piece piece = podsim_op_group_piece(op, group, own->norm.layer.spec.group_size);
        for (int64_t channel = 0; piece.is_hosted && channel < own->channels; channel++) {
            podsim_moments moments =
                podsim_batch_norm_group_moments(&own->norm.instance, piece.hosted)[channel];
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
    PODSIM_TRY(podsim_lone_norm_reduce(&own->norm, false, read_share, op, err));
    if (own->norm.training) write_batch_statistics(op, own);
    for (int i = PODSIM_MOVING_MEAN; i <= PODSIM_MOVING_VARIANCE; i++)
        podsim_op_write(op, own->norm.layer.variables[i].name, op->carrier,
                        PODSIM_H5_SHAPE(own->channels), own->norm.variables[i],
                        "A moving statistic of each channel, after any update.");
    return PODSIM_OK;
}

/* The variable's own array is no longer needed, and takes its gradient. */
static void write_gradient(podsim_op *op, const char *name, const double *sums, void *variable) {
    const state *own = op->state;
    if (!variable) return;
    podsim_array_store(PODSIM_FLOAT64, op->carrier, own->channels, sums, variable);
    podsim_op_write(op, name, op->carrier, PODSIM_H5_SHAPE(own->channels), variable,
                    "The gradient of a variable, summed over all replicas.");
}

static podsim_status share_gradient(podsim_op *op, state *own, podsim_error *err) {
    PODSIM_TRY(podsim_lone_norm_reduce(&own->norm, true, read_share, op, err));
    write_gradient(op, "dbeta", own->norm.total, own->norm.variables[PODSIM_BETA]);
    write_gradient(op, "dgamma", own->norm.total + own->channels,
                   own->norm.variables[PODSIM_GAMMA]);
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
        podsim_lone_norm_apply(&own->norm, true, piece->hosted,
                               (podsim_norm_share){vectors, y, dx, dx});
    }
    podsim_lone_norm_apply(&own->norm, false, piece->hosted,
                           (podsim_norm_share){vectors, y, NULL, y});
    if (!moves_axis) return;
    int64_t blocks = vectors / own->inner, channels = own->channels;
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
    PODSIM_CHECK(podsim_lone_norm_start(&own->norm, op->carrier, err));
    PODSIM_CHECK(share_statistics(op, own, err));
    if (own->has_gradient) PODSIM_CHECK(share_gradient(op, own, err));
    write_outputs(op, own);
done:
    podsim_lone_norm_stop(&own->norm);
    return status;
}

const podsim_op_kind podsim_op_batch_norm = {
    .first_input = "x", .state_bytes = sizeof(state), .prepare = prepare, .run = run};
