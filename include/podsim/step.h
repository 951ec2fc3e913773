/* One training step as a graph, and its schedule in simulated time. Every call is local.
 *
 *     podsim_step_create(cores, core_count, &step, &err);
 *     int32_t all = podsim_step_add_groups(step, &groups, "across replicas");
 *     podsim_step_open_block(step, 32, false, "layers");
 *     podsim_step_add(step, &(podsim_step_node){.compute.flops = 1e12}, "this layer");
 *     podsim_step_add(step, &(podsim_step_node){.kind = PODSIM_STEP_COLLECTIVE, .groups = all,
 *                     .collective = {.op = PODSIM_ALL_GATHER, .bytes = 1e9}}, "next weights");
 *     podsim_step_close_block(step);
 *     podsim_schedule_create(planner, step, "auto", &schedule, &err);
 *
 * A node's id is its place in the order of adding, and it depends only on earlier nodes. So the ids
 * are also an order in which the step can be run.
 *
 * The calls that build a step return no status. The first mistake or failed allocation is kept, the
 * calls after it do nothing, and podsim_step_check and podsim_schedule_create report it. */
#pragma once

#include <podsim/collective.h>
#include <podsim/compute.h>

PODSIM_BEGIN_DECLS

enum {
    PODSIM_NO_NODE = -1,
    PODSIM_ALL_CORES = 0, /* The class that every step has. */
    PODSIM_MAX_STEP_NODES = 1 << 22,
    PODSIM_MAX_BLOCK_DEPTH = 64
};

typedef enum {
    PODSIM_STEP_COMPUTE, /* A core computes one node at a time, the lowest ready id first. */
    /* The next three are transfers. They run beside compute and each other, and share resources. */
    PODSIM_STEP_COLLECTIVE,
    PODSIM_STEP_COPY,
    PODSIM_STEP_HOST_TRANSFER,
    PODSIM_STEP_JOIN, /* Takes no time. It spares many nodes from each depending on many others. */
    /* Takes the cores, as compute does, for a part of the time that an earlier transfer needs
     * alone: they start it, pass its pieces on and end it. That counts as the transfer's exposed
     * time. */
    PODSIM_STEP_STALL,
    PODSIM_STEP_BLOCK /* Made by podsim_step_open_block. */
} podsim_step_kind;

typedef struct {
    podsim_step_kind kind;
    int64_t repeat;     /* Times that it runs back to back, or a block's iterations. 0 means 1. */
    int32_t core_class; /* Who computes, or makes a host transfer. */
    const void *action; /* The caller's own: whatever it needs to run the node on real values. */
    /* The keyword lets C++ take anonymous structs. */
    __extension__ union {
        podsim_compute compute;
        struct {
            podsim_collective collective; /* A NULL algorithm is the schedule's. */
            int32_t groups;
        };
        struct { /* These start together. */
            const podsim_copy *copies;
            int64_t copy_count;
            bool has_fixed_sources; /* They stay put when a search moves the work. */
        };
        struct { /* Between each core's HBM and its host's memory. */
            double host_bytes;
            bool to_host;
        };
        struct {
            int32_t transfer; /* A node. */
            double stalled_part;
        };
        bool is_pipelined; /* Of a block. */
    };
} podsim_step_node;

typedef struct podsim_step podsim_step;

/* `cores` are the ids of all the cores that take part. *out is NULL on failure. */
PODSIM_API podsim_status podsim_step_create(const int32_t *cores, int32_t count, podsim_step **out,
                                            podsim_error *err);
PODSIM_API void podsim_step_destroy(podsim_step *step); /* Accepts NULL. */
PODSIM_API podsim_status podsim_step_check(const podsim_step *step, podsim_error *err);

/* A class is some of the cores that all do the same thing, such as a pipeline stage. It has one
 * clock, and runs at the pace of its slowest core. Classes may not share a core. Returns its id. */
PODSIM_API int32_t podsim_step_add_class(podsim_step *step, const int32_t *cores, int32_t count);
/* Returns an id for collectives to name, which is the same for equal groups under an equal label.
 * The label completes "communication ...", as "across replicas" or "over fsdp,tensor" do. */
PODSIM_API int32_t podsim_step_add_groups(podsim_step *step, const podsim_groups *groups,
                                          const char *label);

/* Copies a node, with all that it points to but its action, into the innermost open block. It
 * depends on nothing yet. Returns its id. */
PODSIM_API int32_t podsim_step_add(podsim_step *step, const podsim_step_node *node,
                                   const char *name);
/* Adds a PODSIM_STEP_JOIN that has no name. */
PODSIM_API int32_t podsim_step_add_join(podsim_step *step);
/* Makes a node wait for an earlier one; PODSIM_NO_NODE is ignored. Within a block that is the one
 * of the same iteration. Across the edge of a block, the whole block waits or is waited for. */
PODSIM_API void podsim_step_depend(podsim_step *step, int32_t node, int32_t earlier);
/* Makes a node wait for all the earlier ones of its block. Returns `node`. */
PODSIM_API int32_t podsim_step_depend_on_all(podsim_step *step, int32_t node);

