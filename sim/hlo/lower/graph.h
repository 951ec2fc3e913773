/* A program as the tasks that one device runs, with calls expanded, tuples dissolved and
 * element-wise work fused. Nothing here is priced: sim/hlo/emit makes nodes of the tasks. */
#pragma once

#include <podsim/collective.h>

#include "sim/config/hlo.h"
#include "sim/hlo/program.h"

/* An array. A view is one that no task makes: whoever uses it reads its source instead, as a
 * fusion does with a slice, a broadcast or a transpose. */
typedef struct {
    podsim_hlo_array array;
    int32_t maker;     /* A task; PODSIM_HLO_NONE for a view, a constant or a parameter. */
    int32_t source;    /* Of a view; else its own id. */
    int32_t stored_as; /* Of a view: the value that holds it, once something needs it in memory. */
    int32_t reuses;    /* The value that it updates in place, if any. */
    const podsim_hlo_instruction *instruction;
    double read_bytes;        /* Of the source, by a task that uses all of this value. */
    double written_bytes;     /* By its maker, if it is stored. */
    bool is_whole;            /* It takes each element of its source once. */
    bool is_stored;           /* It leaves the task that makes it. */
    bool is_state;            /* A parameter of a loop's body. */
    bool is_steady;           /* The same in every trip, or the loop's counter: known in advance. */
    bool is_input, is_output; /* Of the module. */
    bool is_donated;          /* An output that takes an input's place. */
} podsim_hlo_value;

typedef enum {
    PODSIM_HLO_TASK_KERNEL,
    PODSIM_HLO_TASK_COLLECTIVE,
    PODSIM_HLO_TASK_HOST_TRANSFER,
    PODSIM_HLO_TASK_WAIT, /* For the makers of what it reads. */
    PODSIM_HLO_TASK_LOOP, /* The tasks up to its end are its body. */
    PODSIM_HLO_TASK_LOOP_END
} podsim_hlo_task_kind;

enum { PODSIM_HLO_ACROSS_SLICES = -2 };

typedef struct {
    podsim_hlo_task_kind kind;
    const podsim_hlo_instruction *instruction; /* That gives it its name. */
    int32_t fused_into;                        /* A later kernel; else its own id. */
    int32_t loop;                              /* The innermost round it, or that it ends. */
    int32_t first_read, read_count;
    double bytes; /* A kernel's traffic in HBM, or a transfer's buffer. */
    bool is_async;

    int32_t last_product; /* Of a kernel; PODSIM_HLO_NONE if it has none. */
    double flops, seconds, gathered_rows;
    bool has_traffic; /* In any memory, beyond a few scalars. */
    bool is_fusible, has_readers;
    bool has_given_bytes;

    podsim_collective_op op;
    int32_t groups; /* Among the program's; or PODSIM_HLO_ACROSS_SLICES. */
    bool to_host;

    int64_t trips; /* Of a loop. */
    int32_t end;   /* Its PODSIM_HLO_TASK_LOOP_END. */

    /* Set by podsim_hlo_find_overlap. */
    bool is_early;   /* It needs nothing that the step, or this trip of its loop, computes. */
    bool is_hoisted; /* An early kernel that prepares a transfer. */
    bool is_late;    /* Nothing in its loop needs its result. */
    bool is_rotated; /* A transfer that runs a trip before its users, or after its producers. */
    bool follows_transfer; /* It is a late transfer, or needs one. */
    bool moves_weights;    /* It gathers them for a product, or scatters their gradients. */
} podsim_hlo_task;

typedef struct {
    int32_t task, value;
    double bytes;
} podsim_hlo_read_edge;

typedef struct {
    const podsim_hlo_instruction *instruction;
    int32_t previous; /* In the same kernel. */
} podsim_hlo_kernel_product;

/* One array of a loop's state: as a trip gets it, and as the trip leaves it. */
typedef struct {
    int32_t before, after;
} podsim_hlo_carry;

/* Where the cost of an instruction that does not show its work came from. */
typedef enum {
    PODSIM_HLO_UNPRICED, /* Only its traffic in HBM counts. */
    PODSIM_HLO_ESTIMATED,
    PODSIM_HLO_GIVEN
} podsim_hlo_pricing;

/* The custom calls of one target, or the instructions of an opcode such as sort. */
typedef struct {
    podsim_hlo_text name;
    const podsim_hlo_instruction *first;
    podsim_hlo_pricing pricing;
    double runs;
    double possible_flops; /* In all runs, were each element used once for each along an axis. */
} podsim_hlo_opaque;

typedef struct {
    const podsim_hlo_instruction *instruction;
    int64_t trips; /* Or PODSIM_HLO_UNKNOWN_TRIPS, which is priced as one. */
    bool is_given;
} podsim_hlo_loop;

/* Tasks are in an order in which they can run. Value 0 is empty, and stands for tokens and such. */
typedef struct {
    const podsim_hlo_program *program;
    PODSIM_LIST(podsim_hlo_value) values;
    PODSIM_LIST(podsim_hlo_task) tasks;
    PODSIM_LIST(podsim_hlo_read_edge) reads; /* By task; each of a value that is no view. */
    PODSIM_LIST(podsim_hlo_kernel_product) products;
    PODSIM_LIST(podsim_hlo_carry) carries;
    PODSIM_LIST(podsim_hlo_opaque) opaques;
    PODSIM_LIST(podsim_hlo_loop) loops;
    double matmul_flops;
} podsim_hlo_graph;

/* Borrows the program. Release *out whatever this returns. */
podsim_status podsim_hlo_graph_build(const podsim_hlo_program *program, podsim_loops_config loops,
                                     podsim_custom_calls_config custom_calls, podsim_hlo_graph *out,
                                     podsim_error *err);
void podsim_hlo_graph_release(podsim_hlo_graph *graph);

/* For a module that is not scheduled, decides which transfers run ahead of their loop or behind. */
podsim_status podsim_hlo_find_overlap(podsim_hlo_graph *graph, podsim_error *err);

static inline bool podsim_hlo_is_transfer(const podsim_hlo_task *task) {
    return task->kind == PODSIM_HLO_TASK_COLLECTIVE || task->kind == PODSIM_HLO_TASK_HOST_TRANSFER;
}

/* Whether a task is still one of its own, and not part of a later kernel. */
static inline bool podsim_hlo_is_unfused(const podsim_hlo_graph *graph, int32_t task) {
    return graph->tasks.items[task].fused_into == task;
}

/* The value of a task's read `index`. */
static inline podsim_hlo_value *podsim_hlo_read_value(const podsim_hlo_graph *graph,
                                                      const podsim_hlo_task *task, int32_t index) {
    return &graph->values.items[graph->reads.items[task->first_read + index].value];
}
