/* What a collective carries: how its elements combine, their types and their number. */
#pragma once

#include <podsim/kernels.h>

typedef enum {
    PODSIM_REDUCE_SUM,         /* Of floating values; also for a collective that only copies. */
    PODSIM_REDUCE_CHECKED_SUM, /* Of int64_t; see PODSIM_INT64_OVERFLOW. */
    PODSIM_REDUCE_MOMENTS      /* Of podsim_moments. */
} podsim_reduction;

typedef struct {
    podsim_reduction reduction;
    podsim_dtype carrier, wire_type, sum_type; /* Moments have none. */
    /* Elements of one core's whole buffer: the result of an all-gather, the input of the others.
     * Where that is made of blocks, it is a multiple of every group's size. */
    int64_t count;
} podsim_payload;

/* A sum of float64 that nothing rounds. */
static inline podsim_payload podsim_payload_exact(int64_t count) {
    return (podsim_payload){PODSIM_REDUCE_SUM, PODSIM_FLOAT64, PODSIM_FLOAT64, PODSIM_FLOAT64,
                            count};
}

/* A sum of no elements yet, with the named wire and sum types. NULL stands for the carrier. */
podsim_status podsim_payload_parse(podsim_dtype carrier, const char *wire_type,
                                   const char *sum_type, podsim_payload *payload,
                                   podsim_error *err);

/* Of one element of a core's input or result. */
size_t podsim_payload_element_bytes(podsim_payload payload);
/* What it puts on the wire, for the price of its plan. */
double podsim_payload_bytes(podsim_payload payload);
