#include "sim/report/lanes.h"

#include <podsim/internal/compare.h>
#include <podsim/internal/text.h>

#include "sim/timing/microbatches.h"

/* Bars that follow each other may overlap by this part of the time, through rounding. */
static const double SLACK = 1e-9;

enum { MOST_SEARCHED_LANES = 1000 };

/* What is known of one entry. */
typedef struct {
    podsim_range runs; /* Its rows of the microbatches. */
    podsim_range bars;
    int64_t stage; /* Its own, or the one that all of a block's entries share; or -1. */
} outline;

/* A bar, and what orders its lanes among the others. */
typedef struct {
    podsim_bar bar;
    int64_t stage;
    int kind_order;
} sorted_bar;

typedef struct {
    const podsim_entries *entries;
    podsim_lanes_room room;
    podsim_microbatches microbatches;
    outline *outlines; /* By entry. */
    PODSIM_LIST(sorted_bar) bars;
} layout;

static void find_runs(const layout *l) {
    for (int64_t row = 0; row < l->microbatches.run_count; row++) {
        podsim_range *runs = &l->outlines[l->microbatches.entry[row]].runs;
        *runs = (podsim_range){runs->end ? runs->begin : row, row + 1};
    }
}

static void find_stages(const layout *l) {
    const podsim_entry *entries = l->entries->items;
    for (int64_t i = 0; i < l->entries->count; i++)
        l->outlines[i].stage =
            podsim_entry_holds_others(&entries[i]) ? INT64_MIN : entries[i].stage;
    for (int64_t i = l->entries->count - 1; i >= 0; i--) {
        int64_t own = l->outlines[i].stage = PODSIM_MAX(l->outlines[i].stage, -1);
        if (entries[i].block < 0) continue;
        int64_t *shared = &l->outlines[entries[i].block].stage;
        *shared = *shared == INT64_MIN || *shared == own ? own : -1;
    }
}

/* What holds others comes first. */
static int order_of_kind(const podsim_entry *entry) {
    if (podsim_entry_holds_others(entry))
        return podsim_entry_is(entry, PODSIM_STEP_BLOCK) ? -1 : -2;
    int kind = PODSIM_STEP_COMPUTE;
    while (kind < PODSIM_STEP_BLOCK && !podsim_entry_is(entry, (podsim_step_kind)kind)) kind++;
    return kind;
}

/* `start` and `end` are parts of the outer bar. */
static void add_bar(layout *l, int64_t entry, podsim_bar outer, double start, double end) {
    double seconds = outer.end_seconds - outer.start_seconds;
    const podsim_bar bar = {.entry = entry,
                            .start_seconds = outer.start_seconds + start * seconds,
                            .end_seconds = outer.start_seconds + end * seconds,
                            .microbatches = outer.microbatches};
    PODSIM_APPEND(&l->bars, (sorted_bar){bar, l->outlines[entry].stage,
                                         order_of_kind(&l->entries->items[entry])});
}

/* `outer` is a bar of the block that holds the entry. */
static void add_bars_within(layout *l, int64_t index, podsim_bar outer) {
    const podsim_entry *entry = &l->entries->items[index],
                       *block = &l->entries->items[entry->block];
    const podsim_microbatches *rows = &l->microbatches;
    const podsim_range runs = l->outlines[index].runs;
    for (int64_t row = runs.begin; row < runs.end; row++) {
        outer.microbatches = (podsim_range){rows->first[row], rows->first[row] + rows->count[row]};
        add_bar(l, index, outer, rows->start[row], rows->end[row]);
    }
    if (!podsim_entry_is(block, PODSIM_STEP_BLOCK))
        return; /* Only rows place a pipeline's entries. */
    double per_second = block->seconds > 0 ? 1 / block->seconds : 0;
    double start =
        (entry->start_seconds - block->start_seconds) * (double)block->repeat * per_second;
    add_bar(l, index, outer, start, start + entry->seconds * per_second);
}

/* Returns false, and stops, once the blocks in pipelines are filled with too many bars. Without
 * `with_detail` they are left empty. */
