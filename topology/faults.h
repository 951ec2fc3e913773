/* What each kind of fault is about. */
#pragma once

#include <podsim/pod.h>

enum { PODSIM_FAULT_KINDS = PODSIM_SLOW_LINK + 1 };

/* The setting that lists faults of this kind, such as "pod.slow_links". */
const char *podsim_fault_setting(podsim_fault_kind kind);

static inline bool podsim_fault_is_on_core(podsim_fault_kind kind) {
    return kind == PODSIM_MISSING_CORE || kind == PODSIM_SLOW_CORE;
}

static inline bool podsim_fault_is_on_link(podsim_fault_kind kind) {
    return kind == PODSIM_FAILED_LINK || kind == PODSIM_SLOW_LINK;
}

static inline bool podsim_fault_has_speed(podsim_fault_kind kind) {
    return kind == PODSIM_SLOW_CORE || kind == PODSIM_SLOW_LINK;
}
