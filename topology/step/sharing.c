#include "topology/step/sharing.h"

#include "topology/pod.h"

/* Shares that are this close, as a ratio, differ only by rounding. */
static const double TIE = 1e-12;

void podsim_sharing_init(podsim_sharing *sharing, const podsim_transfers *transfers,
                         const podsim_span *spans) {
    *sharing = (podsim_sharing){.transfers = transfers, .spans = spans};
    for (int32_t load = 0; load < transfers->loads.count; load++)
        PODSIM_APPEND(&sharing->kinds, (podsim_flow_kind){.load = load});
}

void podsim_sharing_release(podsim_sharing *sharing) {
    for (int64_t i = 0; i < sharing->kinds.count; i++) free(sharing->kinds.items[i].flows.items);
    free(sharing->kinds.items);
    free(sharing->active.items);
    podsim_arena_release(sharing->arena);
}

bool podsim_sharing_failed(const podsim_sharing *sharing) {
    return sharing->arena.failed || sharing->kinds.failed || sharing->active.failed;
}

int32_t podsim_sharing_add_block(podsim_sharing *sharing, int32_t block, double seconds) {
    PODSIM_APPEND(&sharing->kinds,
                  (podsim_flow_kind){.load = -1, .block = block, .block_seconds = seconds});
    return (int32_t)sharing->kinds.count - 1;
}

/* Folds a figure into a signature, less the last bits, which only its rounding sets. */
static uint64_t sign(uint64_t signature, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    signature = (signature ^ (bits + 128) >> 8) * 0x9e3779b97f4a7c15U;
    return signature ^ signature >> 32;
}

/* Equal for resources that every load treats alike. NULL if memory ran out. */
static uint64_t *sign_resources(const podsim_transfers *transfers, int32_t resources) {
    uint64_t *signatures = calloc((size_t)resources + 1, sizeof *signatures);
    for (int32_t i = 0; signatures && i < resources; i++)
        signatures[i] = sign(1, podsim_pod_resource_bytes_per_s(transfers->pod, i));
    for (int64_t load = 0; signatures && load < transfers->loads.count; load++) {
        const double *bytes = transfers->loads.items[load].unit_bytes;
        for (int32_t i = 0; i < resources; i++) signatures[i] = sign(signatures[i], bytes[i]);
    }
    return signatures;
}

static void find_classes(podsim_sharing *sharing) {
    int32_t resources = podsim_pod_resource_count(sharing->transfers->pod);
    int64_t slots = 2;
    while (slots < 2 * (int64_t)resources) slots *= 2;
    uint64_t *seen = calloc((size_t)slots, sizeof *seen);
    uint64_t *signatures = sign_resources(sharing->transfers, resources);
    sharing->class_resources = PODSIM_NEW(&sharing->arena, int32_t, resources);
    bool has_room = seen && signatures && sharing->class_resources;
    sharing->arena.failed |= !has_room;
    for (int32_t resource = 0; has_room && resource < resources; resource++) {
        uint64_t signature = signatures[resource] | 1; /* 0 marks a free slot. */
        int64_t slot = (int64_t)(signature >> 1) & (slots - 1);
        while (seen[slot] && seen[slot] != signature) slot = (slot + 1) & (slots - 1);
        if (!seen[slot]) sharing->class_resources[sharing->class_count++] = resource;
        seen[slot] = signature;
    }
    free(seen);
    free(signatures);
    sharing->spare = PODSIM_NEW(&sharing->arena, double, sharing->class_count);
    sharing->wanted = PODSIM_NEW(&sharing->arena, double, sharing->class_count);
}

static void add_usage(const podsim_sharing *sharing, int32_t load, double scale_per_s,
                      double *parts) {
    for (int32_t c = 0; scale_per_s > 0 && c < sharing->class_count; c++)
        parts[c] += scale_per_s * podsim_transfers_busy_seconds(sharing->transfers, load,
                                                                sharing->class_resources[c]);
}

/* Fills parts[resource class]. */
static void sum_usage(const podsim_sharing *sharing, const podsim_flow_kind *kind, double *parts) {
    const podsim_transfers *transfers = sharing->transfers;
    memset(parts, 0, (size_t)sharing->class_count * sizeof *parts);
    if (kind->load >= 0) {
        add_usage(sharing, kind->load, 1 / transfers->loads.items[kind->load].unit_seconds, parts);
        return;
    }
    double outer_runs = sharing->spans[kind->block].runs /
                        (double)podsim_step_get_node(transfers->step, kind->block)->repeat;
    for (int32_t load = 0; load < transfers->loads.count; load++)
        add_usage(sharing, load,
                  podsim_transfers_scale(transfers, sharing->spans, kind->block, load) /
                      (outer_runs * kind->block_seconds),
                  parts);
}

/* A stage of a deep pipeline uses few of the classes, so only those are listed. */
static void find_usage(podsim_sharing *sharing, podsim_flow_kind *kind) {
    if (!sharing->class_resources) find_classes(sharing);
    kind->usage = kind->usage_end = PODSIM_NEW(&sharing->arena, podsim_usage, sharing->class_count);
    if (sharing->arena.failed) return;
    double *parts = sharing->wanted;
    sum_usage(sharing, kind, parts);
    for (int32_t c = 0; c < sharing->class_count; c++) {
        if (parts[c] > 0) *kind->usage_end++ = (podsim_usage){c, parts[c]};
        kind->peak_usage = fmax(kind->peak_usage, parts[c]);
    }
}

double podsim_sharing_busiest_seconds(podsim_sharing *sharing, int32_t block) {
    podsim_flow_kind in_one_second = {.load = -1, .block = block, .block_seconds = 1};
    find_usage(sharing, &in_one_second);
    return in_one_second.peak_usage;
}

