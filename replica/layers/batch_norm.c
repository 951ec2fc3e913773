/* Cross-replica batch norm as a layer. Its channels are the last axis: the model moves any other
 * there first. */
#include "replica/batch_norm.h"

#include <float.h>

#include "kernels/array.h"
#include "replica/layers/stage.h"

enum { GAMMA, BETA, MOVING_MEAN, MOVING_VARIANCE };
enum { TASK_STATISTICS = 1, TASK_GRADIENT_SUMS = 5 };

typedef struct {
    podsim_batch_norm *norm;
    podsim_batch_norm_variables *variables; /* [logical core] */
} state;

static void declare(podsim_stage *stage, int index, const char *name, podsim_variable_role role,
                    double initial) {
    podsim_shape channels = {1, {stage->input.shape.dims[stage->input.shape.rank - 1]}};
    podsim_variable *variable = &stage->variables[index];
    *variable = podsim_stage_variable(stage, name, role, channels, initial);
    /* In 16 bits, a moving average with a momentum of 0.99 would stall short of its target. */
    variable->used_as = variable->dtype = podsim_dtype_carrier(stage->variable_type);
}

static podsim_status build(podsim_stage *stage, podsim_error *err) {
    podsim_layer_spec *spec = &stage->spec;
    if (spec->group_size < 1) spec->group_size = stage->frame->group_size;
    if (stage->frame->replicas % spec->group_size)
        return podsim_stage_refuse(stage, "group_size", err,
                                   "%d does not divide the %d replicas; use a divisor",
                                   spec->group_size, stage->frame->replicas);
    if (strcmp(stage->name, "steps") == 0)
        return podsim_stage_refuse(stage, "name", err,
                                   "a result keeps /batch_norm/steps for itself; use another name");
    if (spec->scale) declare(stage, GAMMA, "gamma", PODSIM_VARIABLE_TRAINED, 1);
    if (spec->center) declare(stage, BETA, "beta", PODSIM_VARIABLE_TRAINED, 0);
    declare(stage, MOVING_MEAN, "moving_mean", PODSIM_VARIABLE_MOVING, 0);
    declare(stage, MOVING_VARIANCE, "moving_variance", PODSIM_VARIABLE_MOVING, 1);
    stage->metrics_count = 3 * stage->input.width;
    return PODSIM_OK;
}

/* The channels that pad a core's share are constant, and with no epsilon at all would give 0 / 0.
 */
static double epsilon_of(const podsim_stage *stage) {
    return fmax(stage->spec.epsilon,
                stage->frame->carrier == PODSIM_FLOAT64 ? DBL_MIN : (double)FLT_MIN);
}

static podsim_status start(podsim_station *station, const podsim_plan *const *plans,
                           podsim_arena *arena, podsim_error *err) {
    const podsim_stage *stage = station->stage;
    state *own = station->state = PODSIM_NEW(arena, state, 1);
    if (own)
        own->variables =
            PODSIM_NEW(arena, podsim_batch_norm_variables, stage->frame->cores_per_replica);
    if (!own || !own->variables) return PODSIM_OUT_OF_MEMORY(err);
    podsim_batch_norm_spec spec = {.carrier = stage->frame->carrier,
                                   .channels = stage->input.width,
                                   .epsilon = epsilon_of(stage),
                                   .group_size = stage->spec.group_size,
                                   .forward_plan = plans[TASK_STATISTICS],
                                   .backward_plan = plans[TASK_GRADIENT_SUMS]};
    return podsim_batch_norm_create(station->hosting, &spec, &own->norm, err);
}

static podsim_batch_norm *norm_of(const void *own) {
    return ((const state *)own)->norm;
}

static void stop(podsim_station *station) {
    if (station->state) podsim_batch_norm_destroy(norm_of(station->state));
}

/* Every position of every example is a row. */
static int64_t rows_of(const podsim_view *view) {
    return view->rows * (view->stage->input.count / view->stage->input.width);
}

static podsim_demand all_reduce_demand(const podsim_stage *stage, size_t channel_bytes) {
    return (podsim_demand){.is_collective = true,
                           .op = PODSIM_ALL_REDUCE,
                           .group_size = stage->spec.group_size,
                           .dtype = PODSIM_FLOAT64,
                           .elements = (double)stage->input.width * (double)channel_bytes /
                                       (double)sizeof(double)};
}

/* ---- Forward ---- */

