/* Checks a spec, and builds its pod. */
#include "topology/build/build.h"
#include "topology/chip.h"
#include "topology/coordinates.h"
#include "topology/faults.h"
#include "topology/tf_topology.h"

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
                             "a twisted torus wraps on every axis; set pod.wrap to all");
    return PODSIM_OK;
}

static podsim_status check_topology(const podsim_pod_spec *spec, podsim_error *err) {
    PODSIM_TRY(podsim_topology_check(&spec->topology, err));
    int32_t listed[PODSIM_COORDINATES], own[PODSIM_COORDINATES];
    podsim_vector_widen(spec->topology.mesh_shape, spec->topology.rank, 1, listed);
    podsim_slice_core_extent(spec, own);
    if (memcmp(listed, own, sizeof own) == 0) return PODSIM_OK;
    return PODSIM_FAIL(err, PODSIM_EINPUT, "the topology's mesh shape is %s, but the pod's is %s",
                       podsim_spell_coordinates(listed, PODSIM_COORDINATES).text,
                       podsim_spell_coordinates(own, PODSIM_COORDINATES).text);
}

static podsim_status check_slices(const podsim_pod_spec *spec, podsim_error *err) {
    const podsim_chip *chip = &spec->chip;
    int64_t most = PODSIM_MAX_CORES / (podsim_extent_volume(spec->extent) * chip->cores);
    if (spec->slices < 0 || spec->slices > most)
        return PODSIM_REFUSE(err, "pod.slices",
                             "a pod has at most %d cores, so 1 to %d slices of %s, not %d",
                             PODSIM_MAX_CORES, (int32_t)most,
                             podsim_slice_name(chip, spec->extent).text, spec->slices);
    if (spec->slices > 1 && !(chip->host_bandwidth >= 1 && podsim_chip_dcn_bytes_per_s(chip) >= 1))
        return PODSIM_REFUSE(err, "pod.slices",
                             "the chip '%s' has no network between slices; give it "
                             "chip.host_bandwidth, chip.dcn_bandwidth and chip.dcn_efficiency",
                             chip->name);
    return PODSIM_OK;
}

static podsim_status check_faults(const podsim_pod_spec *spec, podsim_error *err) {
    if (spec->fault_count < 0 || spec->fault_count > MAX_FAULTS)
        return PODSIM_FAIL(err, PODSIM_EINPUT, "a pod has 0 to %d faults, not %d", MAX_FAULTS,
                           spec->fault_count);
    int32_t last = PODSIM_MAX(spec->slices, 1) - 1;
    for (int32_t i = 0; i < spec->fault_count; i++) {
        const podsim_fault *fault = &spec->faults[i];
        if ((unsigned)fault->kind >= PODSIM_FAULT_KINDS)
            return PODSIM_FAIL(err, PODSIM_EINPUT, "%d is not a kind of fault", (int)fault->kind);
        if (fault->slice < 0 || fault->slice > last)
            return PODSIM_REFUSE(err, podsim_fault_setting(fault->kind),
                                 "%s lies in slice %d, but the pod's last slice is %d",
                                 podsim_spell_fault(fault).text, fault->slice, last);
    }
    return PODSIM_OK;
}

static podsim_status check_spec(const podsim_pod_spec *spec, podsim_error *err) {
    PODSIM_TRY(podsim_chip_check(&spec->chip, err));
    PODSIM_TRY(check_extent(spec, err));
    if (spec->twisted) PODSIM_TRY(check_twist(spec, err));
    if (spec->topology.rank || spec->topology.device_coordinates)
        PODSIM_TRY(check_topology(spec, err));
    PODSIM_TRY(check_slices(spec, err));
    return check_faults(spec, err);
}

/* A pod with its own copy of the spec, and blank arrays; or NULL. */
static podsim_pod *allocate(const podsim_pod_spec *spec) {
    podsim_pod pod = {.spec = *spec};
    pod.spec.slices = PODSIM_MAX(spec->slices, 1);
    pod.chip_count = pod.spec.slices * (int32_t)podsim_extent_volume(spec->extent);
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
    pod.slices = PODSIM_NEW(&pod.arena, const podsim_pod *, pod.spec.slices);
    podsim_pod *home = PODSIM_NEW(&pod.arena, podsim_pod, 1);
    if (pod.arena.failed) {
        podsim_arena_release(pod.arena);
        return NULL;
    }
    *home = pod;
    return home;
}

static podsim_status build_slice(podsim_pod *pod, podsim_error *err) {
    pod->slices[0] = pod;
    podsim_pod_wire(pod);
    if (pod->spec.twisted) PODSIM_TRY(podsim_pod_find_route_starts(pod, err));
    PODSIM_TRY(podsim_pod_apply_faults(pod, err));
    PODSIM_TRY(podsim_pod_number_cores(pod, err));
    return podsim_pod_check_connected(pod, err);
}

/* One slice as a pod of its own, which lives in the arena of the whole. */
static podsim_status add_slice(podsim_pod *pod, int32_t slice, podsim_fault_list faults,
                               podsim_error *err) {
    podsim_pod_spec spec = pod->spec;
    spec.slices = 1;
    spec.faults = faults.items;
    spec.fault_count = faults.count;
    podsim_pod *own = allocate(&spec);
    if (!own) return PODSIM_OUT_OF_MEMORY(err);
    podsim_status status = build_slice(own, err);
    podsim_arena_adopt(&pod->arena, &own->arena);
    pod->slices[slice] = own;
    return status && faults.count ? podsim_error_prefix(err, "in slice %d, ", slice) : status;
}

static podsim_status build_slices(podsim_pod *pod, podsim_error *err) {
    const podsim_fault_list *faults = podsim_pod_faults_by_slice(pod);
    if (!faults) return PODSIM_OUT_OF_MEMORY(err);
    const podsim_pod *healthy = NULL;
    for (int32_t slice = 0; slice < pod->spec.slices; slice++) {
        pod->slices[slice] = healthy;
        if (faults[slice].count || !healthy) PODSIM_TRY(add_slice(pod, slice, faults[slice], err));
        if (!faults[slice].count) healthy = pod->slices[slice];
    }
    return podsim_pod_join_slices(pod, err);
}

podsim_status podsim_pod_create(const podsim_pod_spec *spec, podsim_pod **out, podsim_error *err) {
    *out = NULL;
    PODSIM_TRY(check_spec(spec, err));
    podsim_pod *pod = allocate(spec);
    if (!pod) return PODSIM_OUT_OF_MEMORY(err);
    podsim_status status = pod->spec.slices == 1 ? build_slice(pod, err) : build_slices(pod, err);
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
