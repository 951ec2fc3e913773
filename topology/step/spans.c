#include "topology/step/spans.h"

#include <podsim/internal/fail.h>

#include "topology/step/block.h"

/* Once a block has been played out, the spans of its nodes count from its start and cover one run
 * of it. They are moved and scaled when the block round it is played out in turn. */
typedef struct {
    podsim_span_layout *layout;
    const podsim_step *step;
    podsim_sharing sharing;
    podsim_step_task *tasks; /* By node. */
    double *hidden_seconds;  /* By node: within one run of a block. */
    bool is_deadlocked;
    podsim_arena arena;
} walk;

static bool link_tasks(walk *w) {
    const podsim_step *step = w->step;
    podsim_successor *successors = PODSIM_NEW(&w->arena, podsim_successor, step->edges.count);
    int32_t *place = PODSIM_NEW(&w->arena, int32_t, step->vertices.count); /* Within its block. */
    if (!successors || !place) return false;
    for (int64_t i = 0; i < step->edges.count; i++)
        w->tasks[step->edges.items[i].earlier].successor_count++;
    for (int32_t node = 0; node < step->vertices.count; node++) {
        int32_t previous = step->vertices.items[node].previous;
        place[node] = previous == PODSIM_NO_NODE ? 0 : place[previous] + 1;
        w->tasks[node].successors = successors;
        successors += w->tasks[node].successor_count;
        w->tasks[node].successor_count = 0;
    }
    for (int64_t i = 0; i < step->edges.count; i++) {
        const podsim_step_edge edge = step->edges.items[i];
        podsim_step_task *task = &w->tasks[edge.earlier];
        task->successors[task->successor_count++] = (podsim_successor){place[edge.later], edge.lag};
    }
    return true;
}

static void describe_leaf(const walk *w, int32_t id) {
    const podsim_step_node *node = podsim_step_get_node(w->step, id);
    podsim_step_task *task = &w->tasks[id];
    task->seconds = (double)node->repeat * w->layout->spans[id].seconds;
    task->has_transfers = podsim_step_is_transfer(node->kind) && task->seconds > 0;
    if (node->kind == PODSIM_STEP_STALL && task->seconds > 0) task->core_class = node->core_class;
    if (node->kind != PODSIM_STEP_COMPUTE || task->seconds == 0) return;
    if (w->layout->class_speeds) task->seconds /= w->layout->class_speeds[node->core_class];
    task->core_class = node->core_class;
    task->hiding_share = 1;
}

static void describe_block(walk *w, int32_t block, double seconds) {
    podsim_step_task *task = &w->tasks[block];
    const podsim_range inside = podsim_step_inside(w->step, block);
    double compute_seconds = 0;
    for (int32_t id = (int32_t)inside.begin; id < inside.end; id++) {
        int32_t core_class = w->tasks[id].core_class;
        task->has_transfers |= w->tasks[id].has_transfers;
        if (core_class == PODSIM_NO_CLASS) continue;
        bool is_shared = task->core_class != PODSIM_NO_CLASS && task->core_class != core_class;
        task->core_class = is_shared ? PODSIM_ALL_CORES : core_class;
        if (podsim_step_get_node(w->step, id)->kind == PODSIM_STEP_COMPUTE &&
            podsim_class_includes(core_class, w->layout->observed_class))
            compute_seconds += w->layout->spans[id].seconds;
    }
    task->seconds = seconds;
    if (seconds > 0)
        task->hiding_share = fmax(compute_seconds - w->hidden_seconds[block], 0) / seconds;
    if (task->has_transfers)
        task->flow_kind = podsim_sharing_add_block(&w->sharing, block, seconds);
}

static bool is_transfer(const walk *w, int32_t node) {
    return podsim_step_is_transfer(podsim_step_get_node(w->step, node)->kind);
}

/* What is beyond rounding. */
static double excess(double seconds, double alone) {
    return seconds - alone > PODSIM_EVENT_TIE * seconds ? seconds - alone : 0;
}

/* Carries what a block came to over to its nodes. What it lost to transfers outside it falls on its
 * own transfers, in proportion to their times. */
static void spread_over_nodes(const walk *w, int32_t block, podsim_task_time time, double runs) {
    const podsim_range inside = podsim_step_inside(w->step, block);
    podsim_span *spans = w->layout->spans;
    double one_run = w->tasks[block].seconds, alone = runs * one_run, transfer_seconds = 0;
    for (int32_t id = (int32_t)inside.begin; id < inside.end; id++)
        if (is_transfer(w, id)) transfer_seconds += spans[id].seconds;
    double exposed_runs = alone > 0 ? fmin(time.exposed_seconds, alone) / one_run : 0;
    double stretch = alone > 0 ? time.seconds / alone : 1;

    for (int32_t id = (int32_t)inside.begin; id < inside.end; id++) {
        podsim_span *span = &spans[id];
        double share =
            is_transfer(w, id) && span->seconds > 0 ? span->seconds / transfer_seconds : 0;
        span->start_seconds = time.start_seconds + stretch * span->start_seconds;
        span->end_seconds = time.end_seconds - stretch * (one_run - span->end_seconds);
        span->seconds = runs * span->seconds + share * excess(time.seconds, alone);
        span->exposed_seconds =
            exposed_runs * span->exposed_seconds + share * excess(time.exposed_seconds, alone);
    }
}

