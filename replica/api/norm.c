#include "replica/ops/norm.h"

#include <inttypes.h>
#include <math.h>

#include "kernels/array.h"
#include "replica/api/op_call.h"

enum { X, DY };

struct podsim_norm {
    podsim_team *team;
    podsim_lone_norm layer; /* A forward call starts it, in that call's carrier. */
    bool has_statistics;    /* A forward call has succeeded, with this policy. */
    podsim_policy policy;
};

podsim_norm_options podsim_norm_defaults(int64_t channels) {
    return (podsim_norm_options){.channels = channels, .epsilon = 0.001, .momentum = 0.99};
}

static podsim_status check_options(const podsim_norm_options *options, podsim_error *err) {
    if (options->channels < 1 || options->channels > INT32_MAX)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "batch_norm: %" PRId64 " channels; give from 1 to %d", options->channels,
                           INT32_MAX);
    if (!isfinite(options->epsilon) || options->epsilon < 0)
        return PODSIM_FAIL(err, PODSIM_EINPUT, "batch_norm: an epsilon of %g; give 0 or more",
                           options->epsilon);
    if (!(options->momentum >= 0 && options->momentum <= 1))
        return PODSIM_FAIL(err, PODSIM_EINPUT, "batch_norm: a momentum of %g; give from 0 to 1",
                           options->momentum);
    return PODSIM_OK;
}

podsim_status podsim_norm_create(podsim_team *team, const podsim_norm_options *options,
                                 podsim_norm **out, podsim_error *err) {
    const podsim_layer_spec spec = {.group_size = options->group_size,
                                    .epsilon = options->epsilon,
                                    .momentum = options->momentum,
                                    .bessel = options->bessel};
    const podsim_term terms[] = {{"the channels", options->channels},
                                 {"the group size", options->group_size},
                                 {"epsilon", podsim_term_of_real(options->epsilon)},
                                 {"the momentum", podsim_term_of_real(options->momentum)},
                                 {"Bessel's correction", options->bessel}};
    podsim_norm *norm = calloc(1, sizeof *norm);
    podsim_status status = norm ? check_options(options, err) : PODSIM_OUT_OF_MEMORY(err);
    if (!status) {
        norm->team = team;
        status = podsim_lone_norm_init(&norm->layer, &team->replicas, spec, options->channels,
                                       team->sums, err);
    }
    status = podsim_team_agree(team, status, terms, PODSIM_COUNT_OF(terms), err);
    for (int i = 0; norm && !status && i < PODSIM_NORM_PHASES; i++) {
        podsim_norm_phase *phase = &norm->layer.phases[i];
        if (phase->exchange.group_size)
            status = podsim_team_plan(team, phase->exchange.group_size, phase->exchange.payload,
                                      &phase->plan, err);
    }
    if (status) free(norm);
    *out = status ? NULL : norm;
    return status;
}

void podsim_norm_destroy(podsim_norm *norm) {
    if (!norm) return;
    podsim_lone_norm_stop(&norm->layer);
    free(norm);
}

/* One forward or backward call. */
typedef struct {
    podsim_op_call op_call;
    podsim_norm *norm;
    const void *x, *dy;
    podsim_output_buffer output;
    podsim_dtype variable_type; /* Of the caller's arrays. */
} pass;

static podsim_norm_share share_of(void *context, int32_t hosted, bool backward) {
    (void)backward;
    const pass *call = context;
    const podsim_op_call *op_call = &call->op_call;
    int64_t columns = op_call->inputs[X]->columns;
    return (podsim_norm_share){
        podsim_op_call_rows(op_call, hosted) * (columns / call->norm->layer.layout.width),
        podsim_op_call_share(op_call, hosted, call->x, columns, op_call->carrier),
        podsim_op_call_share(op_call, hosted, call->dy, columns, op_call->carrier),
        podsim_op_call_share(op_call, hosted, call->output.values, columns, op_call->carrier)};
}

static podsim_status open_tensors(pass *call, podsim_policy policy, void *output,
                                  podsim_error *err) {
    podsim_op_call *op_call = &call->op_call;
    const podsim_tensor *x = op_call->inputs[X], *dy = op_call->inputs[DY];
    int64_t channels = call->norm->layer.layout.width;
    PODSIM_TRY(podsim_op_call_open(op_call, policy, err));
    PODSIM_TRY(podsim_op_call_require_floating(op_call, X, err));
    PODSIM_TRY(podsim_op_call_require_output(op_call, output, err));
    if (x->columns == 0 || x->columns % channels)
        return PODSIM_REFUSE_INPUT(op_call, X, err,
                                   "has %" PRId64 " columns; expected a multiple of the %" PRId64
                                   " channels",
                                   x->columns, channels);
    if (dy && (dy->columns != x->columns || dy->dtype != x->dtype))
        return PODSIM_REFUSE_INPUT(op_call, DY, err, "must have the type and the columns of x");
    call->x = podsim_op_call_input(op_call, X);
    call->dy = dy ? podsim_op_call_input(op_call, DY) : NULL;
    call->output = podsim_op_call_output(op_call, x->rows * x->columns, output);
    call->variable_type = podsim_dtype_carrier(x->dtype);
    return PODSIM_OK;
}

