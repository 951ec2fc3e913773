#include "sim/timing/workload.h"

#include <math.h>

#include <podsim/internal/text.h>

#include "replica/device.h"
#include "sim/machine/machine.h"
#include "sim/text/units.h"

podsim_status podsim_workload_init(podsim_workload *workload, const podsim_assignment *assignment,
                                   podsim_error *err) {
    *workload = (podsim_workload){0};
    return podsim_step_create(assignment->cores,
                              assignment->replica_count * assignment->cores_per_replica,
                              &workload->step, err);
}

void podsim_workload_release(podsim_workload *workload) {
    podsim_step_destroy(workload->step);
    free(workload->notes.items);
    json_decref(workload->facts);
    *workload = (podsim_workload){0};
}

void podsim_workload_note(podsim_workload *workload, const char *label, const char *format, ...) {
    podsim_note note = {0};
    va_list args;
    va_start(args, format);
    podsim_text_append_args(note.text, sizeof note.text, format, args);
    va_end(args);
    PODSIM_APPEND_TEXT(note.label, "%s", label);
    PODSIM_APPEND(&workload->notes, note);
}

double podsim_step_compute_seconds(const podsim_step *step, const podsim_chip *chip,
                                   int32_t core_class, podsim_matmul_precision most) {
    const podsim_step_vertex *vertices = step->vertices.items;
    double seconds = 0;
    for (int32_t id = 0; id < step->vertices.count; id++) {
        const podsim_step_node *node = &vertices[id].node;
        if (node->kind != PODSIM_STEP_COMPUTE ||
            !podsim_class_includes(node->core_class, core_class))
            continue;
        podsim_compute work = node->compute;
        work.precision = PODSIM_MIN(work.precision, most);
        double runs = 1;
        for (int32_t at = id; at != PODSIM_NO_NODE; at = vertices[at].block)
            runs *= (double)vertices[at].node.repeat;
        seconds += runs * podsim_compute_price(chip, &work).seconds;
    }
    return seconds;
}

/* The most that any float32 product takes; 0 if there is none. */
static int32_t float32_passes(const podsim_step *step) {
    int32_t passes = 0;
    for (int32_t id = 0; id < podsim_step_node_count(step); id++) {
        const podsim_step_node *node = podsim_step_get_node(step, id);
        const podsim_compute *work = &node->compute;
        if (node->kind == PODSIM_STEP_COMPUTE && work->dtype == PODSIM_FLOAT32 &&
            podsim_compute_flops(work) > 0)
            passes = PODSIM_MAX(passes, podsim_matmul_passes(work->dtype, work->precision));
    }
    return passes;
}

void podsim_workload_note_passes(podsim_workload *workload, const podsim_chip *chip) {
    const podsim_step *step = workload->step;
    const int32_t passes = float32_passes(step);
    if (passes == 1)
        podsim_workload_note(workload, "products", "float32 takes 1 MXU pass, by precision.matmul");
    if (passes <= 1) return;
    double saved = 0; /* On the pipeline stage that gains most. */
    for (int32_t id = 0; id < step->classes.count; id++)
        saved = fmax(saved, podsim_step_compute_seconds(step, chip, id, PODSIM_MATMUL_HIGHEST) -
                                podsim_step_compute_seconds(step, chip, id, PODSIM_MATMUL_DEFAULT));
    podsim_workload_note(workload, "products",
                         "float32 takes %d MXU passes; --matmul-precision default would take 1, "
                         "and save %s of compute",
                         passes, podsim_format_seconds(saved).text);
}

void podsim_workload_append(podsim_workload *workload, podsim_step_node node, const char *name) {
    podsim_step_depend_on_all(workload->step, podsim_step_add(workload->step, &node, name));
}

const char *podsim_scope_label(podsim_scope scope) {
    static const char *const labels[] = {[PODSIM_OVER_REPLICAS] = "across replicas",
                                         [PODSIM_OVER_GROUP] = "within groups",
                                         [PODSIM_OVER_CORES] = "within replicas"};
    return labels[scope];
}

podsim_status podsim_workload_add_groups(podsim_workload *workload,
                                         const podsim_assignment *assignment, podsim_scope scope,
                                         int32_t group_size, int32_t *id, podsim_error *err) {
    podsim_groups groups = {0};
    PODSIM_TRY(scope == PODSIM_OVER_CORES
                   ? podsim_groups_over_cores(assignment, &groups, err)
                   : podsim_groups_over_replicas(
                         assignment, scope == PODSIM_OVER_GROUP ? group_size : 0, &groups, err));
    *id = podsim_step_add_groups(workload->step, &groups, podsim_scope_label(scope));
    podsim_groups_release(&groups);
    return PODSIM_OK;
}

podsim_status podsim_workload_add_mesh_groups(podsim_workload *workload, const podsim_mesh *mesh,
                                              const podsim_mesh_selection *over, int32_t stage,
                                              int32_t *id, podsim_error *err) {
    podsim_groups groups = {0};
    int32_t axis = stage < 0 ? PODSIM_NO_AXIS : podsim_mesh_find_axis(mesh, PODSIM_STAGE_AXIS);
    PODSIM_TRY(podsim_groups_over_mesh_at(mesh, over, axis, stage, &groups, err));
    *id = podsim_step_add_groups(workload->step, &groups,
                                 podsim_mesh_describe_axes(mesh, over, 0).text);
    podsim_groups_release(&groups);
    return PODSIM_OK;
}

podsim_status podsim_workload_add_stages(podsim_workload *workload, const podsim_mesh *mesh,
                                         podsim_error *err) {
    if (workload->step->classes.count > 1) return PODSIM_OK;
    int32_t axis = podsim_mesh_find_axis(mesh, PODSIM_STAGE_AXIS);
    for (int32_t stage = 0; stage < podsim_mesh_axis_size(mesh, PODSIM_STAGE_AXIS); stage++) {
        podsim_groups cores = {0};
        PODSIM_TRY(podsim_mesh_cores_at(mesh, axis, stage, &cores, err));
        podsim_step_add_class(workload->step, cores.cores, cores.size);
        podsim_groups_release(&cores);
    }
    return PODSIM_OK;
}

podsim_status podsim_workload_add_copies(podsim_workload *workload,
                                         const podsim_assignment *assignment,
                                         const podsim_tensor *tensor, const void *action,
                                         const char *name, int32_t *id, podsim_error *err) {
    int32_t replicas = assignment->replica_count;
    podsim_copy *copies = calloc((size_t)replicas, sizeof *copies);
    if (!copies) return PODSIM_OUT_OF_MEMORY(err);
    for (int32_t replica = 0; replica < replicas; replica++)
        copies[replica] = podsim_tensor_copy(tensor, assignment, replica);
    const podsim_step_node node = {PODSIM_STEP_COPY, .action = action, .copies = copies,
                                   .copy_count = replicas, .has_fixed_sources = true};
    *id = podsim_step_add(workload->step, &node, name);
    free(copies);
    return PODSIM_OK;
}

void podsim_workload_hold(podsim_workload *workload, podsim_buffer_content content, double bytes) {
    podsim_step_add_buffer(workload->step, (podsim_buffer){bytes, content, PODSIM_ALL_CORES,
                                                           PODSIM_NO_NODE, PODSIM_NO_NODE});
}
