/* Pods for fuzz targets. */
#pragma once

#include <podsim/pod.h>

enum { MAX_FUZZED_CORES = 4096 };

/* NULL if the spec is refused, or is of a valid size that would only slow the search. */
static inline podsim_pod *fuzz_create_pod(const podsim_pod_spec *spec) {
    podsim_pod *pod;
    podsim_error err;
    double cores = (double)spec->extent[0] * spec->extent[1] * spec->extent[2] * spec->chip.cores;
    if (cores > MAX_FUZZED_CORES && cores <= PODSIM_MAX_CORES) return NULL;
    return podsim_pod_create(spec, &pod, &err) ? NULL : pod;
}
