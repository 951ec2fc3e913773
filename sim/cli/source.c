#include "sim/cli/source.h"

#include <unistd.h>

#include "sim/cli/hlo_source.h"
#include "sim/hlo/job.h"
#include "sim/machine/machine.h"
#include "sim/ranks/share.h"
#include "sim/text/nearest.h"
#include "sim/transformer/architecture.h"

static podsim_status open_step(const char *path, podsim_result *stored, podsim_error *err) {
    PODSIM_TRY(podsim_result_open(path, stored, err));
    if (stored->kind == PODSIM_RESULT_RUN || stored->kind == PODSIM_RESULT_PREDICT ||
        stored->kind == PODSIM_RESULT_SWEEP)
        return PODSIM_OK;
    return PODSIM_FAIL(err, PODSIM_EINPUT,
                       "%s is a result of %s; give one of run, predict or sweep", path,
                       podsim_result_kind_name(stored->kind));
}

/* Collective. If the stored step filled its pod with replicas, it fills the new pod too. */
static podsim_status release_replica_count(podsim_call *call, const podsim_result *stored,
                                           podsim_error *err) {
    bool was_filled = stored->file && podsim_machine_was_filled(stored->file);
    podsim_comm_broadcast(call->comm, 0, &was_filled, sizeof was_filled);
    if (!was_filled) return PODSIM_OK;
    return podsim_comm_agree(
        call->comm, podsim_config_forget_file_value(call->config, "assignment.replicas", err), err);
}

/* Collective. Only rank 0 opens the result. */
static podsim_status configure_result(podsim_call *call, const char *path, podsim_result *stored,
                                      podsim_error *err) {
    bool opens = podsim_comm_rank(call->comm) == 0;
    PODSIM_TRY(
        podsim_comm_agree(call->comm, opens ? open_step(path, stored, err) : PODSIM_OK, err));
    podsim_file_content yaml = {(char *)stored->config, opens ? strlen(stored->config) : 0};
    PODSIM_TRY(podsim_ranks_share(call->comm, &yaml, &call->arena, err));
    PODSIM_TRY(podsim_call_configure_text(call, path, yaml.bytes, err));
    return release_replica_count(call, stored, err);
}

/* Takes the preset's slice, and only names it for the rest, so that a flag can name another. */
static podsim_status configure_preset(podsim_call *call, const char *name, podsim_error *err) {
    podsim_config *preset = NULL;
    char yaml[256] = "";
    podsim_status status = podsim_preset_read(name, &preset, err);
    if (!status)
        PODSIM_APPEND_TEXT(yaml, "{pod: {slice: %s}, workload: {transformer: {preset: %s}}}",
                           preset->pod.slice, name);
    podsim_config_destroy(preset);
    return status ? status : podsim_call_configure_text(call, name, yaml, err);
}

/* A bare word that is no file may be a preset's name, misspelt. */
static podsim_status suggest_preset(const char *word, podsim_error *err) {
    int index;
    if (strchr(word, '/') || strstr(word, ".y") || strstr(word, ".json") || strstr(word, ".h") ||
        access(word, F_OK) == 0)
        return err->status;
    podsim_names_choose(podsim_preset_names(), "preset", word, &index, err);
    return podsim_error_prefix(err, "%.200s is no file; ", word);
}

static podsim_status configure(podsim_call *call, podsim_result *stored, podsim_error *err) {
    const char *path = call->operands[0];
    *stored = (podsim_result){0};
    if (!path) return podsim_call_configure_example(call, err);
    if (podsim_preset_text(path)) return configure_preset(call, path, err);
    enum { SETTINGS, RESULT, MODULE } kind = SETTINGS;
    if (podsim_comm_rank(call->comm) == 0)
        kind = podsim_h5_is_hdf5(path) ? RESULT : podsim_hlo_is_module(path) ? MODULE : SETTINGS;
    podsim_comm_broadcast(call->comm, 0, &kind, sizeof kind);
    if (kind == RESULT) return configure_result(call, path, stored, err);
    if (kind == MODULE) return podsim_call_configure_hlo(call, err);
    return podsim_call_configure(call, path, err) ? suggest_preset(path, err) : PODSIM_OK;
}

podsim_status podsim_call_configure_step(podsim_call *call, podsim_result *stored,
                                         podsim_error *err) {
    PODSIM_TRY(configure(call, stored, err));
    PODSIM_TRY(podsim_call_load_hlo(call, stored->file, err));
    if (stored->file && stored->kind == PODSIM_RESULT_SWEEP)
        podsim_result_close(stored); /* It has settings, but no step. */
    return PODSIM_OK;
}