static bool add_bars(layout *l, bool with_detail) {
    int64_t detail = 0;
    l->bars.count = 0;
    for (int64_t i = 0; i < l->entries->count && detail <= l->room.pipelined_bars; i++) {
        const podsim_entry *entry = &l->entries->items[i];
        bool is_drawn = entry->seconds > l->room.cutoff_seconds;
        int64_t first = l->bars.count;
        if (is_drawn && entry->block < 0)
            add_bar(l, i, (podsim_bar){.end_seconds = 1}, entry->start_seconds,
                    entry->start_seconds + entry->seconds);
        const podsim_range outer =
            is_drawn && entry->block >= 0 ? l->outlines[entry->block].bars : (podsim_range){0};
        for (int64_t k = outer.begin; k < outer.end; k++) {
            bool is_detail = podsim_range_length(l->bars.items[k].bar.microbatches) > 0;
            if (with_detail || !is_detail) add_bars_within(l, i, l->bars.items[k].bar);
            detail += with_detail && is_detail;
        }
        l->outlines[i].bars = (podsim_range){first, l->bars.count};
    }
    return detail <= l->room.pipelined_bars;
}

static int by_stage_and_kind(const sorted_bar *a, const sorted_bar *b) {
    return a->stage != b->stage ? PODSIM_COMPARE(a->stage, b->stage)
                                : PODSIM_COMPARE(a->kind_order, b->kind_order);
}

static int by_stage_kind_and_start(const void *left, const void *right) {
    const sorted_bar *a = left, *b = right;
    if (by_stage_and_kind(a, b)) return by_stage_and_kind(a, b);
    if (a->bar.start_seconds != b->bar.start_seconds)
        return PODSIM_COMPARE(a->bar.start_seconds, b->bar.start_seconds);
    return PODSIM_COMPARE(a->bar.entry, b->bar.entry);
}

/* `number` counts the lanes of the bar's stage and kind. */
static podsim_label name_lane(const layout *l, const sorted_bar *own, int32_t number) {
    podsim_label name = {""};
    if (own->stage >= 0) PODSIM_APPEND_TEXT(name.text, "stage %lld ", (long long)own->stage);
    PODSIM_APPEND_TEXT(name.text, "%.20s", l->entries->items[own->bar.entry].kind);
    if (number > 0) PODSIM_APPEND_TEXT(name.text, " %d", number + 1);
    return name;
}

/* Each bar takes the first lane of its stage and kind that is free. `ends` is zeroed, and has room
 * for a lane for each bar. */
static void assign_lanes(const layout *l, double *ends, podsim_lanes *out) {
    int32_t first = 0, count = 0;
    for (sorted_bar *own = l->bars.items; own < l->bars.items + l->bars.count; own++) {
        podsim_bar *bar = &own->bar;
        if (own > l->bars.items && by_stage_and_kind(own - 1, own)) first = count;
        bar->lane = PODSIM_MAX(count - MOST_SEARCHED_LANES, first);
        while (bar->lane < count && bar->start_seconds < ends[bar->lane] * (1 - SLACK)) bar->lane++;
        if (bar->lane == count) PODSIM_APPEND(&out->names, name_lane(l, own, count++ - first));
        bar->start_seconds = fmax(bar->start_seconds, ends[bar->lane]);
        ends[bar->lane] = bar->end_seconds = fmax(bar->end_seconds, bar->start_seconds);
    }
}

static bool lay_out(layout *l, podsim_arena *arena, podsim_lanes *out) {
    l->outlines = PODSIM_NEW(arena, outline, l->entries->count);
    if (!l->outlines) return false;
    find_runs(l);
    find_stages(l);
    out->lacks_pipeline_detail = !add_bars(l, true);
    if (out->lacks_pipeline_detail) add_bars(l, false);
    double *ends = PODSIM_NEW(arena, double, l->bars.count);
    if (!ends || l->bars.failed) return false;
    if (l->bars.count == 0) return true;
    qsort(l->bars.items, (size_t)l->bars.count, sizeof *l->bars.items, by_stage_kind_and_start);
    assign_lanes(l, ends, out);
    for (int64_t i = 0; i < l->bars.count; i++) PODSIM_APPEND(&out->bars, l->bars.items[i].bar);
    return !out->bars.failed && !out->names.failed;
}

podsim_status podsim_lanes_lay_out(podsim_h5_file *file, const podsim_entries *entries,
                                   podsim_lanes_room room, podsim_lanes *out, podsim_error *err) {
    podsim_arena arena = {0};
    layout l = {.entries = entries, .room = room};
    *out = (podsim_lanes){0};
    podsim_status status = podsim_microbatches_read(file, entries, &arena, &l.microbatches, err);
    if (!status && !lay_out(&l, &arena, out)) status = PODSIM_OUT_OF_MEMORY(err);
    free(l.bars.items);
    podsim_arena_release(arena);
    return status;
}

void podsim_lanes_release(podsim_lanes *lanes) {
    free(lanes->bars.items);
    free(lanes->names.items);
}
