/* Cross-replica batch norm, with one all-reduce each way. Its channels are the last axis: the model
 * moves any other there first. Statistics travel in float64 under every policy. */
#include "replica/layers/batch_norm.h"

#include <float.h>

#include "kernels/array.h"
#include "topology/packing.h"

enum { TALLY_ROWS = 3, SUM_ROWS = 2 };

typedef struct {
    podsim_moments *moments; /* [hosted][channels] */
    double *sums;            /* [hosted][SUM_ROWS][channels] */
    char *coefficients;      /* [hosted group][logical core], shared by the group's replicas. */
    size_t coefficient_bytes;
} state;

static void declare(podsim_layer *layer, int index, const char *name, podsim_variable_role role,
                    double initial) {
    podsim_shape channels = {1, {podsim_shape_columns(layer->input->shape)}};
    podsim_variable *variable = &layer->variables[index];
    *variable = podsim_layer_variable(layer, name, role, channels, initial);
    /* In 16 bits, a moving average with a momentum of 0.99 would stall short of its target. */
    variable->used_as = variable->dtype = podsim_dtype_carrier(layer->variable_type);
}

static podsim_status build(podsim_layer *layer, podsim_error *err) {
    podsim_layer_spec *spec = &layer->spec;
    bool starts_at_zero = spec->gamma_initializer == PODSIM_INITIALIZE_ZEROS;
    if (spec->group_size < 1) spec->group_size = layer->frame->group_size;
    if (podsim_group_size_check(spec->group_size, layer->frame->replicas, err))
        return podsim_layer_blame(layer, "group_size", err);
    if (strcmp(layer->name, "steps") == 0)
        return PODSIM_REFUSE_LAYER(layer, "name", err,
                                   "a result keeps /batch_norm/steps for itself; use another name");
    if (starts_at_zero && !spec->scale)
        return PODSIM_REFUSE_LAYER(layer, "gamma_initializer", err,
                                   "%s has no gamma to start at 0; remove scale: false",
                                   layer->name);
    if (spec->scale)
        declare(layer, PODSIM_GAMMA, "gamma", PODSIM_VARIABLE_TRAINED, !starts_at_zero);
    if (spec->center) declare(layer, PODSIM_BETA, "beta", PODSIM_VARIABLE_TRAINED, 0);
    declare(layer, PODSIM_MOVING_MEAN, "moving_mean", PODSIM_VARIABLE_MOVING, 0);
    declare(layer, PODSIM_MOVING_VARIANCE, "moving_variance", PODSIM_VARIABLE_MOVING, 1);
    layer->metrics_count = TALLY_ROWS * layer->input->width;
    return PODSIM_OK;
}

/* Counted from this rank's first. */
static int32_t group_of(const podsim_layer_instance *instance, int32_t hosted) {
    int32_t size = instance->layer->spec.group_size;
    return podsim_hosting_replica(instance->hosting, hosted) / size -
           podsim_hosting_replica(instance->hosting, 0) / size;
}

static void *allocate(const podsim_layer_instance *instance, podsim_arena *arena) {
    const podsim_hosting *hosting = instance->hosting;
    int64_t channels = instance->layer->input->width;
    int64_t groups = hosting->count ? group_of(instance, hosting->count - 1) + 1 : 0;
    state own = {.coefficient_bytes = (size_t)channels * PODSIM_BATCH_NORM_COEFFICIENTS *
                                      podsim_dtype_bytes(instance->layer->frame->carrier)};
    own.moments = PODSIM_NEW(arena, podsim_moments, channels * hosting->count);
    own.sums = PODSIM_NEW(arena, double, podsim_size_mul(SUM_ROWS * channels, hosting->count));
    own.coefficients =
        podsim_arena_alloc(arena, groups * hosting->cores_per_replica, own.coefficient_bytes);
    return podsim_arena_copy(arena, &own, 1, sizeof own);
}

static void *coefficients_of(const podsim_layer_instance *instance, int32_t hosted) {
    const state *own = instance->state;
    int32_t index = group_of(instance, hosted) * instance->hosting->cores_per_replica +
                    podsim_hosting_logical_core(instance->hosting, hosted);
    return own->coefficients + (size_t)index * own->coefficient_bytes;
}

/* Every position of every example is a row. */
static int64_t rows_of(const podsim_task_args *args) {
    return args->rows * podsim_layout_positions(args->layer->input);
}

/* ---- Forward ---- */

static void measure(const podsim_task_args *args) {
    const state *own = args->instance->state;
    int64_t channels = args->layer->input->width;
    podsim_batch_norm_moments(args->carrier, rows_of(args), channels, args->x,
                              own->moments + args->hosted * channels);
}

static podsim_exchange statistics_exchange(const podsim_layer *layer) {
    return (podsim_exchange){PODSIM_ALL_REDUCE,
                             layer->spec.group_size,
                             {.reduction = PODSIM_REDUCE_MOMENTS, .count = layer->input->width}};
}

const podsim_moments *podsim_batch_norm_group_moments(const podsim_layer_instance *instance,
                                                      int32_t hosted) {
    return podsim_executor_result(instance->forward, hosted);
}

static void prepare(const podsim_layer_instance *instance, podsim_mode mode, int32_t hosted) {
    const podsim_layer *layer = instance->layer;
    podsim_dtype carrier = layer->frame->carrier;
    const void **values =
        instance->variables[podsim_hosting_logical_core(instance->hosting, hosted)];
    /* The channels that pad a core's share are constant, and with no epsilon would give 0 / 0. */
    double epsilon =
        fmax(layer->spec.epsilon, carrier == PODSIM_FLOAT64 ? DBL_MIN : (double)FLT_MIN);
    podsim_batch_norm_params params = {layer->input->width, epsilon, values[PODSIM_GAMMA],
                                       values[PODSIM_BETA]};
    if (mode == PODSIM_MODE_INFERENCE)
        podsim_batch_norm_prepare_inference(carrier, &params, values[PODSIM_MOVING_MEAN],
                                            values[PODSIM_MOVING_VARIANCE],
                                            coefficients_of(instance, hosted));
    else
        podsim_batch_norm_prepare(carrier, &params,
                                  podsim_batch_norm_group_moments(instance, hosted),
                                  coefficients_of(instance, hosted));
}

