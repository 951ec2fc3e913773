#include "replica/batch_norm.h"

#include <podsim/internal/arena.h>
#include <podsim/internal/fail.h>

struct podsim_batch_norm {
    const podsim_hosting *hosting;
    podsim_batch_norm_spec spec;
    bool training;
    podsim_executor *forward, *backward;
    podsim_moments *moments; /* [hosted][channels] */
    double *sums;            /* [hosted][2][channels] */
    char *coefficients;      /* [hosted group][logical core], shared by the group's replicas. */
    size_t coefficient_bytes;
    podsim_arena arena;
};

static int32_t hosted_group(const podsim_batch_norm *norm, int32_t hosted) {
    return podsim_hosting_replica(norm->hosting, hosted) / norm->spec.group_size -
           podsim_hosting_replica(norm->hosting, 0) / norm->spec.group_size;
}

static void *coefficients_of(const podsim_batch_norm *norm, int32_t hosted) {
    int32_t index = hosted_group(norm, hosted) * norm->hosting->cores_per_replica +
                    podsim_hosting_logical_core(norm->hosting, hosted);
    return norm->coefficients + (size_t)index * norm->coefficient_bytes;
}

podsim_status podsim_batch_norm_create(const podsim_hosting *hosting,
                                       const podsim_batch_norm_spec *spec, podsim_batch_norm **out,
                                       podsim_error *err) {
    podsim_status status;
    podsim_batch_norm *norm = calloc(1, sizeof *norm);
    *out = NULL;
    if (!norm) return PODSIM_OUT_OF_MEMORY(err);
    norm->hosting = hosting;
    norm->spec = *spec;
    int64_t channels = podsim_size_mul(spec->channels, hosting->count);
    int64_t groups = hosting->count ? hosted_group(norm, hosting->count - 1) + 1 : 0;
    norm->moments = PODSIM_NEW(&norm->arena, podsim_moments, channels);
    norm->sums = podsim_arena_alloc(&norm->arena, channels, PODSIM_BATCH_NORM_BACKWARD_BYTES);
    norm->coefficient_bytes =
        (size_t)spec->channels * PODSIM_BATCH_NORM_COEFFICIENTS * podsim_dtype_bytes(spec->carrier);
    norm->coefficients = podsim_arena_alloc(&norm->arena, groups * hosting->cores_per_replica,
                                            norm->coefficient_bytes);
    PODSIM_CHECK(norm->arena.failed ? PODSIM_OUT_OF_MEMORY(err) : PODSIM_OK);

    podsim_payload moments = {.reduction = PODSIM_REDUCE_MOMENTS, .count = spec->channels};
    if (spec->forward_plan)
        PODSIM_CHECK(
            podsim_executor_create(hosting, spec->forward_plan, moments, &norm->forward, err));
    if (spec->backward_plan)
        PODSIM_CHECK(podsim_executor_create(hosting, spec->backward_plan,
                                            podsim_payload_exact(2 * spec->channels),
                                            &norm->backward, err));
    *out = norm;
done:
    if (status) podsim_batch_norm_destroy(norm);
    return status;
}

void podsim_batch_norm_destroy(podsim_batch_norm *norm) {
    if (!norm) return;
    podsim_executor_destroy(norm->forward);
    podsim_executor_destroy(norm->backward);
    podsim_arena_release(norm->arena);
    free(norm);
}

void podsim_batch_norm_measure(podsim_batch_norm *norm, int32_t hosted, int64_t rows,
                               const void *x) {
    int64_t channels = norm->spec.channels;
    podsim_batch_norm_moments(norm->spec.carrier, rows, channels, x,
                              norm->moments + hosted * channels);
}

void podsim_batch_norm_share(podsim_batch_norm *norm, bool training,
                             const podsim_batch_norm_variables *variables) {
    const podsim_batch_norm_spec *spec = &norm->spec;
    norm->training = training;
    if (training)
        podsim_executor_run(norm->forward, norm->moments,
                            (size_t)spec->channels * PODSIM_BATCH_NORM_FORWARD_BYTES);
    for (int32_t hosted = 0; hosted < norm->hosting->count; hosted++) {
        int32_t twin = hosted - norm->hosting->cores_per_replica;
        if (twin >= 0 && hosted_group(norm, twin) == hosted_group(norm, hosted)) continue;
        const podsim_batch_norm_variables *own =
            &variables[podsim_hosting_logical_core(norm->hosting, hosted)];
        podsim_batch_norm_params params = {spec->channels, spec->epsilon, own->gamma, own->beta};
        if (training)
            podsim_batch_norm_prepare(spec->carrier, &params,
                                      podsim_batch_norm_group_moments(norm, hosted),
                                      coefficients_of(norm, hosted));
        else
            podsim_batch_norm_prepare_inference(spec->carrier, &params, own->moving_mean,
                                                own->moving_variance,
                                                coefficients_of(norm, hosted));
    }
}

void podsim_batch_norm_output(const podsim_batch_norm *norm, int32_t hosted, int64_t rows,
                              const void *x, void *y) {
    podsim_batch_norm_normalize(norm->spec.carrier, rows, norm->spec.channels,
                                coefficients_of(norm, hosted), x, y);
}

const podsim_moments *podsim_batch_norm_group_moments(const podsim_batch_norm *norm,
                                                      int32_t hosted) {
    return podsim_executor_result(norm->forward, hosted);
}

void podsim_batch_norm_tally_core(const podsim_batch_norm *norm, int32_t hosted, bool bessel,
                                  double *totals) {
    memset(totals, 0, 3 * (size_t)norm->spec.channels * sizeof *totals);
    if (podsim_hosting_replica(norm->hosting, hosted) % norm->spec.group_size == 0)
        podsim_batch_norm_tally(norm->spec.channels, podsim_batch_norm_group_moments(norm, hosted),
                                bessel, totals);
}

const double *podsim_batch_norm_measure_gradient(podsim_batch_norm *norm, int32_t hosted,
                                                 int64_t rows, const void *x, const void *dy) {
    double *sums = norm->sums + 2 * norm->spec.channels * hosted;
    podsim_batch_norm_sums(norm->spec.carrier, rows, norm->spec.channels,
                           coefficients_of(norm, hosted), x, dy, sums);
    return sums;
}

void podsim_batch_norm_share_gradient(podsim_batch_norm *norm) {
    podsim_executor_run(norm->backward, norm->sums,
                        (size_t)norm->spec.channels * PODSIM_BATCH_NORM_BACKWARD_BYTES);
}

void podsim_batch_norm_input_gradient(const podsim_batch_norm *norm, int32_t hosted, int64_t rows,
                                      const void *x, const void *dy, void *dx) {
    const podsim_batch_norm_spec *spec = &norm->spec;
    const void *coefficients = coefficients_of(norm, hosted);
    if (norm->training)
        podsim_batch_norm_backward(spec->carrier, rows, spec->channels, coefficients,
                                   podsim_executor_result(norm->backward, hosted),
                                   podsim_batch_norm_group_moments(norm, hosted)->count, x, dy, dx);
    else
        podsim_batch_norm_backward_inference(spec->carrier, rows, spec->channels, coefficients, dy,
                                             dx);
}
