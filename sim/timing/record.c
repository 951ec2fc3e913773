#include "sim/timing/record.h"

#include "sim/timing/format1.h"
#include "sim/timing/limit.h"
#include "sim/timing/microbatches.h"
#include "topology/collective/groups.h"

#define TOTAL(field) offsetof(podsim_step_totals, field)
#define HELD(content) (TOTAL(memory.bytes) + (content) * sizeof(double))

static const struct {
    const char *name;
    size_t offset;
    const char *unit, *description;
} real_totals[] = {
    {"/step/seconds", TOTAL(seconds), "s", "Simulated time of one full step"},
    {"/step/compute_seconds", TOTAL(compute_seconds), "s", "Compute on a core at full speed"},
    {"/step/communication_seconds", TOTAL(communication_seconds), "s",
     "Communication that compute does not hide"},
    {"/step/waiting_seconds", TOTAL(waiting_seconds), "s", "Waiting for the slowest core"},
    {"/step/hidden_seconds", TOTAL(hidden_seconds), "s", "Communication that compute hides"},
    {"/step/utilization", TOTAL(utilization), NULL, "Useful FLOPs over a core's peak in bfloat16"},
    {"/memory/variables", HELD(PODSIM_HOLDS_VARIABLES), "B", "One core's HBM for variables"},
    {"/memory/gradients", HELD(PODSIM_HOLDS_GRADIENTS), "B", "One core's HBM for gradients"},
    {"/memory/optimizer", HELD(PODSIM_HOLDS_OPTIMIZER), "B", "One core's HBM for optimizer slots"},
    {"/memory/activations", HELD(PODSIM_HOLDS_ACTIVATIONS), "B", "One core's HBM for activations"},
    {"/memory/capacity", TOTAL(hbm_bytes), "B", "The HBM that one core has"},
};

/* The parts of the step that make up its exposed communication. */
static void write_transfers(const podsim_timeline *timeline, podsim_h5_writer *writer) {
    const podsim_step_parts parts = podsim_timeline_split(timeline);
    const char *names[PODSIM_MAX_PARTS];
    double seconds[PODSIM_MAX_PARTS];
    int32_t count = 0;
    for (int32_t i = PODSIM_PART_COPIES; i < parts.count; i++) {
        names[count] = parts.items[i].name;
        seconds[count] = parts.items[i].seconds;
        count += parts.items[i].largest != PODSIM_NO_NODE;
    }
    podsim_h5_write_strings(writer, "/step/transfers/name",
                            (podsim_names){names, (size_t)count, sizeof *names},
                            "Each kind of transfer; collectives by what their groups span");
    podsim_h5_write(writer, "/step/transfers/seconds", PODSIM_FLOAT64, PODSIM_H5_SHAPE(count),
                    seconds, "s", "What it adds to the step");
}

static void write_totals(const podsim_timeline *timeline, podsim_h5_writer *writer) {
    const podsim_step_totals *totals = &timeline->totals;
    for (size_t i = 0; i < PODSIM_COUNT_OF(real_totals); i++)
        podsim_h5_write_real(writer, real_totals[i].name,
                             *(const double *)((const char *)totals + real_totals[i].offset),
                             real_totals[i].unit, real_totals[i].description);
    podsim_h5_write_real(writer, "/step/bubble_seconds", totals->bubble_seconds, "s",
                         "Waiting for other pipeline stages to compute");
    podsim_h5_write_int(writer, "/step/slowest_core", totals->slowest_core, NULL,
                        "Id of the core that the others wait for; -1 if none is slow");
    if (totals->is_lower_bound)
        podsim_h5_write_int(writer, "/step/is_lower_bound", 1, NULL,
                            "The step has work whose cost is not known");
    if (*timeline->workload->evidence)
        podsim_h5_write_string(writer, "/step/evidence", timeline->workload->evidence,
                               "How far to trust the step time");
    podsim_h5_write_int(writer, "/step/examples", totals->examples, NULL, "The global batch");
    podsim_h5_write_string(writer, "/step/limit", podsim_timeline_limit(timeline).text,
                           "What limits the step");
}

