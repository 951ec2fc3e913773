/* /pod, /assignment and /mesh of a result file. */
#include "sim/h5/table.h"
#include "sim/machine/core_table.h"
#include "sim/machine/figures.h"
#include "sim/machine/mesh.h"
#include "topology/device_mesh/mesh.h"
#include "topology/faults.h"
#include "topology/packer/packer.h"

enum { FAULT_FIELDS = 2 + PODSIM_AXES }; /* The kind, the chip, and the core or port. */

static const char filled_attribute[] = "as_many_as_fit";

static podsim_label figure_path(const podsim_figure *figure) {
    podsim_label path;
    snprintf(path.text, sizeof path.text, "/pod/chip/%s", figure->name);
    return path;
}

static podsim_dtype figure_dtype(const podsim_figure *figure) {
    if (figure->kind == PODSIM_FIGURE_REAL) return PODSIM_FLOAT64;
    return figure->kind == PODSIM_FIGURE_BOOL ? PODSIM_UINT8 : PODSIM_INT32;
}

static podsim_h5_shape figure_shape(const podsim_figure *figure) {
    return figure->kind == PODSIM_FIGURE_SHAPE ? PODSIM_H5_SHAPE(PODSIM_AXES) : PODSIM_H5_SCALAR;
}

static void write_chip(const podsim_chip *chip, podsim_h5_writer *writer) {
    for (const podsim_figure *figure = podsim_figures; figure->name; figure++) {
        const podsim_setting *row = podsim_figure_setting(figure);
        const char *field = (const char *)chip + figure->offset;
        if (figure->kind == PODSIM_FIGURE_TEXT)
            podsim_h5_write_string(writer, figure_path(figure).text, field, row->help);
        else
            podsim_h5_write(writer, figure_path(figure).text, figure_dtype(figure),
                            figure_shape(figure), field,
                            row->unit ? podsim_unit_symbol(row->unit) : NULL, row->help);
    }
}

static void write_faults(const podsim_pod_spec *spec, podsim_h5_writer *writer) {
    int32_t(*parts)[FAULT_FIELDS] = calloc((size_t)spec->fault_count, sizeof *parts);
    if (!parts) {
        podsim_h5_writer_out_of_memory(writer);
        return;
    }
    for (int32_t i = 0; i < spec->fault_count; i++) {
        const podsim_fault *fault = &spec->faults[i];
        const int32_t row[FAULT_FIELDS] = {(int32_t)fault->kind, fault->chip[0], fault->chip[1],
                                           fault->chip[2], fault->part};
        memcpy(parts[i], row, sizeof row);
    }
    podsim_h5_write(
        writer, "/pod/faults", PODSIM_INT32, PODSIM_H5_SHAPE(spec->fault_count, FAULT_FIELDS),
        parts, NULL,
        "For each fault: its kind (0 missing core, 1 slow core, 2 failed chip, 3 failed "
        "link, 4 slow link), its chip's x, y and z, and the core or the port (0 to 5 "
        "for +x, -x, +y, -y, +z, -z).");
    podsim_h5_write_column(writer, "/pod/fault_speeds", PODSIM_FLOAT64,
                           PODSIM_H5_COLUMN(spec->faults, spec->fault_count, speed), NULL,
                           "What each fault multiplies the speed of its part by.");
    if (spec->slices > 1)
        podsim_h5_write_column(writer, "/pod/fault_slices", PODSIM_INT32,
                               PODSIM_H5_COLUMN(spec->faults, spec->fault_count, slice), NULL,
                               "The slice that each fault lies in.");
    free(parts);
}

static void write_pod(const podsim_machine *machine, podsim_h5_writer *writer) {
    const podsim_pod_spec *spec = &machine->pod->spec;
    const podsim_topology *topology = &spec->topology;
    podsim_h5_write_string(writer, "/pod/slice", podsim_machine_slice_name(machine).text,
                           "The slice's name.");
    podsim_h5_write(writer, "/pod/shape", PODSIM_INT32, PODSIM_H5_SHAPE(PODSIM_AXES), spec->extent,
                    "chips", "Along x, y and z. A chip's id is x + X * (y + Y * z).");
    podsim_h5_write(writer, "/pod/wrap", PODSIM_UINT8, PODSIM_H5_SHAPE(PODSIM_AXES), spec->wrap,
                    NULL, "1 for each axis that has wraparound links.");
    podsim_h5_write_int(writer, "/pod/twisted", spec->twisted, NULL, "1 for a twisted torus.");
    if (spec->slices > 1)
        podsim_h5_write_int(writer, "/pod/slices", spec->slices, NULL,
                            "How many such slices there are. Ids run on from one to the next.");
    write_chip(&spec->chip, writer);
    if (spec->fault_count) write_faults(spec, writer);
    if (topology->rank)
        podsim_h5_write(writer, "/pod/mesh_shape", PODSIM_INT32, PODSIM_H5_SHAPE(topology->rank),
                        topology->mesh_shape, NULL, "TensorFlow's mesh shape.");
    if (topology->device_coordinates)
        podsim_h5_write(
            writer, "/pod/device_coordinates", PODSIM_INT32,
            PODSIM_H5_SHAPE(topology->task_count, topology->devices_per_task, topology->rank),
            topology->device_coordinates, NULL, "The topology's cores: [task][device][axis].");
}

