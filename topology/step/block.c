#include "topology/step/block.h"

#include <podsim/internal/compare.h>

#include "topology/factors.h"

/* A steady pipeline repeats itself every few iterations. This is a multiple of 1, 2, 3 and 4. */
enum { SHORT_PERIODS = 12 };
/* The most runs to play out at once, unless the short periods alone take more. */
enum { MOST_RUNS = 1 << 22 };

static const podsim_step_task *task_of(const podsim_events *events, int32_t run) {
    return &events->tasks[run % events->task_count];
}

static int by_falling_start(const void *left, const void *right) {
    const podsim_task_run *a = left, *b = right;
    return PODSIM_COMPARE(b->start_seconds, a->start_seconds);
}

/* Walks the critical path backward, beside the runs on the observed cores, latest first. */
static void expose_critical_path(podsim_block_time *time, const podsim_events *events,
                                 const podsim_task_run *busy, const podsim_task_run *busy_end) {
    for (int32_t run = events->last_run; run >= 0; run = events->runs[run].cause) {
        if (podsim_events_is_observed(events, task_of(events, run))) continue;
        double start = events->runs[run].start_seconds, end = events->runs[run].end_seconds;
        double idle_seconds = 0;
        for (; busy < busy_end && busy->end_seconds > start; busy++) {
            idle_seconds += fmax(end - busy->end_seconds, 0);
            end = fmin(end, busy->start_seconds);
            if (busy->start_seconds < start) break; /* It may cover the next one too. */
        }
        idle_seconds += fmax(end - start, 0);
        if (idle_seconds > PODSIM_EVENT_TIE * events->runs[run].end_seconds)
            time->tasks[run % events->task_count].exposed_seconds += idle_seconds;
    }
}

static void add_up(podsim_block_time *time, const podsim_events *events, podsim_task_run *busy) {
    size_t busy_count = 0;
    for (int32_t id = 0; id < events->iterations * events->task_count; id++) {
        const podsim_step_task *task = task_of(events, id);
        const podsim_task_run *run = &events->runs[id];
        podsim_task_time *own = &time->tasks[id % events->task_count];
        double seconds =
            task->has_transfers ? run->end_seconds - run->start_seconds : task->seconds;
        if (id < events->task_count) own->start_seconds = run->start_seconds;
        own->end_seconds = run->end_seconds;
        own->seconds += seconds;
        if (!podsim_events_is_observed(events, task)) continue;
        own->exposed_seconds += seconds;
        busy[busy_count++] = *run;
    }
    qsort(busy, busy_count, sizeof *busy, by_falling_start);
    expose_critical_path(time, events, busy, busy + busy_count);
    time->seconds = events->runs[events->last_run].end_seconds;
    time->hidden_seconds = events->hidden_seconds;
}

static bool play(podsim_block_time *time, podsim_events events, int64_t iterations,
                 podsim_sharing *sharing, podsim_arena *arena) {
    *time = (podsim_block_time){.tasks = PODSIM_NEW(arena, podsim_task_time, events.task_count)};
    size_t runs = (size_t)iterations * (size_t)events.task_count;
    if (!time->tasks || runs == 0) return time->tasks != NULL;
    podsim_task_run *busy = calloc(runs, sizeof *busy);
    bool played = podsim_events_play(&events, iterations, sharing) && busy;
    if (played) add_up(time, &events, busy);
    free(busy);
    free(events.runs);
    return played;
}

static double go_on(double value, double before, double gains) {
    return value + gains * fmax(value - before, 0);
}

/* Goes on from `time` by so many times its gain over `before`. The two may have different critical
 * paths, so the tasks that are not observed share out what the others leave of the time. */
