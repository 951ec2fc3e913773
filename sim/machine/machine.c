#include "sim/machine/machine.h"

#include <assert.h>

#include "sim/machine/figures.h"
#include "sim/machine/mesh.h"
#include "sim/machine/settings.h"
#include "sim/text/axes.h"
#include "sim/text/file.h"
#include "topology/chip.h"
#include "topology/device_mesh/mesh.h"

enum { MAX_PROTO_BYTES = 64 << 20 };

/* What the settings say, before any of it is tried on a pod. */
typedef struct {
    const podsim_config *config;
    podsim_chip chip;
    podsim_topology topology; /* Of rank 0 for a slice. */
    podsim_topology *parsed;  /* Owns the topology's devices, if it has any. */
    podsim_placement placement;
    podsim_mesh_spec mesh; /* Without axes, the placement holds. */
    bool is_workload;
    podsim_arena scratch;
} machine_spec;

static podsim_status read_topology(machine_spec *wanted, podsim_error *err) {
    const podsim_pod_config *pod = &wanted->config->pod;
    if (pod->topology_proto) {
        podsim_file_content file;
        if (podsim_file_read(pod->topology_proto, MAX_PROTO_BYTES, &wanted->scratch, &file, err))
            return podsim_error_blame(err, "pod.topology_proto");
        if (podsim_topology_parse(file.bytes, file.length, &wanted->parsed, err))
            return podsim_error_prefix(err, "%s: ", pod->topology_proto);
        wanted->topology = *wanted->parsed;
    } else if (pod->mesh_shape.items) {
        wanted->topology.rank = pod->mesh_shape.count;
        for (int32_t axis = 0; axis < PODSIM_MIN(pod->mesh_shape.count, PODSIM_COORDINATES); axis++)
            wanted->topology.mesh_shape[axis] = pod->mesh_shape.items[axis];
    }
    return PODSIM_OK;
}

static bool has_topology(const machine_spec *wanted) {
    return wanted->config->pod.topology_proto || wanted->config->pod.mesh_shape.items;
}

static podsim_status read_spec(machine_spec *wanted, podsim_error *err) {
    podsim_pod_spec plain;
    assert(!wanted->config->chip.file && !wanted->config->assignment.file);
    PODSIM_TRY(read_topology(wanted, err));
    PODSIM_TRY(has_topology(wanted)
                   ? podsim_pod_spec_from_topology(&wanted->topology, NULL, &plain, err)
                   : podsim_pod_spec_from_slice("v3-8", NULL, &plain, err));
    PODSIM_TRY(podsim_chip_resolve(wanted->config, &plain.chip, &wanted->chip, err));
    return podsim_placement_from_config(wanted->config, &wanted->placement, err);
}

/* If the slice names a generation other than the chip's, only its shape is used. */
static podsim_status spec_of_slice(const machine_spec *wanted, podsim_pod_spec *spec,
                                   podsim_error *err) {
    const char *slice = wanted->config->pod.slice;
    bool is_own = podsim_chip_is_called(&wanted->chip, podsim_slice_generation(slice).text);
    PODSIM_TRY(podsim_pod_spec_from_slice(slice, is_own ? &wanted->chip : NULL, spec, err));
    *spec = podsim_slice_spec(&wanted->chip, spec->extent);
    return PODSIM_OK;
}

/* With a topology, pod.slice only names the generation, and may be just that: "v4". */
static podsim_status spec_of_topology(const machine_spec *wanted, podsim_pod_spec *spec,
                                      podsim_error *err) {
    const char *slice = wanted->config->pod.slice;
    if (slice && !podsim_chip_is_called(&wanted->chip, slice))
        PODSIM_TRY(spec_of_slice(wanted, spec, err));
    return podsim_pod_spec_from_topology(&wanted->topology, &wanted->chip, spec, err);
}

static int32_t count_slices(const machine_spec *wanted) {
    const podsim_mesh_spec *mesh = &wanted->mesh;
    if (wanted->config->pod.slices != PODSIM_UNSET) return wanted->config->pod.slices;
    int64_t product = podsim_mesh_spec_product(mesh->across_slices, mesh->across_count);
    return (int32_t)PODSIM_MIN(product, INT32_MAX);
}

