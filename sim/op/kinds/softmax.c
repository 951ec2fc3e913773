/* softmax and log_softmax, along the last axis. They need no collective. */
#include <podsim/kernels.h>

#include "sim/op/classes.h"
#include "sim/op/work.h"

typedef struct {
    podsim_op_tensor logits, output;
    int64_t classes;
} state;

static podsim_status prepare(podsim_op *op, podsim_error *err) {
    state *own = op->state;
    PODSIM_TRY(podsim_op_count_classes(op, &own->classes, err));
    PODSIM_TRY(
        podsim_op_input(op, "logits", &op->first.shape, op->policy.compute, &own->logits, err));
    own->output = podsim_op_output(op, "output", &op->first.shape, op->policy.compute);
    podsim_op_add_pass(op, op->name, &own->logits, 2);
    return PODSIM_OK;
}

typedef void kernel_fn(podsim_dtype carrier, int64_t rows, int64_t classes, const void *x, void *y);

static void stream(podsim_op *op, kernel_fn *kernel, const char *description) {
    state *own = op->state;
    podsim_op_declare(op, &own->output, description);
    for (podsim_op_piece piece = {0}; podsim_op_next_piece(op, &piece);) {
        if (piece.is_hosted) {
            podsim_op_read(op, &own->logits, piece.rows, own->output.values);
            kernel(op->carrier, piece.count * own->logits.row_count / own->classes, own->classes,
                   own->output.values, own->output.values);
        }
        podsim_op_deliver(op, &piece, &own->output);
    }
}

static podsim_status run_softmax(podsim_op *op, podsim_error *err) {
    (void)err;
    stream(op, podsim_softmax, "The softmax of the logits along their last axis.");
    return PODSIM_OK;
}

static podsim_status run_log_softmax(podsim_op *op, podsim_error *err) {
    (void)err;
    stream(op, podsim_log_softmax, "The logarithm of the softmax along the last axis.");
    return PODSIM_OK;
}

const podsim_op_kind podsim_op_softmax = {
    .first_input = "logits", .state_bytes = sizeof(state), .prepare = prepare, .run = run_softmax};
const podsim_op_kind podsim_op_log_softmax = {.first_input = "logits",
                                              .state_bytes = sizeof(state),
                                              .prepare = prepare,
                                              .run = run_log_softmax};
