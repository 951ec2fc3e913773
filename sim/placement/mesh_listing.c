#include "sim/placement/mesh_listing.h"

#include "sim/machine/facts.h"
#include "sim/text/json.h"
#include "topology/device_mesh/mesh.h"
#include "topology/spelling.h"

static podsim_status print_hops(const podsim_mesh *mesh, FILE *out, podsim_error *err) {
    podsim_axis_hops hops[PODSIM_MAX_MESH_RANK];
    PODSIM_TRY(podsim_mesh_measure(mesh, hops, err));
    const bool has_slices = podsim_pod_slice_count(mesh->pod) > 1;
    podsim_table table = {0};
    static const char *const titles[] = {"axis",          "size",     "max hops", "mean hops",
                                         "last to first", "diameter", "slices"};
    for (size_t i = 0; i < PODSIM_COUNT_OF(titles) - !has_slices; i++)
        podsim_table_heading(&table, titles[i], titles[i]);
    podsim_table_end_row(&table);
    for (int32_t axis = 0; axis < mesh->sizes.rank; axis++) {
        podsim_label mean = {""};
        PODSIM_APPEND_TEXT(mean.text, "%.2f", hops[axis].hops_mean);
        podsim_table_copy(&table, mesh->axes[axis].name);
        podsim_table_integer(&table, mesh->axes[axis].size);
        podsim_table_integer(&table, hops[axis].hops_max);
        podsim_table_number(&table, hops[axis].hops_mean, mean.text);
        podsim_table_integer(&table, hops[axis].closing_hops_max);
        podsim_table_integer(&table, hops[axis].diameter);
        if (has_slices) podsim_table_integer(&table, podsim_mesh_axis_slices(mesh, axis));
        podsim_table_end_row(&table);
    }
    return podsim_table_print(&table, out, err);
}

podsim_status podsim_mesh_print_summary(const podsim_machine *machine, FILE *out,
                                        podsim_error *err) {
    const podsim_pod *pod = machine->pod;
    const int32_t unused = pod->core_count - pod->missing_core_count - machine->mesh->core_count;
    podsim_table facts = {0};
    podsim_machine_add_facts(machine, &facts);
    if (machine->layout == PODSIM_LAYOUT_JAX && podsim_mesh_needs_split(machine->mesh))
        podsim_table_fact(
            &facts, "needs split",
            "create_device_mesh takes this shape only with allow_split_physical_axes=True");
    if (unused) podsim_table_fact(&facts, "unused cores", "%s", podsim_format_count(unused).text);
    PODSIM_TRY(podsim_table_print(&facts, out, err));
    fputc('\n', out);
    return print_hops(machine->mesh, out, err);
}

podsim_status podsim_mesh_print_positions(const podsim_machine *machine, podsim_table_style style,
                                          FILE *out, podsim_error *err) {
    const podsim_mesh *mesh = machine->mesh;
    podsim_table table = {.style = style};
    podsim_table_heading(&table, "position", "position");
    for (int32_t axis = 0; axis < mesh->sizes.rank; axis++) {
        char column[PODSIM_MAX_AXIS_NAME + 8] = ""; /* An axis may be called x too. */
        PODSIM_APPEND_TEXT(column, "mesh_%s", mesh->axes[axis].name);
        podsim_table_heading(&table, mesh->axes[axis].name, column);
    }
    for (int axis = 0; axis < PODSIM_COORDINATES; axis++)
        podsim_table_heading(&table, podsim_axis_names[axis], podsim_axis_names[axis]);
    podsim_table_heading(&table, "slice", "slice");
    podsim_table_end_row(&table);
    int32_t at[PODSIM_MAX_MESH_RANK] = {0}, device[PODSIM_PLACE_FIELDS];
    for (int32_t i = 0; i < mesh->core_count; i++, podsim_mesh_advance(&mesh->sizes, at)) {
        podsim_table_integer(&table, i);
        for (int32_t axis = 0; axis < mesh->sizes.rank; axis++)
            podsim_table_integer(&table, at[axis]);
        podsim_core_place(mesh->pod, mesh->cores[i], device);
        for (int field = 0; field < PODSIM_PLACE_FIELDS; field++)
            podsim_table_integer(&table, device[field]);
        podsim_table_end_row(&table);
    }
    return podsim_table_print(&table, out, err);
}

