#include "sim/ranks/agreement.h"

#include <xxhash.h>

static uint64_t hash_placement(const podsim_machine *machine) {
    const podsim_assignment *assignment = machine->assignment;
    const podsim_pod_spec *pod = &machine->pod->spec;
    size_t cores = (size_t)assignment->replica_count * (size_t)assignment->cores_per_replica;
    return XXH3_64bits_withSeed(assignment->cores, cores * sizeof *assignment->cores,
                                XXH3_64bits(pod->extent, sizeof pod->extent));
}

/* Collective. */
static bool matches_root(podsim_comm *comm, uint64_t hash) {
    uint64_t root = hash;
    podsim_comm_broadcast(comm, 0, &root, sizeof root);
    return hash == root;
}

podsim_status podsim_ranks_agree_on_data(podsim_comm *comm, const char *title, uint64_t hash,
                                         podsim_error *err) {
    podsim_status status = PODSIM_OK;
    if (!matches_root(comm, hash))
        status =
            PODSIM_FAIL(err, PODSIM_EINPUT,
                        "%s: rank %d read other data than rank 0; give every host the same files",
                        title, podsim_comm_rank(comm));
    return podsim_comm_agree(comm, status, err);
}

podsim_status podsim_ranks_agree_on_machine(podsim_comm *comm, const podsim_config *config,
                                            const podsim_machine *machine, podsim_error *err) {
    if (podsim_comm_size(comm) == 1) return PODSIM_OK;
    uint64_t settings = 0;
    podsim_status status = podsim_config_hash(config, &settings, err);
    bool same_settings = matches_root(comm, settings);
    bool same_placement = matches_root(comm, hash_placement(machine));
    if (!status && !(same_settings && same_placement))
        status = PODSIM_FAIL(
            err, PODSIM_EINPUT,
            "rank %d has %s than rank 0; give every host the same chip file, topology, "
            "assignment file and stored result",
            podsim_comm_rank(comm), same_placement ? "other settings" : "another placement");
    return podsim_comm_agree(comm, status, err);
}
