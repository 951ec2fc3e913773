#include "sim/config/resolve.h"

#include <strings.h>

#include <xxhash.h>

#include <podsim/pod.h>

#include "sim/config/assignment_file.h"
#include "sim/config/table.h"
#include "topology/chip.h"

enum { DEFAULT_REPLICA_BATCH = 16 };

/* With a topology, pod.slice only names the generation. But a slice with a shape, given on the
 * command line, replaces a topology that a file gave. */
static void let_slice_replace_topology(podsim_config *config) {
    podsim_pod_config *pod = &config->pod;
    const char *topology = pod->topology_proto ? "pod.topology_proto" : "pod.mesh_shape";
    if (!pod->slice || podsim_config_is_from_file(config, "pod.slice")) return;
    if (!podsim_slice_has_shape(pod->slice) || !podsim_config_is_from_file(config, topology))
        return;
    pod->topology_proto = NULL;
    pod->mesh_shape = (podsim_ints){0};
}

static void fill_training_defaults(podsim_config *config) {
    podsim_data_config *data = &config->data;
    podsim_optimizer_config *optimizer = &config->optimizer;
    if (data->global_batch < 1 && data->per_replica_batch < 1)
        data->per_replica_batch = DEFAULT_REPLICA_BATCH;
    if (isnan(optimizer->learning_rate))
        optimizer->learning_rate = strcmp(optimizer->name, "adam") == 0 ? 0.001 : 0.01;
    if (optimizer->decay != PODSIM_DECAY_NONE && optimizer->decay_steps < 1)
        optimizer->decay_steps = PODSIM_MAX(config->steps - optimizer->warmup_steps, 1);
}

podsim_status podsim_config_resolve(podsim_config *config, podsim_error *err) {
    let_slice_replace_topology(config);
    if (config->chip.file)
        PODSIM_TRY(podsim_config_include(config, "chip", config->chip.file, err));
    config->chip.file = NULL;
    PODSIM_TRY(podsim_config_load_assignment(config, err));
    if (config->model.layers.count) fill_training_defaults(config);
    return PODSIM_OK;
}

void podsim_config_keep_hlo(podsim_config *config, const struct podsim_hlo_program *program) {
    config->workload.loaded_hlo = (podsim_loaded_hlo){config->workload.hlo, program};
}

bool podsim_config_has_pod(const podsim_config *config) {
    return config->pod.slice || config->pod.topology_proto || config->pod.mesh_shape.items;
}

podsim_status podsim_config_find_policy(const podsim_config *config, podsim_dtype *input,
                                        podsim_policy *policy, podsim_error *err) {
    const podsim_precision_config *given = &config->precision;
    if (!podsim_dtype_is_floating(*input))
        PODSIM_TRY(podsim_dtype_parse_floating(given->floatx, input, err));
    return podsim_policy_parse(given->policy ? given->policy : given->floatx, policy, err);
}

podsim_matmul_precision podsim_config_matmul_precision(const podsim_config *config,
                                                       podsim_matmul_precision usual) {
    int32_t given = config->precision.matmul;
    return given == PODSIM_UNSET ? usual : (podsim_matmul_precision)given;
}

int32_t podsim_config_group_size(const podsim_config *config, int32_t replicas) {
    return config->model.group_size > 0 ? config->model.group_size : replicas;
}

int64_t podsim_config_global_batch(const podsim_config *config, int32_t replicas) {
    const podsim_data_config *data = &config->data;
    return data->global_batch > 0 ? data->global_batch : data->per_replica_batch * replicas;
}