podsim_status podsim_mesh_print_jax(const podsim_machine *machine, FILE *out, podsim_error *err) {
    enum { PLACES_A_LINE = 4 };
    const podsim_mesh *mesh = machine->mesh;
    fputs("import jax\nimport numpy\n\nplaces = [  # x, y, z, core and slice, row-major", out);
    for (int32_t i = 0; i < mesh->core_count; i++) {
        int32_t device[PODSIM_PLACE_FIELDS];
        podsim_core_place(mesh->pod, mesh->cores[i], device);
        fprintf(out, "%s(%s),", i % PLACES_A_LINE ? " " : "\n    ",
                podsim_spell_integers(device, PODSIM_PLACE_FIELDS, ", ").text);
    }
    fputs(
        "\n]\ndevices = {(*d.coords, d.core_on_chip, getattr(d, \"slice_index\", 0)): d for d in "
        "jax.devices()}\n"
        "mesh = jax.sharding.Mesh(\n    numpy.array([devices[place] for place in places]).reshape(",
        out);
    for (int32_t axis = 0; axis < mesh->sizes.rank; axis++)
        fprintf(out, "%s%d", axis ? ", " : "", mesh->axes[axis].size);
    fputs("),\n    (", out);
    for (int32_t axis = 0; axis < mesh->sizes.rank; axis++) {
        json_t *name = podsim_json_text(mesh->axes[axis].name); /* Python reads JSON's strings. */
        if (!name) return PODSIM_OUT_OF_MEMORY(err);
        fputs(axis ? ", " : "", out);
        json_dumpf(name, out, JSON_ENCODE_ANY);
        json_decref(name);
    }
    fputs(mesh->sizes.rank == 1 ? ",),\n)\n" : "),\n)\n", out);
    return PODSIM_OK;
}

podsim_status podsim_mesh_add_json(const podsim_machine *machine, json_t *object,
                                   podsim_error *err) {
    const podsim_mesh *mesh = machine->mesh;
    podsim_axis_hops hops[PODSIM_MAX_MESH_RANK];
    PODSIM_TRY(podsim_mesh_measure(mesh, hops, err));
    json_t *axes = json_array(), *devices = json_array();
    int failed = 0;
    for (int32_t axis = 0; axis < mesh->sizes.rank; axis++) /* clang-format off */
        failed |= json_array_append_new(axes, json_pack(
            "{s:o, s:i, s:i, s:{s:i, s:f, s:i}, s:i}",
            "name", podsim_json_text(mesh->axes[axis].name),
            "size", mesh->axes[axis].size,
            "slices", podsim_mesh_axis_slices(mesh, axis),
            "hops", "max", hops[axis].hops_max, "mean", hops[axis].hops_mean,
                    "last_to_first", hops[axis].closing_hops_max,
            "diameter", hops[axis].diameter));
    /* clang-format on */
    for (int32_t i = 0; i < mesh->core_count; i++) {
        int32_t device[PODSIM_PLACE_FIELDS];
        podsim_core_place(mesh->pod, mesh->cores[i], device);
        failed |= json_array_append_new(devices, podsim_json_integers(device, PODSIM_PLACE_FIELDS));
    }
    failed |= json_object_set_new(object, "layout",
                                  json_string(podsim_mesh_layout_names[machine->layout]));
    failed |=
        json_object_set_new(object, "needs_split", json_boolean(podsim_mesh_needs_split(mesh)));
    failed |= json_object_set_new(object, "mesh_axes", axes);
    failed |= json_object_set_new(object, "mesh_devices", devices);
    return failed ? PODSIM_OUT_OF_MEMORY(err) : PODSIM_OK;
}