static void extrapolate(podsim_block_time *time, const podsim_block_time *before,
                        const podsim_events *events, double gains, double least_seconds) {
    double observed_seconds = 0, other_seconds = 0;
    time->seconds = fmax(go_on(time->seconds, before->seconds, gains), least_seconds);
    time->hidden_seconds = go_on(time->hidden_seconds, before->hidden_seconds, gains);
    for (int32_t i = 0; i < events->task_count; i++) {
        podsim_task_time *own = &time->tasks[i];
        own->end_seconds = go_on(own->end_seconds, before->tasks[i].end_seconds, gains);
        own->seconds = go_on(own->seconds, before->tasks[i].seconds, gains);
        own->exposed_seconds = go_on(own->exposed_seconds, before->tasks[i].exposed_seconds, gains);
        time->seconds = fmax(time->seconds, own->seconds);
        bool is_observed = podsim_events_is_observed(events, &events->tasks[i]);
        *(is_observed ? &observed_seconds : &other_seconds) += own->exposed_seconds;
    }
    time->seconds = other_seconds > 0 ? fmax(time->seconds, observed_seconds) : observed_seconds;
    for (int32_t i = 0; i < events->task_count; i++) {
        podsim_task_time *own = &time->tasks[i];
        own->end_seconds = fmin(own->end_seconds, time->seconds);
        if (other_seconds > 0 && !podsim_events_is_observed(events, &events->tasks[i]))
            own->exposed_seconds *= (time->seconds - observed_seconds) / other_seconds;
    }
}

static void loop(podsim_block_time *time, int32_t task_count, double iterations) {
    for (podsim_task_time *own = time->tasks; own < time->tasks + task_count; own++) {
        own->end_seconds += (iterations - 1) * time->seconds;
        own->seconds *= iterations;
        own->exposed_seconds *= iterations;
    }
    time->seconds *= iterations;
    time->hidden_seconds *= iterations;
}

/* A pipeline that waits for its longest lag repeats itself with that period. A long one dwarfs the
 * short periods, and a multiple of both would be slow to play out. */
static int64_t period_of(const podsim_events *events, int64_t iterations) {
    int64_t lag = 1;
    for (int32_t task = 0; task < events->task_count; task++)
        for (int32_t i = 0; i < events->tasks[task].successor_count; i++) {
            const int32_t own = events->tasks[task].successors[i].lag;
            if (own > lag && own < iterations) lag = own;
        }
    return lag < SHORT_PERIODS ? lag * SHORT_PERIODS / podsim_gcd(lag, SHORT_PERIODS) : lag;
}

bool podsim_block_time_find(podsim_block_time *time, podsim_events events, int32_t block,
                            podsim_sharing *sharing, podsim_arena *arena) {
    if (block == PODSIM_NO_NODE) return play(time, events, 1, sharing, arena);
    const podsim_step_node *node = podsim_step_get_node(sharing->transfers->step, block);
    int64_t iterations = node->repeat;
    if (!node->is_pipelined) {
        if (!play(time, events, 1, sharing, arena)) return false;
        loop(time, events.task_count, (double)iterations);
        return true;
    }
    /* A pipeline is full once an iteration has passed through every class and come back. Its pace
     * is taken over as many iterations again, from the point in its period at which it will end. */
    int64_t affordable = PODSIM_MAX(MOST_RUNS / 3 / (events.task_count + 1), SHORT_PERIODS);
    int64_t period = period_of(&events, iterations);
    if (period > affordable) period = affordable - affordable % SHORT_PERIODS;
    int64_t wanted = 2 * sharing->transfers->step->classes.count + SHORT_PERIODS + 1;
    int64_t filled = period * PODSIM_MIN(podsim_ceil_div(wanted, period), affordable / period);
    int64_t first = filled + iterations % period, second = first + filled;
    if (iterations <= 3 * filled) return play(time, events, iterations, sharing, arena);

    podsim_block_time before;
    if (!play(&before, events, first, sharing, arena) ||
        !play(time, events, second, sharing, arena))
        return false;
    extrapolate(time, &before, &events, (double)(iterations - second) / (double)filled,
                podsim_sharing_busiest_seconds(sharing, block));
    return true;
}
