#include "sim/report/spans.h"

#include "sim/report/listing.h"

/* Entries that follow each other may overlap by this part of the time, through rounding. */
#define SLACK 1e-9

typedef struct {
    double end_seconds;
    int lane;
} lane_state;

/* Entries that overlap start together, in a stage that ends before the next begins. */
static int next_lane(lane_state *state, const json_t *span) {
    double start = json_number_value(json_object_get(span, "start_seconds"));
    double end = start + json_number_value(json_object_get(span, "seconds"));
    state->lane = start < state->end_seconds * (1 - SLACK) ? state->lane + 1 : 0;
    state->end_seconds = fmax(state->end_seconds, end);
    return state->lane;
}

static bool is_of_kind(const json_t *span, podsim_work_kind kind) {
    return strcmp(json_string_value(json_object_get(span, "kind")), podsim_work_kind_name(kind)) ==
           0;
}

static void lay_out(json_t *spans, json_t *collectives) {
    lane_state states[PODSIM_WORK_COPY + 1] = {0};
    size_t index, collective = 0;
    json_t *span;
    json_array_foreach(spans, index, span) {
        podsim_work_kind kind = PODSIM_WORK_COMPUTE;
        while (kind < PODSIM_WORK_COPY && !is_of_kind(span, kind)) kind++;
        if (kind == PODSIM_WORK_COLLECTIVE)
            json_object_update_missing(span, json_array_get(collectives, collective++));
        json_object_set_new(span, "lane", json_integer(next_lane(&states[kind], span)));
    }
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
