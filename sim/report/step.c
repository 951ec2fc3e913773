/* The step of a page: `entries`, their `bars`, and the exposed time of each kind of transfer. */
#include "sim/report/bars.h"
#include "sim/report/content.h"
#include "sim/timing/record.h"

enum { MOST_ENTRIES = 3000 };

static int by_falling_value(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a < b) - (a > b);
}

/* The time that an entry must take to be among those that the page has room for. */
static podsim_status find_cutoff(const podsim_entries *entries, double *least_seconds,
                                 podsim_error *err) {
    *least_seconds = 0;
    if (entries->count <= MOST_ENTRIES) return PODSIM_OK;
    double *seconds = malloc((size_t)entries->count * sizeof *seconds);
    if (!seconds) return PODSIM_OUT_OF_MEMORY(err);
    for (int64_t i = 0; i < entries->count; i++) seconds[i] = entries->items[i].seconds;
    qsort(seconds, (size_t)entries->count, sizeof *seconds, by_falling_value);
    *least_seconds = nextafter(seconds[MOST_ENTRIES], INFINITY);
    free(seconds);
    return PODSIM_OK;
}

/* By the label of a collective's groups, or else by kind. */
static json_t *transfers_json(const podsim_entries *entries) {
    json_t *parts = json_object();
    for (const podsim_entry *entry = entries->items; entry < entries->items + entries->count;
         entry++) {
        if (podsim_entry_holds_others(entry) || podsim_entry_is(entry, PODSIM_STEP_COMPUTE))
            continue;
        const char *key = entry->op && *entry->over ? entry->over : entry->kind;
        double seconds = json_number_value(json_object_get(parts, key)) + entry->exposed_seconds;
        json_object_set_new(parts, key, podsim_json_number(seconds));
    }
    return parts;
}

/* An object, keyed by each entry's index. */
static json_t *entries_json(const podsim_entries *entries, double least_seconds) {
    json_t *listed = json_object();
    for (int64_t i = 0; i < entries->count; i++) {
        const podsim_entry *entry = &entries->items[i];
        if (entry->seconds < least_seconds) continue;
        json_t *object = podsim_entry_json(entry);
        json_object_set_new(object, "waiting_seconds", podsim_json_number(entry->waiting_seconds));
        json_object_set_new(object, "plan", json_integer(entry->plan));
        char key[24];
        snprintf(key, sizeof key, "%lld", (long long)i);
        json_object_set_new(listed, key, object);
    }
    return listed;
}

/* [entry, start, end, stage, lane] for each. */
static json_t *bars_json(const podsim_bars *bars) {
    json_t *list = json_array();
    for (const podsim_bar *bar = bars->items; bar < bars->items + bars->count; bar++)
        json_array_append_new(list, json_pack("[IooIi]", (json_int_t)bar->entry,
                                              podsim_json_number(bar->start_seconds),
                                              podsim_json_number(bar->end_seconds),
                                              (json_int_t)bar->stage, bar->lane));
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
    podsim_bars bars = {0};
    double least_seconds;
    PODSIM_CHECK(podsim_entries_read(result->file, &result->arena, &entries, err));
    PODSIM_CHECK(find_cutoff(&entries, &least_seconds, err));
    PODSIM_CHECK(podsim_bars_lay_out(&entries, least_seconds, &bars, err));
    json_t *object = content->object;
    json_object_set_new(object, "entry_count", json_integer(entries.count));
    json_object_set_new(object, "transfers", podsim_page_afford(content, transfers_json(&entries)));
    json_object_set_new(object, "entries",
                        podsim_page_afford(content, entries_json(&entries, least_seconds)));
    json_object_set_new(object, "bars", podsim_page_afford(content, bars_json(&bars)));
    status = add_model_figures(content, err);
done:
    free(entries.items);
    free(bars.items);
    return status;
}
