#include "topology/pod.h"

#include "topology/build.h"
#include "topology/chip.h"
#include "topology/mesh.h"

enum { SHORTEST_RING = 3, MAX_FAULTS = 8 * PODSIM_MAX_CORES };

static podsim_status check_extent(const podsim_pod_spec *spec, podsim_error *err) {
    const char *setting = spec->topology.rank ? "pod.mesh_shape" : "pod.slice";
    if (spec->topology.device_coordinates) setting = "pod.topology_proto";
    for (int axis = 0; axis < PODSIM_AXES; axis++)
        if (spec->extent[axis] < 1 || spec->extent[axis] > PODSIM_MAX_SIDE)
            return PODSIM_REFUSE(err, setting, "a pod has 1 to %d chips along each axis, not %s",
                                 PODSIM_MAX_SIDE,
                                 podsim_spell_extent(&spec->chip, spec->extent).text);
    if (podsim_extent_volume(spec->extent) * spec->chip.cores > PODSIM_MAX_CORES)
        return PODSIM_REFUSE(err, setting, "%s chips have more than the limit of %d cores",
                             podsim_spell_extent(&spec->chip, spec->extent).text, PODSIM_MAX_CORES);
    return PODSIM_OK;
}

static podsim_status check_twist(const podsim_pod_spec *spec, podsim_error *err) {
    const int32_t *extent = spec->extent;
    int32_t k = podsim_extent_least(extent), short_axes = 0, long_axes = 0;
    for (int axis = 0; axis < PODSIM_AXES; axis++) {
        short_axes += extent[axis] == k;
        long_axes += extent[axis] == 2 * k;
    }
    if (k % PODSIM_CUBE_SIDE || long_axes == 0 || short_axes + long_axes != PODSIM_AXES)
        return PODSIM_REFUSE(
            err, "pod.twisted",
            "%s cannot be twisted; that takes k x k x 2k or k x 2k x 2k chips with "
            "k a multiple of 4, such as v4:4x4x8 or v4:4x8x8",
            podsim_spell_extent(&spec->chip, extent).text);
    if (!spec->wrap[0] || !spec->wrap[1] || !spec->wrap[2])
        return PODSIM_REFUSE(err, "pod.twisted",
                             "a twisted torus wraps on every axis; use --wrap all");
    return PODSIM_OK;
}

static podsim_status check_topology(const podsim_pod_spec *spec, podsim_error *err) {
    PODSIM_TRY(podsim_topology_check(&spec->topology, err));
    int32_t listed[PODSIM_MESH_AXES], own[PODSIM_MESH_AXES];
    podsim_mesh_widen(spec->topology.mesh_shape, spec->topology.rank, 1, listed);
    podsim_mesh_shape(spec, own);
    if (memcmp(listed, own, sizeof own) == 0) return PODSIM_OK;
    return PODSIM_FAIL(err, PODSIM_EINPUT, "the topology's mesh shape is %s, but the pod's is %s",
                       podsim_spell_coordinates(listed, PODSIM_MESH_AXES).text,
                       podsim_spell_coordinates(own, PODSIM_MESH_AXES).text);
}

static podsim_status check_spec(const podsim_pod_spec *spec, podsim_error *err) {
    PODSIM_TRY(podsim_chip_check(&spec->chip, err));
    PODSIM_TRY(check_extent(spec, err));
    if (spec->twisted) PODSIM_TRY(check_twist(spec, err));
    if (spec->topology.rank || spec->topology.device_coordinates)
        PODSIM_TRY(check_topology(spec, err));
    if (spec->fault_count < 0 || spec->fault_count > MAX_FAULTS)
        return PODSIM_FAIL(err, PODSIM_EINPUT, "a pod has 0 to %d faults, not %d", MAX_FAULTS,
                           spec->fault_count);
    return PODSIM_OK;
}

