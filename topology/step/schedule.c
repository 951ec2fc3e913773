#include "topology/step/schedule.h"

#include <math.h>

#include <podsim/internal/fail.h>

#include "topology/collective/groups.h"
#include "topology/pod.h"

/* Far above any real step, and low enough that no sum of times overflows. */
static const double MOST_SECONDS = 1e200;
/* The most runs of microbatches to list, over all of a step's pipelines. */
enum { MOST_MICROBATCH_RUNS = 1 << 15 };

static podsim_status check_classes(const podsim_step *step, const podsim_pod *pod,
                                   podsim_error *err) {
    podsim_status status = PODSIM_OK;
    bool *is_free = calloc((size_t)pod->core_count, sizeof *is_free);
    if (!is_free) return PODSIM_OUT_OF_MEMORY(err);
    for (int32_t id = 0; id < step->classes.count; id++)
        for (int32_t i = 0; i < step->classes.items[id].count; i++) {
            int32_t core = step->classes.items[id].cores[i];
            PODSIM_CHECK(podsim_core_check(pod, core, err));
            PODSIM_REQUIRE(id == PODSIM_ALL_CORES || is_free[core], err, PODSIM_EINPUT,
                           "core %d of class %d is in another class too, or takes no part in the "
                           "step",
                           core, id);
            is_free[core] = id == PODSIM_ALL_CORES;
        }
done:
    free(is_free);
    return status;
}

static int32_t slowest_core(const podsim_pod *pod, podsim_core_class members) {
    int32_t slowest = members.cores[0];
    for (int32_t i = 1; i < members.count; i++) {
        double speed = pod->cores[members.cores[i]].speed, least = pod->cores[slowest].speed;
        if (speed < least || (speed == least && members.cores[i] < slowest))
            slowest = members.cores[i];
    }
    return slowest;
}

static void find_class_speeds(const podsim_transfers *transfers, double *speeds) {
    const podsim_pod *pod = transfers->pod;
    for (int32_t id = 0; id < transfers->step->classes.count; id++)
        speeds[id] = pod->cores[slowest_core(pod, transfers->step->classes.items[id])].speed;
}

/* Gives each span its runs, and the times of one run alone. */
static podsim_status price_alone(const podsim_transfers *transfers, podsim_span *spans,
                                 podsim_error *err) {
    for (int32_t id = 0; id < transfers->step->vertices.count; id++) {
        const podsim_step_vertex *vertex = &transfers->step->vertices.items[id];
        podsim_span *span = &spans[id];
        span->runs = (double)vertex->node.repeat *
                     (vertex->block == PODSIM_NO_NODE ? 1 : spans[vertex->block].runs);
        if (vertex->node.kind == PODSIM_STEP_COMPUTE) {
            podsim_compute_time time =
                podsim_compute_price(&transfers->pod->spec.chip, &vertex->node.compute);
            span->seconds = time.seconds;
            span->bandwidth_seconds = time.hbm_seconds;
        }
        if (vertex->node.kind == PODSIM_STEP_STALL)
            span->seconds = vertex->node.stalled_part * spans[vertex->node.transfer].seconds;
        podsim_range phases = podsim_transfers_phases(transfers, id);
        for (int64_t i = phases.begin; i < phases.end; i++) {
            const podsim_transfer_phase *phase = &transfers->phases.items[i];
            span->bandwidth_seconds += podsim_transfers_moving_seconds(transfers, phase);
            span->seconds +=
                phase->latency_seconds + podsim_transfers_moving_seconds(transfers, phase);
        }
        if (!(span->seconds >= 0 && span->runs * span->seconds < MOST_SECONDS))
            return PODSIM_FAIL(err, PODSIM_EINPUT,
                               "'%.100s' runs %g times for %g s each; the limit is %g s in all",
                               podsim_step_node_name(transfers->step, id), span->runs,
                               span->seconds, MOST_SECONDS);
    }
    return PODSIM_OK;
}

/* `seconds` is zeroed scratch, by class. */
static int32_t busiest_class(const podsim_schedule *schedule, double *seconds) {
    const podsim_step *step = schedule->transfers.step;
    for (int32_t id = 0; id < step->vertices.count; id++) {
        const podsim_step_node *node = podsim_step_get_node(step, id);
        if (node->kind == PODSIM_STEP_COMPUTE)
            seconds[node->core_class] += schedule->spans[id].runs * schedule->spans[id].seconds;
    }
    int32_t busiest = step->classes.count > 1;
    for (int32_t id = busiest + 1; id < step->classes.count; id++)
        if (seconds[id] > seconds[busiest]) busiest = id;
    return busiest;
}