podsim_status podsim_step_totals_read(podsim_h5_file *file, const podsim_pod *pod,
                                      podsim_step_totals *totals, podsim_error *err) {
    for (size_t i = 0; i < PODSIM_COUNT_OF(real_totals); i++)
        PODSIM_TRY(podsim_h5_read_real(file, real_totals[i].name,
                                       (double *)((char *)totals + real_totals[i].offset), err));
    totals->bubble_seconds = 0;
    PODSIM_TRY(podsim_h5_read_optional(file, "/step/bubble_seconds", &totals->bubble_seconds, err));
    totals->is_lower_bound = podsim_h5_has(file, "/step/is_lower_bound");
    int64_t core = 0;
    PODSIM_TRY(podsim_h5_read_int(file, "/step/slowest_core", &core, err));
    if (core < -1 || core >= pod->core_count)
        return PODSIM_FAIL(err, PODSIM_EIO, "%s: /step/slowest_core is not a core of the pod",
                           podsim_h5_path(file));
    totals->slowest_core = (int32_t)core;
    return podsim_h5_read_int(file, "/step/examples", &totals->examples, err);
}

/* A dataset of /timeline or /collectives, and the field of an entry that it holds. */
typedef struct {
    const char *name;
    size_t offset;
    enum { TEXT, INTEGER, REAL } type;
    int since_version;
    const char *unit, *description;
} column;

#define FIELD(field, type) offsetof(podsim_entry, field), type
/* clang-format off */
#define SHARED_COLUMNS(group)                                                                      \
    {group "/repeat", FIELD(repeat, INTEGER), 1, NULL, "How many times it runs in a step"},        \
    {group "/start", FIELD(start_seconds, REAL), 1, "s", "Of its first run, since the step began"},\
    {group "/duration", FIELD(seconds, REAL), 1, "s", "Of all its runs"},                          \
    {group "/exposed", FIELD(exposed_seconds, REAL), 2, "s", "What it adds to the step"}
/* clang-format on */

static const column timeline_columns[] = {
    {"/timeline/name", FIELD(name, TEXT), 1, NULL, "Each entry of one full step"},
    {"/timeline/kind", FIELD(kind, TEXT), 1, NULL,
     "compute, collective, copy, host transfer, block or pipeline"},
    {"/timeline/waiting", FIELD(waiting_seconds, REAL), 1, "s",
     "Its share of the waiting for slow cores"},
    {"/timeline/end", FIELD(end_seconds, REAL), 2, "s", "Of its last run"},
    {"/timeline/block", FIELD(block, INTEGER), 2, NULL, "The entry that holds it; or -1"},
    {"/timeline/stage", FIELD(stage, INTEGER), 2, NULL,
     "The pipeline stage that runs it; -1 for all cores"},
    SHARED_COLUMNS("/timeline"),
    {0}};

static const column collective_columns[] = {
    {"/collectives/name", FIELD(name, TEXT), 1, NULL,
     "Each collective of one full step, but for those of one core"},
    {"/collectives/op", FIELD(op, TEXT), 1, NULL, "all-reduce, all-gather, ..."},
    {"/collectives/algorithm", FIELD(algorithm, TEXT), 1, NULL, "The algorithm that was chosen"},
    {"/collectives/entry", FIELD(node, INTEGER), 1, NULL,
     "Its place among all nodes of the step, listed or not"},
    {"/collectives/groups", FIELD(groups, INTEGER), 1, NULL, "How many groups run it at once"},
    {"/collectives/group_size", FIELD(group_size, INTEGER), 1, NULL, "The cores in each group"},
    {"/collectives/bytes", FIELD(bytes, REAL), 1, "B",
     "One core's whole buffer on the wire, in one repeat"},
    {"/collectives/over", FIELD(over, TEXT), 2, NULL, "What its groups span"},
    {"/collectives/plan", FIELD(plan, INTEGER), 2, NULL, "Its row in the datasets of /plans"},
    SHARED_COLUMNS("/collectives"),
    {0}};

