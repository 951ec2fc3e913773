#include "sim/entries/emit.h"

#include "sim/entries/figures.h"
#include "sim/entries/order.h"
#include "sim/text/affix.h"

typedef struct {
    char text[256];
} entry_text;

/* A list of entries, and its key in the configuration. */
typedef struct {
    const podsim_entry_config *items;
    int32_t count;
    entry_text key;
} list;

static podsim_status add_list(const podsim_entry_place *place, const list *entries, int32_t after,
                              podsim_error *err);

static podsim_status count_stages(const podsim_entry_place *place, int32_t *count,
                                  podsim_error *err) {
    const podsim_mesh *mesh = place->machine->mesh;
    if (podsim_mesh_find_axis(mesh, PODSIM_STAGE_AXIS) == PODSIM_NO_AXIS)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "pipeline stages need a mesh with the axis 'stage', as in mesh.axes: "
                           "{stage: 4, data: -1}");
    *count = podsim_mesh_axis_size(mesh, PODSIM_STAGE_AXIS);
    return podsim_workload_add_stages(place->workload, mesh, err);
}

/* Every stage runs the entries, when the stage before it has. */
static podsim_status add_stages(podsim_entry_place place, const podsim_entry_config *pipeline,
                                const list *entries, podsim_error *err) {
    podsim_step *step = place.workload->step;
    int32_t count, after = PODSIM_NO_NODE;
    if (place.stage != PODSIM_UNSET)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "a pipeline runs on all stages, so it cannot lie within one");
    PODSIM_TRY(count_stages(&place, &count, err));
    place.microbatches = pipeline->repeat;
    place.batch = podsim_ceil_div(place.batch, pipeline->repeat);
    for (int32_t turn = 0; turn < count; turn++) {
        place.stage = pipeline->reverse ? count - 1 - turn : turn;
        place.next_stage =
            turn + 1 == count ? place.stage : place.stage + (pipeline->reverse ? -1 : 1);
        PODSIM_TRY(add_list(&place, entries, after, err));
        after = podsim_step_depend_on_all(step, podsim_step_add_join(step));
    }
    return PODSIM_OK;
}

static podsim_status add_block(const podsim_entry_place *place, const podsim_entry_config *entry,
                               const char *key, const char *name, int32_t *id, podsim_error *err) {
    bool is_pipeline = entry->type == PODSIM_ENTRY_PIPELINE;
    list entries = {.items = entry->entries.items, .count = entry->entries.count};
    snprintf(entries.key.text, sizeof entries.key.text, "%.240s.entries", key);
    *id = podsim_step_open_block(place->workload->step, entry->repeat, is_pipeline, name);
    PODSIM_TRY(is_pipeline ? add_stages(*place, entry, &entries, err)
                           : add_list(place, &entries, PODSIM_NO_NODE, err));
    podsim_step_close_block(place->workload->step);
    return PODSIM_OK;
}

/* Narrows the place to the entry's own stage. *runs is false if that lies outside it. */
static podsim_status pin(podsim_entry_place *place, const podsim_entry_config *entry, bool *runs,
                         podsim_error *err) {
    *runs = !podsim_entry_passes_on(entry) || place->next_stage == PODSIM_UNSET ||
            place->next_stage != place->stage;
    if (entry->stage == PODSIM_UNSET) return PODSIM_OK;
    int32_t count;
    PODSIM_TRY(count_stages(place, &count, err));
    int32_t stage = entry->stage == PODSIM_LAST_STAGE ? count - 1 : entry->stage;
    if (stage >= count)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "there is no stage %d; the mesh has 0 to %d, or last", stage, count - 1);
    if (place->is_pinned && place->stage != stage)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "this is for stage %d, but its block runs on stage %d", stage,
                           place->stage);
    *runs &= place->stage == PODSIM_UNSET || place->stage == stage;
    place->stage = stage;
    place->is_pinned = true;
    return PODSIM_OK;
}

static entry_text key_of(const list *entries, int32_t index) {
    entry_text key;
    snprintf(key.text, sizeof key.text, "%.240s.%d", entries->key.text, index);
    return key;
}

/* The innermost entry keeps the blame. */
static podsim_status blame(const list *entries, int32_t index, podsim_error *err) {
    if (podsim_starts_with(err->setting, "workload.")) return err->status;
    snprintf(err->setting, sizeof err->setting, "%.63s", key_of(entries, index).text);
    return err->status;
}