static podsim_status build_pod(machine_spec *wanted, podsim_pod_spec spec, podsim_pod **pod,
                               podsim_error *err) {
    const podsim_pod_config *config = &wanted->config->pod;
    spec.twisted = config->twisted;
    spec.slices = count_slices(wanted);
    if (config->wrap && podsim_axes_parse(config->wrap, PODSIM_AXES, spec.wrap, err))
        return podsim_error_blame(err, "pod.wrap");
    PODSIM_TRY(podsim_faults_from_config(config, &wanted->scratch, &spec, err));
    podsim_status status = podsim_pod_create(&spec, pod, err);
    if (status && strcmp(err->setting, "pod.topology_proto") == 0)
        podsim_error_prefix(err, "%s: ", config->topology_proto);
    return status;
}

static bool is_lack_of_room(const machine_spec *wanted, const podsim_pod *pod,
                            const podsim_error *err) {
    if (wanted->mesh.axis_count)
        return podsim_mesh_spec_product(wanted->mesh.axes, wanted->mesh.axis_count) >
               podsim_pod_slice_cores(pod);
    return strcmp(err->setting, "assignment.replicas") == 0 ||
           strcmp(err->setting, "assignment.computation_shape") == 0 ||
           strcmp(err->setting, "assignment.core_assignment") == 0;
}

static podsim_status place_replicas(const machine_spec *wanted, podsim_machine *machine,
                                    podsim_error *err) {
    const podsim_assignment_config *config = &wanted->config->assignment;
    podsim_ints own = config->core_assignment;
    if (!own.items)
        return podsim_assignment_create(machine->pod, &wanted->placement, &machine->assignment,
                                        err);
    if (own.count == 0)
        return PODSIM_REFUSE(err, "assignment.core_assignment", "the list has no replicas");
    if (config->replicas != PODSIM_UNSET && config->replicas != own.count)
        return PODSIM_REFUSE(err, "assignment.replicas",
                             "the core_assignment has %d replica%s, not %d; leave the count out",
                             own.count, podsim_plural(own.count), config->replicas);
    return podsim_assignment_create_from(machine->pod, own.items, own.count, own.inner[0],
                                         own.inner[1], &machine->assignment, err);
}

static podsim_status place(const machine_spec *wanted, podsim_machine *machine, podsim_error *err) {
    if (wanted->mesh.axis_count)
        return podsim_machine_lay_out(machine, wanted->config, &wanted->mesh, wanted->is_workload,
                                      err);
    PODSIM_TRY(place_replicas(wanted, machine, err));
    return podsim_mesh_create_from_assignment(machine->assignment, &machine->mesh, err);
}

/* Adds a hint to the error if the locality packer, which rotates blocks, would fit them. */
static void offer_locality(const machine_spec *wanted, const podsim_pod *pod, podsim_error *err) {
    podsim_placement turned = wanted->placement;
    turned.packer = "locality";
    podsim_assignment *assignment;
    podsim_error unfit;
    if (podsim_assignment_create(pod, &turned, &assignment, &unfit)) return;
    if (assignment->replica_count > 0)
        PODSIM_APPEND_TEXT(err->message,
                           "; assignment.packer=locality would fit it here by turning blocks");
    podsim_assignment_destroy(assignment);
}

static podsim_status build_given(machine_spec *wanted, podsim_machine *machine, podsim_error *err) {
    podsim_pod_spec spec;
    PODSIM_TRY((has_topology(wanted) ? spec_of_topology : spec_of_slice)(wanted, &spec, err));
    PODSIM_TRY(build_pod(wanted, spec, &machine->pod, err));
    podsim_status status = place(wanted, machine, err);
    if (status && !wanted->mesh.axis_count && is_lack_of_room(wanted, machine->pod, err) &&
        !wanted->config->assignment.core_assignment.items)
        offer_locality(wanted, machine->pod, err);
    return status;
}

/* Whether the replicas would not fit even without the faults and the wiring that were asked for. */
static bool is_too_small(const machine_spec *wanted, const podsim_pod_spec *healthy) {
    podsim_machine trial = {0};
    podsim_error refusal;
    bool lacks_room = !podsim_pod_create(healthy, &trial.pod, &refusal) &&
                      place(wanted, &trial, &refusal) &&
                      is_lack_of_room(wanted, trial.pod, &refusal);
    podsim_machine_release_placement(&trial);
    podsim_pod_destroy(trial.pod);
    return lacks_room;
}

/* Tries the chip's slices from the smallest up. A fault may lie outside those that are too small.
 */