/* A pod with its own copy of the spec, and blank arrays; or NULL. */
static podsim_pod *allocate(const podsim_pod_spec *spec) {
    podsim_pod pod = {.spec = *spec, .chip_count = (int32_t)podsim_extent_volume(spec->extent)};
    pod.core_count = pod.chip_count * spec->chip.cores;
    for (int axis = 0; axis < PODSIM_AXES; axis++)
        if (spec->extent[axis] < SHORTEST_RING) pod.spec.wrap[axis] = false;

    const podsim_topology *topology = &spec->topology;
    if (topology->device_coordinates)
        pod.spec.topology.device_coordinates = podsim_arena_copy(
            &pod.arena, topology->device_coordinates,
            (int64_t)topology->task_count * topology->devices_per_task * topology->rank,
            sizeof(int32_t));
    pod.spec.faults =
        podsim_arena_copy(&pod.arena, spec->faults, spec->fault_count, sizeof *spec->faults);
    pod.sites = PODSIM_NEW(&pod.arena, podsim_site, pod.chip_count);
    pod.cores = PODSIM_NEW(&pod.arena, podsim_core, pod.core_count);
    pod.links = PODSIM_NEW(&pod.arena, podsim_link, (int64_t)pod.chip_count * PODSIM_PORTS);
    podsim_pod *home = PODSIM_NEW(&pod.arena, podsim_pod, 1);
    if (pod.arena.failed) {
        podsim_arena_release(pod.arena);
        return NULL;
    }
    *home = pod;
    return home;
}

static podsim_status build(podsim_pod *pod, podsim_error *err) {
    podsim_pod_wire(pod);
    if (pod->spec.twisted) PODSIM_TRY(podsim_pod_survey(pod, err));
    PODSIM_TRY(podsim_pod_apply_faults(pod, err));
    PODSIM_TRY(podsim_pod_number_cores(pod, err));
    return podsim_pod_check_connected(pod, err);
}

podsim_status podsim_pod_create(const podsim_pod_spec *spec, podsim_pod **out, podsim_error *err) {
    *out = NULL;
    PODSIM_TRY(check_spec(spec, err));
    podsim_pod *pod = allocate(spec);
    if (!pod) return PODSIM_OUT_OF_MEMORY(err);
    podsim_status status = build(pod, err);
    if (status)
        podsim_pod_destroy(pod);
    else
        *out = pod;
    return status;
}

podsim_status podsim_pod_create_slice(const char *slice, podsim_pod **out, podsim_error *err) {
    podsim_pod_spec spec;
    *out = NULL;
    PODSIM_TRY(podsim_pod_spec_from_slice(slice, NULL, &spec, err));
    return podsim_pod_create(&spec, out, err);
}

void podsim_pod_destroy(podsim_pod *pod) {
    if (pod) podsim_arena_release(pod->arena);
}

const podsim_pod_spec *podsim_pod_get_spec(const podsim_pod *pod) {
    return &pod->spec;
}

int32_t podsim_pod_chip_count(const podsim_pod *pod) {
    return pod->chip_count;
}

int32_t podsim_pod_core_count(const podsim_pod *pod) {
    return pod->core_count;
}

const podsim_link *podsim_pod_links(const podsim_pod *pod, int32_t *count) {
    *count = pod->link_count;
    return pod->links;
}

int32_t podsim_pod_core_at(const podsim_pod *pod, const int32_t coordinates[PODSIM_MESH_AXES]) {
    int32_t shape[PODSIM_MESH_AXES];
    podsim_mesh_shape(&pod->spec, shape);
    for (int axis = 0; axis < PODSIM_MESH_AXES; axis++)
        if (coordinates[axis] < 0 || coordinates[axis] >= shape[axis]) return -1;
    return podsim_pod_core_id(pod, coordinates);
}

int32_t podsim_pod_core_at_rank(const podsim_pod *pod, const int32_t *coordinates, int32_t rank) {
    int32_t full[PODSIM_MESH_AXES];
    podsim_mesh_widen(coordinates, rank, 0, full);
    return podsim_pod_core_at(pod, full);
}

void podsim_pod_core_coordinates(const podsim_pod *pod, int32_t core,
                                 int32_t coordinates[PODSIM_MESH_AXES]) {
    const podsim_site *site = &pod->sites[podsim_pod_chip_of(pod, core)];
    memcpy(coordinates, site->at, sizeof site->at);
    coordinates[PODSIM_CORE_AXIS] = core % pod->spec.chip.cores;
}