static void write_columns(const column *own, const podsim_entries *entries,
                          podsim_h5_writer *writer) {
    for (; own->name; own++) {
        const void *first = entries->count ? (const char *)entries->items + own->offset : NULL;
        if (own->type == TEXT)
            podsim_h5_write_strings(
                writer, own->name,
                (podsim_names){first, (size_t)entries->count, sizeof(podsim_entry)},
                own->description);
        else
            podsim_h5_write_column(writer, own->name,
                                   own->type == REAL ? PODSIM_FLOAT64 : PODSIM_INT64,
                                   (podsim_h5_column){first, entries->count, sizeof(podsim_entry)},
                                   own->unit, own->description);
    }
}

static void write_plan(const podsim_timeline *timeline, const podsim_entry *entry,
                       double *link_bytes, int32_t *group_of_core, podsim_h5_writer *writer) {
    const podsim_pod *pod = timeline->machine->pod;
    const podsim_step *step = timeline->workload->step;
    const podsim_groups *groups =
        &step->groups.items[podsim_step_get_node(step, (int32_t)entry->node)->groups].groups;
    memset(link_bytes, 0, (size_t)pod->link_count * sizeof *link_bytes);
    podsim_plan_add_link_bytes(timeline->spans[entry->node].plan, 1, link_bytes);
    for (int32_t core = 0; core < pod->core_count; core++) group_of_core[core] = -1;
    for (int32_t i = 0; i < podsim_groups_core_count(groups); i++)
        group_of_core[groups->cores[i]] = i / groups->size;

    const podsim_range row = {entry->plan, entry->plan + 1};
    podsim_h5_write_rows(writer, "/plans/link_bytes", row, PODSIM_FLOAT64, link_bytes);
    podsim_h5_write_rows(writer, "/plans/group", row, PODSIM_INT32, group_of_core);
}

static void write_plans(const podsim_timeline *timeline, const podsim_entries *collectives,
                        podsim_h5_writer *writer) {
    const podsim_pod *pod = timeline->machine->pod;
    int64_t count = 0;
    for (int64_t i = 0; i < collectives->count; i++)
        count = PODSIM_MAX(count, collectives->items[i].plan + 1);
    podsim_h5_declare(writer, "/plans/link_bytes", PODSIM_FLOAT64,
                      PODSIM_H5_SHAPE(count, pod->link_count), "B",
                      "[plan, link]: what each link carries for each byte of a core's buffer");
    podsim_h5_declare(writer, "/plans/group", PODSIM_INT32, PODSIM_H5_SHAPE(count, pod->core_count),
                      NULL, "[plan, core]: the group that each core is in; or -1");
    podsim_arena arena = {0};
    double *link_bytes = PODSIM_NEW(&arena, double, pod->link_count);
    int32_t *group_of_core = PODSIM_NEW(&arena, int32_t, pod->core_count);
    if (arena.failed) podsim_h5_writer_out_of_memory(writer);
    for (int64_t i = 0, written = 0; link_bytes && group_of_core && i < collectives->count; i++) {
        if (collectives->items[i].plan < written) continue;
        write_plan(timeline, &collectives->items[i], link_bytes, group_of_core, writer);
        written++;
    }
    podsim_arena_release(arena);
}

static void write_entries(const podsim_timeline *timeline, podsim_h5_writer *writer) {
    podsim_entries entries;
    podsim_error err;
    if (podsim_entries_list(timeline, &entries, &err)) podsim_h5_writer_out_of_memory(writer);
    write_columns(timeline_columns, &entries, writer);
    podsim_microbatches_write(timeline, &entries, writer);
    int64_t collectives = 0;
    for (int64_t i = 0; i < entries.count; i++)
        if (entries.items[i].op) entries.items[collectives++] = entries.items[i];
    entries.count = collectives;
    write_columns(collective_columns, &entries, writer);
    write_plans(timeline, &entries, writer);
    free(entries.items);
}

