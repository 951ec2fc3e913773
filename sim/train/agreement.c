#include "sim/train/agreement.h"

#include <xxhash.h>

#include "sim/config/table.h"

typedef struct {
    uint64_t data[2], settings, placement;
} fingerprint;

/* Paths are left out, since each host may reach a file by other links. */
static podsim_status hash_settings(const podsim_config *config, uint64_t *hash, podsim_error *err) {
    podsim_config values = *config;
    const podsim_setting *row;
    for (size_t i = 0; (row = podsim_setting_at(i)); i++)
        if (row->is_path) *podsim_config_path(&values, row) = NULL;
    char *yaml;
    PODSIM_TRY(podsim_config_write(&values, &yaml, err));
    *hash = XXH3_64bits(yaml, strlen(yaml));
    free(yaml);
    return PODSIM_OK;
}

static uint64_t hash_placement(const podsim_machine *machine) {
    const podsim_assignment *assignment = machine->assignment;
    const podsim_pod_spec *pod = &machine->pod->spec;
    size_t cores = (size_t)assignment->replica_count * (size_t)assignment->cores_per_replica;
    return XXH3_64bits_withSeed(assignment->cores, cores * sizeof *assignment->cores,
                                XXH3_64bits(pod->extent, sizeof pod->extent));
}

static podsim_status compare(const podsim_run *run, const fingerprint *own, const fingerprint *root,
                             podsim_error *err) {
    int rank = podsim_comm_rank(run->comm);
    for (int use = 0; use < run->dataset_count; use++)
        if (own->data[use] != root->data[use])
            return PODSIM_FAIL(
                err, PODSIM_EINPUT,
                "%s: rank %d read other data than rank 0; give every host the same files",
                podsim_dataset_title(&run->datasets[use]), rank);
    if (own->settings == root->settings && own->placement == root->placement) return PODSIM_OK;
    return PODSIM_FAIL(err, PODSIM_EINPUT,
                       "rank %d has %s than rank 0; give every host the same chip file, topology, "
                       "assignment file and stored result",
                       rank,
                       own->placement == root->placement ? "other settings" : "another placement");
}

podsim_status podsim_run_check_ranks_agree(const podsim_run *run, podsim_error *err) {
    if (podsim_comm_size(run->comm) == 1) return PODSIM_OK;
    fingerprint own = {.data = {run->datasets[0].hash, run->datasets[1].hash},
                       .placement = hash_placement(run->machine)};
    podsim_status status = hash_settings(run->config, &own.settings, err);
    fingerprint root = own;
    podsim_comm_broadcast(run->comm, 0, &root, sizeof root);
    return podsim_comm_agree(run->comm, status ? status : compare(run, &own, &root, err), err);
}
