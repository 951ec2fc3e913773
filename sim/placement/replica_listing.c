#include "sim/placement/replica_listing.h"

#include "sim/machine/facts.h"
#include "sim/placement/mesh_listing.h"
#include "sim/text/json.h"
#include "topology/spelling.h"

podsim_status podsim_replicas_measure(const podsim_machine *machine, const podsim_config *config,
                                      podsim_arena *arena, podsim_replica_listing *out,
                                      podsim_error *err) {
    const podsim_assignment *assignment = machine->assignment;
    *out = (podsim_replica_listing){.machine = machine, .group_size = config->model.group_size};
    PODSIM_TRY(podsim_group_size_check(out->group_size, assignment->replica_count, err));
    PODSIM_TRY(podsim_assignment_measure(assignment, out->group_size, &out->packing, err));
    if (!podsim_machine_has_named_mesh(machine))
        PODSIM_TRY(podsim_machine_advise(machine, config, &out->advice, err));
    if (!podsim_core_table_fill(assignment, arena, &out->cores)) return PODSIM_OUT_OF_MEMORY(err);
    return PODSIM_OK;
}

/* Nested lists of these extents. */
static json_t *nest(const int32_t *values, const int32_t *extents, int depth) {
    if (depth == 1) return podsim_json_integers(values, extents[0]);
    ptrdiff_t step = 1;
    for (int level = 1; level < depth; level++) step *= extents[level];
    json_t *list = json_array();
    for (int32_t i = 0; list && i < extents[0]; i++)
        if (json_array_append_new(list, nest(values + i * step, extents + 1, depth - 1))) {
            json_decref(list);
            list = NULL;
        }
    return list;
}

/* For each task, the replicas that have a core on it. */
static json_t *task_replicas_json(const podsim_replica_listing *placed) {
    const podsim_assignment *assignment = placed->machine->assignment;
    json_t *tasks = json_array();
    int failed = 0;
    for (int32_t task = 0; task < placed->machine->pod->task_count; task++)
        failed |= json_array_append_new(tasks, json_array());
    for (int32_t i = 0; i < assignment->replica_count * assignment->cores_per_replica; i++) {
        int32_t replica = i / assignment->cores_per_replica;
        json_t *list = json_array_get(tasks, (size_t)placed->cores.tasks[i]);
        json_t *last = json_array_get(list, json_array_size(list) - 1);
        if (!last || json_integer_value(last) != replica)
            failed |= json_array_append_new(list, json_integer(replica));
    }
    if (failed) json_decref(tasks);
    return failed ? NULL : tasks;
}

podsim_status podsim_replicas_print_json(const podsim_replica_listing *placed, FILE *out,
                                         podsim_error *err) {
    const podsim_assignment *assignment = placed->machine->assignment;
    const podsim_packing *packing = &placed->packing;
    const int32_t extents[] = {assignment->replica_count, assignment->cores_per_replica,
                               placed->cores.coordinate_count};
    json_t *advice = json_array();
    for (int32_t i = 0; i < placed->advice.count; i++)
        json_array_append_new(advice, json_string(placed->advice.sentences[i]));
    /* clang-format off */
    json_t *document = json_pack(
        "{s:o, s:s, s:i, s:i, s:{s:i, s:f}, s:i, s:i, s:i, s:o, s:o, s:o, s:o, s:o}",
        "pod", podsim_machine_pod_json(placed->machine),
        "packer", assignment->packer,
        "replicas", assignment->replica_count,
        "cores_per_replica", assignment->cores_per_replica,
        "ring_hops", "max", packing->ring_hops_max, "mean", packing->ring_hops_mean,
        "replica_diameter", packing->replica_diameter,
        "group_diameter", packing->group_diameter,
        "unused_cores", packing->unused_cores,
        "advice", advice,
        "core_assignment", nest(placed->cores.coordinates, extents, 3),
        "host_task", nest(placed->cores.tasks, extents, 2),
        "tpu_ordinal", nest(placed->cores.ordinals, extents, 2),
        "task_replicas", task_replicas_json(placed));
    /* clang-format on */
    if (document && podsim_machine_has_named_mesh(placed->machine) &&
        podsim_mesh_add_json(placed->machine, document, err)) {
        json_decref(document);
        return err->status;
    }
    return podsim_json_print(document, out, err);
}

podsim_status podsim_replicas_print_summary(const podsim_replica_listing *placed, FILE *out,
                                            podsim_error *err) {
    const podsim_packing *packing = &placed->packing;
    const podsim_assignment *assignment = placed->machine->assignment;
    int32_t group = placed->group_size ? placed->group_size : assignment->replica_count;
    podsim_table facts = {0};
    podsim_machine_add_facts(placed->machine, &facts);
    podsim_table_fact(&facts, "ring hops", "max %d, mean %.2f", packing->ring_hops_max,
                      packing->ring_hops_mean);
    if (packing->replica_diameter)
        podsim_table_fact(&facts, "replica diameter", "%d hop%s", packing->replica_diameter,
                          podsim_plural(packing->replica_diameter));
    podsim_table_fact(&facts, "group diameter", "%d hop%s across %s replica%s",
                      packing->group_diameter, podsim_plural(packing->group_diameter),
                      podsim_format_count(group).text, podsim_plural(group));
    podsim_table_fact(&facts, "unused cores", "%s",
                      podsim_format_count(packing->unused_cores).text);
    for (int32_t i = 0; i < placed->advice.count; i++)
        podsim_table_fact(&facts, i ? "" : "advice", "%s", placed->advice.sentences[i]);
    return podsim_table_print(&facts, out, err);
}

podsim_status podsim_replicas_print_cores(const podsim_replica_listing *placed,
                                          podsim_table_style style, FILE *out, podsim_error *err) {
    const podsim_assignment *assignment = placed->machine->assignment;
    int32_t width = assignment->cores_per_replica, rank = placed->cores.coordinate_count;
    podsim_table table = {.style = style};
    PODSIM_HEADINGS(&table, {"replica", "replica"}, {"logical core", "logical_core"});
    for (int32_t axis = 0; axis < rank; axis++) {
        const char *name = axis == PODSIM_COORDINATES
                               ? "slice"
                               : podsim_axis_names[axis == rank - 1 ? PODSIM_CORE_AXIS : axis];
        podsim_table_heading(&table, name, name);
    }
    PODSIM_HEADING_ROW(&table, {"host task", "host_task"}, {"ordinal", "tpu_ordinal"});
    for (int32_t i = 0; i < assignment->replica_count * width; i++) {
        podsim_table_integer(&table, i / width);
        podsim_table_integer(&table, i % width);
        for (int32_t axis = 0; axis < rank; axis++)
            podsim_table_integer(&table, placed->cores.coordinates[i * rank + axis]);
        podsim_table_integer(&table, placed->cores.tasks[i]);
        podsim_table_integer(&table, placed->cores.ordinals[i]);
        podsim_table_end_row(&table);
    }
    return podsim_table_print(&table, out, err);
}
