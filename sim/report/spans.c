#include "sim/report/spans.h"

#include "sim/inspect/listing.h"

/* Entries that follow each other may overlap by this part of the time, through rounding. */
#define SLACK 1e-9

enum { MOST_REUSED_LANES = 1000 };

/* The time at which each lane of one kind of entry becomes free. */
typedef PODSIM_LIST(double) lane_state;

static int next_lane(lane_state *lanes, const json_t *span) {
    double start = json_number_value(json_object_get(span, "start_seconds"));
    double end = start + json_number_value(json_object_get(span, "seconds"));
    int lane = lanes->count > MOST_REUSED_LANES ? (int)lanes->count : 0;
    while (lane < lanes->count && start < lanes->items[lane] * (1 - SLACK)) lane++;
    if (lane < lanes->count)
        lanes->items[lane] = end;
    else
        PODSIM_APPEND(lanes, end);
    return lane;
}

static bool is_of_kind(const json_t *span, podsim_step_kind kind) {
    return strcmp(json_string_value(json_object_get(span, "kind")), podsim_step_kind_name(kind)) ==
           0;
}

static void lay_out(json_t *spans, json_t *collectives) {
    lane_state states[PODSIM_STEP_BLOCK + 1] = {0};
    size_t index, collective = 0;
    json_t *span;
    json_array_foreach(spans, index, span) {
        podsim_step_kind kind = PODSIM_STEP_COMPUTE;
        while (kind < PODSIM_STEP_BLOCK && !is_of_kind(span, kind)) kind++;
        if (kind == PODSIM_STEP_COLLECTIVE)
            json_object_update_missing(span, json_array_get(collectives, collective++));
        json_object_set_new(span, "lane", json_integer(next_lane(&states[kind], span)));
    }
    for (size_t i = 0; i < PODSIM_COUNT_OF(states); i++) free(states[i].items);
}

podsim_status podsim_spans_create(podsim_view *view, json_t **out, podsim_error *err) {
    static const char *const names[] = {"timeline", "collectives", NULL};
    json_t *tables = json_object();
    podsim_status status = podsim_listings_add_json(names, view, PODSIM_NO_FOCUS, tables, err);
    json_t *spans = json_object_get(tables, "timeline");
    lay_out(spans, json_object_get(tables, "collectives"));
    *out = status ? NULL : spans ? json_incref(spans) : json_array();
    json_decref(tables);
    return status;
}
