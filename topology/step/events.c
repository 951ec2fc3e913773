#include "topology/step/events.h"

/* The clock of a class of cores. */
typedef struct {
    podsim_queue ready; /* Of runs, by id. */
    bool is_busy, is_to_choose;
} core_clock;

typedef struct {
    podsim_events *events;
    podsim_sharing *sharing;
    double now;
    podsim_queue timers; /* Runs that wait for a time. */
    core_clock *clocks;  /* By class. */
    int32_t class_count, busy_count;
    PODSIM_LIST(int32_t) choosers; /* Classes that have come free, or have been given work. */
    int32_t transfer_count;        /* Under way, and in no block that keeps cores. */
    double hiding_share;           /* Of the observed task under way; or 0. */
} player;

static const podsim_step_task *task_of(const player *p, int32_t run) {
    return &p->events->tasks[run % p->events->task_count];
}

/* Starts a run's next wait or flow. Returns false if it has made them all. */
static bool make_move(player *p, int32_t run) {
    const podsim_transfers *transfers = p->sharing->transfers;
    const podsim_step_task *task = task_of(p, run);
    podsim_range phases = podsim_transfers_phases(transfers, task->node);
    int64_t move = p->events->runs[run].move++;
    if (move >= PODSIM_MAX(2 * podsim_range_length(phases), 1)) return false;

    if (phases.begin == phases.end) {
        if (task->has_transfers)
            podsim_sharing_start(p->sharing, task->flow_kind, task->seconds, run);
        else
            podsim_queue_push(&p->timers, p->now + task->seconds, run);
        return true;
    }
    const podsim_transfer_phase *phase = &transfers->phases.items[phases.begin + move / 2];
    double repeat = (double)podsim_step_get_node(transfers->step, task->node)->repeat;
    double moving_seconds = repeat * podsim_transfers_moving_seconds(transfers, phase);
    if (move % 2 == 0)
        podsim_queue_push(&p->timers, p->now + repeat * phase->latency_seconds, run);
    else if (moving_seconds > 0)
        podsim_sharing_start(p->sharing, phase->load, moving_seconds, run);
    else
        podsim_queue_push(&p->timers, p->now, run);
    return true;
}

static void set_under_way(player *p, const podsim_step_task *task, bool is_under_way) {
    int32_t change = is_under_way ? 1 : -1;
    if (podsim_events_is_observed(p->events, task))
        p->hiding_share = is_under_way ? task->hiding_share : 0;
    if (task->core_class == PODSIM_NO_CLASS) {
        p->transfer_count += task->has_transfers ? change : 0;
        return;
    }
    p->clocks[task->core_class].is_busy = is_under_way;
    p->busy_count += change;
}

static void start(player *p, int32_t run) {
    p->events->runs[run].start_seconds = p->now;
    p->events->runs[run].cause = p->events->last_run;
    set_under_way(p, task_of(p, run), true);
    make_move(p, run);
}

static void ask_to_choose(player *p, int32_t core_class) {
    if (!p->clocks[core_class].is_to_choose) PODSIM_APPEND(&p->choosers, core_class);
    p->clocks[core_class].is_to_choose = true;
}

static void meet_dependency(player *p, int32_t run) {
    int32_t core_class = task_of(p, run)->core_class;
    if (--p->events->runs[run].unmet > 0) return;
    if (core_class == PODSIM_NO_CLASS) {
        start(p, run);
        return;
    }
    podsim_queue_push(&p->clocks[core_class].ready, 0, run);
    ask_to_choose(p, core_class);
}

/* Calls `visit` on each run that waits for this one: its successors', and its own task's next. */
static void for_each_waiter(player *p, int32_t run, void (*visit)(player *, int32_t)) {
    const podsim_events *events = p->events;
    const podsim_step_task *task = task_of(p, run);
    int32_t iteration = run / events->task_count, left = events->iterations - iteration;
    for (int32_t i = 0; i < task->successor_count; i++) {
        const podsim_successor next = task->successors[i];
        if (next.lag >= -iteration && next.lag < left)
            visit(p, (iteration + next.lag) * events->task_count + next.task);
    }
    if (left > 1) visit(p, run + events->task_count);
}

static void add_dependency(player *p, int32_t run) {
    p->events->runs[run].unmet++;
}

