#include "sim/timing/limit.h"

const char *podsim_part_name(podsim_part part) {
    static const char *const names[PODSIM_PARTS] = {
        [PODSIM_PART_WAITING] = "waiting",
        [PODSIM_PART_COMPUTE] = "compute",
        [PODSIM_PART_OVER_REPLICAS] = "communication across replicas",
        [PODSIM_PART_OVER_GROUP] = "communication within groups",
        [PODSIM_PART_OVER_CORES] = "communication within replicas",
        [PODSIM_PART_COPIES] = "copying from one core",
    };
    return names[part];
}

static podsim_part part_of(const podsim_work *work) {
    switch (work->kind) {
    case PODSIM_WORK_COMPUTE: return PODSIM_PART_COMPUTE;
    case PODSIM_WORK_COPY: return PODSIM_PART_COPIES;
    default: return PODSIM_PART_OVER_REPLICAS + work->collective.scope;
    }
}

static bool is_larger(const podsim_span *a, const podsim_span *b) {
    if (a->exposed_seconds != b->exposed_seconds) return a->exposed_seconds > b->exposed_seconds;
    return a->seconds > b->seconds;
}

void podsim_timeline_split(const podsim_timeline *timeline, podsim_step_part parts[PODSIM_PARTS]) {
    memset(parts, 0, PODSIM_PARTS * sizeof *parts);
    parts[PODSIM_PART_WAITING].seconds = timeline->totals.waiting_seconds;
    for (int64_t i = 0; i < timeline->span_count; i++) {
        const podsim_span *span = &timeline->spans[i];
        if (span->seconds <= 0) continue;
        podsim_step_part *part = &parts[part_of(&span->work)];
        double exposed_share = span->exposed_seconds / (span->seconds - span->waiting_seconds);
        part->seconds += span->exposed_seconds;
        part->bandwidth_seconds += exposed_share * span->bandwidth_seconds;
        if (!part->largest || is_larger(span, part->largest)) part->largest = span;
    }
}

static bool is_bound_by_bandwidth(const podsim_step_part *part) {
    return 2 * part->bandwidth_seconds > part->seconds;
}

podsim_label podsim_timeline_culprit(const podsim_timeline *timeline,
                                     const podsim_step_part *part) {
    const podsim_machine *machine = timeline->machine;
    podsim_label culprit = {""};
    podsim_link_load busiest;
    if (!part->largest && part->seconds > 0) /* Only waiting takes time without an entry. */
        snprintf(culprit.text, sizeof culprit.text, "slow core %.40s",
                 podsim_machine_core_name(machine, timeline->totals.slowest_core).text);
    else if (part->largest && machine->pod->has_slow_links && is_bound_by_bandwidth(part) &&
             podsim_traffic_busiest(machine->pod, part->largest->traffic, &busiest, 1) &&
             machine->pod->links[busiest.link].speed < 1)
        snprintf(culprit.text, sizeof culprit.text, "slow link %.40s",
                 podsim_machine_link_name(machine, busiest.link).text);
    return culprit;
}

static const char *resource_of(podsim_part index, const podsim_step_part *part) {
    if (index == PODSIM_PART_COMPUTE)
        return is_bound_by_bandwidth(part) ? "HBM bandwidth" : "arithmetic";
    return is_bound_by_bandwidth(part) ? "link bandwidth" : "latency";
}

podsim_limit podsim_timeline_limit(const podsim_timeline *timeline) {
    if (timeline->totals.seconds <= 0) return (podsim_limit){"nothing: the step takes no time"};

    podsim_step_part parts[PODSIM_PARTS];
    podsim_timeline_split(timeline, parts);
    podsim_part worst = 0;
    for (podsim_part i = 0; i <= PODSIM_PART_COPIES; i++)
        if (parts[i].seconds > parts[worst].seconds * (1 + 1e-9)) worst = i;
    const podsim_step_part *part = &parts[worst];
    podsim_label culprit = podsim_timeline_culprit(timeline, part);

    podsim_limit limit;
    int used =
        snprintf(limit.text, sizeof limit.text, "%s: %s is %.8s of the step",
                 *culprit.text ? culprit.text : resource_of(worst, part), podsim_part_name(worst),
                 podsim_format_percent(part->seconds / timeline->totals.seconds).text);
    if (part->largest)
        snprintf(limit.text + used, sizeof limit.text - (size_t)used, ", %s '%s'",
                 part->largest->exposed_seconds < part->seconds ? "most of all" : "all of it",
                 part->largest->work.name);
    return limit;
}
