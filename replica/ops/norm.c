#include "replica/ops/norm.h"

#include <podsim/internal/fail.h>

enum { TALLY_ROWS = 3, GRADIENT_ROWS = 2 };

static bool has_one_group(const podsim_crew_norm *norm) {
    return norm->group_size == norm->crew->hosting.replicas;
}

static podsim_payload gradient_payload(const podsim_crew_norm *norm) {
    podsim_payload payload = norm->sums;
    payload.count = GRADIENT_ROWS * norm->channels;
    return payload;
}

static double *part_of(const podsim_crew_norm *norm, int32_t hosted) {
    return norm->parts + TALLY_ROWS * norm->channels * hosted;
}

podsim_norm_all_reduce podsim_crew_norm_describe(const podsim_crew_norm *norm,
                                                 podsim_norm_collective which) {
    int32_t replicas = norm->crew->hosting.replicas;
    double channels = (double)norm->channels;
    /* With one group every replica has the statistics already, and nothing needs to travel. */
    const podsim_norm_all_reduce all[] = {
        {"statistics", norm->group_size, channels * PODSIM_BATCH_NORM_FORWARD_BYTES},
        {"moving statistics", has_one_group(norm) ? 1 : replicas,
         channels * TALLY_ROWS * sizeof(double)},
        {"gradient sums", norm->group_size, channels * PODSIM_BATCH_NORM_BACKWARD_BYTES},
        {"dgamma and dbeta", replicas, podsim_payload_bytes(gradient_payload(norm))},
    };
    return all[which];
}

static podsim_status allocate(podsim_crew_norm *norm, podsim_error *err) {
    const podsim_hosting *hosting = &norm->crew->hosting;
    const podsim_batch_norm_spec spec = {.carrier = norm->carrier,
                                         .channels = norm->channels,
                                         .epsilon = norm->epsilon,
                                         .group_size = norm->group_size,
                                         .forward_plan = norm->plans[PODSIM_NORM_STATISTICS],
                                         .backward_plan = norm->plans[PODSIM_NORM_GRADIENT_SUMS]};
    int64_t count = podsim_size_mul(TALLY_ROWS, norm->channels);
    norm->parts = PODSIM_NEW(&norm->arena, double, podsim_size_mul(count, hosting->count));
    norm->total = PODSIM_NEW(&norm->arena, double, count);
    if (norm->arena.failed) return PODSIM_OUT_OF_MEMORY(err);
    return podsim_batch_norm_create(hosting, &spec, &norm->batch, err);
}

podsim_status podsim_crew_norm_start(podsim_crew_norm *norm, podsim_error *err) {
    return podsim_comm_agree(norm->crew->hosting.comm, allocate(norm, err), err);
}

void podsim_crew_norm_stop(podsim_crew_norm *norm) {
    podsim_batch_norm_destroy(norm->batch);
    podsim_arena_release(norm->arena);
    norm->batch = NULL;
    norm->arena = (podsim_arena){0};
}

static podsim_status add_parts(podsim_crew_norm *norm, podsim_norm_collective which,
                               podsim_payload payload, podsim_error *err) {
    return podsim_crew_total(norm->crew, norm->plans[which], payload, norm->parts,
                             (size_t)(TALLY_ROWS * norm->channels) * sizeof *norm->parts,
                             norm->total, err);
}

podsim_status podsim_crew_norm_update_moving(podsim_crew_norm *norm, void *moving_mean,
                                             void *moving_variance, podsim_error *err) {
    for (int32_t hosted = 0; hosted < norm->crew->hosting.count; hosted++) {
        double *part = part_of(norm, hosted);
        if (!has_one_group(norm)) {
            podsim_batch_norm_tally_core(norm->batch, hosted, norm->bessel, part);
            continue;
        }
        memset(part, 0, (size_t)(TALLY_ROWS * norm->channels) * sizeof *part);
        podsim_batch_norm_tally(norm->channels,
                                podsim_batch_norm_group_moments(norm->batch, hosted), norm->bessel,
                                part);
    }
    PODSIM_TRY(add_parts(norm, PODSIM_NORM_MOVING,
                         podsim_payload_exact(TALLY_ROWS * norm->channels), err));
    podsim_batch_norm_update_moving(norm->carrier, norm->channels, norm->total, norm->momentum,
                                    moving_mean, moving_variance);
    return PODSIM_OK;
}

void podsim_crew_norm_measure_gradient(podsim_crew_norm *norm, int32_t hosted, int64_t rows,
                                       const void *x, const void *dy) {
    memcpy(part_of(norm, hosted),
           podsim_batch_norm_measure_gradient(norm->batch, hosted, rows, x, dy),
           (size_t)(GRADIENT_ROWS * norm->channels) * sizeof *norm->parts);
}

podsim_status podsim_crew_norm_share_gradient(podsim_crew_norm *norm, bool training,
                                              podsim_error *err) {
    if (training) podsim_batch_norm_share_gradient(norm->batch);
    return add_parts(norm, PODSIM_NORM_VARIABLE_GRADIENTS, gradient_payload(norm), err);
}
