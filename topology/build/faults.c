/* Applies faults to a slice, and refuses those that make no sense there. */
#include "topology/faults.h"
#include "topology/build/build.h"
#include "topology/chip.h"

static const double least_speed = 1e-9, most_speed = 1e9;

static podsim_status check_link(const podsim_pod *pod, const podsim_fault *fault,
                                podsim_error *err) {
    const char *setting = podsim_fault_setting(fault->kind);
    if (fault->part < 0 || fault->part >= PODSIM_PORTS)
        return PODSIM_REFUSE(err, setting, "a port is a number from 0 to 5, not %d", fault->part);
    if (pod->sites[podsim_pod_chip_at(pod, fault->chip)].links[fault->part] >= 0) return PODSIM_OK;
    return PODSIM_REFUSE(err, setting,
                         "there is no link %s: that chip is at the edge of the %s pod, whose %s "
                         "axis does not wrap",
                         podsim_spell_fault(fault).text,
                         podsim_spell_extent(&pod->spec.chip, pod->spec.extent).text,
                         podsim_axis_names[fault->part / 2]);
}

static podsim_status check_fault(const podsim_pod *pod, const podsim_fault *fault,
                                 podsim_error *err) {
    const char *setting = podsim_fault_setting(fault->kind);
    bool on_core = podsim_fault_is_on_core(fault->kind);
    int32_t at[] = {fault->chip[0], fault->chip[1], fault->chip[2], on_core ? fault->part : 0};
    if (podsim_pod_core_at(pod, at) < 0) {
        podsim_pod_core_coordinates(pod, pod->core_count - 1, at);
        return PODSIM_REFUSE(err, setting, "%s lies outside the pod, whose last %s is %s",
                             podsim_spell_fault(fault).text, on_core ? "core" : "chip",
                             podsim_spell_coordinates(at, PODSIM_AXES + on_core).text);
    }
    if (podsim_fault_has_speed(fault->kind) &&
        !(fault->speed >= least_speed && fault->speed <= most_speed))
        return PODSIM_REFUSE(
            err, setting,
            "the factor in %s multiplies the speed, and must lie between %g and "
            "%g; for a part that does not work at all, use %s",
            podsim_spell_fault(fault).text, least_speed, most_speed,
            podsim_fault_setting(on_core ? PODSIM_MISSING_CORE : PODSIM_FAILED_LINK));
    return podsim_fault_is_on_link(fault->kind) ? check_link(pod, fault, err) : PODSIM_OK;
}

/* A later fault replaces an earlier one on the same part, but revives nothing. */
static void set_speed(double *speed, double value) {
    if (*speed > 0) *speed = value;
}

static void set_cable_speed(podsim_pod *pod, int32_t link, double speed) {
    set_speed(&pod->links[link].speed, speed);
    set_speed(&pod->links[podsim_pod_link_reverse(pod, link)].speed, speed);
}

static void apply_fault(podsim_pod *pod, const podsim_fault *fault) {
    int32_t chip = podsim_pod_chip_at(pod, fault->chip);
    const int32_t *links = pod->sites[chip].links;
    podsim_core *cores = &pod->cores[(ptrdiff_t)chip * pod->spec.chip.cores];
    double speed = podsim_fault_has_speed(fault->kind) ? fault->speed : 0;
    if (podsim_fault_is_on_core(fault->kind)) {
        set_speed(&cores[fault->part].speed, speed);
    } else if (podsim_fault_is_on_link(fault->kind)) {
        set_cable_speed(pod, links[fault->part], speed);
    } else {
        for (int32_t core = 0; core < pod->spec.chip.cores; core++) cores[core].speed = 0;
        for (int port = 0; port < PODSIM_PORTS; port++)
            if (links[port] >= 0) set_cable_speed(pod, links[port], 0);
    }
}

