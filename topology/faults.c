#include "topology/faults.h"

const char *podsim_fault_setting(podsim_fault_kind kind) {
    static const char *const settings[] = {
        [PODSIM_MISSING_CORE] = "pod.missing_cores", [PODSIM_SLOW_CORE] = "pod.slow_cores",
        [PODSIM_FAILED_CHIP] = "pod.failed_chips",   [PODSIM_FAILED_LINK] = "pod.failed_links",
        [PODSIM_SLOW_LINK] = "pod.slow_links",
    };
    return settings[kind];
}
