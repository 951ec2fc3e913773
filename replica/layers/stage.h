/* What a layer is to the rest of the program. A model is a chain of stages: its layers, its loss,
 * and the casts and exchanges between them. A stage's kind is a list of tasks, each of which says
 * both what it costs and how to do it, so time and values come from one description. */
#pragma once

#include <podsim/internal/arena.h>
#include <podsim/kernels.h>

#include "replica/executor.h"
#include "replica/layers/layer.h"
#include "replica/model/split.h"

enum { PODSIM_MAX_EXAMPLE_RANK = 4, PODSIM_STAGE_VARIABLES = 4, PODSIM_STAGE_TASKS = 8 };

typedef struct {
    int32_t rank;
    int32_t dims[PODSIM_MAX_EXAMPLE_RANK];
} podsim_shape;

/* One example's tensor, or a variable. */
typedef struct {
    podsim_shape shape; /* Of the whole. */
    bool is_split;      /* Each core of a replica has a share of the last axis, not all of it. */
    int64_t width;      /* Of the last axis on one core. */
    int64_t count;      /* Elements on one core. */
} podsim_layout;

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
    const struct podsim_stage *stage;
    int64_t offset;          /* Among one core's variables, and so in the gradient all-reduce. */
    int64_t gradient_offset; /* Among one core's stored gradients. */
} podsim_variable;

/* What holds for the whole model. */
typedef struct {
    podsim_dtype carrier;
    int32_t replicas, cores_per_replica, group_size;
    int64_t rows; /* The most examples that a replica gets in a step. */
    const podsim_loss *loss;
    const double *pos_weight;
    int64_t pos_weight_count;
} podsim_model_frame;

typedef struct podsim_stage {
    /* The model fills these before it calls `build`. */
    const struct podsim_stage_kind *kind;
    const podsim_model_frame *frame;
    podsim_layer_spec spec;
    int32_t layer; /* Its index in the configuration, or that of the layer that it serves. */
    char name[PODSIM_LAYER_NAME_BYTES + 16];
    podsim_dtype input_type, compute_type, variable_type;
    podsim_layout input;
    bool passes_gradient; /* Some stage before it has something to learn. */
    int64_t metrics_offset;

    /* `build` fills these. The output's shape starts as the input's. */
    podsim_layout output;
    bool in_place; /* The output may overwrite the input, and their gradients likewise. */
    podsim_variable variables[PODSIM_STAGE_VARIABLES];
    int64_t scratch_count, metrics_count;
} podsim_stage;

/* What one task asks of the pod, for the most rows that a replica gets. */
typedef struct {
    podsim_dtype dtype;
    double elements; /* Moved through HBM, or in a collective's whole buffer. */
    double flops;    /* Besides those of the product. */
    int64_t product[3];
    bool is_collective;
    podsim_collective_op op;
    int32_t group_size; /* In replicas; 0 for the cores of one replica. */
} podsim_demand;

/* One array for each hosted core. */
typedef struct {
    char *first;
    size_t stride_bytes;
    bool per_replica; /* Its cores share one. */
} podsim_arrays;

/* A stage on one rank. */
typedef struct {
    const podsim_stage *stage;
    const podsim_hosting *hosting;
    void *state; /* The kind's own. */
    podsim_arrays x, y, dx, dy;
    const void *(*variables)[PODSIM_STAGE_VARIABLES]; /* [logical core], in the type `used_as`. */
} podsim_station;

/* A stage on one core. */
typedef struct {
    const podsim_stage *stage;
    void *state;
    podsim_dtype carrier;
    int32_t core, logical_core;
    bool leads; /* It is the first core of its replica on this rank. */
    int64_t rows;
    const void *x, *dy, *labels;
    void *y, *dx, *scratch;
    const void *const *variables;
    void *gradients[PODSIM_STAGE_VARIABLES];
    double *metrics; /* Summed over the replicas at the end of the step. */
    bool learning;
    double gradient_scale; /* Of each term of the loss. */
} podsim_view;

typedef enum {
    PODSIM_PASS_FORWARD,
    PODSIM_PASS_STATISTICS,     /* Forward, but not in inference mode. */
    PODSIM_PASS_BACKWARD,       /* If this stage, or one before it, has something to learn. */
    PODSIM_PASS_INPUT_GRADIENT, /* Backward, if one before it has. */
} podsim_pass;

typedef struct {
    const char *name;
    podsim_pass pass;
    podsim_demand (*demand)(const podsim_stage *stage); /* NULL if it takes no simulated time. */
    /* One of these two. */
    void (*on_core)(const podsim_view *view);
    void (*together)(const podsim_station *station, bool batch_statistics);
} podsim_task;

typedef enum { PODSIM_AS_IS, PODSIM_WHOLE, PODSIM_SPLIT } podsim_sharing;

typedef struct podsim_stage_kind {
    podsim_sharing takes, gives;
    bool shares_output; /* The cores of a replica get one array, which the leading one fills. */
    podsim_status (*build)(podsim_stage *stage, podsim_error *err);
    podsim_task tasks[PODSIM_STAGE_TASKS]; /* In order; the forward ones first. */

    /* The rest are optional. `plans` has an entry for each task; NULL if it is not to run. */
    podsim_status (*start)(podsim_station *station, const podsim_plan *const *plans,
                           podsim_arena *arena, podsim_error *err);
    void (*stop)(podsim_station *station); /* Also after a start that failed. */
    /* As podsim_input_fn, for the variable that is marked on_demand. */
    void (*kernel_gradient)(const podsim_view *view, podsim_range range, const void *addend,
                            void *out);
    /* Updates the moving variables from the stage's metrics. */
    void (*update_moving)(const podsim_stage *stage, const double *metrics, void *const *variables);
    const podsim_moments *(*group_moments)(const podsim_station *station, int32_t hosted);
} podsim_stage_kind;

/* ---- For the kinds ---- */

int64_t podsim_shape_count(podsim_shape shape); /* Sticks at INT64_MAX. */
podsim_layout podsim_layout_of(const podsim_model_frame *frame, podsim_shape shape, bool is_split);
/* Between the whole of `copies` such tensors and one core's share. */
podsim_split podsim_layout_split(const podsim_model_frame *frame, podsim_layout layout,
                                 int64_t copies);

/* Blames one key of the stage's layer. Returns PODSIM_EINPUT. */
PODSIM_PRINTF(4, 5)
podsim_status podsim_stage_refuse(const podsim_stage *stage, const char *key, podsim_error *err,
                                  const char *format, ...);
podsim_status podsim_stage_need_image(const podsim_stage *stage, podsim_error *err);

podsim_variable podsim_stage_variable(const podsim_stage *stage, const char *name,
                                      podsim_variable_role role, podsim_shape shape,
                                      double initial);
/* Work that touches each input element `touches` times in HBM, and does `flops` for each. */
podsim_demand podsim_stage_streams(const podsim_stage *stage, double touches, double flops);

/* Round a core's output, or the gradient of its input, to the stage's compute type. */
void podsim_view_round_output(const podsim_view *view);
void podsim_view_round_input_gradient(const podsim_view *view);
