#include "sim/sweep/shapes.h"

#include "sim/config/table.h"
#include "sim/machine/machine.h"
#include "sim/text/arena_format.h"
#include "sim/transformer/meshes.h"
#include "sim/transformer/transformer.h"
#include "topology/spelling.h"

bool podsim_key_describes_pod(const char *key) {
    return podsim_key_is_among(key, "pod chip");
}

enum { MOST_SLICE_SIZES = 256 };

/* A summary of all the pods in the sweep. */
typedef struct {
    podsim_chip chip;       /* Of the last. */
    int32_t cores_per_chip; /* The most; 0 until a pod could be built. */
    bool has_z, has_rank_4, has_faults;
    int32_t size_count, slice_cores[MOST_SLICE_SIZES]; /* Each count once. */
} survey;

/* Adds the pod of the base, or of the base with one more setting. */
static podsim_status survey_pod(const podsim_config *base, const char *key,
                                const podsim_node *value, survey *seen, podsim_error *err) {
    podsim_status status = PODSIM_OK;
    podsim_config *config = NULL;
    podsim_machine *machine = NULL;
    PODSIM_CHECK(podsim_config_copy(base, &config, err));
    if (key) PODSIM_CHECK(podsim_config_set_node(config, key, value, err));
    PODSIM_CHECK(podsim_config_set(config, "mesh", "null", "sweep", err));
    PODSIM_CHECK(podsim_config_set(config, "assignment", "null", "sweep", err));
    PODSIM_CHECK(podsim_config_set(config, "model.group_size", "all", "sweep", err));
    PODSIM_CHECK(podsim_config_set(config, "assignment.replicas", "1", "sweep", err));
    PODSIM_CHECK(podsim_config_resolve(config, err));
    PODSIM_CHECK(podsim_machine_create(config, &machine, err));

    const podsim_pod_spec *spec = &machine->pod->spec;
    seen->chip = spec->chip;
    seen->cores_per_chip = PODSIM_MAX(seen->cores_per_chip, spec->chip.cores);
    seen->has_z |= spec->extent[2] > 1;
    seen->has_rank_4 |= spec->topology.rank != 3;
    seen->has_faults |= spec->fault_count > 0;

    int32_t cores = machine->pod->core_count / podsim_pod_slice_count(machine->pod), at = 0;
    while (at < seen->size_count && seen->slice_cores[at] != cores) at++;
    if (at == seen->size_count && at < MOST_SLICE_SIZES)
        seen->slice_cores[seen->size_count++] = cores;
done:
    podsim_machine_destroy(machine);
    podsim_config_destroy(config);
    return status;
}

/* A pod that cannot be built is passed over here, and listed as infeasible later. */
static podsim_status survey_pods(const podsim_sweep_pods *pods, survey *seen, podsim_error *err) {
    for (const podsim_node *axis = pods->axes; axis < pods->axes + pods->axis_count; axis++) {
        if (!podsim_key_describes_pod(axis->key)) continue;
        for (int32_t i = 0; i < axis->count; i++)
            survey_pod(pods->base, axis->key, &axis->items[i], seen, err);
    }
    return seen->cores_per_chip ? PODSIM_OK : survey_pod(pods->base, NULL, NULL, seen, err);
}

/* Steps through every x, y, z with this product, from box = {0}. Returns false after the last. */
static bool next_box(int32_t volume, int32_t box[PODSIM_AXES]) {
    for (box[0] = PODSIM_MAX(box[0], 1); box[0] <= volume; box[0]++, box[1] = 0) {
        if (volume % box[0]) continue;
        int32_t area = volume / box[0];
        while (++box[1] <= area) {
            box[2] = area / box[1];
            if (area % box[1] == 0) return true;
        }
    }
    return false;
}

static podsim_status parse_volume(const char *text, int32_t *volume, podsim_error *err) {
    int64_t value = 0;
    PODSIM_TRY(podsim_parse_integer(text, PODSIM_UNIT_NONE, &value, err));
    if (value < 1 || value > PODSIM_MAX_CORES)
        return PODSIM_FAIL(err, PODSIM_EINPUT, "expected a count from 1 to %d, but got %.100s",
                           PODSIM_MAX_CORES, text);
    *volume = (int32_t)value;
    return PODSIM_OK;
}

static podsim_status add_computation_shapes(podsim_values *values, const podsim_node *value,
                                            const char *count, const podsim_sweep_pods *pods,
                                            podsim_error *err) {
    int32_t cores = 0;
    survey seen = {0};
    PODSIM_TRY(parse_volume(count, &cores, err));
    PODSIM_TRY(survey_pods(pods, &seen, err));
    for (int32_t on_chip = seen.cores_per_chip; on_chip >= 1; on_chip--) {
        if (cores % on_chip) continue;
        for (int32_t box[PODSIM_AXES] = {0}; next_box(cores / on_chip, box);) {
            if (box[2] > 1 && !seen.has_z) continue;
            podsim_values_add(
                values, value,
                podsim_arena_format(podsim_config_arena(pods->base), "%sx%d",
                                    podsim_spell_integers(box, seen.has_rank_4 ? 3 : 2, "x").text,
                                    on_chip));
        }
    }
    return PODSIM_OK;
}

