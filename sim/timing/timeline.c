#include "sim/timing/timeline.h"

#include "sim/timing/roofline.h"

static void price_compute(const podsim_timeline *timeline, podsim_span *span) {
    const podsim_pod *pod = timeline->machine->pod;
    podsim_roofline roofline = podsim_roofline_price(&pod->spec.chip, &span->work.compute);
    double seconds =
        (double)span->work.repeat * fmax(roofline.arithmetic_seconds, roofline.hbm_seconds);
    int32_t slowest = timeline->totals.slowest_core;

    span->exposed_seconds = seconds;
    span->seconds = slowest < 0 ? seconds : seconds / pod->cores[slowest].speed;
    span->waiting_seconds = span->seconds - seconds;
    span->bandwidth_seconds = roofline.hbm_seconds > roofline.arithmetic_seconds ? seconds : 0;
}

static void set_transfer(podsim_span *span, podsim_cost cost, podsim_traffic traffic) {
    double repeat = (double)span->work.repeat;
    span->seconds = repeat * podsim_cost_seconds(cost);
    span->bandwidth_seconds = repeat * cost.bandwidth_seconds;
    span->traffic = (podsim_traffic){traffic.link_bytes, repeat * traffic.scale};
}

static podsim_status find_groups(const podsim_assignment *assignment,
                                 const podsim_collective_work *work, podsim_groups *groups,
                                 podsim_error *err) {
    if (work->scope == PODSIM_OVER_CORES) return podsim_groups_over_cores(assignment, groups, err);
    int32_t group_size = work->scope == PODSIM_OVER_GROUP ? work->group_size : 0;
    return podsim_groups_over_replicas(assignment, group_size, groups, err);
}

static podsim_status price_collective(podsim_timeline *timeline, podsim_span *span,
                                      const char *algorithm, podsim_error *err) {
    const podsim_collective_work *work = &span->work.collective;
    const podsim_collective collective = {
        .op = work->op,
        .bytes = work->bytes,
        .algorithm = work->algorithm ? work->algorithm : algorithm,
        .or_fastest = !work->algorithm,
        .shift = work->shift,
    };
    podsim_groups groups = {0};
    PODSIM_TRY(find_groups(timeline->machine->assignment, work, &groups, err));
    podsim_status status =
        podsim_planner_plan(timeline->planner, &groups, &collective, &span->plan, err);
    podsim_groups_release(&groups);
    if (status) return status;

    set_transfer(span, podsim_plan_cost(span->plan, work->bytes),
                 (podsim_traffic){span->plan->unit_link_bytes, work->bytes});
    return PODSIM_OK;
}

static podsim_status price_copy(podsim_timeline *timeline, podsim_span *span, podsim_error *err) {
    const podsim_copy_work *work = &span->work.copy;
    const podsim_assignment *assignment = timeline->machine->assignment;
    podsim_copy *copies = PODSIM_NEW(&timeline->arena, podsim_copy, assignment->replica_count);
    double *link_bytes = PODSIM_NEW(&timeline->arena, double, assignment->pod->link_count);
    if (!copies || !link_bytes) return PODSIM_OUT_OF_MEMORY(err);

    int32_t count = 0;
    for (int32_t replica = 0; replica < assignment->replica_count; replica++) {
        int32_t core = podsim_assignment_core(assignment, replica, 0);
        int64_t rows =
            podsim_range_length(podsim_share(work->rows, assignment->replica_count, replica));
        if (rows > 0 && core != work->source_core)
            copies[count++] =
                (podsim_copy){work->source_core, core, (double)rows * work->row_bytes};
    }
    podsim_cost cost = {0};
    if (count > 0)
        PODSIM_TRY(
            podsim_planner_price_copies(timeline->planner, copies, count, &cost, link_bytes, err));
    set_transfer(span, cost, (podsim_traffic){link_bytes, 1});
    return PODSIM_OK;
}

/* What the entry would take with the machine to itself. */
static podsim_status price_alone(podsim_timeline *timeline, podsim_span *span,
                                 const char *algorithm, podsim_error *err) {
    switch (span->work.kind) {
    case PODSIM_WORK_COLLECTIVE: return price_collective(timeline, span, algorithm, err);
    case PODSIM_WORK_COPY: return price_copy(timeline, span, err);
    default: price_compute(timeline, span); return PODSIM_OK;
    }
}

/* Lengthens the transfers of a stage by what they lose to each other. */
static podsim_status share_links(const podsim_pod *pod, podsim_span *stage, int64_t count,
                                 podsim_error *err) {
    int64_t transfers = 0;
    for (int64_t i = 0; i < count; i++) transfers += stage[i].traffic.link_bytes != NULL;
    if (transfers < 2) return PODSIM_OK;

    podsim_status status = PODSIM_OK;
    podsim_arena arena = {0};
    podsim_traffic *flows = PODSIM_NEW(&arena, podsim_traffic, count);
    double *delay_seconds = PODSIM_NEW(&arena, double, count);
    PODSIM_CHECK(flows && delay_seconds ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err));
    for (int64_t i = 0; i < count; i++) flows[i] = stage[i].traffic;
    PODSIM_CHECK(podsim_traffic_share(pod, flows, count, delay_seconds, err));
    for (int64_t i = 0; i < count; i++) {
        stage[i].seconds += delay_seconds[i];
        stage[i].bandwidth_seconds += delay_seconds[i];
    }
