/* Spreads a test's cores over the ranks. */
#pragma once

#include "replica/hosting.h"
#include "tests/support/check.h"
#include "topology/collective/groups.h"

/* Each core is a replica. They take their slots in the order of the indices `order`, or of the
 * groups if that is NULL. */
static inline podsim_hosting test_host_groups(podsim_comm *comm, const podsim_groups *groups,
                                              const int32_t *order) {
    podsim_error err;
    podsim_hosting hosting;
    int32_t count = podsim_groups_core_count(groups), present = 0;
    int32_t *cores = test_calloc((size_t)count, sizeof *cores);
    for (int32_t i = 0; i < count; i++) {
        int32_t core = groups->cores[order ? order[i] : i];
        if (core != PODSIM_NO_CORE) cores[present++] = core;
    }
    assert_ok(podsim_hosting_init(&hosting, comm, present, 1, cores, &err));
    test_free(cores);
    return hosting;
}

/* The hosted core of entry `index` of the groups, or -1. */
static inline int32_t test_hosted_at(const podsim_hosting *hosting, const podsim_groups *groups,
                                     int64_t index) {
    int32_t core = groups->cores[index];
    return core == PODSIM_NO_CORE ? -1 : podsim_hosting_find(hosting, hosting->slot_of_core[core]);
}
