/* In version 1 the entries that overlapped formed a batch, which began when the one before had
 * ended. Its compute took turns and its transfers started together, so the longest transfer alone
 * could be exposed: by what the batch's compute, at full speed, did not cover. */
#include "sim/timing/format1.h"

/* Entries that follow each other may overlap by this part of the time, through rounding. */
static const double SLACK = 1e-9;

/* The compute that starts while the transfer at `index` is under way, at full speed. */
static double compute_beside(const podsim_entries *entries, int64_t index) {
    const podsim_entry *items = entries->items, *transfer = &items[index];
    while (index > 0 && items[index - 1].start_seconds >= transfer->start_seconds) index--;
    double seconds = 0;
    for (; index < entries->count; index++) {
        const podsim_entry *entry = &items[index];
        if (entry > transfer && entry->start_seconds >= transfer->end_seconds * (1 - SLACK)) break;
        if (podsim_entry_is(entry, PODSIM_STEP_COMPUTE)) seconds += entry->exposed_seconds;
    }
    return seconds;
}

static void expose(podsim_entries *entries, const podsim_entry *transfer) {
    if (!transfer) return;
    int64_t index = transfer - entries->items;
    entries->items[index].exposed_seconds =
        fmax(transfer->seconds - compute_beside(entries, index), 0);
}

void podsim_entries_complete_format1(podsim_entries *entries) {
    podsim_entry *end = entries->items + entries->count, *longest = NULL;
    for (podsim_entry *entry = entries->items; entry < end; entry++) {
        entry->end_seconds = entry->start_seconds + entry->seconds;
        entry->block = entry->stage = entry->plan = -1;
        entry->over = entry->op ? "" : NULL;
        if (podsim_entry_is(entry, PODSIM_STEP_COMPUTE))
            entry->exposed_seconds = entry->seconds - entry->waiting_seconds;
    }
    for (podsim_entry *entry = entries->items; entry < end; entry++) {
        if (podsim_entry_is(entry, PODSIM_STEP_COMPUTE)) continue;
        bool starts_batch = !longest || entry->start_seconds > longest->start_seconds;
        if (starts_batch) expose(entries, longest);
        if (starts_batch || entry->seconds > longest->seconds) longest = entry;
    }
    expose(entries, longest);
}