/* The generation that stands before ":chips:", or else the base's. */
static podsim_status find_generation(const char *text, const podsim_config *base, podsim_chip *chip,
                                     podsim_error *err) {
    const char *end = strstr(text, ":chips:");
    if (!end) {
        survey seen = {0};
        PODSIM_TRY(survey_pod(base, NULL, NULL, &seen, err));
        *chip = seen.chip;
        return PODSIM_OK;
    }
    char name[sizeof chip->name];
    const podsim_chip *found = NULL;
    snprintf(name, sizeof name, "%.*s", (int)(end - text), text);
    PODSIM_TRY(podsim_chip_find(name, &found, err));
    *chip = *found;
    return PODSIM_OK;
}

static podsim_status add_slices(podsim_values *values, const podsim_node *value, const char *count,
                                const podsim_sweep_pods *pods, podsim_error *err) {
    int32_t chips = 0;
    podsim_chip chip;
    PODSIM_TRY(parse_volume(count, &chips, err));
    PODSIM_TRY(find_generation(value->text, pods->base, &chip, err));
    for (int32_t box[PODSIM_AXES] = {0}; next_box(chips, box);) {
        bool rises = box[0] <= box[1] && (chip.torus_rank == 2 ? box[2] == 1 : box[1] <= box[2]);
        if (rises)
            podsim_values_add(
                values, value,
                podsim_arena_format(podsim_config_arena(pods->base), "%s:%s", chip.name,
                                    podsim_spell_integers(box, chip.torus_rank, "x").text));
    }
    return PODSIM_OK;
}

/* What follows the marker in a scalar; or NULL. */
static const char *text_after(const podsim_node *value, const char *marker) {
    const char *found = value->kind == PODSIM_NODE_SCALAR ? strstr(value->text, marker) : NULL;
    return found ? found + strlen(marker) : NULL;
}

static bool is_one_number(const podsim_node *value) {
    return value->kind == PODSIM_NODE_SCALAR && !value->text[strspn(value->text, "0123456789")];
}

/* Settings whose values contain commas. A lone number means that a value was split by mistake. */
static const char comma_settings[] =
    "assignment.computation_stride data.on_core pod.mesh_shape pod.missing_cores pod.failed_chips "
    "pod.failed_links pod.slow_links pod.slow_cores";

/* On a pod with faults, FSDP takes whatever cores are left. */
static void add_mesh(podsim_values *values, const podsim_node *place, podsim_mesh_degrees mesh,
                     bool has_faults, podsim_arena *arena) {
    char text[128] = "";
    if (has_faults) mesh.degrees[PODSIM_PARALLEL_FSDP] = -1;
    for (int axis = 0; axis < PODSIM_PARALLELISMS; axis++)
        if (mesh.degrees[axis] != 1)
            PODSIM_APPEND_TEXT(text, "%s%s=%d", *text ? "," : "", podsim_parallelism_names[axis],
                               mesh.degrees[axis]);
    podsim_values_add(values, place, podsim_arena_text(arena, *text ? text : "fsdp=1"));
}

static podsim_status add_meshes(podsim_values *values, const podsim_node *value,
                                const podsim_sweep_pods *pods, podsim_error *err) {
    podsim_architecture model;
    survey seen = {0};
    if (!podsim_config_has_transformer(pods->base))
        return PODSIM_FAIL(
            err, PODSIM_EINPUT,
            "only a transformer's meshes can be listed; give them, as in 'data=8;data=4,tensor=2'");
    PODSIM_TRY(podsim_architecture_resolve(&pods->base->workload.transformer, &model, err));
    PODSIM_TRY(survey_pods(pods, &seen, err));
    podsim_mesh_candidates meshes = {0};
    for (int32_t i = 0; i < seen.size_count; i++)
        podsim_transformer_list_meshes(&model, seen.slice_cores[i], &meshes);
    for (int64_t i = 0; i < meshes.count; i++)
        add_mesh(values, value, meshes.items[i], seen.has_faults, podsim_config_arena(pods->base));
    free(meshes.items);
    if (meshes.failed) return PODSIM_OUT_OF_MEMORY(err);
    return podsim_config_set(pods->base, "sweep.fold", "true", value->source->name, err);
}

podsim_status podsim_values_add_shapes(podsim_values *values, const char *key,
                                       const podsim_node *value, const podsim_sweep_pods *pods,
                                       podsim_error *err) {
    const char *cores = text_after(value, "cores:"), *chips = text_after(value, "chips:");
    bool is_shape = strcmp(key, "assignment.computation_shape") == 0;
    if (is_shape && cores) return add_computation_shapes(values, value, cores, pods, err);
    if (is_shape && is_one_number(value))
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "'%.20s' is not a shape; write shapes as 2x2x1x1,1x4x1x1, or cores:4 "
                           "for every shape of 4 cores",
                           value->text);
    if (is_one_number(value) && podsim_key_is_among(key, comma_settings))
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "'%.20s' is only part of a value; separate values that hold commas with "
                           "semicolons, as in 'null;1,0,0,1'",
                           value->text);
    if (strcmp(key, "mesh.axes") == 0 && value->text && strcmp(value->text, "all") == 0)
        return add_meshes(values, value, pods, err);
    if (chips && strcmp(key, "pod.slice") == 0) return add_slices(values, value, chips, pods, err);
    PODSIM_APPEND(values, *value);
    return PODSIM_OK;
}