static void write_assignment(const podsim_assignment *placed, podsim_h5_writer *writer) {
    int32_t replicas = placed->replica_count, width = placed->cores_per_replica;
    podsim_arena arena = {0};
    podsim_core_table table;
    if (podsim_core_table_fill(placed, &arena, &table)) {
        podsim_h5_write(writer, "/assignment/core_assignment", PODSIM_INT32,
                        PODSIM_H5_SHAPE(replicas, width, table.coordinate_count), table.coordinates,
                        NULL, "Each core's coordinates: [replica][logical core][axis].");
        podsim_h5_write(writer, "/assignment/host_task", PODSIM_INT32,
                        PODSIM_H5_SHAPE(replicas, width), table.tasks, NULL,
                        "The task that drives each core: [replica][logical core].");
        podsim_h5_write(writer, "/assignment/tpu_ordinal", PODSIM_INT32,
                        PODSIM_H5_SHAPE(replicas, width), table.ordinals, NULL,
                        "Each core's index in its task: [replica][logical core].");
        podsim_h5_write_string(writer, "/assignment/packer", placed->packer,
                               "What placed the replicas; 'given' for the user.");
    } else {
        podsim_h5_writer_out_of_memory(writer);
    }
    podsim_arena_release(arena);
}

static void write_mesh(const podsim_machine *machine, podsim_h5_writer *writer) {
    const podsim_mesh *mesh = machine->mesh;
    if (!podsim_machine_has_named_mesh(machine)) return;
    podsim_h5_write_strings(writer, "/mesh/axes",
                            PODSIM_ROW_NAMES(mesh->axes, (size_t)mesh->sizes.rank),
                            "The names of the mesh's axes, outermost first.");
    podsim_h5_write(writer, "/mesh/shape", PODSIM_INT32, PODSIM_H5_SHAPE(mesh->sizes.rank),
                    mesh->sizes.along, NULL, "The size of each axis, across all slices.");
    podsim_h5_write(writer, "/mesh/cores", PODSIM_INT32, PODSIM_H5_SHAPE(mesh->core_count),
                    mesh->cores, NULL, "The id of the core at each position, row-major.");
    podsim_h5_write_string(writer, "/mesh/layout", podsim_mesh_layout_names[machine->layout],
                           "What laid the mesh out.");
}

void podsim_machine_write(const podsim_machine *machine, podsim_h5_writer *writer) {
    write_pod(machine, writer);
    write_assignment(machine->assignment, writer);
    write_mesh(machine, writer);
    /* An attribute, so that running the stored config gives the same datasets. */
    if (machine->is_filled) podsim_h5_set_int(writer, "/assignment", filled_attribute, 1);
}

bool podsim_machine_was_filled(podsim_h5_file *file) {
    return podsim_h5_has_attribute(file, "/assignment", filled_attribute);
}

/* An invalid stored machine is reported as an error in the file, not in a setting. */
static podsim_status blame_file(podsim_h5_file *file, const char *group, podsim_error *err) {
    podsim_error_blame(err, "");
    return podsim_error_prefix(err, "%s: %s is damaged: ", podsim_h5_path(file), group);
}

/* Any byte other than 0 is true. */
static podsim_status read_flags(podsim_h5_file *file, const char *name, podsim_h5_shape shape,
                                bool *flags, podsim_error *err) {
    uint8_t bytes[PODSIM_AXES];
    PODSIM_TRY(podsim_h5_read(file, name, PODSIM_UINT8, shape, bytes, err));
    for (int64_t i = 0; i < podsim_h5_shape_count(&shape); i++) flags[i] = bytes[i];
    return PODSIM_OK;
}