static podsim_status fill(podsim_config *config, const podsim_derived_settings *derived,
                          podsim_error *err) {
    podsim_arena *arena = podsim_config_arena(config);
    podsim_pod_config *pod = &config->pod;
    if (*derived->slice && !podsim_config_has_pod(config))
        pod->slice = podsim_arena_text(arena, derived->slice);
    if (derived->replicas) config->assignment.replicas = derived->replicas;
    /* With the examples' shape in it, a stored config can be priced where its data is not. */
    if (derived->data_rank && !config->data.shape.items && !config->data.synthetic.shape.items)
        config->data.shape =
            (podsim_ints){.items = podsim_arena_copy(arena, derived->data_shape, derived->data_rank,
                                                     sizeof *derived->data_shape),
                          .count = derived->data_rank};
    if (derived->policy) config->precision.policy = derived->policy;
    if (derived->loss_scale != 0) config->precision.loss_scale = derived->loss_scale;
    if (!config->collectives.wire_type) config->collectives.wire_type = derived->wire_type;
    if (!config->collectives.sum_type) config->collectives.sum_type = derived->sum_type;
    return arena->failed ? PODSIM_OUT_OF_MEMORY(err) : PODSIM_OK;
}

podsim_status podsim_config_complete(const podsim_config *config,
                                     const podsim_derived_settings *derived, podsim_config **out,
                                     podsim_error *err) {
    PODSIM_TRY(podsim_config_copy(config, out, err));
    podsim_status status = derived ? fill(*out, derived, err) : PODSIM_OK;
    if (!status) return PODSIM_OK;
    podsim_config_destroy(*out);
    *out = NULL;
    return status;
}

podsim_status podsim_config_write_stored(const podsim_config *config,
                                         const podsim_derived_settings *derived, char **out,
                                         podsim_error *err) {
    podsim_config *stored;
    *out = NULL;
    PODSIM_TRY(podsim_config_complete(config, derived, &stored, err));
    stored->output.max_time = NAN;
    stored->instruction_set = NULL;
    podsim_status status = podsim_config_write(stored, out, err);
    podsim_config_destroy(stored);
    return status;
}

podsim_status podsim_config_hash(const podsim_config *config, uint64_t *hash, podsim_error *err) {
    podsim_config values = *config;
    const podsim_setting *row;
    for (size_t i = 0; (row = podsim_setting_at(i)); i++)
        if (row->is_path) *(const char **)((char *)&values + row->offset) = NULL;
    char *yaml;
    PODSIM_TRY(podsim_config_write(&values, &yaml, err));
    *hash = XXH3_64bits(yaml, strlen(yaml));
    free(yaml);
    return PODSIM_OK;
}

/* V3-32 and v3:4x4 are both v3-32. */
static bool is_same_slice(const char *a, const char *b) {
    if (!a || !b) return false;
    if (strcasecmp(a, b) == 0) return true;
    podsim_pod_spec first, second;
    podsim_error ignored;
    return !podsim_pod_spec_from_slice(a, NULL, &first, &ignored) &&
           !podsim_pod_spec_from_slice(b, NULL, &second, &ignored) &&
           strcmp(first.chip.name, second.chip.name) == 0 &&
           memcmp(first.extent, second.extent, sizeof first.extent) == 0;
}

podsim_status podsim_config_inherit(podsim_config *config, const podsim_config *stored,
                                    const podsim_derived_settings *derived, podsim_error *err) {
    int32_t replicas = stored->assignment.replicas;
    if (derived) PODSIM_TRY(fill(config, derived, err));
    if (!podsim_config_given(config, "optimizer.decay_steps"))
        config->optimizer.decay_steps = stored->optimizer.decay_steps;
    if (podsim_config_group_size(config, replicas) == podsim_config_group_size(stored, replicas))
        config->model.group_size = stored->model.group_size;
    if (podsim_config_global_batch(config, replicas) ==
        podsim_config_global_batch(stored, replicas)) {
        config->data.global_batch = stored->data.global_batch;
        config->data.per_replica_batch = stored->data.per_replica_batch;
    }
    if (!is_same_slice(stored->pod.slice, config->pod.slice)) return PODSIM_OK;
    config->pod.slice = podsim_arena_text(podsim_config_arena(config), stored->pod.slice);
    return config->pod.slice ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err);
}
