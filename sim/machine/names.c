/* A machine and its parts in words, and as JSON. */
#include "sim/machine/machine.h"
#include "sim/text/json.h"
#include "topology/chip.h"
#include "topology/device_mesh/mesh.h"
#include "topology/faults.h"

static podsim_machine_text text_of(const char *words) {
    podsim_machine_text text;
    snprintf(text.text, sizeof text.text, "%s", words);
    return text;
}

/* Appends ", 2 failed links", unless there are none. */
static void append_count(podsim_machine_text *text, int64_t count, const char *noun) {
    if (count)
        PODSIM_APPEND_TEXT(text->text, ", %s %s%s", podsim_format_count(count).text, noun,
                           podsim_plural(count));
}

podsim_machine_text podsim_machine_slice_name(const podsim_machine *machine) {
    return text_of(podsim_slice_name(&machine->pod->spec.chip, machine->pod->spec.extent).text);
}

podsim_machine_text podsim_machine_core_name(const podsim_machine *machine, int32_t core) {
    return text_of(podsim_spell_core(machine->pod, core).text);
}

podsim_machine_text podsim_machine_link_name(const podsim_machine *machine, int32_t link) {
    return text_of(podsim_pod_resource_name(machine->pod, link).text);
}

static void append_wiring(podsim_machine_text *text, const podsim_pod_spec *spec) {
    bool is_torus = podsim_extent_volume(spec->extent) > 1;
    for (int axis = 0; axis < PODSIM_AXES; axis++)
        is_torus &= spec->wrap[axis] || spec->extent[axis] == 1;
    PODSIM_APPEND_TEXT(text->text, " %s%s", spec->twisted ? "twisted " : "",
                       is_torus ? "torus" : "mesh");
    const char *lead = " wrapped in ";
    for (int axis = 0; !is_torus && axis < PODSIM_AXES; axis++) {
        if (!spec->wrap[axis]) continue;
        PODSIM_APPEND_TEXT(text->text, "%s%s", lead, podsim_axis_names[axis]);
        lead = " and ";
    }
}

podsim_machine_text podsim_machine_describe_pod(const podsim_machine *machine) {
    const podsim_pod *pod = machine->pod;
    podsim_machine_text text = {""};
    if (pod->spec.slices > 1)
        PODSIM_APPEND_TEXT(text.text, "%s slices of ", podsim_format_count(pod->spec.slices).text);
    PODSIM_APPEND_TEXT(text.text, "%s", podsim_machine_slice_name(machine).text);
    if (!strchr(text.text, ':'))
        PODSIM_APPEND_TEXT(text.text, ": %s",
                           podsim_spell_extent(&pod->spec.chip, pod->spec.extent).text);
    append_wiring(&text, &pod->spec);
    int32_t slow_cores = 0, slow_links = 0;
    for (int32_t core = 0; pod->spec.fault_count && core < pod->core_count; core++)
        slow_cores += podsim_pod_has_core(pod, core) && pod->cores[core].speed != 1;
    for (int32_t link = 0; pod->has_slow_links && link < pod->link_count; link++)
        slow_links += pod->links[link].speed > 0 && pod->links[link].speed != 1;
    append_count(&text, pod->chip_count, "chip");
    append_count(&text, pod->core_count, "core");
    append_count(&text, pod->missing_core_count, "missing core");
    append_count(&text, slow_cores, "slow core");
    append_count(&text, pod->failed_link_count / 2, "failed link"); /* Each has two directions. */
    append_count(&text, slow_links / 2, "slow link");
    return text;
}

podsim_machine_text podsim_machine_mesh_name(const podsim_machine *machine) {
    return text_of(podsim_spell_mesh(machine->mesh->axes, machine->mesh->sizes.rank).text);
}

podsim_machine_text podsim_mesh_describe_axes(const podsim_mesh *mesh,
                                              const podsim_mesh_selection *over, int32_t size) {
    podsim_machine_text text = {"over "};
    if (size && size != podsim_mesh_selection_size(mesh, over))
        PODSIM_APPEND_TEXT(text.text, "%d of ", size);
    for (int32_t i = 0; i < over->count; i++)
        PODSIM_APPEND_TEXT(text.text, "%s%s", i ? "," : "", mesh->axes[over->axes[i]].name);
    return text;
}

podsim_machine_text podsim_machine_describe_assignment(const podsim_machine *machine) {
    const podsim_assignment *placed = machine->assignment;
    bool is_given = podsim_machine_is_given(machine);
    podsim_machine_text text = {""};
    if (podsim_machine_has_named_mesh(machine)) {
        PODSIM_APPEND_TEXT(text.text, "mesh %.130s, %s layout",
                           podsim_machine_mesh_name(machine).text,
                           podsim_mesh_layout_names[machine->layout]);
        return text;
    }
    PODSIM_APPEND_TEXT(text.text, "%s replica%s of %s core%s, %s%s",
                       podsim_format_count(placed->replica_count).text,
                       podsim_plural(placed->replica_count),
                       podsim_format_count(placed->cores_per_replica).text,
                       podsim_plural(placed->cores_per_replica),
                       is_given ? "placed as given" : placed->packer, is_given ? "" : " packer");
    return text;
}

/* Each kind under the name of its setting, spelled as the setting takes it. */
static bool add_faults(json_t *object, const podsim_pod_spec *spec) {
    bool failed = false;
    for (int kind = 0; kind < PODSIM_FAULT_KINDS; kind++) {
        json_t *list = json_array();
        for (int32_t i = 0; i < spec->fault_count; i++)
            if ((int)spec->faults[i].kind == kind)
                failed |= json_array_append_new(
                              list, json_string(podsim_spell_fault(&spec->faults[i]).text)) != 0;
        const char *key = strchr(podsim_fault_setting((podsim_fault_kind)kind), '.') + 1;
        failed |= json_object_set_new(object, key, list) != 0;
    }
    return !failed;
}

json_t *podsim_machine_pod_json(const podsim_machine *machine) {
    const podsim_pod *pod = machine->pod;
    const podsim_pod_spec *spec = &pod->spec;
    json_t *object =
        json_pack("{s:s, s:i, s:s, s:o, s:[bbb], s:b, s:i, s:i, s:i, s:i}", "slice",
                  podsim_machine_slice_name(machine).text, "slices", spec->slices, "generation",
                  spec->chip.name, "shape", podsim_json_integers(spec->extent, PODSIM_AXES), "wrap",
                  spec->wrap[0], spec->wrap[1], spec->wrap[2], "twisted", spec->twisted, "chips",
                  pod->chip_count, "cores_per_chip", spec->chip.cores, "cores", pod->core_count,
                  "host_tasks", pod->task_count);
    if (add_faults(object, spec)) return object;
    json_decref(object);
    return NULL;
}
