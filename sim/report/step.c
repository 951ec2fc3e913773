/* The step of a page: `entries`, their `lanes` of bars, and the exposed time of each kind of
 * transfer. */
#include "sim/report/content.h"
#include "sim/report/lanes.h"
#include "sim/timing/record.h"

enum { MOST_ENTRIES = 3000, MOST_PIPELINED_BARS = 100000 };

/* [name, seconds] for each. A result of format 1 has only their sum. */
static podsim_status add_transfers(podsim_page_content *content, podsim_error *err) {
    podsim_result *result = &content->view->result;
    podsim_h5_strings names;
    const double *seconds;
    if (!podsim_h5_has(result->file, "/step/transfers")) return PODSIM_OK;
    PODSIM_TRY(
        podsim_h5_load_strings(result->file, "/step/transfers/name", &result->arena, &names, err));
    PODSIM_TRY(podsim_view_load_column(content->view, "/step/transfers/seconds", names.count,
                                       &seconds, err));
    json_t *parts = json_array();
    for (int64_t i = 0; i < names.count; i++)
        json_array_append_new(parts, json_pack("[oo]", podsim_json_text(names.items[i]),
                                               podsim_json_number(seconds[i])));
    json_object_set_new(content->object, "transfers", podsim_page_afford(content, parts));
    return PODSIM_OK;
}

/* An object, keyed by each entry's index. */
static json_t *entries_json(const podsim_entries *entries, double cutoff_seconds) {
    json_t *listed = json_object();
    for (int64_t i = 0; i < entries->count; i++) {
        const podsim_entry *entry = &entries->items[i];
        if (entry->seconds <= cutoff_seconds) continue;
        json_t *object = podsim_entry_json(entry);
        json_object_set_new(object, "plan", json_integer(entry->plan));
        char key[24];
        snprintf(key, sizeof key, "%lld", (long long)i);
        json_object_set_new(listed, key, object);
    }
    return listed;
}

/* Each is {name, bars}. A bar is [entry, start, end], and in a pipeline also has its first and its
 * last microbatch. */
static json_t *lanes_json(const podsim_lanes *lanes) {
    json_t *list = json_array();
    for (int64_t i = 0; i < lanes->names.count; i++)
        json_array_append_new(
            list,
            json_pack("{so s[]}", "name", podsim_json_text(lanes->names.items[i].text), "bars"));
    for (int64_t i = 0; i < lanes->bars.count; i++) {
        const podsim_bar *bar = &lanes->bars.items[i];
        json_t *own =
            json_pack("[Ioo]", (json_int_t)bar->entry, podsim_json_number(bar->start_seconds),
                      podsim_json_number(bar->end_seconds));
        if (podsim_range_length(bar->microbatches) > 0) {
            json_array_append_new(own, json_integer(bar->microbatches.begin));
            json_array_append_new(own, json_integer(bar->microbatches.end - 1));
        }
        json_array_append_new(json_object_get(json_array_get(list, (size_t)bar->lane), "bars"),
                              own);
    }
    return list;
}

static podsim_status add_model_figures(podsim_page_content *content, podsim_error *err) {
    static const char *const names[] = {"/step/mfu", "/step/tokens_per_second", "/step/days",
                                        "/step/cost", "/step/examples"};
    for (size_t i = 0; i < PODSIM_COUNT_OF(names); i++) {
        double value = NAN;
        PODSIM_TRY(podsim_h5_read_optional(content->view->result.file, names[i], &value, err));
        json_object_set_new(content->object, strrchr(names[i], '/') + 1, podsim_json_number(value));
    }
    return PODSIM_OK;
}

podsim_status podsim_page_add_step(podsim_page_content *content, podsim_error *err) {
    podsim_status status = PODSIM_OK;
    podsim_result *result = &content->view->result;
    podsim_entries entries;
    podsim_lanes lanes = {0};
    podsim_lanes_room room = {.pipelined_bars = MOST_PIPELINED_BARS};
    PODSIM_CHECK(podsim_entries_read(result->file, &result->arena, &entries, err));
    PODSIM_CHECK(podsim_entries_find_cutoff(&entries, MOST_ENTRIES, &room.cutoff_seconds, err));
    PODSIM_CHECK(podsim_lanes_lay_out(result->file, &entries, room, &lanes, err));
    json_t *object = content->object;
    json_object_set_new(object, "entry_count", json_integer(entries.count));
    PODSIM_CHECK(add_transfers(content, err));
    json_object_set_new(object, "entries",
                        podsim_page_afford(content, entries_json(&entries, room.cutoff_seconds)));
    json_object_set_new(object, "lanes", podsim_page_afford(content, lanes_json(&lanes)));
    json_object_set_new(object, "lacks_pipeline_detail", json_boolean(lanes.lacks_pipeline_detail));
    status = add_model_figures(content, err);
done:
    free(entries.items);
    podsim_lanes_release(&lanes);
    return status;
}
