#include "replica/ops/norm.h"

#include <inttypes.h>
#include <math.h>

#include "kernels/array.h"
#include "replica/api/request.h"

enum { X, DY };

struct podsim_norm {
    podsim_team *team;
    podsim_crew_norm layer; /* Started by the first forward call, which settles the carrier. */
    bool has_statistics;    /* A forward call has succeeded, with the two below. */
    bool training;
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
    podsim_crew_norm layer = {.crew = &team->crew,
                              .channels = options->channels,
                              .group_size = options->group_size,
                              .epsilon = options->epsilon,
                              .momentum = options->momentum,
                              .bessel = options->bessel,
                              .sums = team->sums};
    const podsim_term terms[] = {{"the channels", options->channels},
                                 {"the group size", options->group_size},
                                 {"epsilon", podsim_term_of_real(options->epsilon)},
                                 {"the momentum", podsim_term_of_real(options->momentum)},
                                 {"Bessel's correction", options->bessel}};
    podsim_norm *norm = calloc(1, sizeof *norm);
    podsim_status status = norm ? check_options(options, err) : PODSIM_OUT_OF_MEMORY(err);
    if (!status) status = podsim_crew_resolve_group(&team->crew, &layer.group_size, err);
    status = podsim_team_agree(team, status, terms, PODSIM_COUNT_OF(terms), err);
    for (podsim_norm_collective which = 0; which < PODSIM_NORM_COLLECTIVES && !status; which++) {
        podsim_norm_all_reduce sum = podsim_crew_norm_describe(&layer, which);
        status = podsim_team_plan(team, sum.group_size, sum.bytes, &layer.plans[which], err);
    }
    if (status || !norm) {
        free(norm);
        norm = NULL;
    } else {
        *norm = (podsim_norm){.team = team, .layer = layer};
    }
    *out = norm;
    return status;
}

void podsim_norm_destroy(podsim_norm *norm) {
    if (!norm) return;
    podsim_crew_norm_stop(&norm->layer);
    free(norm);
}

static void charge(podsim_norm *norm, podsim_norm_collective which) {
    podsim_team_charge(norm->team, norm->layer.plans[which],
                       podsim_crew_norm_describe(&norm->layer, which).bytes);
}

/* One forward or backward call. */
typedef struct {
    podsim_request request;
    podsim_norm *norm;
    const void *x, *dy;
    podsim_staged_output output;
    podsim_dtype variable_type; /* Of the caller's arrays. */
} pass;

typedef struct {
    int64_t vectors; /* Of channels. */
    const void *x, *dy;
    void *output;
} share;

static share share_of(const pass *call, int32_t hosted) {
    const podsim_request *request = &call->request;
    int64_t columns = request->inputs[X]->columns;
    return (share){
        podsim_request_rows(request, hosted) * (columns / call->norm->layer.channels),
        podsim_request_share(request, hosted, call->x, columns, request->carrier),
        podsim_request_share(request, hosted, call->dy, columns, request->carrier),
        podsim_request_share(request, hosted, call->output.values, columns, request->carrier)};
}

static podsim_status stage(pass *call, podsim_policy policy, void *output, podsim_error *err) {
    podsim_request *request = &call->request;
    const podsim_tensor *x = request->inputs[X], *dy = request->inputs[DY];
    int64_t channels = call->norm->layer.channels;
    PODSIM_TRY(podsim_request_open(request, policy, err));
    PODSIM_TRY(podsim_request_require_floating(request, X, err));
    PODSIM_TRY(podsim_request_require_output(request, output, err));
    if (x->columns == 0 || x->columns % channels)
        return PODSIM_REFUSE_INPUT(request, X, err,
                                   "has %" PRId64 " columns; expected a multiple of the %" PRId64
                                   " channels",
                                   x->columns, channels);
    if (dy && (dy->columns != x->columns || dy->dtype != x->dtype))
        return PODSIM_REFUSE_INPUT(request, DY, err, "must have the type and the columns of x");
    call->x = podsim_request_input(request, X);
    call->dy = dy ? podsim_request_input(request, DY) : NULL;
    call->output = podsim_request_output(request, x->rows * x->columns, output);
    call->variable_type = podsim_dtype_carrier(x->dtype);
    return PODSIM_OK;
}

static const void *load_variable(pass *call, const void *values) {
    return podsim_request_load(&call->request, call->variable_type, call->norm->layer.channels,
                               values, call->request.carrier);
}

static podsim_status stage_variables(pass *call, bool training, const podsim_norm_variables *given,
                                     podsim_batch_norm_variables *staged, podsim_error *err) {
    if (!given->moving_mean != !given->moving_variance || (!training && !given->moving_mean))
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "batch_norm: give moving_mean and moving_variance; only training can do "
                           "without both");
    *staged = (podsim_batch_norm_variables){
        load_variable(call, given->gamma), load_variable(call, given->beta),
        load_variable(call, given->moving_mean), load_variable(call, given->moving_variance)};
    return PODSIM_OK;
}

static podsim_status start_in_carrier(podsim_crew_norm *layer, podsim_dtype carrier,
                                      podsim_error *err) {
    if (layer->batch && layer->carrier == carrier) return PODSIM_OK;
    podsim_crew_norm_stop(layer);
    layer->carrier = carrier;
    podsim_status status = podsim_crew_norm_start(layer, err);
    if (status) podsim_crew_norm_stop(layer);
    return status;
}

