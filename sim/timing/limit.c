#include "sim/timing/limit.h"

#include "sim/text/units.h"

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

void podsim_timeline_split(const podsim_timeline *timeline, podsim_step_part parts[PODSIM_PARTS]) {
    memset(parts, 0, PODSIM_PARTS * sizeof *parts);
    parts[PODSIM_PART_WAITING].seconds = timeline->totals.waiting_seconds;
    for (int64_t i = 0; i < timeline->span_count; i++) {
        const podsim_span *span = &timeline->spans[i];
        if (span->exposed_seconds <= 0) continue;
        podsim_step_part *part = &parts[part_of(&span->work)];
        double exposed_share = span->exposed_seconds / (span->seconds - span->waiting_seconds);
        part->seconds += span->exposed_seconds;
        part->bandwidth_seconds += exposed_share * span->bandwidth_seconds;
        if (!part->largest || span->exposed_seconds > part->largest->exposed_seconds)
            part->largest = span;
    }
}

typedef struct {
    const char *what;
    podsim_machine_text which; /* A core or a link, if one is to blame. */
} resource;

static resource find_resource(const podsim_timeline *timeline, podsim_part index,
                              const podsim_step_part *part) {
    const podsim_machine *machine = timeline->machine;
    bool moves_bytes = 2 * part->bandwidth_seconds > part->seconds;
    if (!part->largest)
        return (resource){"slow core ",
                          podsim_machine_core_name(machine, timeline->totals.slowest_core)};
    if (index == PODSIM_PART_COMPUTE)
        return (resource){.what = moves_bytes ? "HBM bandwidth" : "arithmetic"};
    if (!moves_bytes) return (resource){.what = "latency"};

    podsim_link_load busiest;
    if (!podsim_traffic_busiest(machine->pod, part->largest->traffic, &busiest, 1))
        return (resource){.what = "bandwidth inside a chip"};
    if (machine->pod->links[busiest.link].speed < 1)
        return (resource){"slow link ", podsim_machine_link_name(machine, busiest.link)};
    return (resource){.what = "link bandwidth"};
}

podsim_limit podsim_timeline_limit(const podsim_timeline *timeline) {
    if (timeline->totals.seconds <= 0) return (podsim_limit){"nothing: the step takes no time"};

    podsim_step_part parts[PODSIM_PARTS];
    podsim_timeline_split(timeline, parts);
    podsim_part worst = 0;
    for (podsim_part i = 0; i <= PODSIM_PART_COPIES; i++)
        if (parts[i].seconds > parts[worst].seconds * (1 + 1e-9)) worst = i;
    const podsim_step_part *part = &parts[worst];
    resource cause = find_resource(timeline, worst, part);

    podsim_limit limit;
    int used = snprintf(limit.text, sizeof limit.text, "%s%.40s: %s is %.8s of the step",
                        cause.what, cause.which.text, podsim_part_name(worst),
                        podsim_format_percent(part->seconds / timeline->totals.seconds).text);
    if (part->largest)
        snprintf(limit.text + used, sizeof limit.text - (size_t)used, ", %s '%s'",
                 part->largest->exposed_seconds < part->seconds ? "most of all" : "all of it",
                 part->largest->work.name);
    return limit;
}