/* The result is the caller's own array or a copy of it, so a moving statistic may be written. */
static void *load_variable(pass *call, const void *values) {
    return (void *)podsim_op_call_load(&call->op_call, call->variable_type,
                                       call->norm->layer.layout.width, values,
                                       call->op_call.carrier);
}

static podsim_status load_variables(pass *call, const podsim_norm_variables *given,
                                    podsim_error *err) {
    podsim_lone_norm *layer = &call->norm->layer;
    if (!given->moving_mean != !given->moving_variance || (!layer->training && !given->moving_mean))
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "batch_norm: give moving_mean and moving_variance; only training can do "
                           "without both");
    layer->variables[PODSIM_GAMMA] = load_variable(call, given->gamma);
    layer->variables[PODSIM_BETA] = load_variable(call, given->beta);
    layer->variables[PODSIM_MOVING_MEAN] = load_variable(call, given->moving_mean);
    layer->variables[PODSIM_MOVING_VARIANCE] = load_variable(call, given->moving_variance);
    return PODSIM_OK;
}

static void store_variable(const pass *call, podsim_dtype carrier, const void *values, void *out) {
    if (out && out != values)
        podsim_array_store(carrier, call->variable_type, call->norm->layer.layout.width, values,
                           out);
}

static podsim_status start_in_carrier(podsim_lone_norm *layer, podsim_dtype carrier,
                                      podsim_error *err) {
    if (layer->instance.layer && layer->frame.carrier == carrier) return PODSIM_OK;
    podsim_lone_norm_stop(layer);
    podsim_status status = podsim_lone_norm_start(layer, carrier, err);
    if (status) podsim_lone_norm_stop(layer);
    return status;
}

static podsim_status run(pass *call, bool backward, podsim_error *err) {
    podsim_lone_norm *layer = &call->norm->layer;
    PODSIM_TRY(podsim_lone_norm_reduce(layer, backward, share_of, call, err));
    for (int32_t hosted = 0; hosted < layer->replicas->hosting.count; hosted++)
        podsim_lone_norm_apply(layer, backward, hosted, share_of(call, hosted, backward));
    podsim_op_call_store(&call->op_call, call->output);
    for (int i = 0; i < PODSIM_NORM_PHASES; i++) {
        const podsim_norm_phase *phase = &layer->phases[i];
        if (phase->plan && phase->is_backward == backward &&
            podsim_lone_norm_has_phase(layer, phase))
            podsim_team_charge(call->norm->team, phase->plan, phase->exchange.payload);
    }
    return PODSIM_OK;
}

podsim_status podsim_norm_forward(podsim_norm *norm, bool training,
                                  const podsim_norm_variables *variables, podsim_tensor *x, void *y,
                                  podsim_error *err) {
    pass call = {.op_call = {.team = norm->team, .op = "batch_norm", .inputs = {x}}, .norm = norm};
    podsim_lone_norm *layer = &norm->layer;
    bool updates = training && variables->moving_mean;
    const podsim_term terms[] = {{"training", training}, {"having moving statistics", updates}};
    norm->has_statistics = false;
    norm->policy = podsim_global_policy_get();
    layer->training = training;

    podsim_status status = open_tensors(&call, norm->policy, y, err);
    if (!status) status = load_variables(&call, variables, err);
    PODSIM_CHECK(podsim_op_call_agree(&call.op_call, status, podsim_device_policy_get(), terms,
                                      PODSIM_COUNT_OF(terms), err));
    PODSIM_CHECK(start_in_carrier(layer, call.op_call.carrier, err));
    PODSIM_CHECK(run(&call, false, err));
    if (updates) {
        store_variable(&call, call.op_call.carrier, layer->variables[PODSIM_MOVING_MEAN],
                       variables->moving_mean);
        store_variable(&call, call.op_call.carrier, layer->variables[PODSIM_MOVING_VARIANCE],
                       variables->moving_variance);
    }
    norm->has_statistics = true;
done:
    podsim_arena_release(call.op_call.arena);
    return status;
}

podsim_status podsim_norm_backward(podsim_norm *norm, podsim_tensor *x, podsim_tensor *dy, void *dx,
                                   void *dgamma, void *dbeta, podsim_error *err) {
    pass call = {.op_call = {.team = norm->team, .op = "batch_norm", .inputs = {x, dy}},
                 .norm = norm};
    const podsim_lone_norm *layer = &norm->layer;
    podsim_status status = open_tensors(&call, norm->policy, dx, err);
    if (!status && !dy) status = PODSIM_FAIL(err, PODSIM_EINPUT, "batch_norm: backward needs dy");
    if (!status && (!norm->has_statistics || call.op_call.carrier != layer->frame.carrier))
        status =
            PODSIM_FAIL(err, PODSIM_EINPUT, "batch_norm: call forward on this x before backward");
    PODSIM_CHECK(
        podsim_op_call_agree(&call.op_call, status, podsim_device_policy_get(), NULL, 0, err));
    PODSIM_CHECK(run(&call, true, err));
    store_variable(&call, PODSIM_FLOAT64, layer->total, dbeta);
    store_variable(&call, PODSIM_FLOAT64, layer->total + layer->layout.width, dgamma);
done:
    podsim_arena_release(call.op_call.arena);
    return status;
}
