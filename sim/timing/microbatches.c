#include "sim/timing/microbatches.h"

#include <podsim/internal/compare.h>

#include "topology/step/schedule.h"

#define GROUP "/timeline/microbatches/"

static int by_node(const void *node, const void *entry) {
    int64_t a = *(const int64_t *)node, b = ((const podsim_entry *)entry)->node;
    return PODSIM_COMPARE(a, b);
}

/* Keeps the runs of the nodes that have an entry, with its index in place of the node. */
static void refer_to_entries(podsim_microbatch_runs *runs, const podsim_entries *entries) {
    int64_t kept = 0;
    for (int64_t i = 0; entries->count > 0 && i < runs->count; i++) {
        const podsim_entry *entry = bsearch(&runs->items[i].node, entries->items,
                                            (size_t)entries->count, sizeof *entry, by_node);
        if (!entry) continue;
        runs->items[kept] = runs->items[i];
        runs->items[kept++].node = entry - entries->items;
    }
    runs->count = kept;
}

#define COLUMN(field) PODSIM_H5_COLUMN(runs.items, runs.count, field)

void podsim_microbatches_write(const podsim_timeline *timeline, const podsim_entries *entries,
                               podsim_h5_writer *writer) {
    podsim_microbatch_runs runs;
    podsim_error err;
    if (podsim_schedule_list_microbatches(timeline->schedule, &runs, &err))
        podsim_h5_writer_out_of_memory(writer);
    refer_to_entries(&runs, entries);
    if (runs.count > 0) {
        podsim_h5_write_column(writer, GROUP "entry", PODSIM_INT64, COLUMN(node), NULL,
                               "The row of /timeline that runs; it lies directly in a pipeline");
        podsim_h5_write_column(writer, GROUP "first", PODSIM_INT64, COLUMN(first), NULL,
                               "The microbatch that it works on");
        podsim_h5_write_column(
            writer, GROUP "count", PODSIM_INT64, COLUMN(count), NULL,
            "The microbatches that this row stands for: 1, unless they are many");
        podsim_h5_write_column(writer, GROUP "start", PODSIM_FLOAT64, COLUMN(start), NULL,
                               "When it starts, as a part of the pipeline's time");
        podsim_h5_write_column(writer, GROUP "end", PODSIM_FLOAT64, COLUMN(end), NULL,
                               "When it ends, as a part of the pipeline's time");
    }
    free(runs.items);
}

podsim_status podsim_microbatches_read(podsim_h5_file *file, const podsim_entries *entries,
                                       podsim_arena *arena, podsim_microbatches *out,
                                       podsim_error *err) {
    *out = (podsim_microbatches){0};
    if (!podsim_h5_has(file, GROUP "entry")) return PODSIM_OK;
    podsim_h5_array rows;
    PODSIM_TRY(podsim_h5_load(file, GROUP "entry", PODSIM_INT64, 1, arena, &rows, err));
    *out = (podsim_microbatches){.run_count = rows.count,
                                 .entry = rows.values,
                                 .first = PODSIM_NEW(arena, int64_t, rows.count),
                                 .count = PODSIM_NEW(arena, int64_t, rows.count),
                                 .start = PODSIM_NEW(arena, double, rows.count),
                                 .end = PODSIM_NEW(arena, double, rows.count)};
    if (arena->failed) return PODSIM_OUT_OF_MEMORY(err);
    for (int64_t i = 0; i < rows.count; i++)
        if (out->entry[i] < 0 || out->entry[i] >= entries->count)
            return PODSIM_FAIL(err, PODSIM_EIO, "%s: row %lld of " GROUP "entry is no entry",
                               podsim_h5_path(file), (long long)i);
    PODSIM_TRY(podsim_h5_read(file, GROUP "first", PODSIM_INT64, rows.shape, out->first, err));
    PODSIM_TRY(podsim_h5_read(file, GROUP "count", PODSIM_INT64, rows.shape, out->count, err));
    PODSIM_TRY(podsim_h5_read(file, GROUP "start", PODSIM_FLOAT64, rows.shape, out->start, err));
    return podsim_h5_read(file, GROUP "end", PODSIM_FLOAT64, rows.shape, out->end, err);
}
