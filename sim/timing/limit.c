#include "sim/timing/limit.h"

#include "topology/step/schedule.h"
#include "topology/tie.h"

static int32_t communication_part(podsim_step_parts *parts, const char *label) {
    podsim_step_part wanted = {.largest = PODSIM_NO_NODE};
    snprintf(wanted.name, sizeof wanted.name, "communication %s", label);
    for (int32_t i = PODSIM_FIRST_COMMUNICATION_PART; i < parts->count; i++)
        if (strcmp(parts->items[i].name, wanted.name) == 0) return i;
    if (parts->count < PODSIM_MAX_PARTS)
        parts->items[parts->count++] = wanted;
    else
        snprintf(parts->items[parts->count - 1].name, sizeof wanted.name, "other communication");
    return parts->count - 1;
}

static int32_t part_of(const podsim_timeline *timeline, podsim_step_parts *parts,
                       const podsim_step_node *node) {
    switch (node->kind) {
    case PODSIM_STEP_COMPUTE:
        return podsim_class_includes(node->core_class, timeline->schedule->time.core_class)
                   ? PODSIM_PART_COMPUTE
                   : PODSIM_PART_BUBBLE;
    case PODSIM_STEP_COPY: return PODSIM_PART_COPIES;
    case PODSIM_STEP_HOST_TRANSFER: return PODSIM_PART_HOST_TRANSFERS;
    default:
        return communication_part(parts,
                                  timeline->workload->step->groups.items[node->groups].label);
    }
}

static bool is_larger(const podsim_span *a, const podsim_span *b) {
    if (a->exposed_seconds != b->exposed_seconds) return a->exposed_seconds > b->exposed_seconds;
    return a->seconds > b->seconds;
}

static bool is_bound_by_bandwidth(const podsim_step_part *part) {
    return 2 * part->bandwidth_seconds > part->seconds;
}

/* The largest of the compute nodes that are bound by what binds the part as a whole. */
static int32_t largest_compute(const podsim_timeline *timeline, podsim_step_parts *parts) {
    const podsim_step *step = timeline->workload->step;
    bool is_by_hbm = is_bound_by_bandwidth(&parts->items[PODSIM_PART_COMPUTE]);
    int32_t largest = PODSIM_NO_NODE;
    for (int32_t id = 0; id < podsim_step_node_count(step); id++) {
        const podsim_step_node *node = podsim_step_get_node(step, id);
        const podsim_span *span = &timeline->spans[id];
        if (span->seconds <= 0 || node->kind != PODSIM_STEP_COMPUTE ||
            part_of(timeline, parts, node) != PODSIM_PART_COMPUTE ||
            podsim_span_is_bound_by_bandwidth(span) != is_by_hbm)
            continue;
        if (largest == PODSIM_NO_NODE || is_larger(span, &timeline->spans[largest])) largest = id;
    }
    return largest;
}

podsim_step_parts podsim_timeline_split(const podsim_timeline *timeline) {
    podsim_step_parts parts = {
        PODSIM_FIRST_COMMUNICATION_PART,
        {[PODSIM_PART_WAITING] = {.name = "waiting", .seconds = timeline->totals.waiting_seconds},
         [PODSIM_PART_COMPUTE] = {.name = "compute"},
         [PODSIM_PART_BUBBLE] = {.name = "waiting for other stages"},
         [PODSIM_PART_COPIES] = {.name = "copying between cores"},
         [PODSIM_PART_HOST_TRANSFERS] = {.name = "traffic with the hosts"}}};
    for (int32_t i = 0; i < parts.count; i++) parts.items[i].largest = PODSIM_NO_NODE;
    const podsim_step *step = timeline->workload->step;
    for (int32_t id = 0; id < podsim_step_node_count(step); id++) {
        const podsim_step_node *node = podsim_step_get_node(step, id);
        const podsim_span *span = &timeline->spans[id];
        if (span->seconds <= 0 || node->kind == PODSIM_STEP_BLOCK) continue;
        podsim_step_part *part = &parts.items[part_of(timeline, &parts, node)];
        double exposed_share = span->exposed_seconds / span->seconds;
        part->seconds += span->exposed_seconds;
        part->bandwidth_seconds += exposed_share * span->bandwidth_seconds;
        if (part->largest == PODSIM_NO_NODE || is_larger(span, &timeline->spans[part->largest]))
            part->largest = id;
    }
    parts.items[PODSIM_PART_COMPUTE].largest = largest_compute(timeline, &parts);
    return parts;
}