static podsim_status build_smallest(machine_spec *wanted, podsim_machine *machine,
                                    podsim_error *err) {
    int32_t extent[PODSIM_AXES];
    podsim_status status = PODSIM_EINPUT;
    for (int32_t i = 0; status && podsim_chip_slice(&wanted->chip, i, extent); i++) {
        podsim_pod_destroy(machine->pod);
        machine->pod = NULL;
        podsim_pod_spec healthy = podsim_slice_spec(&wanted->chip, extent);
        healthy.slices = count_slices(wanted);
        status = build_pod(wanted, healthy, &machine->pod, err);
        if (status && is_too_small(wanted, &healthy)) continue;
        if (!status) status = place(wanted, machine, err);
        if (status && !(machine->pod && is_lack_of_room(wanted, machine->pod, err))) break;
    }
    return status;
}

static podsim_status create(const podsim_config *config, const podsim_mesh_spec *fallback,
                            podsim_machine **out, podsim_error *err) {
    podsim_status status;
    machine_spec wanted = {.config = config,
                           .is_workload = fallback || podsim_config_given(config, "workload")};
    podsim_machine *machine = calloc(1, sizeof *machine);
    *out = NULL;
    if (!machine) return PODSIM_OUT_OF_MEMORY(err);
    PODSIM_CHECK(read_spec(&wanted, err));
    PODSIM_CHECK(
        podsim_mesh_spec_from_config(config, fallback, &wanted.scratch, &wanted.mesh, err));
    PODSIM_CHECK(
        (podsim_config_has_pod(config) ? build_given : build_smallest)(&wanted, machine, err));
    PODSIM_CHECK(podsim_planner_create(machine->pod, &machine->planner, err));
    machine->is_filled = wanted.placement.fill && !config->assignment.core_assignment.items;
    *out = machine;
done:
    if (status) podsim_machine_destroy(machine);
    podsim_topology_destroy(wanted.parsed);
    podsim_arena_release(wanted.scratch);
    return status;
}

podsim_status podsim_machine_create_even_if_empty(const podsim_config *config, podsim_machine **out,
                                                  podsim_error *err) {
    return create(config, NULL, out, err);
}

podsim_status podsim_machine_create_with_mesh(const podsim_config *config,
                                              const podsim_mesh_spec *fallback,
                                              podsim_machine **out, podsim_error *err) {
    return create(config, fallback, out, err);
}

podsim_status podsim_machine_create(const podsim_config *config, podsim_machine **out,
                                    podsim_error *err) {
    *out = NULL;
    if (config->assignment.replicas == 0)
        return PODSIM_REFUSE(err, "assignment.replicas", "this needs at least 1 replica, not 0");
    return podsim_machine_create_even_if_empty(config, out, err);
}

void podsim_machine_derive_settings(const podsim_machine *machine, podsim_derived_settings *out) {
    snprintf(out->slice, sizeof out->slice, "%s", podsim_machine_slice_name(machine).text);
    out->replicas = machine->assignment->replica_count;
}

void podsim_machine_release_placement(podsim_machine *machine) {
    podsim_mesh_destroy(machine->mesh);
    podsim_assignment_destroy(machine->assignment);
    machine->mesh = NULL;
    machine->assignment = NULL;
}

void podsim_machine_destroy(podsim_machine *machine) {
    if (!machine) return;
    podsim_machine_release_placement(machine);
    podsim_planner_destroy(machine->planner);
    podsim_pod_destroy(machine->pod);
    free(machine);
}

bool podsim_machine_has_named_mesh(const podsim_machine *machine) {
    return strcmp(machine->assignment->packer, PODSIM_MESH_PACKER) == 0;
}

bool podsim_machine_is_given(const podsim_machine *machine) {
    return strcmp(machine->assignment->packer, PODSIM_GIVEN_ASSIGNMENT) == 0;
}

podsim_status podsim_machine_find_core(const podsim_machine *machine, const char *setting,
                                       const int32_t *coordinates, int32_t count, int32_t *core,
                                       podsim_error *err) {
    const podsim_pod *pod = machine->pod;
    int32_t place[PODSIM_PLACE_FIELDS];
    PODSIM_TRY(podsim_core_place_read(&pod->spec, setting, coordinates, count, place, err));
    *core = podsim_pod_core_at_rank(pod, place, PODSIM_PLACE_FIELDS);
    if (*core >= 0 && podsim_pod_has_core(machine->pod, *core)) return PODSIM_OK;
    return PODSIM_REFUSE(err, setting, "the core %s %s %s, whose cores run from 0,0,0,0 to %s",
                         podsim_spell_coordinates(coordinates, count).text,
                         *core < 0 ? "lies outside" : "is missing from",
                         podsim_machine_slice_name(machine).text,
                         podsim_machine_core_name(machine, machine->pod->core_count - 1).text);
}