static void finish(player *p, int32_t run) {
    podsim_events *events = p->events;
    const podsim_step_task *task = task_of(p, run);
    events->runs[run].end_seconds = p->now;
    events->last_run = run;
    set_under_way(p, task, false);
    if (task->core_class > PODSIM_ALL_CORES) ask_to_choose(p, task->core_class);
    for (int32_t c = 0; task->core_class == PODSIM_ALL_CORES && c < p->class_count; c++)
        ask_to_choose(p, c);
    for_each_waiter(p, run, meet_dependency);
}

/* Free cores take their lowest ready run. One that needs all cores holds back higher ones. */
static void choose(player *p) {
    core_clock *all = &p->clocks[PODSIM_ALL_CORES];
    int32_t lowest_of_all = podsim_queue_first(&all->ready).id;
    for (int64_t i = 0; i < p->choosers.count; i++) {
        core_clock *clock = &p->clocks[p->choosers.items[i]];
        clock->is_to_choose = false;
        if (!clock->is_busy && !all->is_busy && clock->ready.count > 0 &&
            podsim_queue_first(&clock->ready).id < lowest_of_all)
            start(p, podsim_queue_pop(&clock->ready));
    }
    p->choosers.count = 0;
    if (p->busy_count == 0 && all->ready.count > 0) start(p, podsim_queue_pop(&all->ready));
}

static bool has_event_now(const player *p) {
    double slack = p->now * PODSIM_EVENT_TIE;
    return podsim_queue_first(&p->timers).key <= p->now + slack ||
           podsim_sharing_seconds_left(p->sharing) <= slack;
}

/* Moves the clock to the next event, and returns its run; or -1 if there is none. */
static int32_t next_event(player *p) {
    double timer = podsim_queue_first(&p->timers).key;
    if (p->timers.count > 0 && timer <= p->now) return podsim_queue_pop(&p->timers);
    double flow_seconds = podsim_sharing_seconds_left(p->sharing);
    double seconds = fmin(flow_seconds, timer - p->now);
    if (seconds == INFINITY) return -1;

    podsim_sharing_advance(p->sharing, seconds);
    if (p->transfer_count > 0) p->events->hidden_seconds += seconds * p->hiding_share;
    bool is_timer_next = p->timers.count > 0 && seconds < flow_seconds;
    p->now = is_timer_next ? timer : fmin(p->now + seconds, timer);
    return is_timer_next ? podsim_queue_pop(&p->timers) : podsim_sharing_end_next(p->sharing);
}

/* Returns whether every run has ended. */
static bool play(player *p) {
    podsim_events *events = p->events;
    int32_t runs_left = events->iterations * events->task_count;
    for (int32_t run = 0; run < runs_left; run++) for_each_waiter(p, run, add_dependency);
    /* The first iteration waits for the start of the block. */
    for (int32_t run = 0; run < events->task_count; run++) add_dependency(p, run);
    for (int32_t run = 0; run < events->task_count; run++) meet_dependency(p, run);
    for (;;) {
        if (p->choosers.count > 0 && !has_event_now(p)) choose(p);
        int32_t run = next_event(p);
        if (run < 0) return runs_left == 0;
        if (make_move(p, run)) continue;
        finish(p, run);
        runs_left--;
    }
}

bool podsim_events_play(podsim_events *events, int64_t iterations, podsim_sharing *sharing) {
    player p = {.events = events,
                .sharing = sharing,
                .class_count = (int32_t)sharing->transfers->step->classes.count};
    events->last_run = -1;
    events->hidden_seconds = 0;
    events->iterations = (int32_t)iterations;
    events->runs = calloc((size_t)iterations * (size_t)events->task_count, sizeof *events->runs);
    p.clocks = events->runs ? calloc((size_t)p.class_count, sizeof *p.clocks) : NULL;
    if (!p.clocks) return false;
    bool has_ended = play(&p);

    bool failed = p.timers.failed || p.choosers.failed || podsim_sharing_failed(sharing);
    for (int32_t c = 0; c < p.class_count; c++) {
        failed |= p.clocks[c].ready.failed;
        free(p.clocks[c].ready.items);
    }
    free(p.clocks);
    free(p.timers.items);
    free(p.choosers.items);
    if (!failed && !has_ended) *events->is_deadlocked = true;
    return !failed && has_ended;
}
