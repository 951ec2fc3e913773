/* A layer of a model's graph. Its kind is a list of tasks, and each task says which tensors it
 * reads and writes, what it costs and how to do it. Time, memory and values all follow from that.
 */
#pragma once

#include <podsim/compute.h>
#include <podsim/internal/arena.h>
#include <podsim/kernels.h>

#include "kernels/random.h"
#include "replica/executor.h"
#include "replica/layers/shape.h"
#include "replica/layers/spec.h"
#include "replica/layers/split.h"

enum { PODSIM_LAYER_VARIABLES = 4, PODSIM_LAYER_TASKS = 8 };

typedef struct podsim_layer podsim_layer;

/* What holds for the whole model. */
typedef struct {
    podsim_dtype carrier;
    int32_t replicas, cores_per_replica, group_size;
    int64_t rows; /* The most examples that a replica gets in a step. */
    uint64_t seed;
    podsim_matmul_precision matmul_precision;
    const podsim_loss *loss;
    const double *pos_weight;
    int64_t pos_weight_count;
    double label_smoothing;
} podsim_model_frame;

/* ---- Tensors and variables ---- */

typedef struct podsim_consumer {
    const podsim_layer *layer;
    struct podsim_consumer *next;
} podsim_consumer;

/* An activation or its gradient, with a row for each example: an entry of the model's table. */
typedef struct podsim_model_tensor {
    int32_t id;
    podsim_layout layout;
    podsim_dtype dtype;
    podsim_layer *producer;
    podsim_consumer *consumers; /* The latest first. */
    bool needs_gradient;        /* Some variable that it depends on is trained. */
    /* The tensor whose memory it is: itself, or the one that it is a view of. */
    struct podsim_model_tensor *base;
    /* Of a base, the tasks that write it and that last read it. The host may read it later still,
     * for a gradient on demand. */
    int32_t first_task, last_task, last_host_task;
} podsim_model_tensor;

typedef enum {
    PODSIM_VARIABLE_KERNEL,  /* Starts random, and decays. */
    PODSIM_VARIABLE_TRAINED, /* Starts constant. */
    PODSIM_VARIABLE_MOVING   /* Starts constant, and has no gradient. */
} podsim_variable_role;

typedef struct {
    const char *name; /* NULL for one that the layer leaves out. */
    podsim_variable_role role;
    podsim_layout layout;
    double initial; /* The constant, or the bound of a uniform draw. */
    podsim_dtype dtype, used_as;
    bool on_demand; /* Its gradient is never stored: see kernel_gradient below. */
    /* The model fills these. */
    const podsim_layer *layer;
    int64_t offset;          /* Among one core's variables. */
    int32_t bucket;          /* The all-reduce that carries its gradient. */
    int64_t gradient_offset; /* Among the stored gradients of that bucket. */
} podsim_variable;

static inline bool podsim_variable_is_trained(const podsim_variable *variable) {
    return variable->name && variable->role != PODSIM_VARIABLE_MOVING;
}

/* Where it lies among one core's variables. */
static inline podsim_range podsim_variable_range(const podsim_variable *variable) {
    return (podsim_range){variable->offset, variable->offset + variable->layout.count};
}

/* A layer's tensors: its input, the second input of a sum, its output, and the gradients of its
 * output and of its inputs. */
typedef enum { PODSIM_X, PODSIM_ADDEND, PODSIM_Y, PODSIM_DY, PODSIM_DX } podsim_operand;
enum { PODSIM_OPERANDS = PODSIM_DX + 1 };
/* For sets of them. */
#define PODSIM_OPERAND(name) (1u << PODSIM_##name)

struct podsim_layer {
    /* The model fills these before it calls `build`. */
    const struct podsim_layer_kind *kind;
    const podsim_model_frame *frame;
    podsim_layer_spec spec;
    int32_t id;
    int32_t number;  /* Its place among the configuration's layers, which seeds its draws. */
    const char *key; /* The setting that gave it, or the layer that it serves. */
    char name[PODSIM_LAYER_NAME_BYTES + 16];
    podsim_dtype compute_type, variable_type;
    podsim_model_tensor *tensors[PODSIM_OPERANDS]; /* NULL for one that it lacks. */
    const podsim_layout *input;                    /* The layout of x. */
    int64_t metrics_offset;