/* Fills that field of the entries of one kind, or of all if `kind` is NULL. */
static podsim_status read_column(podsim_h5_file *file, const column *own, const char *kind,
                                 podsim_arena *arena, podsim_entries *entries, podsim_error *err) {
    podsim_h5_array numbers = {0};
    podsim_h5_strings texts = {0};
    PODSIM_TRY(own->type == TEXT ? podsim_h5_load_strings(file, own->name, arena, &texts, err)
                                 : podsim_h5_load(file, own->name,
                                                  own->type == REAL ? PODSIM_FLOAT64 : PODSIM_INT64,
                                                  1, arena, &numbers, err));
    int64_t count = texts.count + numbers.count, row = 0;
    for (podsim_entry *entry = entries->items; entry < entries->items + entries->count; entry++) {
        if (kind && strcmp(entry->kind, kind) != 0) continue;
        void *field = (char *)entry + own->offset;
        if (row < texts.count) *(const char **)field = texts.items[row];
        if (row < numbers.count) memcpy(field, (int64_t *)numbers.values + row, sizeof(int64_t));
        row++;
    }
    if (row == count) return PODSIM_OK;
    return PODSIM_FAIL(err, PODSIM_EIO, "%s: '%s' has %lld rows, and /timeline calls for %lld",
                       podsim_h5_path(file), own->name, (long long)count, (long long)row);
}

podsim_status podsim_entries_read(podsim_h5_file *file, podsim_arena *arena,
                                  podsim_entries *entries, podsim_error *err) {
    int64_t version;
    podsim_h5_strings names;
    *entries = (podsim_entries){0};
    PODSIM_TRY(podsim_h5_get_int(file, "/", "format_version", &version, err));
    PODSIM_TRY(podsim_h5_load_strings(file, "/timeline/name", arena, &names, err));
    for (int64_t i = 0; i < names.count; i++) PODSIM_APPEND(entries, (podsim_entry){.plan = -1});
    if (entries->failed) return PODSIM_OUT_OF_MEMORY(err);

    const char *collective = podsim_step_kind_name(PODSIM_STEP_COLLECTIVE);
    for (const column *own = timeline_columns; own->name; own++)
        if (own->since_version <= version)
            PODSIM_TRY(read_column(file, own, NULL, arena, entries, err));
    for (const column *own = collective_columns; own->name; own++)
        if (own->since_version <= version)
            PODSIM_TRY(read_column(file, own, collective, arena, entries, err));
    if (version < 2) podsim_entries_complete_format1(entries);
    for (int64_t i = 0; i < entries->count; i++)
        if (entries->items[i].block < -1 || entries->items[i].block >= i ||
            entries->items[i].repeat < 1)
            return PODSIM_FAIL(err, PODSIM_EIO,
                               "%s: entry %lld of /timeline has no valid block or repeat",
                               podsim_h5_path(file), (long long)i);
    return PODSIM_OK;
}

#define COLUMN(field) PODSIM_H5_COLUMN(rows, count, field)

static void write_links(const podsim_timeline *timeline, podsim_h5_writer *writer) {
    const podsim_link *rows = timeline->machine->pod->links;
    int32_t count = timeline->machine->pod->link_count;
    podsim_h5_write_column(writer, "/links/source", PODSIM_INT32, COLUMN(source), NULL,
                           "The chip that each directed link leaves: x + X * (y + Y * z)");
    podsim_h5_write_column(writer, "/links/target", PODSIM_INT32, COLUMN(target), NULL,
                           "The chip that it enters");
    podsim_h5_write(writer, "/links/bytes", PODSIM_FLOAT64, PODSIM_H5_SHAPE(count),
                    timeline->link_bytes, "B", "What it carries in one full step");
}

static void write_notes(const podsim_workload *workload, podsim_h5_writer *writer) {
    size_t count = (size_t)workload->notes.count;
    const char **lines = calloc(2 * count + 1, sizeof *lines);
    if (!lines) podsim_h5_writer_out_of_memory(writer);
    for (size_t i = 0; lines && i < count; i++) {
        lines[i] = workload->notes.items[i].label;
        lines[count + i] = workload->notes.items[i].text;
    }
    if (lines && count) {
        podsim_h5_write_strings(writer, "/notes/label", (podsim_names){lines, count, sizeof *lines},
                                "What each note is about");
        podsim_h5_write_strings(writer, "/notes/text",
                                (podsim_names){lines + count, count, sizeof *lines},
                                "The lines of the summary that describe the job");
    }
    free(lines);
}

void podsim_timeline_write(const podsim_timeline *timeline, podsim_h5_writer *writer) {
    write_totals(timeline, writer);
    write_transfers(timeline, writer);
    write_notes(timeline->workload, writer);
    podsim_findings_write(&timeline->findings, writer);
    write_entries(timeline, writer);
    write_links(timeline, writer);
}
