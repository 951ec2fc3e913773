/* What an op reads and writes. Each rank reads its own replicas' rows, a piece at a time, and sends
 * what it makes of them to rank 0, which writes. Where pieces end does not depend on the ranks. */
#pragma once

#include "sim/op/op.h"

/* ---- For `prepare`. Allocate from op->arena, whose failure is reported afterwards. ---- */

/* Refuses bad input. The message starts with "in.h5: 'x' ". */
#define PODSIM_REFUSE_TENSOR(op, tensor, err, ...)                                                 \
    (podsim_error_set(err, PODSIM_EINPUT, "", __VA_ARGS__), podsim_op_blame(op, tensor, err),      \
     PODSIM_EINPUT)
void podsim_op_blame(const podsim_op *op, const char *tensor, podsim_error *err);
/* Refuses a dataset that is missing or holds text. */
podsim_status podsim_op_describe(podsim_op *op, const char *name, podsim_h5_info *info,
                                 podsim_error *err);

/* An input that is dealt to the replicas, and cast to `dtype`. It must have this shape. */
podsim_status podsim_op_input(podsim_op *op, const char *name, const podsim_h5_shape *shape,
                              podsim_dtype dtype, podsim_op_tensor *input, podsim_error *err);
/* An output with a row for each row of the first input. */
podsim_op_tensor podsim_op_output(podsim_op *op, const char *name, const podsim_h5_shape *shape,
                                  podsim_dtype dtype);
/* An output with a row for each group of replicas. */
podsim_op_tensor podsim_op_group_output(podsim_op *op, const char *name,
                                        const podsim_h5_shape *shape, podsim_dtype dtype);

/* ---- Shares ---- */

static inline podsim_range podsim_op_share(const podsim_op *op, int32_t replica) {
    return podsim_share(podsim_h5_shape_rows(&op->first.shape), op->replicas.hosting.replicas,
                        replica);
}

static inline int64_t podsim_op_most_rows(const podsim_op *op) {
    return podsim_range_length(podsim_op_share(op, 0));
}

/* Some rows of one replica. Start with a zeroed one. */
typedef struct {
    int32_t replica;
    podsim_range rows;
    int64_t count;  /* Of those rows. */
    bool is_hosted; /* If not, another rank computes it. */
    int32_t hosted;
} podsim_op_piece;

/* Steps through the pieces that this rank computes; on rank 0, through those of all ranks. */
bool podsim_op_next_piece(const podsim_op *op, podsim_op_piece *piece);
/* Row `group` of an output, which comes from that group's first replica. */
podsim_op_piece podsim_op_group_piece(const podsim_op *op, int32_t group, int32_t group_size);

/* ---- For `run` ---- */

/* Reads rows into values[], and rounds them. A failure goes to op->failure. */
void podsim_op_read(podsim_op *op, const podsim_op_tensor *input, podsim_range rows, void *values);

/* Comes before an output's first piece. */
void podsim_op_declare(podsim_op *op, const podsim_op_tensor *output, const char *description);
/* Between the piece's rank and rank 0: rounds output->values, and takes them to the file. */
void podsim_op_deliver(podsim_op *op, const podsim_op_piece *piece, const podsim_op_tensor *output);
/* An output that rank 0 has whole, in `dtype` itself. */
void podsim_op_write(podsim_op *op, const char *name, podsim_dtype dtype, podsim_h5_shape shape,
                     const void *values, const char *description);
/* A scalar, rounded to the floating type `dtype`. */
void podsim_op_write_scalar(podsim_op *op, const char *name, podsim_dtype dtype, double value,
                            const char *description);
/* Has the summary show a scalar output's value. Takes the reference. */
void podsim_op_show(podsim_op *op, const char *name, json_t *value);
