#include "sim/timing/workload.h"

int64_t podsim_workload_add(podsim_workload *workload, podsim_work work, const char *format, ...) {
    va_list args;
    va_start(args, format);
    vsnprintf(work.name, sizeof work.name, format, args);
    va_end(args);
    if (work.repeat == 0) work.repeat = 1;
    int64_t index = workload->entries.count;
    PODSIM_APPEND(&workload->entries, work);
    return index;
}

void podsim_workload_release(podsim_workload *workload) {
    free(workload->entries.items);
    *workload = (podsim_workload){0};
}

const char *podsim_work_kind_name(podsim_work_kind kind) {
    static const char *const names[] = {[PODSIM_WORK_COMPUTE] = "compute",
                                        [PODSIM_WORK_COLLECTIVE] = "collective",
                                        [PODSIM_WORK_COPY] = "copy"};
    return names[kind];
}
