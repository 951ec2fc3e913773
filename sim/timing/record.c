#include "sim/timing/record.h"

#include "sim/timing/limit.h"

#define TOTAL(field) offsetof(podsim_step_totals, field)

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
    {"/memory/variables", TOTAL(memory.variables), "B", "One core's HBM for variables"},
    {"/memory/gradients", TOTAL(memory.gradients), "B", "One core's HBM for gradients"},
    {"/memory/optimizer", TOTAL(memory.optimizer), "B", "One core's HBM for optimizer slots"},
    {"/memory/activations", TOTAL(memory.activations), "B", "One core's HBM for activations"},
    {"/memory/capacity", TOTAL(hbm_bytes), "B", "The HBM that one core has"},
};

static void write_totals(const podsim_timeline *timeline, podsim_h5_writer *writer) {
    const podsim_step_totals *totals = &timeline->totals;
    for (size_t i = 0; i < PODSIM_COUNT_OF(real_totals); i++)
        podsim_h5_write_real(writer, real_totals[i].name,
                             *(const double *)((const char *)totals + real_totals[i].offset),
                             real_totals[i].unit, real_totals[i].description);
    podsim_h5_write_int(writer, "/step/slowest_core", totals->slowest_core, NULL,
                        "Id of the core that the others wait for; -1 if none is slow");
    podsim_h5_write_int(writer, "/step/examples", totals->examples, NULL, "The global batch");
    podsim_h5_write_string(writer, "/step/limit", podsim_timeline_limit(timeline).text,
                           "What limits the step");
}

podsim_status podsim_step_totals_read(podsim_h5_file *file, const podsim_pod *pod,
                                      podsim_step_totals *totals, podsim_error *err) {
    for (size_t i = 0; i < PODSIM_COUNT_OF(real_totals); i++)
        PODSIM_TRY(podsim_h5_read_real(file, real_totals[i].name,
                                       (double *)((char *)totals + real_totals[i].offset), err));
    int64_t core = 0;
    PODSIM_TRY(podsim_h5_read_int(file, "/step/slowest_core", &core, err));
    if (core < -1 || core >= pod->core_count)
        return PODSIM_FAIL(err, PODSIM_EIO, "%s: /step/slowest_core is not a core of the pod",
                           podsim_h5_path(file));
    totals->slowest_core = (int32_t)core;
    return podsim_h5_read_int(file, "/step/examples", &totals->examples, err);
}

/* A span as the file lists it. The last five fields are those of a collective. */
typedef struct {
    const char *name, *kind;
    int64_t entry, repeat;
    double start, duration, waiting;
    const char *op, *algorithm;
    int32_t groups, group_size;
    double bytes;
} listing;

static listing list_span(const podsim_timeline *timeline, int64_t entry) {
    const podsim_span *span = &timeline->spans[entry];
    listing row = {.name = span->work.name,
                   .kind = podsim_work_kind_name(span->work.kind),
                   .entry = entry,
                   .repeat = span->work.repeat,
                   .start = span->start_seconds,
                   .duration = span->seconds,
                   .waiting = span->waiting_seconds};
    if (!span->plan) return row;
    row.op = podsim_collective_op_name(span->plan->op);
    row.algorithm = span->plan->algorithm;
    row.groups = span->plan->groups.count;
    row.group_size = span->plan->groups.size;
    row.bytes = span->work.collective.bytes;
    return row;
}

#define TEXTS(field) ((podsim_names){&rows->field, (size_t)count, sizeof *rows})
#define COLUMN(field) PODSIM_H5_COLUMN(rows, count, field)

static void write_times(const char *group, const listing *rows, int64_t count,
                        podsim_h5_writer *writer) {
    char name[32];
    snprintf(name, sizeof name, "%s/repeat", group);
    podsim_h5_write_column(writer, name, PODSIM_INT64, COLUMN(repeat), NULL,
                           "How many times it runs, back to back");
    snprintf(name, sizeof name, "%s/start", group);
    podsim_h5_write_column(writer, name, PODSIM_FLOAT64, COLUMN(start), "s",
                           "Since the step began");
    snprintf(name, sizeof name, "%s/duration", group);
    podsim_h5_write_column(writer, name, PODSIM_FLOAT64, COLUMN(duration), "s",
                           "Of all its repeats");
}

