/* The plain meaning of a plan: every core has a buffer of its own, and every transfer is made, one
 * element at a time. */
#pragma once

#include <podsim/kernels.h>

#include "kernels/array.h"
#include "replica/executor.h"
#include "tests/support/check.h"
#include "tests/support/transfers.h"

/* One element, whatever the payload. */
typedef union {
    double real;
    int64_t integer;
    podsim_moments moments;
} test_element;

static inline bool test_payload_is_floating(podsim_payload payload) {
    return payload.reduction == PODSIM_REDUCE_SUM;
}

static inline test_element test_rounded(podsim_payload payload, podsim_dtype dtype,
                                        test_element e) {
    if (!test_payload_is_floating(payload)) return e;
    if (dtype == PODSIM_FLOAT32)
        e.real = (float)e.real;
    else
        podsim_array_round(PODSIM_FLOAT64, dtype, 1, &e.real, &e.real);
    return e;
}

static inline test_element test_combined(podsim_payload payload, test_element a, test_element b) {
    switch (payload.reduction) {
    case PODSIM_REDUCE_SUM: a.real += b.real; break;
    case PODSIM_REDUCE_CHECKED_SUM:
        if (a.integer == PODSIM_INT64_OVERFLOW || b.integer == PODSIM_INT64_OVERFLOW ||
            __builtin_add_overflow(a.integer, b.integer, &a.integer))
            a.integer = PODSIM_INT64_OVERFLOW;
        break;
    case PODSIM_REDUCE_MOMENTS: podsim_moments_merge(1, &a.moments, &b.moments, &a.moments); break;
    }
    if (payload.sum_type != PODSIM_FLOAT64) a = test_rounded(payload, payload.carrier, a);
    return test_rounded(payload, payload.sum_type, a);
}

static inline test_element test_identity(podsim_payload payload) {
    if (!test_payload_is_floating(payload)) return (test_element){.moments = {0, 0, 0}};
    return (test_element){.real = -0.0};
}

static inline void test_take_step(const test_transfer *first, const test_transfer *end,
                                  podsim_payload payload, test_element *buffers) {
    PODSIM_LIST(test_element) in_flight = {0};
    for (const test_transfer *t = first; t < end; t++)
        for (int64_t i = t->range.begin; t->action != TEST_PADDING && i < t->range.end; i++)
            PODSIM_APPEND(&in_flight, test_rounded(payload, payload.wire_type,
                                                   buffers[t->from * payload.count + i]));
    const test_element *arriving = in_flight.items;
    for (const test_transfer *t = first; arriving && t < end; t++) {
        test_element *own = buffers + t->to * payload.count + t->to_begin;
        for (int64_t i = 0; t->action != TEST_PADDING && i < podsim_range_length(t->range);
             i++, arriving++)
            own[i] = t->action == TEST_COPY     ? *arriving
                     : t->action == TEST_REDUCE ? test_combined(payload, *arriving, own[i])
                                                : test_combined(payload, own[i], *arriving);
    }
    free(in_flight.items);
}

/* `values` is [group][member][payload.count]. */
static inline void test_interpret(const podsim_plan *plan, podsim_payload payload,
                                  test_element *values) {
    int64_t total = podsim_groups_core_count(&plan->groups) * payload.count;
    if (plan->groups.size == 1) return; /* Nothing travels. */
    bool sums = podsim_op_reduces(plan->op);
    test_transfers transfers = test_transfers_of(plan, payload.count);
    int64_t length = transfers.buffer_count * payload.count;
    test_element *buffers = test_calloc((size_t)length + 1, sizeof *buffers);
    for (int64_t i = 0; i < length; i++)
        buffers[i] = i >= total ? test_identity(payload)
                     : sums     ? test_rounded(payload, payload.sum_type, values[i])
                                : values[i];
    for (int64_t first = 0, end; first < transfers.list.count; first = end) {
        end = test_transfers_step_end(&transfers, first);
        test_take_step(transfers.list.items + first, transfers.list.items + end, payload, buffers);
    }
    for (int64_t i = 0; i < total; i++)
        values[i] = test_rounded(payload, payload.carrier, buffers[i]);
    free(transfers.list.items);
    test_free(buffers);
}