/* The staged statistics are the caller's own arrays or copies of them, so they may be written. */
static podsim_status update_moving(const pass *call, const podsim_batch_norm_variables *staged,
                                   const podsim_norm_variables *given, podsim_error *err) {
    podsim_crew_norm *layer = &call->norm->layer;
    PODSIM_TRY(podsim_crew_norm_update_moving(layer, (void *)staged->moving_mean,
                                              (void *)staged->moving_variance, err));
    charge(call->norm, PODSIM_NORM_MOVING);
    if (call->variable_type == layer->carrier) return PODSIM_OK;
    podsim_array_store(layer->carrier, call->variable_type, layer->channels, staged->moving_mean,
                       given->moving_mean);
    podsim_array_store(layer->carrier, call->variable_type, layer->channels,
                       staged->moving_variance, given->moving_variance);
    return PODSIM_OK;
}

static void normalize(const pass *call, const podsim_batch_norm_variables *variables) {
    podsim_norm *norm = call->norm;
    int32_t count = norm->team->crew.hosting.count;
    for (int32_t hosted = 0; hosted < count && norm->training; hosted++) {
        share own = share_of(call, hosted);
        podsim_batch_norm_measure(norm->layer.batch, hosted, own.vectors, own.x);
    }
    podsim_batch_norm_share(norm->layer.batch, norm->training, variables);
    if (norm->training) charge(norm, PODSIM_NORM_STATISTICS);
    for (int32_t hosted = 0; hosted < count; hosted++) {
        share own = share_of(call, hosted);
        podsim_batch_norm_output(norm->layer.batch, hosted, own.vectors, own.x, own.output);
    }
    podsim_request_store(&call->request, call->output);
}

podsim_status podsim_norm_forward(podsim_norm *norm, bool training,
                                  const podsim_norm_variables *variables, podsim_tensor *x, void *y,
                                  podsim_error *err) {
    pass call = {.request = {.team = norm->team, .op = "batch_norm", .inputs = {x}}, .norm = norm};
    podsim_batch_norm_variables staged = {0};
    bool updates = training && variables->moving_mean;
    const podsim_term terms[] = {{"training", training}, {"having moving statistics", updates}};
    norm->has_statistics = false;
    norm->training = training;
    norm->policy = podsim_global_policy_get();

    podsim_status status = stage(&call, norm->policy, y, err);
    if (!status) status = stage_variables(&call, training, variables, &staged, err);
    PODSIM_CHECK(podsim_request_agree(&call.request, status, podsim_device_policy_get(), terms,
                                      PODSIM_COUNT_OF(terms), err));
    PODSIM_CHECK(start_in_carrier(&norm->layer, call.request.carrier, err));
    normalize(&call, &staged);
    if (updates) PODSIM_CHECK(update_moving(&call, &staged, variables, err));
    norm->has_statistics = true;
done:
    podsim_arena_release(call.request.arena);
    return status;
}

static podsim_status differentiate(const pass *call, podsim_error *err) {
    podsim_norm *norm = call->norm;
    int32_t count = norm->team->crew.hosting.count;
    for (int32_t hosted = 0; hosted < count; hosted++) {
        share own = share_of(call, hosted);
        podsim_crew_norm_measure_gradient(&norm->layer, hosted, own.vectors, own.x, own.dy);
    }
    PODSIM_TRY(podsim_crew_norm_share_gradient(&norm->layer, norm->training, err));
    if (norm->training) charge(norm, PODSIM_NORM_GRADIENT_SUMS);
    charge(norm, PODSIM_NORM_VARIABLE_GRADIENTS);
    for (int32_t hosted = 0; hosted < count; hosted++) {
        share own = share_of(call, hosted);
        podsim_batch_norm_input_gradient(norm->layer.batch, hosted, own.vectors, own.x, own.dy,
                                         own.output);
    }
    podsim_request_store(&call->request, call->output);
    return PODSIM_OK;
}

podsim_status podsim_norm_backward(podsim_norm *norm, podsim_tensor *x, podsim_tensor *dy, void *dx,
                                   void *dgamma, void *dbeta, podsim_error *err) {
    pass call = {.request = {.team = norm->team, .op = "batch_norm", .inputs = {x, dy}},
                 .norm = norm};
    const podsim_crew_norm *layer = &norm->layer;
    podsim_status status = stage(&call, norm->policy, dx, err);
    if (!status && !dy) status = PODSIM_FAIL(err, PODSIM_EINPUT, "batch_norm: backward needs dy");
    if (!status && (!norm->has_statistics || call.request.carrier != layer->carrier))
        status =
            PODSIM_FAIL(err, PODSIM_EINPUT, "batch_norm: call forward on this x before backward");
    PODSIM_CHECK(
        podsim_request_agree(&call.request, status, podsim_device_policy_get(), NULL, 0, err));
    PODSIM_CHECK(differentiate(&call, err));
    if (dbeta)
        podsim_array_store(PODSIM_FLOAT64, call.variable_type, layer->channels, layer->total,
                           dbeta);
    if (dgamma)
        podsim_array_store(PODSIM_FLOAT64, call.variable_type, layer->channels,
                           layer->total + layer->channels, dgamma);
done:
    podsim_arena_release(call.request.arena);
    return status;
}
