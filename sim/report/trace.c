#include "sim/report/trace.h"

#include <podsim/internal/text.h>

#include "sim/report/bars.h"
#include "sim/timing/record.h"

enum { PROCESS_ID = 1 };

/* `what` is "process_name" or "thread_name". */
static json_t *naming_event(const char *what, json_int_t thread, const char *name) {
    return json_pack("{ss ss si sI s{so}}", "name", what, "ph", "M", "pid", PROCESS_ID, "tid",
                     thread, "args", "name", podsim_json_text(name));
}

/* Each lane is a thread, which is named when it first appears. `threads` maps names to ids. */
static json_int_t find_thread(const podsim_bar *bar, json_t *threads, json_t *events) {
    char name[96] = "";
    if (bar->stage >= 0) PODSIM_APPEND_TEXT(name, "stage %lld ", (long long)bar->stage);
    PODSIM_APPEND_TEXT(name, bar->lane ? "%.30s %d" : "%.30s", bar->kind, bar->lane + 1);
    json_int_t id = json_integer_value(json_object_get(threads, name));
    if (id) return id;
    id = (json_int_t)json_object_size(threads) + 1;
    json_object_set_new(threads, name, json_integer(id));
    json_array_append_new(events, naming_event("thread_name", id, name));
    return id;
}

/* A viewer rounds the start and the length to nanoseconds, each by itself, and drops a bar that
 * then overlaps the next. So both ends are rounded here. */
static json_t *bar_event(const podsim_bar *bar, const podsim_entry *entry, json_int_t thread) {
    double start = round(1e9 * bar->start_seconds), end = round(1e9 * bar->end_seconds);
    return json_pack("{so so ss si sI so so so}", "name", podsim_json_text(entry->name), "cat",
                     podsim_json_text(entry->kind), "ph", "X", "pid", PROCESS_ID, "tid", thread,
                     "ts", podsim_json_number(start / 1e3), "dur",
                     podsim_json_number((end - start) / 1e3), "args", podsim_entry_json(entry));
}

static int by_entry(const void *left, const void *right) {
    const podsim_bar *a = left, *b = right;
    if (a->entry != b->entry) return a->entry < b->entry ? -1 : 1;
    return (a->start_seconds > b->start_seconds) - (a->start_seconds < b->start_seconds);
}

podsim_status podsim_trace_write(podsim_view *view, FILE *out, podsim_error *err) {
    podsim_status status = PODSIM_OK;
    podsim_entries entries;
    podsim_bars bars = {0};
    PODSIM_CHECK(podsim_entries_read(view->result.file, &view->result.arena, &entries, err));
    PODSIM_CHECK(podsim_bars_lay_out(&entries, 0, &bars, err));
    if (bars.count > 0) qsort(bars.items, (size_t)bars.count, sizeof *bars.items, by_entry);
    json_t *events = json_array(), *threads = json_object();
    json_array_append_new(
        events, naming_event("process_name", 0, podsim_machine_describe_pod(view->machine).text));
    for (const podsim_bar *bar = bars.items; bar < bars.items + bars.count; bar++)
        json_array_append_new(
            events, bar_event(bar, &entries.items[bar->entry], find_thread(bar, threads, events)));
    json_decref(threads);
    status = podsim_json_print(json_pack("{ss so}", "displayTimeUnit", "ns", "traceEvents", events),
                               out, err);
done:
    free(entries.items);
    free(bars.items);
    return status;
}