static void write_entries(const listing *rows, int64_t count, podsim_h5_writer *writer) {
    podsim_h5_write_strings(writer, "/timeline/name", TEXTS(name), "Each entry of one full step");
    podsim_h5_write_strings(writer, "/timeline/kind", TEXTS(kind), "compute, collective or copy");
    write_times("/timeline", rows, count, writer);
    podsim_h5_write_column(writer, "/timeline/waiting", PODSIM_FLOAT64, COLUMN(waiting), "s",
                           "The part of the duration that a slow core adds");
}

static void write_collectives(const listing *rows, int64_t count, podsim_h5_writer *writer) {
    podsim_h5_write_strings(writer, "/collectives/name", TEXTS(name),
                            "Each collective of one full step, but for those of one core");
    podsim_h5_write_strings(writer, "/collectives/op", TEXTS(op), "all-reduce, all-gather, ...");
    podsim_h5_write_strings(writer, "/collectives/algorithm", TEXTS(algorithm),
                            "The algorithm that was chosen");
    podsim_h5_write_column(writer, "/collectives/entry", PODSIM_INT64, COLUMN(entry), NULL,
                           "Its place among all entries of the step, listed or not");
    podsim_h5_write_column(writer, "/collectives/groups", PODSIM_INT32, COLUMN(groups), NULL,
                           "How many groups run it at once");
    podsim_h5_write_column(writer, "/collectives/group_size", PODSIM_INT32, COLUMN(group_size),
                           NULL, "The cores in each group");
    podsim_h5_write_column(writer, "/collectives/bytes", PODSIM_FLOAT64, COLUMN(bytes), "B",
                           "One core's whole buffer on the wire, in one repeat");
    write_times("/collectives", rows, count, writer);
}

static void write_spans(const podsim_timeline *timeline, podsim_h5_writer *writer) {
    listing *rows = calloc((size_t)timeline->span_count + 1, sizeof *rows);
    if (!rows) {
        podsim_h5_writer_out_of_memory(writer);
        return;
    }
    int64_t count = 0, collectives = 0;
    for (int64_t i = 0; i < timeline->span_count; i++)
        if (!podsim_span_is_trivial(&timeline->spans[i])) rows[count++] = list_span(timeline, i);
    write_entries(rows, count, writer);
    for (int64_t i = 0; i < count; i++)
        if (rows[i].op) rows[collectives++] = rows[i];
    write_collectives(rows, collectives, writer);
    free(rows);
}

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

void podsim_timeline_write(const podsim_timeline *timeline, podsim_h5_writer *writer) {
    write_totals(timeline, writer);
    write_spans(timeline, writer);
    write_links(timeline, writer);
}

/* The table's own copy of the name, which outlives the file's; or NULL. */
static const char *find_algorithm(const char *name) {
    size_t i = 0;
    while (podsim_algorithm_name(i) && strcmp(podsim_algorithm_name(i), name) != 0) i++;
    return podsim_algorithm_name(i);
}

static bool restore(podsim_workload *workload, int64_t entry, const char *name,
                    const char *algorithm) {
    if (entry < 0 || entry >= workload->entries.count) return false;
    podsim_work *work = &workload->entries.items[entry];
    if (work->kind != PODSIM_WORK_COLLECTIVE || strcmp(work->name, name) != 0) return false;
    work->collective.algorithm = find_algorithm(algorithm);
    return work->collective.algorithm != NULL;
}

podsim_status podsim_workload_restore_algorithms(podsim_workload *workload, podsim_h5_file *file,
                                                 podsim_error *err) {
    podsim_status status = PODSIM_OK;
    podsim_arena arena = {0};
    podsim_h5_strings names, algorithms;
    podsim_h5_array entries;
    PODSIM_CHECK(podsim_h5_load_strings(file, "/collectives/name", &arena, &names, err));
    PODSIM_CHECK(podsim_h5_load_strings(file, "/collectives/algorithm", &arena, &algorithms, err));
    PODSIM_CHECK(
        podsim_h5_load(file, "/collectives/entry", PODSIM_INT64, 1, &arena, &entries, err));
    PODSIM_REQUIRE(algorithms.count == names.count && entries.count == names.count, err, PODSIM_EIO,
                   "%s: the datasets of /collectives differ in length", podsim_h5_path(file));
    for (int64_t i = 0; i < names.count; i++)
        PODSIM_REQUIRE(
            restore(workload, ((int64_t *)entries.values)[i], names.items[i], algorithms.items[i]),
            err, PODSIM_EINPUT,
            "%s: the stored collective '%.100s' (%.100s) is not one that these settings give",
            podsim_h5_path(file), names.items[i], algorithms.items[i]);
done:
    podsim_arena_release(arena);
    return status;
}
