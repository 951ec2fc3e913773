#include "kernels/losses.h"
#include "sim/op/op.h"
#include "sim/text/nearest.h"

/* The op's name, and the file in kinds/ that defines podsim_op_KIND. Every loss is an op too. */
#define OPS(X)                                                                                     \
    X(all_reduce, all_reduce)                                                                      \
    X(batch_norm, batch_norm)                                                                      \
    X(l2_loss, l2_loss)                                                                            \
    X(softmax, softmax)                                                                            \
    X(log_softmax, log_softmax)

#define DECLARE(name, kind) extern const podsim_op_kind podsim_op_##kind;
#define ROW(name, kind) {#name, &podsim_op_##kind},
#define LOSS_ROW(name, ...) ROW(name, cross_entropy)

OPS(DECLARE)
DECLARE(, cross_entropy)

static const struct {
    const char *name;
    const podsim_op_kind *kind;
} ops[] = {OPS(ROW) PODSIM_LOSSES(LOSS_ROW)};

podsim_names podsim_op_names(void) {
    return PODSIM_ROW_NAMES(ops, PODSIM_COUNT_OF(ops));
}

podsim_status podsim_op_find(const char *name, const podsim_op_kind **kind, podsim_error *err) {
    int index;
    PODSIM_TRY(podsim_names_choose(podsim_op_names(), "op", name, &index, err));
    *kind = ops[index].kind;
    return PODSIM_OK;
}
