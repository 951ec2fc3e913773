#include "replica/payload.h"

#include <podsim/internal/fail.h>

podsim_status podsim_payload_parse(podsim_dtype carrier, const char *wire_type,
                                   const char *sum_type, podsim_payload *payload,
                                   podsim_error *err) {
    *payload = (podsim_payload){PODSIM_REDUCE_SUM, carrier, carrier, carrier, 0};
    if (wire_type && podsim_dtype_parse_floating(wire_type, &payload->wire_type, err))
        return podsim_error_blame(err, "collectives.wire_type");
    if (sum_type && podsim_dtype_parse_floating(sum_type, &payload->sum_type, err))
        return podsim_error_blame(err, "collectives.sum_type");
    return PODSIM_OK;
}

static size_t bytes_in(podsim_reduction reduction, podsim_dtype dtype) {
    return reduction == PODSIM_REDUCE_MOMENTS ? sizeof(podsim_moments) : podsim_dtype_bytes(dtype);
}

size_t podsim_payload_element_bytes(podsim_payload payload) {
    return bytes_in(payload.reduction, payload.carrier);
}

double podsim_payload_bytes(podsim_payload payload) {
    return (double)payload.count * (double)bytes_in(payload.reduction, payload.wire_type);
}
