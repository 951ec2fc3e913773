/* The pod of a page: `machine`, and the links and groups of each plan in `plans`. An array of links
 * has PODSIM_PORTS values for each chip. */
#include "sim/report/content.h"

typedef struct {
    podsim_page_content *content;
    const podsim_pod *pod;
    int64_t port_count;
    /* Scratch, each with room for a value for each port and for each core. */
    float *reals;
    int32_t *integers;
    double *link_bytes;
} packer;

static int64_t port_of(const podsim_link *link) {
    return (int64_t)link->source * PODSIM_PORTS + link->port;
}

static json_t *pack_link_bytes(const packer *p) {
    memset(p->reals, 0, (size_t)p->port_count * sizeof *p->reals);
    for (int32_t id = 0; id < p->pod->link_count; id++)
        p->reals[port_of(&p->pod->links[id])] = (float)p->link_bytes[id];
    return podsim_page_pack(p->content, p->reals, p->port_count);
}

/* Each value less the one before, which is nearly always the same and so packs well. */
static json_t *pack_differences(const packer *p, int64_t count) {
    for (int64_t i = count - 1; i > 0; i--) p->integers[i] -= p->integers[i - 1];
    return podsim_page_pack(p->content, p->integers, count);
}

static void add_wiring(const packer *p, json_t *machine) {
    const podsim_pod *pod = p->pod;
    for (const podsim_link *link = pod->links; link < pod->links + pod->link_count; link++) {
        p->integers[port_of(link)] = link->target - link->source;
        p->reals[port_of(link)] = (float)link->speed;
    }
    json_object_set_new(machine, "link_steps",
                        podsim_page_pack(p->content, p->integers, p->port_count));
    json_object_set_new(machine, "link_speeds",
                        podsim_page_pack(p->content, p->reals, p->port_count));
    for (int32_t id = 0; id < pod->core_count; id++) {
        p->integers[id] = pod->cores[id].task;
        p->reals[id] = (float)pod->cores[id].speed;
    }
    json_object_set_new(machine, "tasks", pack_differences(p, pod->core_count));
    json_object_set_new(machine, "core_speeds",
                        podsim_page_pack(p->content, p->reals, pod->core_count));
}

static void add_mesh(const packer *p, json_t *machine) {
    int32_t rank, count;
    const podsim_machine *stored = p->content->view->machine;
    const podsim_mesh_axis *axes = podsim_mesh_axes(stored->mesh, &rank);
    const int32_t *cores = podsim_mesh_cores(stored->mesh, &count);
    json_t *list = json_array();
    for (int32_t i = 0; i < rank; i++)
        json_array_append_new(list,
                              json_pack("[oi]", podsim_json_text(axes[i].name), axes[i].size));
    json_object_set_new(machine, "axes", list);
    json_object_set_new(machine, "has_named_mesh",
                        json_boolean(podsim_machine_has_named_mesh(stored)));
    memcpy(p->integers, cores, (size_t)count * sizeof *cores);
    json_object_set_new(machine, "cores", pack_differences(p, count));
}

static podsim_status add_plans(const packer *p, podsim_error *err) {
    podsim_h5_file *file = p->content->view->result.file;
    json_t *plans = json_array();
    json_object_set_new(p->content->object, "plans", plans);
    if (!podsim_h5_has(file, "/plans")) return PODSIM_OK;
    podsim_h5_info loads, groups;
    PODSIM_TRY(podsim_h5_describe(file, "/plans/link_bytes", &loads, err));
    PODSIM_TRY(podsim_h5_describe(file, "/plans/group", &groups, err));
    if (podsim_h5_shape_row_count(&loads.shape) != p->pod->link_count ||
        podsim_h5_shape_row_count(&groups.shape) != p->pod->core_count)
        return PODSIM_FAIL(err, PODSIM_EIO, "%s: /plans is not of this pod", podsim_h5_path(file));
    for (int64_t row = 0; row < podsim_h5_shape_rows(&loads.shape); row++) {
        const podsim_range rows = {row, row + 1};
        PODSIM_TRY(podsim_h5_read_rows(file, "/plans/link_bytes", rows, PODSIM_FLOAT64,
                                       p->link_bytes, err));
        PODSIM_TRY(podsim_h5_read_rows(file, "/plans/group", rows, PODSIM_INT32, p->integers, err));
        json_t *group = pack_differences(p, p->pod->core_count);
        if (json_is_null(group)) break;
        json_array_append_new(plans,
                              json_pack("{so so}", "groups", group, "loads", pack_link_bytes(p)));
    }
    return PODSIM_OK;
}

static podsim_status add_pod(const packer *p, podsim_error *err) {
    podsim_view *view = p->content->view;
    const podsim_chip *chip = &p->pod->spec.chip;
    json_t *machine = json_pack(
        "{so so}", "name", podsim_json_text(podsim_machine_slice_name(view->machine).text),
        "link_bytes_per_second", podsim_json_number(podsim_chip_link_bytes_per_s(chip)));
    if (json_object_set_new(p->content->object, "machine", machine))
        return PODSIM_OUT_OF_MEMORY(err);
    add_wiring(p, machine);
    add_mesh(p, machine);
    PODSIM_TRY(podsim_h5_read(view->result.file, "/links/bytes", PODSIM_FLOAT64,
                              PODSIM_H5_SHAPE(p->pod->link_count), p->link_bytes, err));
    json_object_set_new(machine, "loads", pack_link_bytes(p));
    return add_plans(p, err);
}

podsim_status podsim_page_add_pod(podsim_page_content *content, podsim_error *err) {
    const podsim_pod *pod = content->view->machine->pod;
    podsim_arena arena = {0};
    packer p = {
        .content = content, .pod = pod, .port_count = (int64_t)pod->chip_count * PODSIM_PORTS};
    int64_t room = PODSIM_MAX(p.port_count, pod->core_count);
    p.reals = PODSIM_NEW(&arena, float, room);
    p.integers = PODSIM_NEW(&arena, int32_t, room);
    p.link_bytes = PODSIM_NEW(&arena, double, pod->link_count);
    podsim_status status =
        p.reals && p.integers && p.link_bytes ? add_pod(&p, err) : PODSIM_OUT_OF_MEMORY(err);
    podsim_arena_release(arena);
    return status;
}
