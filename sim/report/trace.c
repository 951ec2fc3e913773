#include "sim/report/trace.h"

#include <podsim/internal/compare.h>

#include "sim/report/lanes.h"
#include "sim/text/terminal.h"
#include "sim/timing/record.h"

enum { PROCESS_ID = 1, MOST_PIPELINED_BARS = 1000000 };

/* `what` is "process_name" or "thread_name". */
static json_t *naming_event(const char *what, json_int_t thread, const char *name) {
    return json_pack("{ss ss si sI s{so}}", "name", what, "ph", "M", "pid", PROCESS_ID, "tid",
                     thread, "args", "name", podsim_json_text(name));
}

/* Each lane is a thread. */
static json_int_t thread_of(int64_t lane) {
    return lane + 1;
}

static json_t *bar_arguments(const podsim_bar *bar, const podsim_entry *entry) {
    json_t *arguments = podsim_entry_json(entry);
    if (podsim_range_length(bar->microbatches) > 0)
        json_object_set_new(arguments, "microbatch", json_integer(bar->microbatches.begin));
    return arguments;
}

/* A viewer rounds the start and the length to nanoseconds, each by itself, and drops a bar that
 * then overlaps the next. So both ends are rounded here. */
static json_t *bar_event(const podsim_bar *bar, const podsim_entry *entry) {
    double start = round(1e9 * bar->start_seconds), end = round(1e9 * bar->end_seconds);
    return json_pack("{so so ss si sI so so so}", "name", podsim_json_text(entry->name), "cat",
                     podsim_json_text(entry->kind), "ph", "X", "pid", PROCESS_ID, "tid",
                     thread_of(bar->lane), "ts", podsim_json_number(start / 1e3), "dur",
                     podsim_json_number((end - start) / 1e3), "args", bar_arguments(bar, entry));
}

static int by_entry(const void *left, const void *right) {
    const podsim_bar *a = left, *b = right;
    if (a->entry != b->entry) return PODSIM_COMPARE(a->entry, b->entry);
    return PODSIM_COMPARE(a->start_seconds, b->start_seconds);
}

static podsim_status print_next(json_t *event, FILE *out, podsim_error *err) {
    fputc(',', out);
    return podsim_json_print(event, out, err);
}

/* One at a time, since a long pipeline's would fill the memory. */
static podsim_status print_events(const podsim_view *view, const podsim_entries *entries,
                                  const podsim_lanes *lanes, FILE *out, podsim_error *err) {
    fputs("{\"displayTimeUnit\": \"ns\", \"traceEvents\": [\n", out);
    PODSIM_TRY(podsim_json_print(
        naming_event("process_name", 0, podsim_machine_describe_pod(view->machine).text), out,
        err));
    for (int64_t lane = 0; lane < lanes->names.count; lane++)
        PODSIM_TRY(print_next(
            naming_event("thread_name", thread_of(lane), lanes->names.items[lane].text), out, err));
    for (int64_t i = 0; i < lanes->bars.count; i++) {
        const podsim_bar *bar = &lanes->bars.items[i];
        PODSIM_TRY(print_next(bar_event(bar, &entries->items[bar->entry]), out, err));
    }
    fputs("]}\n", out);
    return PODSIM_OK;
}

podsim_status podsim_trace_write(podsim_view *view, FILE *out, podsim_error *err) {
    podsim_status status = PODSIM_OK;
    podsim_entries entries;
    podsim_lanes lanes = {0};
    PODSIM_CHECK(podsim_entries_read(view->result.file, &view->result.arena, &entries, err));
    const podsim_lanes_room room = {.cutoff_seconds = -1, .pipelined_bars = MOST_PIPELINED_BARS};
    PODSIM_CHECK(podsim_lanes_lay_out(view->result.file, &entries, room, &lanes, err));
    if (lanes.lacks_pipeline_detail)
        podsim_warn("the trace has the pipeline's blocks but not the entries in them, which would "
                    "be over %s spans; fewer microbatches would show them",
                    podsim_format_count(MOST_PIPELINED_BARS).text);
    if (lanes.bars.count > 0)
        qsort(lanes.bars.items, (size_t)lanes.bars.count, sizeof *lanes.bars.items, by_entry);
    status = print_events(view, &entries, &lanes, out, err);
done:
    free(entries.items);
    podsim_lanes_release(&lanes);
    return status;
}