    /* `build` fills these. The output, which is the layout of y, starts with the input's shape. */
    podsim_layout *output;
    podsim_variable variables[PODSIM_LAYER_VARIABLES];
    int64_t scratch_count, metrics_count;
    /* If not 0, its row-wise tasks take up to so many examples of a rank's replicas in one call. */
    int64_t stacked_examples;
};

/* ---- A layer with values ---- */

/* Fills x and labels with examples [rows.begin, rows.end) of the batch. Features are in the
 * carrier; labels are int32 classes, or rows in the carrier if the loss takes those. */
typedef void podsim_feed_fn(void *context, podsim_range rows, void *x, void *labels);

typedef struct {
    int64_t examples; /* Over all replicas, which take them by podsim_share. */
    podsim_feed_fn *feed;
    void *context;
    int64_t position; /* The examples that training took before this batch. */
} podsim_batch;

/* Each mode runs the tasks of the one before it, and more. */
typedef enum {
    PODSIM_MODE_INFERENCE,
    PODSIM_MODE_BATCH_STATISTICS, /* Forward only, with batch norm as in training. */
    PODSIM_MODE_LEARNING
} podsim_mode;

/* One array for each hosted core. */
typedef struct {
    char *first;
    size_t stride_bytes; /* 0 if they take turns with a single one. */
    bool per_replica;    /* Its cores share one. */
} podsim_arrays;

/* A layer on one rank. */
typedef struct {
    const podsim_layer *layer;
    const podsim_hosting *hosting;
    void *state; /* The kind's own. */
    podsim_arrays arrays[PODSIM_OPERANDS];
    const void *(*variables)[PODSIM_LAYER_VARIABLES]; /* [logical core], in the type `used_as`. */
    podsim_executor *forward, *backward;              /* Of its collective in each direction. */
} podsim_layer_instance;

/* What a task gets on one core. */
typedef struct {
    const podsim_layer *layer;
    const podsim_layer_instance *instance;
    podsim_dtype carrier;
    podsim_mode mode;
    int32_t hosted, logical_core, replica;
    bool fills_shared; /* It is the first core of its replica on this rank. */
    const podsim_batch *batch;
    int64_t first_row, rows; /* The replica's share of the batch. */
    const void *x, *addend, *dy;
    void *y, *dx, *labels, *scratch;
    const void *const *variables;
    void *gradients[PODSIM_LAYER_VARIABLES];
    double *metrics;       /* Summed over the replicas at the end of the step. */
    double gradient_scale; /* Of each term of the loss. */
} podsim_task_args;

/* ---- Kinds ---- */

typedef enum {
    PODSIM_PASS_FORWARD,
    PODSIM_PASS_STATISTICS,     /* Forward, but not in inference mode. */
    PODSIM_PASS_BACKWARD,       /* If the output needs a gradient. */
    PODSIM_PASS_INPUT_GRADIENT, /* Backward, if an input does. */
} podsim_pass;

static inline podsim_mode podsim_pass_first_mode(podsim_pass pass) {
    return pass == PODSIM_PASS_FORWARD      ? PODSIM_MODE_INFERENCE
           : pass == PODSIM_PASS_STATISTICS ? PODSIM_MODE_BATCH_STATISTICS
                                            : PODSIM_MODE_LEARNING;
}

/* A collective's values, for the most rows that a replica gets. Its price follows from them. */
typedef struct {
    podsim_collective_op op;
    int32_t group_size; /* In replicas; 0 for the cores of one replica. */
    podsim_payload payload;
} podsim_exchange;

