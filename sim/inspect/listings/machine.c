/* Listings of the pod's cores and links. */
#include "sim/inspect/listing.h"
#include "topology/route.h"
#include "topology/spelling.h"

/* Empty if the two lie in different slices. */
static void add_hops(const podsim_pod *pod, podsim_router *router, int32_t core, int32_t next,
                     podsim_table *table) {
    if (podsim_pod_core_slice(pod, core) != podsim_pod_core_slice(pod, next))
        podsim_table_copy(table, "");
    else
        podsim_table_integer(table, podsim_router_hops(router, podsim_pod_chip_of(pod, core),
                                                       podsim_pod_chip_of(pod, next)));
}

static void add_core(const podsim_view *view, podsim_router *router, int32_t replica,
                     int32_t logical_core, podsim_table *table) {
    const podsim_pod *pod = view->machine->pod;
    const podsim_assignment *assignment = view->machine->assignment;
    int32_t next_replica = (replica + 1) % assignment->replica_count;
    int32_t core = podsim_assignment_core(assignment, replica, logical_core);
    int32_t next = podsim_assignment_core(assignment, next_replica, logical_core);
    podsim_table_integer(table, replica);
    podsim_table_integer(table, logical_core);
    podsim_table_copy(table, podsim_spell_core(pod, core).text);
    podsim_table_integer(table, replica / view->group_sizes.items[0]);
    podsim_table_integer(table, pod->cores[core].task);
    podsim_table_integer(table, pod->cores[core].ordinal);
    podsim_table_value(table, pod->cores[core].speed);
    add_hops(pod, router, core, next, table);
    for (int64_t i = 1; i < view->group_sizes.count; i++)
        podsim_table_integer(table, replica / view->group_sizes.items[i]);
    podsim_table_end_row(table);
}

/* Layers with a group size of their own add a column for each such size. */
static void add_core_headings(const podsim_view *view, podsim_table *table) {
    PODSIM_HEADINGS(table, {"replica", "replica"}, {"logical core", "logical_core"},
                    {"core", "core"}, {"group", "group"}, {"host task", "host_task"},
                    {"ordinal", "tpu_ordinal"}, {"speed", "speed"},
                    {"hops to the next replica", "hops_to_next"});
    for (int64_t i = 1; i < view->group_sizes.count; i++)
        podsim_table_text(table, table->style == PODSIM_TABLE_CSV ? "group_of_%d" : "group of %d",
                          view->group_sizes.items[i]);
    podsim_table_end_row(table);
}

podsim_status podsim_list_cores(podsim_view *view, podsim_focus focus, podsim_table *table,
                                podsim_error *err) {
    const podsim_assignment *assignment = view->machine->assignment;
    podsim_router *router;
    PODSIM_TRY(podsim_router_create(view->machine->pod, &router, err));
    add_core_headings(view, table);
    podsim_range replicas = podsim_focus_range(focus.replica, assignment->replica_count);
    for (int64_t replica = replicas.begin; replica < replicas.end; replica++)
        for (int32_t logical = 0; logical < assignment->cores_per_replica; logical++)
            add_core(view, router, (int32_t)replica, logical, table);
    podsim_router_destroy(router);
    return PODSIM_OK;
}

static void add_link(const podsim_view *view, int32_t id, double bytes, podsim_table *table) {
    const podsim_machine *machine = view->machine;
    const podsim_link *link = &machine->pod->links[id];
    double busy_seconds = podsim_pod_busy_seconds(machine->pod, id, bytes);
    podsim_table_copy(table, podsim_pod_resource_name(machine->pod, id).text);
    podsim_table_copy(table, podsim_spell_chip(machine->pod, link->target).text);
    podsim_table_value(table, link->speed);
    podsim_table_quantity(table, bytes, PODSIM_UNIT_BYTES);
    podsim_table_quantity(table, busy_seconds, PODSIM_UNIT_SECONDS);
    podsim_table_end_row(table);
}

/* A replica's links are those that leave its chips. */
podsim_status podsim_list_links(podsim_view *view, podsim_focus focus, podsim_table *table,
                                podsim_error *err) {
    const podsim_pod *pod = view->machine->pod;
    const podsim_assignment *assignment = view->machine->assignment;
    const double *bytes;
    PODSIM_TRY(podsim_view_load_column(view, "/links/bytes", pod->link_count, &bytes, err));
    bool *in_focus = PODSIM_NEW(&view->result.arena, bool, pod->chip_count);
    if (!in_focus) return PODSIM_OUT_OF_MEMORY(err);
    for (int32_t i = 0; i < assignment->cores_per_replica && focus.replica != PODSIM_ALL; i++) {
        int32_t core = podsim_assignment_core(assignment, (int32_t)focus.replica, i);
        in_focus[podsim_pod_chip_of(pod, core)] = true;
    }
    PODSIM_HEADING_ROW(table, {"link", "link"}, {"to chip", "target"}, {"speed", "speed"},
                       {"carries", "bytes"}, {"busy for", "busy_seconds"});
    for (int32_t id = 0; id < pod->link_count; id++)
        if (focus.replica == PODSIM_ALL || in_focus[pod->links[id].source])
            add_link(view, id, bytes[id], table);
    return PODSIM_OK;
}
