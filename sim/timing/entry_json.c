#include "sim/timing/entries.h"

#include "sim/text/json.h"

json_t *podsim_entry_json(const podsim_entry *entry) {
    json_t *object = json_pack(
        "{so so sI sf sf sf sf sf}", "name", podsim_json_text(entry->name), "kind",
        podsim_json_text(entry->kind), "repeat", (json_int_t)entry->repeat, "start_seconds",
        entry->start_seconds, "end_seconds", entry->end_seconds, "seconds", entry->seconds,
        "exposed_seconds", entry->exposed_seconds, "waiting_seconds", entry->waiting_seconds);
    if (entry->block >= 0) json_object_set_new(object, "block", json_integer(entry->block));
    if (entry->stage >= 0) json_object_set_new(object, "stage", json_integer(entry->stage));
    if (entry->op)
        json_object_update_new(object,
                               json_pack("{ss ss so sf sI sI}", "op", entry->op, "algorithm",
                                         entry->algorithm, "over", podsim_json_text(entry->over),
                                         "bytes", entry->bytes, "groups", (json_int_t)entry->groups,
                                         "group_size", (json_int_t)entry->group_size));
    return object;
}