/* The nodes added until the block is closed run `iterations` times, which costs no more to price
 * than a few. Blocks nest, and a block is a node. Returns its id.
 *
 * An iteration starts when the one before has ended, as in a loop. In a pipelined block each node
 * waits only for its own earlier run, so iterations overlap as microbatches do.
 *
 * Towards nodes outside it, a block is one piece of work: it keeps the cores that compute in it, or
 * all cores if several classes do, and shares resources at the average rate at which it uses them.
 */
PODSIM_API int32_t podsim_step_open_block(podsim_step *step, int64_t iterations, bool is_pipelined,
                                          const char *name);
PODSIM_API void podsim_step_close_block(podsim_step *step);
/* Makes a node wait for the run that `other`, of the same block, made `lag` iterations earlier, or
 * later if `lag` is negative. This orders the microbatches of a stage. A cycle is refused. */
PODSIM_API void podsim_step_depend_lagged(podsim_step *step, int32_t node, int32_t other,
                                          int32_t lag);

PODSIM_API int32_t podsim_step_node_count(const podsim_step *step);
/* Valid until the next node is added. */
PODSIM_API const podsim_step_node *podsim_step_get_node(const podsim_step *step, int32_t node);
PODSIM_API const char *podsim_step_node_name(const podsim_step *step, int32_t node);

/* ---- HBM ---- */

typedef enum {
    PODSIM_HOLDS_VARIABLES,
    PODSIM_HOLDS_GRADIENTS,
    PODSIM_HOLDS_OPTIMIZER,
    PODSIM_HOLDS_ACTIVATIONS
} podsim_buffer_content;

enum { PODSIM_BUFFER_CONTENTS = PODSIM_HOLDS_ACTIVATIONS + 1 };

/* Memory on each core of a class, live from one node through another in the order of ids. A block
 * stands for all its nodes, and PODSIM_NO_NODE for that end of the step. What each iteration of a
 * block leaves behind is one buffer of the summed size. */
typedef struct {
    double bytes;
    podsim_buffer_content content;
    int32_t core_class;
    int32_t first_node, last_node;
} podsim_buffer;

typedef struct {
    double bytes[PODSIM_BUFFER_CONTENTS];
} podsim_memory_use;

PODSIM_API void podsim_step_add_buffer(podsim_step *step, podsim_buffer buffer);
/* What is live on the fullest core, when it is fullest. This needs no schedule. */
PODSIM_API podsim_status podsim_step_peak_memory(const podsim_step *step, podsim_memory_use *peak,
                                                 podsim_error *err);

static inline double podsim_memory_total(podsim_memory_use use) {
    double total = 0;
    for (int content = 0; content < PODSIM_BUFFER_CONTENTS; content++) total += use.bytes[content];
    return total;
}

/* ---- Time ---- */

/* One node in simulated time. The durations cover all its runs, and a block's those of its
 * nodes. The exposed and waiting times of the nodes that are no blocks sum to the step's time. */
typedef struct {
    double runs; /* Its repeat, times the iterations of every block round it. */
    double start_seconds, end_seconds; /* Of the first run, and of the last. */
    double seconds;
    double waiting_seconds;   /* Its share of what slow cores add to the step. */
    double bandwidth_seconds; /* The part of `seconds` set by the rate of HBM or a resource. */
    double exposed_seconds;   /* What it adds to the step, waiting aside. */
    const podsim_plan *plan;  /* Of a collective; else NULL. */
} podsim_span;

/* The step as the class with the most compute sees it. */
typedef struct {
    double seconds;               /* The sum of the next four. */
    double compute_seconds;       /* At full speed. */
    double communication_seconds; /* Exposed: it waits for a transfer. */
    double bubble_seconds;        /* It waits for another class to compute. */
    double waiting_seconds;       /* What slow cores add to all that. */
    double hidden_seconds;        /* Transfers are under way while it computes. */
    double flops;                 /* The useful ones of one of its cores. */
    int32_t core_class;
    int32_t slowest_core; /* Of the whole step; -1 if none is slow. */
} podsim_step_time;

typedef struct podsim_schedule podsim_schedule; /* Immutable. */

/* Prices the step on the planner's pod. Both must outlive the schedule. `algorithm` is a name or
 * "auto", for the collectives that name none and whose op it does. *out is NULL on failure. */
PODSIM_API podsim_status podsim_schedule_create(podsim_planner *planner, const podsim_step *step,
                                                const char *algorithm, podsim_schedule **out,
                                                podsim_error *err);
PODSIM_API void podsim_schedule_destroy(podsim_schedule *schedule); /* Accepts NULL. */

PODSIM_API const podsim_step_time *podsim_schedule_time(const podsim_schedule *schedule);
PODSIM_API const podsim_span *podsim_schedule_spans(const podsim_schedule *schedule); /* By id. */
/* Adds what all runs of a node put on each link to link_bytes, which has an entry for each of
 * podsim_pod_links. A block stands for its nodes, and PODSIM_NO_NODE for the whole step. */
PODSIM_API void podsim_schedule_add_link_bytes(const podsim_schedule *schedule, int32_t node,
                                               double *link_bytes);

PODSIM_END_DECLS