static podsim_flow_kind *active_kind(const podsim_sharing *sharing, int64_t index) {
    return &sharing->kinds.items[sharing->active.items[index]];
}

/* The largest share of its busiest resource that every flow without a speed can have. */
static double common_share(podsim_sharing *sharing) {
    double share = INFINITY;
    memset(sharing->wanted, 0, (size_t)sharing->class_count * sizeof *sharing->wanted);
    for (int64_t i = 0; i < sharing->active.count; i++) {
        const podsim_flow_kind *kind = active_kind(sharing, i);
        if (kind->has_speed) continue;
        share = fmin(share, kind->peak_usage);
        for (const podsim_usage *use = kind->usage; use < kind->usage_end; use++)
            sharing->wanted[use->resource_class] +=
                (double)kind->flows.count * use->part / kind->peak_usage;
    }
    for (int32_t c = 0; c < sharing->class_count; c++)
        if (sharing->wanted[c] > 0) share = fmin(share, sharing->spare[c] / sharing->wanted[c]);
    return share;
}

static bool is_held_at(const podsim_sharing *sharing, const podsim_flow_kind *kind, double share) {
    for (const podsim_usage *use = kind->usage; use < kind->usage_end; use++) {
        const int32_t c = use->resource_class;
        if (sharing->spare[c] <= share * sharing->wanted[c] * (1 + TIE)) return true;
    }
    return kind->peak_usage <= share * (1 + TIE);
}

/* A flow keeps full speed if each of its resources has room for all flows at theirs. */
static void settle_unhindered(podsim_sharing *sharing) {
    memset(sharing->wanted, 0, (size_t)sharing->class_count * sizeof *sharing->wanted);
    for (int64_t i = 0; i < sharing->active.count; i++) {
        const podsim_flow_kind *kind = active_kind(sharing, i);
        for (const podsim_usage *use = kind->usage; use < kind->usage_end; use++)
            sharing->wanted[use->resource_class] += (double)kind->flows.count * use->part;
    }
    for (int64_t i = 0; i < sharing->active.count; i++) {
        podsim_flow_kind *kind = active_kind(sharing, i);
        kind->has_speed = true;
        for (const podsim_usage *use = kind->usage; use < kind->usage_end; use++)
            kind->has_speed &= sharing->wanted[use->resource_class] <= 1 + TIE;
    }
}

/* Progressive filling: all shares rise together, and a flow keeps the one that it has when it
 * reaches full speed or when a resource of its own is full. */
static void fill(podsim_sharing *sharing) {
    settle_unhindered(sharing);
    for (int32_t c = 0; c < sharing->class_count; c++) sharing->spare[c] = 1;
    for (double share; (share = common_share(sharing)) < INFINITY;) {
        for (int64_t i = 0; i < sharing->active.count; i++) {
            podsim_flow_kind *kind = active_kind(sharing, i);
            if (kind->has_speed || !is_held_at(sharing, kind, share)) continue;
            kind->has_speed = true;
            if (kind->peak_usage > share * (1 + TIE)) kind->speed = share / kind->peak_usage;
            for (const podsim_usage *use = kind->usage; use < kind->usage_end; use++) {
                double used = (double)kind->flows.count * use->part * kind->speed;
                sharing->spare[use->resource_class] -= used;
                sharing->wanted[use->resource_class] -= used / share;
            }
        }
    }
}

static void find_speeds(podsim_sharing *sharing) {
    bool is_alone = sharing->active.count == 0 ||
                    (sharing->active.count == 1 && active_kind(sharing, 0)->flows.count == 1);
    for (int64_t i = 0; i < sharing->active.count; i++) {
        podsim_flow_kind *kind = active_kind(sharing, i);
        if (!is_alone && !kind->usage) find_usage(sharing, kind);
        kind->speed = 1;
    }
    if (!is_alone && !sharing->arena.failed) fill(sharing);
    sharing->has_speeds = true;
}

void podsim_sharing_start(podsim_sharing *sharing, int32_t kind, double seconds, int32_t id) {
    if (podsim_sharing_failed(sharing)) return;
    podsim_flow_kind *own = &sharing->kinds.items[kind];
    if (own->flows.count == 0) own->progress = 0;
    podsim_queue_push(&own->flows, own->progress + seconds, id);
    sharing->arena.failed |= own->flows.failed;
    if (own->flows.count == 1) PODSIM_APPEND(&sharing->active, kind);
    sharing->has_speeds = false;
}

double podsim_sharing_seconds_left(podsim_sharing *sharing) {
    if (!sharing->has_speeds) find_speeds(sharing);
    podsim_queue_item soonest = {INFINITY, INT32_MAX};
    for (int64_t i = 0; i < sharing->active.count; i++) {
        const podsim_flow_kind *kind = active_kind(sharing, i);
        podsim_queue_item first = podsim_queue_first(&kind->flows);
        first.key = fmax(first.key - kind->progress, 0) / kind->speed;
        if (!podsim_queue_precedes(first, soonest)) continue;
        soonest = first;
        sharing->next_to_end = i;
    }
    return soonest.key;
}

void podsim_sharing_advance(podsim_sharing *sharing, double seconds) {
    for (int64_t i = 0; i < sharing->active.count; i++)
        active_kind(sharing, i)->progress += seconds * active_kind(sharing, i)->speed;
}

int32_t podsim_sharing_end_next(podsim_sharing *sharing) {
    podsim_queue *flows = &active_kind(sharing, sharing->next_to_end)->flows;
    if (flows->count == 1)
        sharing->active.items[sharing->next_to_end] =
            sharing->active.items[--sharing->active.count];
    sharing->has_speeds = false;
    return podsim_queue_pop(flows);
}
