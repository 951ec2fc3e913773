#include "replica/hosting.h"

#include <stdlib.h>

#include <podsim/internal/fail.h>

/* How many slots always stay together on one rank. */
static int32_t bundle_size(const podsim_hosting *hosting) {
    return hosting->replicas >= podsim_comm_size(hosting->comm) ? hosting->cores_per_replica : 1;
}

static int32_t bundle_count(const podsim_hosting *hosting) {
    return hosting->replicas * hosting->cores_per_replica / bundle_size(hosting);
}

static podsim_range slots_of_rank(const podsim_hosting *hosting, int rank) {
    podsim_range bundles =
        podsim_share(bundle_count(hosting), podsim_comm_size(hosting->comm), rank);
    return (podsim_range){bundles.begin * bundle_size(hosting), bundles.end * bundle_size(hosting)};
}

int podsim_hosting_rank(const podsim_hosting *hosting, int32_t slot) {
    return (int)podsim_share_of(bundle_count(hosting), podsim_comm_size(hosting->comm),
                                slot / bundle_size(hosting));
}

const void *podsim_hosting_bring_to_root(const podsim_hosting *hosting, int32_t slot,
                                         const void *data, int64_t bytes, void *room) {
    int sender = podsim_hosting_rank(hosting, slot), rank = podsim_comm_rank(hosting->comm);
    if (sender == 0) return data;
    if (rank == sender) podsim_comm_send(hosting->comm, 0, data, bytes);
    if (rank == 0) podsim_comm_receive(hosting->comm, sender, room, bytes);
    return room;
}

podsim_status podsim_hosting_init(podsim_hosting *hosting, podsim_comm *comm, int32_t replicas,
                                  int32_t cores_per_replica, const int32_t *cores,
                                  podsim_error *err) {
    *hosting = (podsim_hosting){comm, replicas, cores_per_replica, 0, 0, NULL};
    podsim_range mine = slots_of_rank(hosting, podsim_comm_rank(comm));
    hosting->first = (int32_t)mine.begin;
    hosting->count = (int32_t)podsim_range_length(mine);

    int32_t slots = replicas * cores_per_replica, last_core = 0;
    for (int32_t slot = 0; slot < slots; slot++) last_core = PODSIM_MAX(last_core, cores[slot]);
    hosting->slot_of_core = calloc((size_t)last_core + 1, sizeof *hosting->slot_of_core);
    if (!hosting->slot_of_core) return PODSIM_OUT_OF_MEMORY(err);
    for (int32_t slot = 0; slot < slots; slot++) hosting->slot_of_core[cores[slot]] = slot;
    return PODSIM_OK;
}

void podsim_hosting_release(podsim_hosting *hosting) {
    free(hosting->slot_of_core);
    hosting->slot_of_core = NULL;
}