/* Fills a span, which still has the times of one run alone, from the two layouts. */
static void settle(podsim_step_time *time, const podsim_step_node *node, podsim_span *span,
                   const podsim_span *at_full_speed, const podsim_span *slowed) {
    double lost_seconds = fmax(slowed->seconds - span->runs * span->seconds, 0);
    span->start_seconds = slowed->start_seconds;
    span->end_seconds = slowed->end_seconds;
    span->seconds = slowed->seconds;
    span->exposed_seconds = at_full_speed->exposed_seconds;
    span->bandwidth_seconds *= span->runs;
    if (podsim_step_is_transfer(node->kind)) {
        span->bandwidth_seconds += span->bandwidth_seconds > 0 ? lost_seconds : 0;
        time->communication_seconds += span->exposed_seconds;
    }
    if (node->kind != PODSIM_STEP_COMPUTE) return;
    span->waiting_seconds = slowed->seconds - at_full_speed->seconds; /* Until it is shared. */
    if (span->waiting_seconds > 0)
        span->bandwidth_seconds *= slowed->seconds / at_full_speed->seconds;
    if (podsim_class_includes(node->core_class, time->core_class)) {
        time->compute_seconds += span->exposed_seconds;
        time->flops += span->runs * podsim_compute_flops(&node->compute);
    } else {
        time->bubble_seconds += span->exposed_seconds;
    }
}

/* Hands a stall's time over to its transfer. */
static void settle_stall(podsim_step_time *time, podsim_span *stall, podsim_span *transfer) {
    time->communication_seconds += stall->exposed_seconds;
    transfer->exposed_seconds += stall->exposed_seconds;
    stall->seconds = stall->exposed_seconds = 0;
}

/* A stall may run while its transfer still waits for an earlier one, which then has that time. */
static void pass_on_early_stalls(const podsim_step *step, podsim_span *spans) {
    for (int64_t i = step->edges.count - 1; i >= 0; i--) {
        const podsim_step_edge edge = step->edges.items[i];
        double excess = spans[edge.later].exposed_seconds - spans[edge.later].seconds;
        if (excess <= 0 || !podsim_step_is_transfer(podsim_step_get_node(step, edge.later)->kind) ||
            !podsim_step_is_transfer(podsim_step_get_node(step, edge.earlier)->kind))
            continue;
        spans[edge.later].exposed_seconds -= excess;
        spans[edge.earlier].exposed_seconds += excess;
    }
}

/* Slow compute may take up time in which its cores stood idle, or run beside that of another class,
 * so the step need not lose all that the nodes do. They share its loss in proportion to theirs. */
static void share_waiting(podsim_schedule *schedule) {
    const podsim_step *step = schedule->transfers.step;
    podsim_span *spans = schedule->spans;
    double lost_seconds = 0;
    for (int32_t id = 0; id < step->vertices.count; id++) lost_seconds += spans[id].waiting_seconds;
    for (int32_t id = 0; lost_seconds > 0 && id < step->vertices.count; id++)
        spans[id].waiting_seconds *= schedule->time.waiting_seconds / lost_seconds;
    for (int64_t id = step->vertices.count - 1; id >= 0; id--) {
        int32_t block = step->vertices.items[id].block;
        if (block != PODSIM_NO_NODE) spans[block].waiting_seconds += spans[id].waiting_seconds;
    }
}

/* The step is laid out at full speed, which says what each node adds to it, and if a core is slow
 * then again at the real speeds, which says when each runs. */
static podsim_status lay_out(podsim_schedule *schedule, podsim_arena *scratch, podsim_error *err) {
    const podsim_step *step = schedule->transfers.step;
    const podsim_pod *pod = schedule->transfers.pod;
    podsim_step_time *time = &schedule->time;
    int64_t count = step->vertices.count;
    double *by_class = PODSIM_NEW(scratch, double, step->classes.count);
    podsim_span_layout full = {
        .transfers = &schedule->transfers,
        .spans = podsim_arena_copy(scratch, schedule->spans, count, sizeof *schedule->spans)};
    if (!by_class || !full.spans) return PODSIM_OUT_OF_MEMORY(err);
    full.observed_class = time->core_class = busiest_class(schedule, by_class);
    PODSIM_TRY(podsim_spans_lay_out(&full, err));

    podsim_span_layout slowed = full;
    time->slowest_core = slowest_core(pod, step->classes.items[PODSIM_ALL_CORES]);
    if (pod->cores[time->slowest_core].speed < 1) {
        find_class_speeds(&schedule->transfers, by_class);
        slowed.class_speeds = by_class;
        slowed.spans = podsim_arena_copy(scratch, schedule->spans, count, sizeof *schedule->spans);
        if (!slowed.spans) return PODSIM_OUT_OF_MEMORY(err);
        PODSIM_TRY(podsim_spans_lay_out(&slowed, err));
    } else {
        time->slowest_core = -1;
    }
    for (int32_t id = 0; id < count; id++) {
        const podsim_step_node *node = podsim_step_get_node(step, id);
        settle(time, node, &schedule->spans[id], &full.spans[id], &slowed.spans[id]);
        if (node->kind == PODSIM_STEP_STALL)
            settle_stall(time, &schedule->spans[id], &schedule->spans[node->transfer]);
    }
    pass_on_early_stalls(step, schedule->spans);
    /* Slower compute can happen to put the nodes in a better order, which is no gain to count. */
    time->seconds = fmax(slowed.seconds, full.seconds);
    time->waiting_seconds = time->seconds - full.seconds;
    if (slowed.class_speeds) share_waiting(schedule);
    time->hidden_seconds = fmin(full.hidden_seconds, time->compute_seconds);
    return PODSIM_OK;
}