static podsim_demand measure_demand(const podsim_stage *stage) {
    return podsim_stage_streams(stage, 1, 3);
}

static void measure(const podsim_view *view) {
    podsim_batch_norm_measure(norm_of(view->state), view->core, rows_of(view), view->x);
}

static podsim_demand share_demand(const podsim_stage *stage) {
    return all_reduce_demand(stage, PODSIM_BATCH_NORM_FORWARD_BYTES);
}

static void share(const podsim_station *station, bool batch_statistics) {
    state *own = station->state;
    for (int32_t core = 0; core < station->hosting->cores_per_replica; core++) {
        const void **values = station->variables[core];
        own->variables[core] = (podsim_batch_norm_variables){
            values[GAMMA], values[BETA], values[MOVING_MEAN], values[MOVING_VARIANCE]};
    }
    podsim_batch_norm_share(own->norm, batch_statistics, own->variables);
}

static void tally(const podsim_view *view) {
    podsim_batch_norm_tally_core(norm_of(view->state), view->core, view->stage->spec.bessel,
                                 view->metrics);
}

static podsim_demand output_demand(const podsim_stage *stage) {
    return podsim_stage_streams(stage, 2, 3);
}

static void output(const podsim_view *view) {
    podsim_batch_norm_output(norm_of(view->state), view->core, rows_of(view), view->x, view->y);
    podsim_view_round_output(view);
}

static const podsim_moments *group_moments(const podsim_station *station, int32_t hosted) {
    return podsim_batch_norm_group_moments(norm_of(station->state), hosted);
}

static void update_moving(const podsim_stage *stage, const double *metrics,
                          void *const *variables) {
    podsim_batch_norm_update_moving(stage->frame->carrier, stage->input.width, metrics,
                                    stage->spec.momentum, variables[MOVING_MEAN],
                                    variables[MOVING_VARIANCE]);
}

/* ---- Backward ---- */

static podsim_demand gradients_demand(const podsim_stage *stage) {
    return podsim_stage_streams(stage, 2, 5);
}

static void gradients(const podsim_view *view) {
    int64_t channels = view->stage->input.width;
    const double *sums = podsim_batch_norm_measure_gradient(norm_of(view->state), view->core,
                                                            rows_of(view), view->x, view->dy);
    if (view->gradients[BETA])
        podsim_array_store(PODSIM_FLOAT64, view->carrier, channels, sums, view->gradients[BETA]);
    if (view->gradients[GAMMA])
        podsim_array_store(PODSIM_FLOAT64, view->carrier, channels, sums + channels,
                           view->gradients[GAMMA]);
}

static podsim_demand share_gradient_demand(const podsim_stage *stage) {
    return all_reduce_demand(stage, PODSIM_BATCH_NORM_BACKWARD_BYTES);
}

static void share_gradient(const podsim_station *station, bool batch_statistics) {
    (void)batch_statistics;
    podsim_batch_norm_share_gradient(norm_of(station->state));
}

static podsim_demand input_gradient_demand(const podsim_stage *stage) {
    return podsim_stage_streams(stage, 3, 6);
}

static void input_gradient(const podsim_view *view) {
    podsim_batch_norm_input_gradient(norm_of(view->state), view->core, rows_of(view), view->x,
                                     view->dy, view->dx);
    podsim_view_round_input_gradient(view);
}

const podsim_stage_kind podsim_batch_norm_stage = {
    .takes = PODSIM_SPLIT,
    .build = build,
    .tasks = {{"moments", PODSIM_PASS_STATISTICS, measure_demand, measure, NULL},
              [TASK_STATISTICS] = {"statistics", PODSIM_PASS_FORWARD, share_demand, NULL, share},
              {"tally", PODSIM_PASS_STATISTICS, NULL, tally, NULL},
              {"forward", PODSIM_PASS_FORWARD, output_demand, output, NULL},
              {"weight gradient", PODSIM_PASS_BACKWARD, gradients_demand, gradients, NULL},
              [TASK_GRADIENT_SUMS] = {"gradient sums", PODSIM_PASS_INPUT_GRADIENT,
                                      share_gradient_demand, NULL, share_gradient},
              {"input gradient", PODSIM_PASS_INPUT_GRADIENT, input_gradient_demand, input_gradient,
               NULL}},
    .start = start,
    .stop = stop,
    .update_moving = update_moving,
    .group_moments = group_moments,
};