static bool list_microbatches(walk *w, int32_t block, podsim_events events) {
    const podsim_step_node *node = podsim_step_get_node(w->step, block);
    podsim_microbatch_runs *list = w->layout->microbatch_runs;
    if (!node->is_pipelined || events.task_count == 0) return true;
    bool played = podsim_events_play(
        &events, PODSIM_MIN(node->repeat, w->layout->most_microbatches), &w->sharing);
    double seconds = played ? events.runs[events.last_run].end_seconds : 0;
    for (int32_t task = 0; played && seconds > 0 && task < events.task_count; task++)
        for (int32_t i = 0; i < events.iterations; i++) {
            const podsim_task_run *run = &events.runs[i * events.task_count + task];
            const podsim_range share = podsim_share(node->repeat, events.iterations, i);
            PODSIM_APPEND(list, (podsim_microbatch_run){events.tasks[task].node, share.begin,
                                                        podsim_range_length(share),
                                                        run->start_seconds / seconds,
                                                        run->end_seconds / seconds});
        }
    free(events.runs);
    return played && !list->failed;
}

/* Lays out the nodes of a block, or of the whole step, whose inner blocks are laid out already. */
static bool lay_out_block(walk *w, int32_t block, podsim_block_time *time) {
    double runs =
        block == PODSIM_NO_NODE ? 1 : (double)podsim_step_get_node(w->step, block)->repeat;
    const podsim_range inside = podsim_step_inside(w->step, block);
    podsim_arena arena = {0};
    PODSIM_LIST(podsim_step_task) tasks = {0};
    for (int64_t id = inside.begin; id < inside.end; id = w->step->vertices.items[id].end)
        PODSIM_APPEND(&tasks, w->tasks[id]);
    const podsim_events events = {.tasks = tasks.items,
                                  .task_count = (int32_t)tasks.count,
                                  .observed_class = w->layout->observed_class,
                                  .is_deadlocked = &w->is_deadlocked};
    bool found = !tasks.failed && podsim_block_time_find(time, events, block, &w->sharing, &arena);
    if (found && block != PODSIM_NO_NODE && w->layout->most_microbatches)
        found = list_microbatches(w, block, events);
    for (int64_t i = 0; found && i < tasks.count; i++) {
        int32_t id = tasks.items[i].node;
        podsim_span *span = &w->layout->spans[id];
        span->start_seconds = time->tasks[i].start_seconds;
        span->end_seconds = time->tasks[i].end_seconds;
        span->seconds = time->tasks[i].seconds;
        span->exposed_seconds = time->tasks[i].exposed_seconds;
        spread_over_nodes(w, id, time->tasks[i], runs);
        time->hidden_seconds += runs * w->hidden_seconds[id];
    }
    free(tasks.items);
    podsim_arena_release(arena);
    return found;
}

static bool lay_out(walk *w) {
    podsim_block_time time;
    for (int32_t id = podsim_step_node_count(w->step) - 1; id >= 0; id--) {
        w->tasks[id].node = id;
        w->tasks[id].core_class = PODSIM_NO_CLASS;
        if (podsim_step_get_node(w->step, id)->kind != PODSIM_STEP_BLOCK) {
            describe_leaf(w, id);
            continue;
        }
        if (!lay_out_block(w, id, &time)) return false;
        w->hidden_seconds[id] = time.hidden_seconds;
        describe_block(w, id, time.seconds);
    }
    if (!lay_out_block(w, PODSIM_NO_NODE, &time)) return false;
    w->layout->seconds = time.seconds;
    w->layout->hidden_seconds = time.hidden_seconds;
    return true;
}

podsim_status podsim_spans_lay_out(podsim_span_layout *layout, podsim_error *err) {
    walk w = {.layout = layout, .step = layout->transfers->step};
    podsim_sharing_init(&w.sharing, layout->transfers, layout->spans);
    w.tasks = PODSIM_NEW(&w.arena, podsim_step_task, w.step->vertices.count);
    w.hidden_seconds = PODSIM_NEW(&w.arena, double, w.step->vertices.count);
    bool is_whole = w.tasks && w.hidden_seconds && link_tasks(&w) && lay_out(&w);
    podsim_sharing_release(&w.sharing);
    podsim_arena_release(w.arena);
    if (w.is_deadlocked)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "with their lags, nodes wait for each other in a cycle");
    return is_whole ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err);
}
