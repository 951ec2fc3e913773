/* Groups of cores, for the library's own use. */
#pragma once

#include <podsim/collective.h>

/* Of groups that have passed podsim_groups_check, or were made here. Any PODSIM_NO_CORE counts. */
static inline int32_t podsim_groups_core_count(const podsim_groups *groups) {
    return groups->count * groups->size;
}

static inline const int32_t *podsim_groups_members(const podsim_groups *groups, int32_t group) {
    return groups->cores + (ptrdiff_t)group * groups->size;
}

static inline int32_t podsim_groups_size_of(const podsim_groups *groups, int32_t group) {
    const int32_t *cores = podsim_groups_members(groups, group);
    int32_t size = groups->size;
    while (size > 1 && cores[size - 1] == PODSIM_NO_CORE) size--;
    return size;
}

bool podsim_groups_equal(const podsim_groups *a, const podsim_groups *b);

/* Refuses a core id that is out of range or missing. */
podsim_status podsim_core_check(const podsim_pod *pod, int32_t core, podsim_error *err);
/* Refuses such a core too, one that comes twice, and groups that hold none. */
podsim_status podsim_groups_check(const podsim_pod *pod, const podsim_groups *groups,
                                  podsim_error *err);