done:
    podsim_arena_release(arena);
    return status;
}

/* Puts a stage at the end of the step so far. */
static void append_stage(podsim_step_totals *totals, podsim_span *stage, int64_t count) {
    double compute = 0, slowed_compute = 0;
    podsim_span *longest_transfer = NULL;
    for (podsim_span *span = stage; span < stage + count; span++) {
        span->start_seconds = totals->seconds;
        if (span->work.kind == PODSIM_WORK_COMPUTE) {
            span->start_seconds += slowed_compute;
            compute += span->exposed_seconds;
            slowed_compute += span->seconds;
        } else if (!longest_transfer || span->seconds > longest_transfer->seconds) {
            longest_transfer = span;
        }
    }
    double transfer = longest_transfer ? longest_transfer->seconds : 0;
    double exposed = fmax(transfer - compute, 0);
    if (longest_transfer) longest_transfer->exposed_seconds = exposed;

    totals->seconds += fmax(slowed_compute, transfer);
    totals->compute_seconds += compute;
    totals->communication_seconds += exposed;
    totals->hidden_seconds += transfer - exposed;
    totals->waiting_seconds += fmax(slowed_compute, transfer) - fmax(compute, transfer);
}

static podsim_status schedule(podsim_timeline *timeline, podsim_error *err) {
    for (int64_t begin = 0, end = 1; begin < timeline->span_count; begin = end++) {
        while (end < timeline->span_count && timeline->spans[end].work.overlap) end++;
        PODSIM_TRY(share_links(timeline->machine->pod, &timeline->spans[begin], end - begin, err));
        append_stage(&timeline->totals, &timeline->spans[begin], end - begin);
    }
    return PODSIM_OK;
}

static void add_up_use(podsim_timeline *timeline) {
    const podsim_pod *pod = timeline->machine->pod;
    double flops = 0;
    for (int64_t i = 0; i < timeline->span_count; i++) {
        const podsim_span *span = &timeline->spans[i];
        if (span->work.kind == PODSIM_WORK_COMPUTE)
            flops += (double)span->work.repeat * podsim_compute_work_flops(&span->work.compute);
        if (!span->traffic.link_bytes) continue;
        for (int32_t link = 0; link < pod->link_count; link++)
            timeline->link_bytes[link] += podsim_traffic_bytes(span->traffic, link);
    }
    double peak_flops = timeline->totals.seconds * pod->spec.chip.peak_flops / pod->spec.chip.cores;
    timeline->totals.utilization = flops > 0 ? flops / peak_flops : 0;
}

static int32_t find_slowest_core(const podsim_assignment *assignment) {
    int32_t slowest = -1;
    double least_speed = 1;
    for (int32_t i = 0; i < assignment->replica_count * assignment->cores_per_replica; i++) {
        int32_t core = assignment->cores[i];
        double speed = assignment->pod->cores[core].speed;
        if (speed < least_speed || (speed == least_speed && core < slowest)) {
            slowest = core;
            least_speed = speed;
        }
    }
    return slowest;
}

static podsim_status fill(podsim_timeline *timeline, const podsim_workload *workload,
                          const char *algorithm, podsim_error *err) {
    const podsim_pod *pod = timeline->machine->pod;
    timeline->span_count = workload->entries.count;
    timeline->spans = PODSIM_NEW(&timeline->arena, podsim_span, timeline->span_count);
    timeline->link_bytes = PODSIM_NEW(&timeline->arena, double, pod->link_count);
    if (!timeline->spans || !timeline->link_bytes || workload->entries.failed)
        return PODSIM_OUT_OF_MEMORY(err);
    timeline->totals = (podsim_step_totals){
        .slowest_core = find_slowest_core(timeline->machine->assignment),
        .examples = workload->examples,
        .memory = workload->memory,
        .hbm_bytes = pod->spec.chip.hbm_bytes / pod->spec.chip.cores,
    };
    PODSIM_TRY(podsim_planner_create(pod, &timeline->planner, err));
    for (int64_t i = 0; i < timeline->span_count; i++) {
        timeline->spans[i].work = workload->entries.items[i];
        PODSIM_TRY(price_alone(timeline, &timeline->spans[i], algorithm, err));
    }
    PODSIM_TRY(schedule(timeline, err));
    add_up_use(timeline);
    return PODSIM_OK;
}

podsim_status podsim_timeline_create(const podsim_machine *machine, const podsim_workload *workload,
                                     const char *algorithm, podsim_timeline **out,
                                     podsim_error *err) {
    *out = NULL;
    podsim_arena arena = {0};
    podsim_timeline *timeline = PODSIM_NEW(&arena, podsim_timeline, 1);
    if (!timeline) return PODSIM_OUT_OF_MEMORY(err);
    *timeline = (podsim_timeline){.machine = machine, .arena = arena};

    podsim_status status = fill(timeline, workload, algorithm, err);
    if (status)
        podsim_timeline_destroy(timeline);
    else
        *out = timeline;
    return status;
}

void podsim_timeline_destroy(podsim_timeline *timeline) {
    if (!timeline) return;
    podsim_planner_destroy(timeline->planner);
    podsim_arena_release(timeline->arena);
}
