/* Every loss of kernels/losses.h: the losses, their gradient, and their mean over all replicas. */
#include <podsim/kernels.h>

#include "kernels/array.h"
#include "replica/labels.h"
#include "sim/op/classes.h"
#include "sim/op/work.h"

typedef struct {
    const podsim_loss *kind;
    podsim_loss_args args;
    podsim_op_tensor logits, labels, loss, grad;
    double *class_numbers; /* A piece of sparse labels, before it has been checked. */
    double *sums;          /* [hosted] */
    const podsim_plan *plan;
} state;

static podsim_status count_classes(const podsim_op *op, state *own, podsim_error *err) {
    own->args.classes = 1;
    if (own->kind->per_element && op->first.shape.rank < 2) return PODSIM_OK;
    return podsim_op_count_classes(op, &own->args.classes, err);
}

/* Class numbers may come as a column, and as whole floats. The device policy sees int32 unless the
 * file says int64. */
static podsim_status open_classes(podsim_op *op, state *own, podsim_error *err) {
    podsim_h5_info info;
    podsim_h5_shape shape = op->first.shape;
    PODSIM_TRY(podsim_op_describe(op, "labels", &info, err));
    shape.dims[shape.rank - 1] = 1;
    if (!podsim_h5_shape_equal(&info.shape, &shape)) shape.rank--;
    bool is_long = info.dtype == PODSIM_INT64 || own->args.classes > INT32_MAX;
    own->args.label_dtype = is_long ? PODSIM_INT64 : PODSIM_INT32;
    PODSIM_TRY(podsim_op_input(op, "labels", &shape, own->args.label_dtype, &own->labels, err));
    own->class_numbers =
        podsim_arena_alloc(&op->arena, op->piece_rows * own->labels.row_count, sizeof(double));
    return PODSIM_OK;
}

static podsim_status read_pos_weight(podsim_op *op, podsim_loss_args *args, podsim_error *err) {
    podsim_h5_info info;
    PODSIM_TRY(podsim_op_describe(op, "pos_weight", &info, err));
    int64_t count = podsim_h5_shape_count(&info.shape);
    if (count > 1 && count != info.shape.dims[info.shape.rank - 1])
        return PODSIM_REFUSE_TENSOR(op, "pos_weight", err,
                                    "has shape %s; expected its values along the last axis",
                                    podsim_h5_shape_format(&info.shape).text);
    if (podsim_pos_weight_check(count, args->classes, err)) {
        podsim_op_blame(op, "pos_weight", err);
        return err->status;
    }
    podsim_h5_array weights;
    PODSIM_TRY(podsim_h5_load(op->file, "pos_weight", op->carrier, PODSIM_H5_ANY_RANK, &op->arena,
                              &weights, err));
    podsim_array_round(op->carrier, op->policy.compute, count, weights.values, weights.values);
    args->pos_weight = weights.values;
    args->pos_weight_count = count;
    return PODSIM_OK;
}

static podsim_status prepare(podsim_op *op, podsim_error *err) {
    state *own = op->state;
    podsim_h5_shape shape = op->first.shape;
    podsim_dtype dtype = op->policy.compute;
    PODSIM_TRY(podsim_loss_find(op->name, &own->kind, err));
    PODSIM_TRY(count_classes(op, own, err));
    PODSIM_TRY(podsim_op_input(op, "logits", &shape, dtype, &own->logits, err));
    bool is_sparse = own->kind->labels == PODSIM_LABELS_SPARSE;
    PODSIM_TRY(is_sparse ? open_classes(op, own, err)
                         : podsim_op_input(op, "labels", &shape, dtype, &own->labels, err));
    if (own->kind->takes_pos_weight) PODSIM_TRY(read_pos_weight(op, &own->args, err));

    own->grad = podsim_op_output(op, "grad", &shape, dtype);
    if (!own->kind->per_element) shape.rank--;
    own->loss = podsim_op_output(op, "loss", &shape, dtype);
    own->sums = podsim_arena_alloc(&op->arena, op->replicas.hosting.count, sizeof *own->sums);
    op->sums.count = 1;
    podsim_op_add_pass(op, "loss and gradient", &own->logits,
                       3 - is_sparse + own->kind->per_element);
    return podsim_op_add_all_reduce(op, "sum of losses", op->replicas.hosting.replicas, op->sums,
                                    &own->plan, err);
}

/* After a failure the buffer keeps older labels, which are in range. */
static void read_classes(podsim_op *op, state *own, const podsim_op_piece *piece) {
    podsim_op_tensor numbers = own->labels;
    numbers.dtype = numbers.held = PODSIM_FLOAT64;
    podsim_op_read(op, &numbers, piece->rows, own->class_numbers);
    int64_t first = piece->rows.begin * numbers.row_count;
    for (int64_t i = 0; i < piece->count * numbers.row_count && !op->failure.status; i++) {
        double label = own->class_numbers[i];
        if (podsim_label_check(label, first + i, own->args.classes, &op->failure))
            podsim_op_blame(op, "labels", &op->failure);
        else if (own->labels.held == PODSIM_INT64)
            ((int64_t *)own->labels.values)[i] = (int64_t)label;
        else
            ((int32_t *)own->labels.values)[i] = (int32_t)label;
    }
}

static void compute(podsim_op *op, state *own, const podsim_op_piece *piece) {
    podsim_op_read(op, &own->logits, piece->rows, own->grad.values);
    if (own->kind->labels == PODSIM_LABELS_SPARSE)
        read_classes(op, own, piece);
    else
        podsim_op_read(op, &own->labels, piece->rows, own->labels.values);
    podsim_loss_args args = own->args;
    args.rows = piece->count * own->logits.row_count / args.classes;
    args.logits = args.gradient = own->grad.values;
    args.labels = own->labels.values;
    args.gradient_scale = 1;
    args.losses = own->loss.values;
    own->sums[piece->hosted] += own->kind->compute(op->carrier, &args);
}

static podsim_status run(podsim_op *op, podsim_error *err) {
    state *own = op->state;
    podsim_op_declare(op, &own->loss,
                      own->kind->per_element ? "The loss of each logit."
                                             : "The loss of each vector of logits.");
    podsim_op_declare(op, &own->grad, "The gradient of the sum of the losses by the logits.");
    for (podsim_op_piece piece = {0}; podsim_op_next_piece(op, &piece);) {
        if (piece.is_hosted) compute(op, own, &piece);
        podsim_op_deliver(op, &piece, &own->loss);
        podsim_op_deliver(op, &piece, &own->grad);
    }
    double sum;
    PODSIM_TRY(podsim_replica_set_total(&op->replicas, own->plan, op->sums, own->sums,
                                        sizeof *own->sums, &sum, err));
    podsim_op_write_scalar(op, "mean_loss", op->policy.variable,
                           sum / (double)podsim_h5_shape_count(&own->loss.shape),
                           "The mean of all losses, over all replicas.");
    return PODSIM_OK;
}

const podsim_op_kind podsim_op_cross_entropy = {
    .first_input = "logits", .state_bytes = sizeof(state), .prepare = prepare, .run = run};