/* The resource that sets the pace of the part's largest transfer; or -1. */
static int32_t bottleneck_of(const podsim_timeline *timeline, const podsim_step_part *part) {
    if (part->largest == PODSIM_NO_NODE || !is_bound_by_bandwidth(part)) return -1;
    return podsim_transfers_bottleneck(&timeline->schedule->transfers, part->largest);
}

podsim_label podsim_timeline_culprit(const podsim_timeline *timeline,
                                     const podsim_step_part *part) {
    const podsim_machine *machine = timeline->machine;
    podsim_label culprit = {""};
    int32_t link = machine->pod->has_slow_links ? bottleneck_of(timeline, part) : -1;
    if (part->largest == PODSIM_NO_NODE && part->seconds > 0) /* Only waiting has no node. */
        snprintf(culprit.text, sizeof culprit.text, "slow core %.40s",
                 podsim_machine_core_name(machine, timeline->totals.slowest_core).text);
    else if (link >= 0 && link < machine->pod->link_count && machine->pod->links[link].speed < 1)
        snprintf(culprit.text, sizeof culprit.text, "slow link %.40s",
                 podsim_machine_link_name(machine, link).text);
    return culprit;
}

static bool crosses_slices(const podsim_timeline *timeline, int32_t node) {
    const podsim_transfers *transfers = &timeline->schedule->transfers;
    const podsim_range phases = podsim_transfers_phases(transfers, node);
    for (int64_t i = phases.begin; i < phases.end; i++)
        for (int32_t task = 0; task < transfers->pod->task_count; task++)
            if (podsim_transfers_busy_seconds(transfers, transfers->phases.items[i].load,
                                              podsim_pod_dcn_port(transfers->pod, task, true)) > 0)
                return true;
    return false;
}

static const char *resource_of(const podsim_timeline *timeline, int32_t index,
                               const podsim_step_part *part) {
    static const char *const by_kind[] = {[PODSIM_RESOURCE_LINK] = "link bandwidth",
                                          [PODSIM_RESOURCE_DCN_PORT] = "the network between slices",
                                          [PODSIM_RESOURCE_HOST_LINK] = "the host link"};
    if (index == PODSIM_PART_BUBBLE) return "the pipeline's bubble";
    if (index == PODSIM_PART_COMPUTE)
        return is_bound_by_bandwidth(part) ? "HBM bandwidth" : "arithmetic";
    const podsim_pod *pod = timeline->machine->pod;
    bool may_leave_slice = podsim_pod_slice_count(pod) > 1 || index == PODSIM_PART_HOST_TRANSFERS;
    int32_t resource = may_leave_slice ? bottleneck_of(timeline, part) : -1;
    if (resource >= 0) return by_kind[podsim_pod_resource_kind(pod, resource)];
    if (is_bound_by_bandwidth(part)) return by_kind[PODSIM_RESOURCE_LINK];
    return may_leave_slice && crosses_slices(timeline, part->largest)
               ? "the latency of the network between slices"
               : "latency";
}

podsim_limit podsim_timeline_limit(const podsim_timeline *timeline) {
    if (timeline->totals.seconds <= 0) return (podsim_limit){"nothing: the step takes no time"};

    const podsim_step_parts parts = podsim_timeline_split(timeline);
    int32_t worst = 0;
    for (int32_t i = 0; i < parts.count; i++)
        if (podsim_is_faster(parts.items[worst].seconds, parts.items[i].seconds)) worst = i;
    const podsim_step_part *part = &parts.items[worst];
    podsim_label culprit = podsim_timeline_culprit(timeline, part);

    podsim_limit limit = {""};
    if (*timeline->findings.better_flags)
        PODSIM_APPEND_TEXT(limit.text, "%s; as placed, by ",
                           podsim_findings_placement(&timeline->findings).text);
    PODSIM_APPEND_TEXT(limit.text, "%s: %s is %.8s of the step",
                       *culprit.text ? culprit.text : resource_of(timeline, worst, part),
                       part->name,
                       podsim_format_percent(part->seconds / timeline->totals.seconds).text);
    if (part->largest != PODSIM_NO_NODE)
        PODSIM_APPEND_TEXT(
            limit.text, ", %s '%.150s'",
            timeline->spans[part->largest].exposed_seconds < part->seconds ? "led by" : "all of it",
            podsim_step_node_name(timeline->workload->step, part->largest));
    return limit;
}
