#include "sim/timing/workload.h"

#include <podsim/internal/text.h>

#include "replica/device.h"
#include "sim/machine/machine.h"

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
                                   .copy_count = replicas};
    *id = podsim_step_add(workload->step, &node, name);
    free(copies);
    return PODSIM_OK;
}

void podsim_workload_hold(podsim_workload *workload, podsim_buffer_content content, double bytes) {
    podsim_step_add_buffer(workload->step, (podsim_buffer){bytes, content, PODSIM_ALL_CORES,
                                                           PODSIM_NO_NODE, PODSIM_NO_NODE});
}
