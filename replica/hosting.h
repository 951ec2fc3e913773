/* Which rank emulates which core.
 *
 * The cores in use are numbered replica by replica: slot = replica * cores_per_replica + logical
 * core. Each rank hosts one block of slots, made of whole replicas when there are enough to go
 * round. Spare ranks host none. A "hosted core" is an index into this rank's block. */
#pragma once

#include <podsim/internal/integer.h>

#include "replica/comm.h"

typedef struct {
    podsim_comm *comm;
    int32_t replicas, cores_per_replica;
    int32_t first, count;  /* This rank's block of slots. */
    int32_t *slot_of_core; /* By the pod's core id. */
} podsim_hosting;

/* Local. `cores` is [replica][logical core] core ids. Borrows comm. */
podsim_status podsim_hosting_init(podsim_hosting *hosting, podsim_comm *comm, int32_t replicas,
                                  int32_t cores_per_replica, const int32_t *cores,
                                  podsim_error *err);
void podsim_hosting_release(podsim_hosting *hosting); /* Accepts a zeroed one. */

int podsim_hosting_rank(const podsim_hosting *hosting, int32_t slot);

/* The hosted core at a slot, or -1 if another rank has it. */
static inline int32_t podsim_hosting_find(const podsim_hosting *hosting, int32_t slot) {
    int32_t hosted = slot - hosting->first;
    return hosted >= 0 && hosted < hosting->count ? hosted : -1;
}

/* Between a slot's rank, which has the data, and rank 0; other ranks do nothing. Returns where rank
 * 0 has it then: at `data` if it hosts the slot, and otherwise in `room`. */
const void *podsim_hosting_bring_to_root(const podsim_hosting *hosting, int32_t slot,
                                         const void *data, int64_t bytes, void *room);

static inline int32_t podsim_hosting_replica(const podsim_hosting *hosting, int32_t hosted) {
    return (hosting->first + hosted) / hosting->cores_per_replica;
}

static inline int32_t podsim_hosting_logical_core(const podsim_hosting *hosting, int32_t hosted) {
    return (hosting->first + hosted) % hosting->cores_per_replica;
}