static podsim_status read_figure(podsim_h5_file *file, const podsim_figure *figure,
                                 podsim_arena *arena, podsim_chip *chip, podsim_error *err) {
    void *field = (char *)chip + figure->offset;
    podsim_label path = figure_path(figure);
    if (figure->is_optional && !podsim_h5_has(file, path.text)) return PODSIM_OK;
    if (figure->kind == PODSIM_FIGURE_BOOL)
        return read_flags(file, path.text, PODSIM_H5_SCALAR, field, err);
    if (figure->kind != PODSIM_FIGURE_TEXT)
        return podsim_h5_read(file, path.text, figure_dtype(figure), figure_shape(figure), field,
                              err);
    const char *text;
    PODSIM_TRY(podsim_h5_load_string(file, path.text, arena, &text, err));
    if (podsim_figure_set_text(figure, text, chip, err)) return blame_file(file, path.text, err);
    return PODSIM_OK;
}

static podsim_status read_faults(podsim_h5_file *file, podsim_arena *arena, podsim_pod_spec *spec,
                                 podsim_error *err) {
    podsim_h5_array speeds;
    PODSIM_TRY(podsim_h5_load(file, "/pod/fault_speeds", PODSIM_FLOAT64, 1, arena, &speeds, err));
    int32_t(*parts)[FAULT_FIELDS] = podsim_arena_alloc(arena, speeds.count, sizeof *parts);
    podsim_fault *faults = PODSIM_NEW(arena, podsim_fault, speeds.count);
    if (!parts || !faults) return PODSIM_OUT_OF_MEMORY(err);
    PODSIM_TRY(podsim_h5_read(file, "/pod/faults", PODSIM_INT32,
                              PODSIM_H5_SHAPE(speeds.count, FAULT_FIELDS), parts, err));
    for (int64_t i = 0; i < speeds.count; i++)
        faults[i] = (podsim_fault){(podsim_fault_kind)parts[i][0],
                                   {parts[i][1], parts[i][2], parts[i][3]},
                                   parts[i][4],
                                   .speed = ((const double *)speeds.values)[i]};
    if (spec->slices > 1) {
        int32_t *slices = PODSIM_NEW(arena, int32_t, speeds.count);
        if (!slices) return PODSIM_OUT_OF_MEMORY(err);
        PODSIM_TRY(podsim_h5_read(file, "/pod/fault_slices", PODSIM_INT32,
                                  PODSIM_H5_SHAPE(speeds.count), slices, err));
        for (int64_t i = 0; i < speeds.count; i++) faults[i].slice = slices[i];
    }
    spec->faults = faults;
    spec->fault_count = (int32_t)PODSIM_MIN(speeds.count, INT32_MAX);
    return PODSIM_OK;
}

static podsim_status read_topology(podsim_h5_file *file, podsim_arena *arena,
                                   podsim_topology *topology, podsim_error *err) {
    podsim_h5_array mesh, devices;
    PODSIM_TRY(podsim_h5_load_table(file, "/pod/mesh_shape", 1, arena, &mesh, err));
    topology->rank = (int32_t)mesh.count;
    memcpy(topology->mesh_shape, mesh.values,
           (size_t)PODSIM_MIN(mesh.count, PODSIM_COORDINATES) * sizeof(int32_t));
    if (!podsim_h5_has(file, "/pod/device_coordinates")) return PODSIM_OK;
    PODSIM_TRY(podsim_h5_load_table(file, "/pod/device_coordinates", 3, arena, &devices, err));
    if (devices.shape.dims[2] != mesh.count)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "%s: /pod/device_coordinates and /pod/mesh_shape differ in rank",
                           podsim_h5_path(file));
    topology->task_count = (int32_t)devices.shape.dims[0];
    topology->devices_per_task = (int32_t)devices.shape.dims[1];
    topology->device_coordinates = devices.values;
    return PODSIM_OK;
}