/* A task is arithmetic on each core, with `on_core`, or a collective, with `on_rank`. */
typedef struct {
    const char *name;
    podsim_pass pass;
    unsigned reads, writes; /* Sets of PODSIM_OPERAND. */
    bool in_place;          /* What it writes may be one of the tensors that it reads. */

    void (*on_core)(const podsim_task_args *args);
    /* Each row of y comes from that row of x alone, or of dx from dy, down to its bits. */
    bool is_rowwise;
    /* With either of these it moves its tensors through HBM. With neither it is free, as are the
     * changes of type and layout that a compiler folds into their neighbours. */
    bool is_fusible; /* One pass over its tensors, which can be part of the kernel before it. */
    podsim_compute (*product)(const podsim_layer *layer);

    void (*on_rank)(const podsim_layer_instance *instance, podsim_mode mode);
    podsim_exchange (*exchange)(const podsim_layer *layer);
} podsim_layer_task;

typedef enum { PODSIM_AS_IS, PODSIM_AS_WHOLE, PODSIM_AS_SPLIT } podsim_sharding_rule;

typedef struct podsim_layer_kind {
    podsim_sharding_rule takes, gives;
    bool shares_output;         /* The cores of a replica get one array: see fills_shared. */
    bool views_input, views_dy; /* y is a view of x; dx is a view of dy. */
    podsim_layer_task tasks[PODSIM_LAYER_TASKS]; /* In order; the forward ones first. */

    /* The rest are optional. */
    podsim_status (*build)(podsim_layer *layer, podsim_error *err);
    /* Returns the instance's state. Check the arena afterwards. */
    void *(*allocate)(const podsim_layer_instance *instance, podsim_arena *arena);
    /* As podsim_input_fn, for the variable that is marked on_demand. It reads x and dy. */
    void (*kernel_gradient)(const podsim_task_args *args, podsim_range range, const void *addend,
                            void *out);
    /* Updates the moving variables from the layer's metrics. */
    void (*update_moving)(const podsim_layer *layer, const double *metrics, void *const *variables);
} podsim_layer_kind;

/* Starts a task: its name, its pass, and the operands that it reads and writes, or 0. */
#define PODSIM_TASK(title, when, read, written)                                                    \
    .name = (title), .pass = PODSIM_PASS_##when, .reads = (read), .writes = (written)
#define PODSIM_FORWARD PODSIM_TASK("forward", FORWARD, PODSIM_OPERAND(X), PODSIM_OPERAND(Y))
#define PODSIM_WEIGHT_GRADIENT                                                                     \
    PODSIM_TASK("weight gradient", BACKWARD, PODSIM_OPERAND(X) | PODSIM_OPERAND(DY), 0)
/* It reads dy and the operands `also`. */
#define PODSIM_INPUT_GRADIENT(also)                                                                \
    PODSIM_TASK("input gradient", INPUT_GRADIENT, PODSIM_OPERAND(DY) | (also), PODSIM_OPERAND(DX))

/* What a tensor takes of one core's HBM. */
double podsim_model_tensor_bytes(const podsim_model_tensor *tensor);

/* ---- For the kinds ---- */

/* Between the whole of `copies` such tensors and one core's share. */
podsim_split podsim_layout_split(const podsim_model_frame *frame, podsim_layout layout,
                                 int64_t copies);

/* As podsim_error_blame and PODSIM_REFUSE, for one key of the layer. */
podsim_status podsim_layer_blame(const podsim_layer *layer, const char *key, podsim_error *err);
#define PODSIM_REFUSE_LAYER(layer, key, err, ...)                                                  \
    (podsim_error_set(err, PODSIM_EINPUT, "", __VA_ARGS__), podsim_layer_blame(layer, key, err),   \
     PODSIM_EINPUT)
podsim_status podsim_layer_need_image(const podsim_layer *layer, podsim_error *err);

podsim_variable podsim_layer_variable(const podsim_layer *layer, const char *name,
                                      podsim_variable_role role, podsim_shape shape,
                                      double initial);
/* The layer's own stream of random numbers. */
podsim_random podsim_layer_random(const podsim_layer *layer, uint64_t seed);

/* Round a core's output, or the gradient of its input, to the layer's compute type. */
void podsim_task_round_output(const podsim_task_args *args);
void podsim_task_round_input_gradient(const podsim_task_args *args);