/* *id comes as the node that the entry waits for, and stays so if the entry does not run here. */
static podsim_status add_entry(podsim_entry_place place, const list *entries, int32_t index,
                               int32_t *id, podsim_error *err) {
    const podsim_entry_config *entry = &entries->items[index];
    bool runs;
    PODSIM_TRY(pin(&place, entry, &runs, err));
    if (!runs) return PODSIM_OK;

    entry_text name;
    int used = entry->name ? snprintf(name.text, sizeof name.text, "%.200s", entry->name)
                           : snprintf(name.text, sizeof name.text, "%s %d",
                                      podsim_entry_type_name(entry->type), index);
    if (place.stage != PODSIM_UNSET)
        snprintf(name.text + used, sizeof name.text - (size_t)used, " (stage %d)", place.stage);
    int32_t after = *id;
    PODSIM_TRY(podsim_entry_is_block(entry->type)
                   ? add_block(&place, entry, key_of(entries, index).text, name.text, id, err)
                   : podsim_entry_add(&place, entry, name.text, id, err));
    podsim_step_depend(place.workload->step, *id, after);
    const podsim_error *mistake = &place.workload->step->mistake;
    if (mistake->status) *err = *mistake;
    return mistake->status;
}

/* One node that ends when all of an event's causes have. `nodes` has one for each earlier event. */
static int32_t join_causes(podsim_step *step, const podsim_entry_order *order, int32_t event,
                           const int32_t *nodes, int32_t after) {
    int64_t first = order->first_cause[event], end = order->first_cause[event + 1];
    if (end - first <= 1) return first == end ? after : nodes[order->causes.items[first]];
    int32_t join = podsim_step_add_join(step);
    for (int64_t i = first; i < end; i++)
        podsim_step_depend(step, join, nodes[order->causes.items[i]]);
    return join;
}

static podsim_status add_list(const podsim_entry_place *place, const list *entries, int32_t after,
                              podsim_error *err) {
    podsim_status status = PODSIM_OK;
    if (entries->count == 0) return PODSIM_FAIL(err, PODSIM_EINPUT, "give at least one entry");
    podsim_entry_order order;
    int32_t index = 0;
    PODSIM_CHECK(podsim_entry_order_find(&order, entries->items, entries->count, &index, err));
    int32_t *nodes = PODSIM_NEW(&order.arena, int32_t, 2 * (int64_t)entries->count);
    PODSIM_CHECK(nodes ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err));
    for (int32_t i = 0; i < 2 * entries->count; i++) {
        int32_t event = order.events[i];
        index = event / 2;
        nodes[event] = join_causes(place->workload->step, &order, event, nodes, after);
        if (event == podsim_entry_end(index))
            PODSIM_CHECK(add_entry(*place, entries, index, &nodes[event], err));
    }
done:
    podsim_entry_order_release(&order);
    return status ? blame(entries, index, err) : PODSIM_OK;
}

podsim_status podsim_entries_emit(const podsim_config *config, const podsim_machine *machine,
                                  podsim_workload *out, podsim_error *err) {
    const podsim_workload_config *written = &config->workload;
    int64_t replicas = machine->assignment->replica_count;
    PODSIM_TRY(podsim_workload_init(out, machine->assignment, err));
    if (written->entries.count == 0)
        return PODSIM_REFUSE(err, "workload", "give at least one entry in workload.entries");
    if (config->mesh.axes && config->data.per_replica_batch != PODSIM_UNSET)
        return PODSIM_REFUSE(err, "data.per_replica_batch",
                             "entries do not say which axes of a mesh divide the batch; give "
                             "data.global_batch instead");
    out->examples = config->data.global_batch;
    if (out->examples == PODSIM_UNSET)
        out->examples = PODSIM_MAX(config->data.per_replica_batch, 1) * replicas;

    const podsim_entry_place place = {.config = config,
                                      .machine = machine,
                                      .workload = out,
                                      .batch = podsim_ceil_div(out->examples, replicas),
                                      .stage = PODSIM_UNSET,
                                      .next_stage = PODSIM_UNSET};
    for (int32_t i = 0; i < written->memory.count; i++)
        if (podsim_entry_hold(&place, &written->memory.items[i], err))
            return blame(&(list){.key = {"workload.memory"}}, i, err);
    const list entries = {written->entries.items, written->entries.count, {"workload.entries"}};
    PODSIM_TRY(add_list(&place, &entries, PODSIM_NO_NODE, err));
    podsim_workload_note_passes(out, &machine->pod->spec.chip);
    return PODSIM_OK;
}