static podsim_status read_pod(podsim_h5_file *file, podsim_arena *arena, podsim_pod **pod,
                              podsim_error *err) {
    const podsim_h5_shape axes = PODSIM_H5_SHAPE(PODSIM_AXES);
    podsim_pod_spec spec = {0};
    PODSIM_TRY(podsim_h5_read(file, "/pod/shape", PODSIM_INT32, axes, spec.extent, err));
    PODSIM_TRY(read_flags(file, "/pod/wrap", axes, spec.wrap, err));
    PODSIM_TRY(read_flags(file, "/pod/twisted", PODSIM_H5_SCALAR, &spec.twisted, err));
    for (const podsim_figure *figure = podsim_figures; figure->name; figure++)
        PODSIM_TRY(read_figure(file, figure, arena, &spec.chip, err));
    if (podsim_h5_has(file, "/pod/slices"))
        PODSIM_TRY(
            podsim_h5_read(file, "/pod/slices", PODSIM_INT32, PODSIM_H5_SCALAR, &spec.slices, err));
    if (podsim_h5_has(file, "/pod/faults")) PODSIM_TRY(read_faults(file, arena, &spec, err));
    if (podsim_h5_has(file, "/pod/mesh_shape"))
        PODSIM_TRY(read_topology(file, arena, &spec.topology, err));
    return podsim_pod_create(&spec, pod, err) ? blame_file(file, "/pod", err) : PODSIM_OK;
}

static podsim_status read_assignment(podsim_h5_file *file, podsim_arena *arena,
                                     podsim_machine *machine, podsim_error *err) {
    podsim_h5_array cores;
    const char *name;
    PODSIM_TRY(podsim_h5_load_table(file, "/assignment/core_assignment", 3, arena, &cores, err));
    PODSIM_TRY(podsim_h5_load_string(file, "/assignment/packer", arena, &name, err));
    const int64_t *dims = cores.shape.dims;
    if (podsim_assignment_create_from(machine->pod, cores.values, (int32_t)dims[0],
                                      (int32_t)dims[1], (int32_t)dims[2], &machine->assignment,
                                      err))
        return blame_file(file, "/assignment", err);
    const podsim_packer *packer;
    podsim_error unknown; /* The placement then counts as given. */
    if (!podsim_packer_find(name, &packer, &unknown)) machine->assignment->packer = packer->name;
    return PODSIM_OK;
}

static podsim_status read_mesh(podsim_h5_file *file, podsim_arena *arena, podsim_machine *machine,
                               podsim_error *err) {
    if (!podsim_h5_has(file, "/mesh"))
        return podsim_mesh_create_from_assignment(machine->assignment, &machine->mesh, err);
    podsim_h5_strings names;
    const char *layout;
    PODSIM_TRY(podsim_h5_load_strings(file, "/mesh/axes", arena, &names, err));
    PODSIM_TRY(podsim_h5_load_string(file, "/mesh/layout", arena, &layout, err));
    const int32_t rank = (int32_t)PODSIM_MIN(names.count, PODSIM_MAX_MESH_RANK);
    int32_t sizes[PODSIM_MAX_MESH_RANK];
    PODSIM_TRY(
        podsim_h5_read(file, "/mesh/shape", PODSIM_INT32, PODSIM_H5_SHAPE(rank), sizes, err));
    podsim_mesh_axis axes[PODSIM_MAX_MESH_RANK];
    for (int32_t i = 0; i < rank; i++) axes[i] = (podsim_mesh_axis){names.items[i], sizes[i]};

    podsim_h5_array cores;
    PODSIM_TRY(podsim_h5_load(file, "/mesh/cores", PODSIM_INT32, 1, arena, &cores, err));
    if (cores.count != podsim_mesh_spec_product(axes, rank))
        return PODSIM_FAIL(err, PODSIM_EINPUT, "%s: /mesh/cores and /mesh/shape differ in size",
                           podsim_h5_path(file));
    int index;
    if (podsim_names_find(PODSIM_NAMES(podsim_mesh_layout_names), "layout", layout, &index, err) ||
        podsim_mesh_create_from(machine->pod, axes, rank, cores.values, &machine->mesh, err))
        return blame_file(file, "/mesh", err);
    machine->layout = (podsim_mesh_layout)index;
    machine->assignment->packer = PODSIM_MESH_PACKER;
    return PODSIM_OK;
}

podsim_status podsim_machine_read(podsim_h5_file *file, podsim_machine **out, podsim_error *err) {
    podsim_status status;
    podsim_arena arena = {0};
    podsim_machine *machine = calloc(1, sizeof *machine);
    *out = NULL;
    if (!machine) return PODSIM_OUT_OF_MEMORY(err);
    PODSIM_CHECK(read_pod(file, &arena, &machine->pod, err));
    PODSIM_CHECK(read_assignment(file, &arena, machine, err));
    PODSIM_CHECK(read_mesh(file, &arena, machine, err));
    PODSIM_CHECK(podsim_planner_create(machine->pod, &machine->planner, err));
    machine->is_filled = podsim_machine_was_filled(file);
    *out = machine;
done:
    if (status) podsim_machine_destroy(machine);
    podsim_arena_release(arena);
    return status;
}
