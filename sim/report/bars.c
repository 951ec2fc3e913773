#include "sim/report/bars.h"

/* Bars that follow each other may overlap by this part of the time, through rounding. */
static const double SLACK = 1e-9;

enum { MOST_MICROBATCHES = 64, MOST_BARS = 50000, MOST_SEARCHED_LANES = 1000 };

/* Where an entry is drawn: `count` times, `stride` apart. */
typedef struct {
    double start, stride, count;
    double stretch; /* What the loops round it multiply its times by. */
    int64_t stage;
} place;

static double iterations_of(const podsim_entries *entries, const podsim_entry *block) {
    return (double)block->repeat /
           (block->block < 0 ? 1 : (double)entries->items[block->block].repeat);
}

static place place_within(const podsim_entries *entries, const podsim_entry *entry, place outer) {
    const podsim_entry *block = &entries->items[entry->block];
    double iterations = iterations_of(entries, block);
    place own = outer;
    if (strcmp(block->kind, PODSIM_PIPELINE_KIND) != 0) {
        own.stretch *= iterations;
    } else if (iterations > 1) {
        double outer_runs = (double)block->repeat / iterations;
        double before_end = block->end_seconds - entry->end_seconds;
        double last_start = block->start_seconds + block->seconds / outer_runs - before_end -
                            entry->seconds / (double)block->repeat;
        own.count = iterations;
        own.stride = own.stretch * fmax(last_start - entry->start_seconds, 0) / (iterations - 1);
    }
    own.start += own.stretch * (entry->start_seconds - block->start_seconds);
    return own;
}

static void find_places(const podsim_entries *entries, place *places) {
    for (int64_t i = 0; i < entries->count; i++) {
        const podsim_entry *entry = &entries->items[i];
        places[i] = entry->block < 0 ? (place){entry->start_seconds, 0, 1, 1, 0}
                                     : place_within(entries, entry, places[entry->block]);
        places[i].stage = podsim_entry_holds_others(entry) ? INT64_MIN : entry->stage;
    }
    for (int64_t i = entries->count - 1; i >= 0; i--) {
        places[i].stage = PODSIM_MAX(places[i].stage, -1);
        if (entries->items[i].block < 0) continue;
        int64_t *shared = &places[entries->items[i].block].stage;
        *shared = *shared == INT64_MIN || *shared == places[i].stage ? places[i].stage : -1;
    }
}

static int by_row(const podsim_bar *a, const podsim_bar *b) {
    return a->stage != b->stage ? (a->stage < b->stage ? -1 : 1) : strcmp(a->kind, b->kind);
}

static int by_row_and_start(const void *left, const void *right) {
    const podsim_bar *a = left, *b = right;
    if (by_row(a, b)) return by_row(a, b);
    if (a->start_seconds != b->start_seconds) return a->start_seconds < b->start_seconds ? -1 : 1;
    return a->entry < b->entry ? -1 : a->entry > b->entry;
}

/* `ends` has room for a lane for each bar. Only the first and the last microbatch have their true
 * times, so compute that falls on other compute waits its turn. */
static void assign_lanes(podsim_bars *bars, double *ends) {
    int32_t lanes = 0;
    for (podsim_bar *bar = bars->items; bar < bars->items + bars->count; bar++) {
        if (bar > bars->items && by_row(bar - 1, bar)) lanes = 0;
        bar->lane = PODSIM_MAX(lanes - MOST_SEARCHED_LANES, 0);
        bool takes_turns = strcmp(bar->kind, podsim_step_kind_name(PODSIM_STEP_COMPUTE)) == 0;
        while (!takes_turns && bar->lane < lanes &&
               bar->start_seconds < ends[bar->lane] * (1 - SLACK))
            bar->lane++;
        if (bar->lane == lanes) ends[lanes++] = 0;
        double delay = fmax(ends[bar->lane] - bar->start_seconds, 0);
        bar->start_seconds = fmax(bar->start_seconds, ends[bar->lane]);
        ends[bar->lane] = bar->end_seconds = fmax(bar->end_seconds + delay, bar->start_seconds);
    }
}

static void add_bars(const podsim_entries *entries, const place *places, double least_seconds,
                     podsim_bars *bars) {
    int64_t pipelined = 1;
    for (int64_t i = 0; i < entries->count; i++)
        pipelined += places[i].count > 1 && entries->items[i].seconds >= least_seconds;
    double most = fmax(fmin(MOST_MICROBATCHES, floor((double)MOST_BARS / (double)pipelined)), 1);
    for (int64_t i = 0; i < entries->count; i++) {
        const podsim_entry *entry = &entries->items[i];
        double count = fmin(places[i].count, most);
        for (int k = 0; entry->seconds >= least_seconds && k < count; k++) {
            double start = places[i].start + k * places[i].stride * places[i].count / count;
            PODSIM_APPEND(bars, (podsim_bar){i, start, start + entry->seconds / count,
                                             places[i].stage, entry->kind, 0});
        }
    }
}

podsim_status podsim_bars_lay_out(const podsim_entries *entries, double least_seconds,
                                  podsim_bars *bars, podsim_error *err) {
    podsim_arena arena = {0};
    *bars = (podsim_bars){0};
    place *places = PODSIM_NEW(&arena, place, entries->count);
    if (places) {
        find_places(entries, places);
        add_bars(entries, places, least_seconds, bars);
    }
    double *ends = PODSIM_NEW(&arena, double, bars->count);
    if (ends && bars->count > 0) {
        qsort(bars->items, (size_t)bars->count, sizeof *bars->items, by_row_and_start);
        assign_lanes(bars, ends);
    }
    bool failed = arena.failed || bars->failed;
    podsim_arena_release(arena);
    return failed ? PODSIM_OUT_OF_MEMORY(err) : PODSIM_OK;
}
