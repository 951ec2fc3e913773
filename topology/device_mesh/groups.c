/* Groups over a mesh's axes. */
#include <podsim/internal/names.h>

#include "topology/device_mesh/mesh.h"

static bool is_selected(const podsim_mesh_selection *selection, int32_t axis) {
    for (int32_t i = 0; i < selection->count; i++)
        if (selection->axes[i] == axis) return true;
    return false;
}

static podsim_status refuse_name(const podsim_mesh *mesh, const char *name, podsim_error *err) {
    return PODSIM_FAIL(
        err, PODSIM_EINPUT, "the mesh has no axis '%s'; use one of: %s", name,
        podsim_names_list(PODSIM_ROW_NAMES(mesh->axes, (size_t)mesh->sizes.rank)).text);
}

podsim_status podsim_mesh_select(const podsim_mesh *mesh, const char *names,
                                 podsim_mesh_selection *selection, podsim_error *err) {
    static const char SEPARATORS[] = ", \t";
    *selection = (podsim_mesh_selection){0};
    for (names += strspn(names, SEPARATORS); *names; names += strspn(names, SEPARATORS)) {
        char name[PODSIM_MAX_AXIS_NAME + 2]; /* One that is cut short is still too long to match. */
        const size_t length = strcspn(names, SEPARATORS);
        snprintf(name, sizeof name, "%.*s", (int)PODSIM_MIN(length, sizeof name - 1), names);
        names += length;
        const int32_t axis = podsim_mesh_find_axis(mesh, name);
        if (axis == PODSIM_NO_AXIS) return refuse_name(mesh, name, err);
        if (is_selected(selection, axis))
            return PODSIM_FAIL(err, PODSIM_EINPUT, "the axis %s comes twice; name it once", name);
        selection->axes[selection->count++] = axis;
    }
    return selection->count ? PODSIM_OK : refuse_name(mesh, "", err);
}

int32_t podsim_mesh_selection_size(const podsim_mesh *mesh,
                                   const podsim_mesh_selection *selection) {
    int32_t size = 1;
    for (int32_t i = 0; i < selection->count; i++) size *= mesh->sizes.along[selection->axes[i]];
    return size;
}

static podsim_status check(const podsim_mesh *mesh, const podsim_mesh_selection *over,
                           int32_t fixed, int32_t index, podsim_error *err) {
    const int32_t rank = mesh->sizes.rank;
    bool is_valid = over->count >= 0 && over->count <= rank;
    for (podsim_mesh_selection seen = {0}; is_valid && seen.count < over->count;) {
        const int32_t axis = over->axes[seen.count];
        is_valid = axis >= 0 && axis < rank && axis != fixed && !is_selected(&seen, axis);
        seen.axes[seen.count++] = axis;
    }
    if (!is_valid || fixed < PODSIM_NO_AXIS || fixed >= rank)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "the axes of a mesh's groups must be distinct, and from 0 to %d",
                           rank - 1);
    if (fixed != PODSIM_NO_AXIS && (index < 0 || index >= mesh->sizes.along[fixed]))
        return PODSIM_FAIL(err, PODSIM_EINPUT, "the axis %s has the indices 0 to %d, not %d",
                           mesh->axes[fixed].name, mesh->sizes.along[fixed] - 1, index);
    if (mesh->core_count == 0) return PODSIM_FAIL(err, PODSIM_EINPUT, "the mesh has no cores");
    return PODSIM_OK;
}

/* Repeats positions[count] at every index of an axis, as the new outermost one. */
static int32_t extend(const podsim_mesh *mesh, int32_t axis, int32_t *positions, int32_t count) {
    const int32_t stride = (int32_t)podsim_mesh_volume(&mesh->sizes, axis + 1);
    const int32_t longer = count * mesh->sizes.along[axis];
    for (int32_t i = count; i < longer; i++) positions[i] = positions[i - count] + stride;
    return longer;
}

podsim_status podsim_groups_over_mesh_at(const podsim_mesh *mesh, const podsim_mesh_selection *over,
                                         int32_t axis, int32_t index, podsim_groups *groups,
                                         podsim_error *err) {
    *groups = (podsim_groups){0};
    PODSIM_TRY(check(mesh, over, axis, index, err));
    const bool is_fixed = axis != PODSIM_NO_AXIS;
    const int32_t total = mesh->core_count / (is_fixed ? mesh->sizes.along[axis] : 1);
    int32_t *members = calloc((size_t)total, sizeof *members); /* Positions at first. */
    if (!members) return PODSIM_OUT_OF_MEMORY(err);

    if (is_fixed) members[0] = index * (int32_t)podsim_mesh_volume(&mesh->sizes, axis + 1);
    int32_t size = 1;
    for (int32_t i = over->count - 1; i >= 0; i--)
        size = extend(mesh, over->axes[i], members, size);
    for (int32_t other = mesh->sizes.rank - 1, count = size; other >= 0; other--)
        if (other != axis && !is_selected(over, other)) count = extend(mesh, other, members, count);
    for (int32_t i = 0; i < total; i++) members[i] = mesh->cores[members[i]];
    *groups = (podsim_groups){.count = total / size, .size = size, .cores = members};
    return PODSIM_OK;
}

podsim_status podsim_groups_over_mesh(const podsim_mesh *mesh, const podsim_mesh_selection *over,
                                      podsim_groups *groups, podsim_error *err) {
    return podsim_groups_over_mesh_at(mesh, over, PODSIM_NO_AXIS, 0, groups, err);
}

podsim_mesh_selection podsim_mesh_other_axes(const podsim_mesh *mesh, int32_t axis) {
    podsim_mesh_selection others = {0};
    for (int32_t other = 0; other < mesh->sizes.rank; other++)
        if (other != axis) others.axes[others.count++] = other;
    return others;
}

podsim_status podsim_mesh_cores_at(const podsim_mesh *mesh, int32_t axis, int32_t index,
                                   podsim_groups *group, podsim_error *err) {
    const podsim_mesh_selection others = podsim_mesh_other_axes(mesh, axis);
    return podsim_groups_over_mesh_at(mesh, &others, axis, index, group, err);
}
