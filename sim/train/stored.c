#include "sim/train/stored.h"

#include <podsim/internal/fail.h>
#include <podsim/internal/integer.h>
#include <podsim/pod.h>

#include "sim/config/table.h"
#include "sim/host/host.h"
#include "sim/model/describe.h"
#include "sim/result/provenance.h"
#include "sim/result/settings.h"
#include "sim/text/mentions.h"
#include "sim/train/schedule.h"

enum { MOST_CHANGES_SHOWN = 6 };

static podsim_status open_run(const char *path, bool verify, podsim_result *result,
                              podsim_error *err) {
    PODSIM_TRY(podsim_result_open_kind(path, PODSIM_RESULT_RUN, result, err));
    return verify ? podsim_h5_verify(result->file, err) : PODSIM_OK;
}

podsim_status podsim_stored_run_open(const char *path, podsim_comm *comm, podsim_result *result,
                                     podsim_error *err) {
    *result = (podsim_result){0};
    return podsim_host_agree(comm, open_run(path, podsim_comm_rank(comm) == 0, result, err), err);
}

/* Data and a topology that have moved are known by their content. The starting values are not read
 * again, so there only the folder may change. */
static bool has_moved(const podsim_config_change *change) {
    if (!change->is_path) return false;
    if (strcmp(change->before, "null") == 0 || strcmp(change->after, "null") == 0) return false;
    return strcmp(change->key, "model.init.file") != 0 ||
           strcmp(basename(change->before), basename(change->after)) == 0;
}

static bool may_change(const podsim_config_change *change) {
    return change->is_inert || has_moved(change) || strcmp(change->key, "steps") == 0;
}

/* A result of another release may lack a setting for which this one works out a value. */
static podsim_status excuse_new_settings(const podsim_result *result, const podsim_config *config,
                                         podsim_config_changes changes, podsim_arena *arena,
                                         podsim_config_changes *rest, podsim_error *err) {
    podsim_host_name release;
    PODSIM_TRY(podsim_host_read_name(result->file, "/host/podsim_version", &release, err));
    podsim_config_change *kept = PODSIM_NEW(arena, podsim_config_change, changes.count);
    if (!kept) return PODSIM_OUT_OF_MEMORY(err);
    *rest = (podsim_config_changes){kept, 0};
    for (const podsim_config_change *c = changes.items; c < changes.items + changes.count; c++)
        if (!podsim_release_is_other(release) || strcmp(c->before, "null") != 0 ||
            podsim_config_given(config, c->key))
            kept[rest->count++] = *c;
    return PODSIM_OK;
}

/* The schedule keeps its length, so steps added after its end would learn nothing. */
static podsim_status check_extension(const podsim_result *result, const podsim_config *stored,
                                     const podsim_config *config, podsim_error *err) {
    const podsim_optimizer_config *optimizer = &stored->optimizer;
    if (config->steps <= stored->steps || !podsim_schedule_ends_before(optimizer, config->steps))
        return PODSIM_OK;
    return PODSIM_REFUSE(
        err, "steps",
        "the learning rate of %s decays to 0 by step %lld, so the steps after that "
        "would learn nothing; start a new run of %lld steps, whose schedule spans "
        "them all, or stretch the schedule with `podsim run --from`",
        result->path, (long long)(optimizer->warmup_steps + optimizer->decay_steps),
        (long long)config->steps);
}

static podsim_status refuse_changes(const podsim_result *result, podsim_config_changes changes,
                                    podsim_error *err) {
    podsim_mentions list = {.most = MOST_CHANGES_SHOWN};
    for (const podsim_config_change *c = changes.items; c < changes.items + changes.count; c++)
        if (!may_change(c))
            podsim_mentions_add(&list, "%s was %.60s and is now %.60s", c->key, c->before,
                                c->after);
    if (!list.count) return PODSIM_OK;
    return PODSIM_FAIL(
        err, PODSIM_EINPUT,
        "%s was run with other settings: %.511s; restore them, or go on with the new ones "
        "in a new file, with `podsim run --from`",
        result->path, list.text);
}

/* The stored figures came from a chip file too. Keeping them would hide a figure that has been
 * removed from that file. */
static podsim_status forget_stored_figures(podsim_config *config, podsim_error *err) {
    const podsim_setting *row;
    for (size_t i = 0; (row = podsim_setting_at(i)); i++)
        if (podsim_key_within(row->key, "chip"))
            PODSIM_TRY(podsim_config_forget_file_value(config, row->key, err));
    return PODSIM_OK;
}

/* Works out what the first run did. */
static podsim_status derive(const podsim_config *config, podsim_machine **machine,
                            podsim_derived_settings *derived, podsim_error *err) {
    PODSIM_TRY(podsim_machine_create(config, machine, err));
    podsim_training training;
    podsim_status status = podsim_training_describe(config, *machine, NULL, NULL, &training, err);
    *derived = training.workload.derived;
    podsim_training_release(&training);
    return status;
}

static bool has_same_devices(const podsim_pod *a, const podsim_pod *b) {
    if (a->core_count != b->core_count ||
        memcmp(a->spec.extent, b->spec.extent, sizeof a->spec.extent) != 0)
        return false;
    for (int32_t id = 0; id < a->core_count; id++)
        if (a->cores[id].task != b->cores[id].task || a->cores[id].ordinal != b->cores[id].ordinal)
            return false;
    return true;
}

/* A config holds only the path of a TopologyProto, so the pod that it gave is compared. */
static podsim_status check_topology(const podsim_result *result, const char *proto,
                                    const podsim_pod *pod, podsim_error *err) {
    podsim_machine *stored;
    PODSIM_TRY(podsim_machine_read(result->file, &stored, err));
    bool same = has_same_devices(stored->pod, pod);
    podsim_machine_destroy(stored);
    if (same) return PODSIM_OK;
    return PODSIM_REFUSE(err, "pod.topology_proto",
                         "%s has other devices than %s was run on; use the same topology, or start "
                         "a new run",
                         proto, result->path);
}

static bool names_machine_files(const podsim_config *config) {
    return config->chip.file || config->assignment.file ||
           (config->pod.topology_proto &&
            !podsim_config_is_from_file(config, "pod.topology_proto"));
}

podsim_status podsim_stored_run_check(const podsim_result *result, podsim_config *config,
                                      bool is_from_result, podsim_error *err) {
    podsim_status status;
    podsim_arena arena = {0};
    podsim_config *stored;
    podsim_machine *machine = NULL;
    podsim_config_changes changes;
    podsim_derived_settings derived = {0};
    bool derives = !is_from_result || names_machine_files(config);
    PODSIM_CHECK(podsim_result_read_config(result, &stored, err));
    if (is_from_result && config->chip.file) PODSIM_CHECK(forget_stored_figures(config, err));
    PODSIM_CHECK(podsim_config_resolve(config, err));
    if (derives) PODSIM_CHECK(derive(config, &machine, &derived, err));
    PODSIM_CHECK(podsim_config_inherit(config, stored, &derived, err));
    PODSIM_CHECK(podsim_config_compare(stored, config, &arena, &changes, err));
    PODSIM_CHECK(excuse_new_settings(result, config, changes, &arena, &changes, err));
    PODSIM_CHECK(refuse_changes(result, changes, err));
    PODSIM_CHECK(check_extension(result, stored, config, err));
    if (machine && config->pod.topology_proto)
        status = check_topology(result, config->pod.topology_proto, machine->pod, err);
done:
    podsim_machine_destroy(machine);
    podsim_config_destroy(stored);
    podsim_arena_release(arena);
    return status;
}