/* In inference nothing travels. */
static void share_statistics(const podsim_layer_instance *instance, podsim_mode mode) {
    state *own = instance->state;
    if (mode != PODSIM_MODE_INFERENCE)
        podsim_executor_run(instance->forward, own->moments,
                            (size_t)instance->layer->input->width * sizeof *own->moments);
    for (int32_t hosted = 0; hosted < instance->hosting->count; hosted++) {
        int32_t previous = hosted - instance->hosting->cores_per_replica;
        if (previous < 0 || group_of(instance, previous) != group_of(instance, hosted))
            prepare(instance, mode, hosted);
    }
}

/* The sum of the metrics over all replicas counts each group once. */
static void tally(const podsim_task_args *args) {
    const podsim_layer *layer = args->layer;
    memset(args->metrics, 0, (size_t)layer->metrics_count * sizeof *args->metrics);
    if (args->replica % layer->spec.group_size == 0)
        podsim_batch_norm_tally(layer->input->width,
                                podsim_batch_norm_group_moments(args->instance, args->hosted),
                                layer->spec.bessel, args->metrics);
}

static void normalize(const podsim_task_args *args) {
    podsim_batch_norm_normalize(args->carrier, rows_of(args), args->layer->input->width,
                                coefficients_of(args->instance, args->hosted), args->x, args->y);
    podsim_task_round_output(args);
}

static void update_moving(const podsim_layer *layer, const double *metrics,
                          void *const *variables) {
    podsim_batch_norm_update_moving(layer->frame->carrier, layer->input->width, metrics,
                                    layer->spec.momentum, variables[PODSIM_MOVING_MEAN],
                                    variables[PODSIM_MOVING_VARIANCE]);
}

/* ---- Backward ---- */

static void gradients(const podsim_task_args *args) {
    const state *own = args->instance->state;
    int64_t channels = args->layer->input->width;
    double *sums = own->sums + SUM_ROWS * channels * args->hosted;
    podsim_batch_norm_sums(args->carrier, rows_of(args), channels,
                           coefficients_of(args->instance, args->hosted), args->x, args->dy, sums);
    if (args->gradients[PODSIM_BETA])
        podsim_array_store(PODSIM_FLOAT64, args->carrier, channels, sums,
                           args->gradients[PODSIM_BETA]);
    if (args->gradients[PODSIM_GAMMA])
        podsim_array_store(PODSIM_FLOAT64, args->carrier, channels, sums + channels,
                           args->gradients[PODSIM_GAMMA]);
}

const double *podsim_batch_norm_gradient_sums(const podsim_layer_instance *instance) {
    return ((const state *)instance->state)->sums;
}

static podsim_exchange sums_exchange(const podsim_layer *layer) {
    return (podsim_exchange){PODSIM_ALL_REDUCE, layer->spec.group_size,
                             podsim_payload_exact(SUM_ROWS * layer->input->width)};
}

static void share_sums(const podsim_layer_instance *instance, podsim_mode mode) {
    const state *own = instance->state;
    if (mode == PODSIM_MODE_INFERENCE) return;
    podsim_executor_run(instance->backward, own->sums,
                        (size_t)(SUM_ROWS * instance->layer->input->width) * sizeof *own->sums);
}

/* Only batch norm by itself has a backward pass in inference. */
static void input_gradient(const podsim_task_args *args) {
    const podsim_layer_instance *instance = args->instance;
    const void *coefficients = coefficients_of(instance, args->hosted);
    int64_t channels = args->layer->input->width;
    if (args->mode == PODSIM_MODE_INFERENCE)
        podsim_batch_norm_backward_inference(args->carrier, rows_of(args), channels, coefficients,
                                             args->dy, args->dx);
    else
        podsim_batch_norm_backward(args->carrier, rows_of(args), channels, coefficients,
                                   podsim_executor_result(instance->backward, args->hosted),
                                   podsim_batch_norm_group_moments(instance, args->hosted)->count,
                                   args->x, args->dy, args->dx);
    podsim_task_round_input_gradient(args);
}

const podsim_layer_kind podsim_batch_norm_layer = {
    .takes = PODSIM_AS_SPLIT,
    .build = build,
    .tasks = {{PODSIM_TASK("moments", STATISTICS, PODSIM_OPERAND(X), 0), .on_core = measure,
               .is_fusible = true},
              {PODSIM_TASK("statistics", FORWARD, 0, 0), .on_rank = share_statistics,
               .exchange = statistics_exchange},
              {PODSIM_TASK("tally", STATISTICS, 0, 0), .on_core = tally},
              {PODSIM_FORWARD, .in_place = true, .on_core = normalize, .is_fusible = true},
              {PODSIM_WEIGHT_GRADIENT, .on_core = gradients, .is_fusible = true},
              {PODSIM_TASK("gradient sums", INPUT_GRADIENT, 0, 0), .on_rank = share_sums,
               .exchange = sums_exchange},
              {PODSIM_INPUT_GRADIENT(PODSIM_OPERAND(X)), .in_place = true,
               .on_core = input_gradient, .is_fusible = true}},
    .allocate = allocate,
    .update_moving = update_moving,
};
