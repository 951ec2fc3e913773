/* One op on a user's tensors, across replicas. A new op is a file in kinds/ and a row in
 * registry.c. */
#pragma once

#include <podsim/precision.h>

#include "replica/ops/replicas.h"
#include "sim/data/arrival.h"
#include "sim/timing/timeline.h"

/* A tensor in the input or the output file, which passes through memory some rows at a time. */
typedef struct {
    const char *name;
    podsim_h5_shape shape;
    int64_t row_count;  /* The values in one row. */
    podsim_dtype dtype; /* What the simulated cores compute in. */
    podsim_dtype held;  /* What memory holds: its carrier, if it is floating. */
    void *values;       /* Room for one piece. */
} podsim_op_tensor;

typedef struct podsim_op podsim_op;

typedef struct {
    /* Local. Opens the inputs, allocates, and adds its work to the workload. */
    podsim_status (*prepare)(podsim_op *op, podsim_error *err);
    /* Collective, and returns the same status on every rank. Computes and writes the outputs. */
    podsim_status (*run)(podsim_op *op, podsim_error *err);
    const char *first_input; /* Its rows are dealt to the replicas, and `_infer` sees its type. */
    bool takes_one_row_a_replica;
    /* It only moves data: that keeps its type unless a policy is asked for, and sums in its
     * carrier. */
    bool keeps_input_type;
    size_t state_bytes;
} podsim_op_kind;

struct podsim_op {
    const char *name;
    const podsim_op_kind *kind;
    podsim_comm *comm;
    const podsim_config *config;
    podsim_derived_settings derived;
    podsim_h5_file *file;
    podsim_h5_info first; /* The first input. */
    podsim_policy policy;
    podsim_dtype carrier;
    podsim_payload sums; /* The wire and sum types. */
    int64_t piece_rows;

    podsim_machine *machine;
    podsim_replica_set replicas;
    podsim_machine priced_machine; /* What the timeline sees. */
    podsim_workload workload;
    podsim_timeline *timeline; /* From the end of `prepare` on. */
    podsim_arrival arrival;
    podsim_copy_count copies;

    void *state;              /* The kind's own. It starts zeroed. */
    podsim_h5_writer *writer; /* Of rank 0, during `run`; else NULL. */
    podsim_error failure;     /* The first of this rank during `run`, which goes on regardless. */
    json_t *outputs;          /* On rank 0: each one's type and shape, and a scalar's value. */
    bool has_overflowed;      /* On rank 0: an output has, and a warning has said so. */
    double output_bytes;
    podsim_arena arena;
};

enum { PODSIM_MAX_OP_INPUTS = 8 };

/* Where an op's inputs are. */
typedef struct {
    const char *path;
    /* Those that are not the file's datasets of their own names. */
    struct {
        const char *input, *dataset; /* The second may be the path of a .npy file. */
    } elsewhere[PODSIM_MAX_OP_INPUTS];
    int count;
} podsim_op_inputs;

podsim_names podsim_op_names(void);
podsim_status podsim_op_find(const char *name, const podsim_op_kind **kind, podsim_error *err);

/* Local: agree on the status. Checks the inputs, places the replicas and prices the op. It borrows
 * the resolved config. Release the op even after a failure. */
podsim_status podsim_op_prepare(podsim_op *op, const char *name, const podsim_op_inputs *inputs,
                                const podsim_config *config, podsim_comm *comm, podsim_error *err);
/* Collective, once every rank has prepared. Refuses copies of the files that differ, as far as the
 * inputs' shapes and types show: no rank reads all their values. */
podsim_status podsim_op_compare_ranks(const podsim_op *op, podsim_error *err);
void podsim_op_release(podsim_op *op); /* Accepts a zeroed one. */

/* Collective, as the content of a result. On ranks other than 0 the writer is NULL. */
podsim_h5_content_fn podsim_op_run;
