#include "sim/report/trace.h"

#include "sim/report/spans.h"

enum { PROCESS_ID = 1, MICROSECONDS_PER_SECOND = 1000000 };

/* `what` is "process_name" or "thread_name". */
static json_t *naming_event(const char *what, json_int_t thread, const char *name) {
    return json_pack("{ss ss si sI s{so}}", "name", what, "ph", "M", "pid", PROCESS_ID, "tid",
                     thread, "args", "name", podsim_json_text(name));
}

/* Each lane is a thread, which is named when it first appears. `threads` maps names to ids. */
static json_int_t find_thread(const json_t *span, json_t *threads, json_t *events) {
    char name[64];
    const char *kind = json_string_value(json_object_get(span, "kind"));
    json_int_t lane = json_integer_value(json_object_get(span, "lane"));
    snprintf(name, sizeof name, lane ? "%.30s %lld" : "%.30s", kind, (long long)lane + 1);
    json_int_t id = json_integer_value(json_object_get(threads, name));
    if (id) return id;
    id = (json_int_t)json_object_size(threads) + 1;
    json_object_set_new(threads, name, json_integer(id));
    json_array_append_new(events, naming_event("thread_name", id, name));
    return id;
}

static double microseconds(const json_t *span, const char *key) {
    return MICROSECONDS_PER_SECOND * json_number_value(json_object_get(span, key));
}

static json_t *span_event(json_t *span, json_int_t thread) {
    return json_pack("{sO sO ss si sI sf sf sO}", "name", json_object_get(span, "name"), "cat",
                     json_object_get(span, "kind"), "ph", "X", "pid", PROCESS_ID, "tid", thread,
                     "ts", microseconds(span, "start_seconds"), "dur",
                     microseconds(span, "seconds"), "args", span);
}

podsim_status podsim_trace_write(podsim_view *view, FILE *out, podsim_error *err) {
    json_t *spans, *span;
    PODSIM_TRY(podsim_spans_create(view, &spans, err));
    json_t *events = json_array(), *threads = json_object();
    json_array_append_new(
        events, naming_event("process_name", 0, podsim_machine_describe_pod(view->machine).text));
    size_t index;
    json_array_foreach(spans, index, span) {
        json_int_t thread = find_thread(span, threads, events);
        json_array_append_new(events, span_event(span, thread));
    }
    json_decref(threads);
    json_decref(spans);
    return podsim_json_print(json_pack("{ss so}", "displayTimeUnit", "ns", "traceEvents", events),
                             out, err);
}