podsim_status podsim_schedule_create(podsim_planner *planner, const podsim_step *step,
                                     const char *algorithm, podsim_schedule **out,
                                     podsim_error *err) {
    podsim_status status = PODSIM_OK;
    podsim_arena arena = {0}, scratch = {0};
    *out = NULL;
    PODSIM_TRY(podsim_step_check(step, err));
    PODSIM_TRY(check_classes(step, podsim_planner_pod(planner), err));
    podsim_schedule *schedule = PODSIM_NEW(&arena, podsim_schedule, 1);
    if (!schedule) return PODSIM_OUT_OF_MEMORY(err);
    schedule->spans = PODSIM_NEW(&arena, podsim_span, step->vertices.count);
    schedule->arena = arena;
    PODSIM_CHECK(schedule->spans ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err));
    PODSIM_CHECK(podsim_transfers_price(&schedule->transfers, planner, step, algorithm,
                                        schedule->spans, err));
    PODSIM_CHECK(price_alone(&schedule->transfers, schedule->spans, err));
    PODSIM_CHECK(lay_out(schedule, &scratch, err));
    *out = schedule;
done:
    if (status) podsim_schedule_destroy(schedule);
    podsim_arena_release(scratch);
    return status;
}

void podsim_schedule_destroy(podsim_schedule *schedule) {
    if (!schedule) return;
    podsim_transfers_release(&schedule->transfers);
    podsim_arena_release(schedule->arena);
}

const podsim_step_time *podsim_schedule_time(const podsim_schedule *schedule) {
    return &schedule->time;
}

const podsim_span *podsim_schedule_spans(const podsim_schedule *schedule) {
    return schedule->spans;
}

void podsim_schedule_add_link_bytes(const podsim_schedule *schedule, int32_t node,
                                    double *link_bytes) {
    const podsim_transfers *transfers = &schedule->transfers;
    for (int32_t load = 0; load < transfers->loads.count; load++) {
        double scale = podsim_transfers_scale(transfers, schedule->spans, node, load);
        const double *unit_bytes = transfers->loads.items[load].unit_bytes;
        for (int32_t i = 0; scale > 0 && i < transfers->pod->link_count; i++)
            link_bytes[i] += scale * unit_bytes[i];
    }
}

static int64_t count_pipelined_nodes(const podsim_step *step) {
    const podsim_step_vertex *vertices = step->vertices.items;
    int64_t count = 0;
    for (int32_t id = 0; id < step->vertices.count; id++)
        count +=
            vertices[id].block != PODSIM_NO_NODE && vertices[vertices[id].block].node.is_pipelined;
    return count;
}

podsim_status podsim_schedule_list_microbatches(const podsim_schedule *schedule,
                                                podsim_microbatch_runs *runs, podsim_error *err) {
    podsim_status status = PODSIM_OK;
    podsim_arena scratch = {0};
    const podsim_step *step = schedule->transfers.step;
    int64_t nodes = count_pipelined_nodes(step);
    *runs = (podsim_microbatch_runs){0};
    if (nodes == 0) return PODSIM_OK;
    double *speeds = PODSIM_NEW(&scratch, double, step->classes.count);
    podsim_span_layout layout = {.transfers = &schedule->transfers,
                                 .class_speeds = speeds,
                                 .observed_class = schedule->time.core_class,
                                 .spans = PODSIM_NEW(&scratch, podsim_span, step->vertices.count),
                                 .most_microbatches = podsim_ceil_div(MOST_MICROBATCH_RUNS, nodes),
                                 .microbatch_runs = runs};
    PODSIM_CHECK(speeds && layout.spans ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err));
    find_class_speeds(&schedule->transfers, speeds);
    PODSIM_CHECK(price_alone(&schedule->transfers, layout.spans, err));
    status = podsim_spans_lay_out(&layout, err);
done:
    podsim_arena_release(scratch);
    return status;
}