podsim_status podsim_pod_apply_faults(podsim_pod *pod, podsim_error *err) {
    for (int32_t core = 0; core < pod->core_count; core++)
        pod->cores[core] = (podsim_core){.task = -1, .ordinal = -1, .speed = 1};
    if (pod->spec.fault_count == 0) return PODSIM_OK;
    for (int32_t i = 0; i < pod->spec.fault_count; i++) {
        PODSIM_TRY(check_fault(pod, &pod->spec.faults[i], err));
        apply_fault(pod, &pod->spec.faults[i]);
    }
    for (const podsim_link *link = pod->links; link < pod->links + pod->link_count; link++) {
        if (link->speed == 0) {
            pod->sites[link->source].neighbors[link->port] = -1;
            pod->failed_link_count++;
        } else if (link->speed != 1) {
            pod->has_slow_links = true;
        }
    }
    return PODSIM_OK;
}

static podsim_status refuse_cut(const podsim_pod *pod, int32_t reached, int32_t stranded,
                                int32_t stranded_cores, podsim_error *err) {
    podsim_fault_kind blamed = PODSIM_FAILED_CHIP;
    for (int32_t i = 0; i < pod->spec.fault_count; i++)
        if (pod->spec.faults[i].kind == PODSIM_FAILED_LINK) blamed = PODSIM_FAILED_LINK;
    int32_t other_cores = pod->core_count - pod->missing_core_count - stranded_cores;
    return PODSIM_REFUSE(err, podsim_fault_setting(blamed),
                         "the faults cut the pod in two: no route joins chip %s, in a part with %d "
                         "core%s, to chip %s and the other %d; restore a link between them, or "
                         "list one side in pod.failed_chips",
                         podsim_spell_coordinates(pod->sites[reached].at, PODSIM_AXES).text,
                         other_cores, podsim_plural(other_cores),
                         podsim_spell_coordinates(pod->sites[stranded].at, PODSIM_AXES).text,
                         stranded_cores);
}

/* Turns the hops of a flood into nearest_reachable, breadth first from the failed links inwards. */
static podsim_status find_nearest_reachable(podsim_pod *pod, podsim_error *err) {
    int32_t *nearest = pod->nearest_reachable, tail = 0;
    int32_t *queue = malloc((size_t)pod->chip_count * sizeof *queue);
    if (!queue) return PODSIM_OUT_OF_MEMORY(err);
    for (int32_t chip = 0; chip < pod->chip_count; chip++) {
        if (nearest[chip] < 0) continue;
        nearest[chip] = chip;
        if (podsim_site_has_failed_link(&pod->sites[chip])) queue[tail++] = chip;
    }
    for (int32_t head = 0; head < tail; head++)
        for (int port = 0; port < PODSIM_PORTS; port++) {
            int32_t link = pod->sites[queue[head]].links[port];
            if (link < 0 || nearest[pod->links[link].target] >= 0) continue;
            nearest[pod->links[link].target] = nearest[queue[head]];
            queue[tail++] = pod->links[link].target;
        }
    free(queue);
    return PODSIM_OK;
}

podsim_status podsim_pod_check_connected(podsim_pod *pod, podsim_error *err) {
    if (pod->missing_core_count == pod->core_count)
        return PODSIM_REFUSE(err, "pod.missing_cores", "every core of the pod is missing");
    if (pod->failed_link_count == 0) return PODSIM_OK;
    int32_t first = 0, stranded = 0, stranded_cores = 0;
    while (!podsim_pod_has_core(pod, first)) first++;
    int32_t *hops = pod->nearest_reachable = PODSIM_NEW(&pod->arena, int32_t, pod->chip_count);
    if (!hops) return PODSIM_OUT_OF_MEMORY(err);
    PODSIM_TRY(podsim_pod_flood(pod, podsim_pod_chip_of(pod, first), hops, err));
    for (int32_t core = pod->core_count - 1; core > first; core--)
        if (podsim_pod_has_core(pod, core) && hops[podsim_pod_chip_of(pod, core)] < 0) {
            stranded = podsim_pod_chip_of(pod, core);
            stranded_cores++;
        }
    if (stranded_cores == 0) return find_nearest_reachable(pod, err);
    return refuse_cut(pod, podsim_pod_chip_of(pod, first), stranded, stranded_cores, err);
}
