/* Pricing a workload as a stored result did. */
#include "sim/timing/record.h"

#include "topology/collective/algorithms/registry.h"

/* The table's own copy of the name, which outlives the file's; or NULL. */
static const char *find_algorithm(const char *name) {
    const podsim_names names = podsim_algorithm_choices();
    int index;
    podsim_error unknown;
    return podsim_names_find(names, "algorithm", name, &index, &unknown)
               ? NULL
               : podsim_names_at(names, (size_t)index);
}

/* Gives the algorithm to the next listed collective of that name, from *node on. */
static bool restore(podsim_step *step, int32_t *node, const podsim_entry *stored) {
    for (; *node < step->vertices.count; ++*node) {
        podsim_step_node *own = &step->vertices.items[*node].node;
        if (own->kind != PODSIM_STEP_COLLECTIVE || !podsim_step_lists(step, *node) ||
            strcmp(podsim_step_node_name(step, *node), stored->name) != 0)
            continue;
        ++*node;
        own->collective.algorithm = find_algorithm(stored->algorithm);
        return own->collective.algorithm != NULL;
    }
    return false;
}

static podsim_status restore_algorithms(podsim_workload *workload, podsim_h5_file *file,
                                        podsim_error *err) {
    podsim_status status = PODSIM_OK;
    podsim_arena arena = {0};
    podsim_entries entries;
    int32_t node = 0;
    PODSIM_CHECK(podsim_entries_read(file, &arena, &entries, err));
    for (const podsim_entry *entry = entries.items; entry < entries.items + entries.count; entry++)
        PODSIM_REQUIRE(
            !entry->op || restore(workload->step, &node, entry), err, PODSIM_EINPUT,
            "%s: the stored collective '%.100s' (%.100s) is not one that these settings give",
            podsim_h5_path(file), entry->name, entry->algorithm);
done:
    free(entries.items);
    podsim_arena_release(arena);
    return status;
}

podsim_status podsim_timeline_restore(const podsim_machine *machine, podsim_workload *workload,
                                      const char *algorithm, podsim_h5_file *file,
                                      podsim_timeline **out, podsim_error *err) {
    if (!file) return podsim_timeline_create(machine, workload, algorithm, out, err);
    PODSIM_TRY(restore_algorithms(workload, file, err));
    PODSIM_TRY(podsim_timeline_create(machine, workload, algorithm, out, err));
    return podsim_findings_read(file, &(*out)->findings, err);
}
