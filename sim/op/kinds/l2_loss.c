/* loss = sum(t * t) / 2 and grad = t. The precision policy applies to floating types alone. */
#include "replica/ops/squares.h"
#include "sim/op/tensors.h"
#include "sim/op/work.h"
#include "sim/text/json.h"

static const char loss_description[] = "Half the sum of the squares of t, over all replicas.";

typedef struct {
    podsim_op_tensor t, grad;
    podsim_squares *squares; /* [hosted] */
    const podsim_plan *plan;
} state;

static podsim_status prepare(podsim_op *op, podsim_error *err) {
    state *own = op->state;
    podsim_dtype dtype = op->first.dtype;
    if (podsim_dtype_is_floating(dtype)) dtype = op->policy.compute;
    PODSIM_TRY(podsim_op_input(op, "t", &op->first.shape, dtype, &own->t, err));
    own->grad = podsim_op_output(op, "grad", &op->first.shape, dtype);
    own->squares = podsim_arena_alloc(&op->arena, op->replicas.hosting.count, sizeof *own->squares);
    op->sums = podsim_squares_payload(own->t.held, op->sums);
    podsim_op_add_pass(op, op->name, &own->t, 2);
    return podsim_op_add_all_reduce(op, "sum of squares", op->replicas.hosting.replicas, op->sums,
                                    &own->plan, err);
}

static void write_loss(podsim_op *op, podsim_dtype dtype, const podsim_squares *loss) {
    if (podsim_dtype_is_floating(dtype)) {
        podsim_op_write_scalar(op, "loss", op->policy.variable, loss->parts[0], loss_description);
        return;
    }
    bool is_complex = podsim_dtype_is_complex(dtype);
    podsim_op_write(op, "loss", is_complex ? PODSIM_COMPLEX128 : PODSIM_INT64, PODSIM_H5_SCALAR,
                    loss, loss_description);
    podsim_op_show(op, "loss",
                   is_complex ? podsim_json_numbers(loss->parts, 2) : json_integer(loss->integer));
}

static podsim_status run(podsim_op *op, podsim_error *err) {
    state *own = op->state;
    podsim_op_declare(op, &own->grad, "The gradient of the loss, which is t itself.");
    for (podsim_op_piece piece = {0}; podsim_op_next_piece(op, &piece);) {
        if (piece.is_hosted) {
            podsim_op_read(op, &own->t, piece.rows, own->grad.values);
            podsim_squares_add(&own->squares[piece.hosted], own->t.held,
                               piece.count * own->t.row_count, own->grad.values);
        }
        podsim_op_deliver(op, &piece, &own->grad);
    }
    podsim_squares loss;
    if (podsim_squares_finish(&op->replicas, own->plan, op->sums, own->squares, "t", &loss, err))
        return podsim_error_prefix(err, "%s: ", podsim_h5_path_of(op->file, "t"));
    write_loss(op, own->t.dtype, &loss);
    return PODSIM_OK;
}

const podsim_op_kind podsim_op_l2_loss = {
    .first_input = "t", .state_bytes = sizeof(state), .prepare = prepare, .run = run};
