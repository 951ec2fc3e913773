#include "topology/device_mesh/mesh.h"

#include <podsim/internal/text.h>

#include "topology/assignment.h"
#include "topology/collective/groups.h"
#include "topology/device_mesh/layout.h"

/* Its cores are left to fill. NULL without memory. */
static podsim_mesh *allocate(const podsim_pod *pod, const podsim_mesh_shape *shape) {
    const int64_t count =
        podsim_mesh_volume(&shape->within, 0) * podsim_mesh_volume(&shape->across, 0);
    podsim_mesh *mesh = calloc(1, sizeof *mesh + (size_t)count * sizeof *mesh->cores);
    if (!mesh) return NULL;
    mesh->pod = pod;
    mesh->shape = *shape;
    mesh->core_count = (int32_t)count;
    mesh->sizes.rank = shape->within.rank;
    for (int32_t axis = 0; axis < mesh->sizes.rank; axis++) {
        mesh->sizes.along[axis] = shape->within.along[axis] * shape->across.along[axis];
        mesh->axes[axis] = (podsim_mesh_axis){mesh->shape.names[axis], mesh->sizes.along[axis]};
    }
    return mesh;
}

/* Slices count row-major in shape.across, and each holds one block of the positions. */
static void place_slice(podsim_mesh *mesh, int32_t slice, const int32_t *layout) {
    const podsim_mesh_sizes *within = &mesh->shape.within, *across = &mesh->shape.across;
    int32_t strides[PODSIM_MAX_MESH_RANK], corner = 0, rest = slice;
    for (int32_t axis = within->rank - 1; axis >= 0; rest /= across->along[axis--]) {
        strides[axis] = (int32_t)podsim_mesh_volume(&mesh->sizes, axis + 1);
        corner += rest % across->along[axis] * within->along[axis] * strides[axis];
    }
    const int32_t first_core = slice * podsim_pod_slice_cores(mesh->pod);
    int32_t at[PODSIM_MAX_MESH_RANK] = {0};
    for (int64_t i = 0, count = podsim_mesh_volume(within, 0); i < count; i++) {
        int32_t position = corner;
        for (int32_t axis = 0; axis < within->rank; axis++) position += at[axis] * strides[axis];
        mesh->cores[position] = first_core + layout[i];
        podsim_mesh_advance(within, at);
    }
}

podsim_status podsim_mesh_create_laid_out(const podsim_pod *pod, const podsim_mesh_shape *shape,
                                          const int32_t *layout, podsim_mesh **out,
                                          podsim_error *err) {
    podsim_status status = PODSIM_OK;
    podsim_mesh *mesh = allocate(pod, shape);
    int32_t *present = calloc((size_t)podsim_pod_slice_cores(pod), sizeof *present);
    PODSIM_CHECK(mesh && present ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err));
    for (int32_t slice = 0; slice < podsim_pod_slice_count(pod); slice++) {
        if (pod->missing_core_count)
            PODSIM_CHECK(podsim_layout_avoid_missing(pod, slice, shape, layout, present, err));
        place_slice(mesh, slice, pod->missing_core_count ? present : layout);
    }
done:
    free(present);
    if (status) podsim_mesh_destroy(mesh);
    *out = status ? NULL : mesh;
    return status;
}

podsim_status podsim_mesh_create(const podsim_pod *pod, const podsim_mesh_spec *spec,
                                 podsim_mesh **out, podsim_error *err) {
    podsim_mesh_shape shape;
    *out = NULL;
    PODSIM_TRY(podsim_mesh_shape_resolve(pod, spec, &shape, err));
    int32_t *layout = calloc((size_t)podsim_pod_slice_cores(pod) * 2, sizeof *layout);
    if (!layout) return PODSIM_OUT_OF_MEMORY(err);
    podsim_layout_jax(pod, &shape.healthy, layout, layout + podsim_pod_slice_cores(pod));
    podsim_status status = podsim_mesh_create_laid_out(pod, &shape, layout, out, err);
    free(layout);
    return status;
}

/* Takes the axes and the cores on trust. */
static podsim_status adopt(const podsim_pod *pod, const podsim_mesh_axis *axes, int32_t axis_count,
                           const int32_t *cores, podsim_mesh **out, podsim_error *err) {
    podsim_mesh_shape shape = {.within.rank = axis_count, .across.rank = axis_count};
    for (int32_t axis = 0; axis < axis_count; axis++) {
        PODSIM_APPEND_TEXT(shape.names[axis], "%s", axes[axis].name);
        shape.within.along[axis] = axes[axis].size;
        shape.across.along[axis] = 1;
    }
    *out = allocate(pod, &shape);
    if (!*out) return PODSIM_OUT_OF_MEMORY(err);
    memcpy((*out)->cores, cores, (size_t)(*out)->core_count * sizeof *cores);
    return PODSIM_OK;
}

podsim_status podsim_mesh_create_from(const podsim_pod *pod, const podsim_mesh_axis *axes,
                                      int32_t axis_count, const int32_t *cores, podsim_mesh **out,
                                      podsim_error *err) {
    *out = NULL;
    PODSIM_TRY(podsim_mesh_axes_check(axes, axis_count, "mesh.axes", err));
    int64_t count = 1;
    for (int32_t axis = 0; axis < axis_count; axis++)
        count = podsim_size_mul(count, axes[axis].size);
    if (count < 1 || count > podsim_pod_core_count(pod))
        return PODSIM_REFUSE(err, "mesh.axes", "the mesh %s must have from 1 to %d positions",
                             podsim_spell_mesh(axes, axis_count).text, podsim_pod_core_count(pod));
    const podsim_groups all = {.count = 1, .size = (int32_t)count, .cores = (int32_t *)cores};
    PODSIM_TRY(podsim_groups_check(pod, &all, err));
    return adopt(pod, axes, axis_count, cores, out, err);
}

podsim_status podsim_mesh_create_from_assignment(const podsim_assignment *assignment,
                                                 podsim_mesh **out, podsim_error *err) {
    const podsim_mesh_axis axes[] = {{"replicas", assignment->replica_count},
                                     {"cores", assignment->cores_per_replica}};
    return adopt(assignment->pod, axes, 2, assignment->cores, out, err);
}

void podsim_mesh_destroy(podsim_mesh *mesh) {
    free(mesh);
}

const podsim_mesh_axis *podsim_mesh_axes(const podsim_mesh *mesh, int32_t *count) {
    *count = mesh->sizes.rank;
    return mesh->axes;
}

const int32_t *podsim_mesh_cores(const podsim_mesh *mesh, int32_t *count) {
    *count = mesh->core_count;
    return mesh->cores;
}

int32_t podsim_mesh_find_axis(const podsim_mesh *mesh, const char *name) {
    return podsim_mesh_axes_find(mesh->axes, mesh->sizes.rank, name);
}

int32_t podsim_mesh_axis_size(const podsim_mesh *mesh, const char *name) {
    const int32_t axis = podsim_mesh_find_axis(mesh, name);
    return axis == PODSIM_NO_AXIS ? 1 : mesh->sizes.along[axis];
}

/* Slices rise along an axis, unless the layout is the caller's own. */
int32_t podsim_mesh_axis_slices(const podsim_mesh *mesh, int32_t axis) {
    const int64_t stride = podsim_mesh_volume(&mesh->sizes, axis + 1);
    int32_t count = 0, highest = -1;
    for (int32_t index = 0; index < mesh->sizes.along[axis] && mesh->core_count; index++) {
        const int32_t slice = podsim_pod_core_slice(mesh->pod, mesh->cores[index * stride]);
        bool is_new = true;
        for (int32_t earlier = index - 1; is_new && slice <= highest && earlier >= 0; earlier--)
            is_new = podsim_pod_core_slice(mesh->pod, mesh->cores[earlier * stride]) != slice;
        count += is_new;
        highest = PODSIM_MAX(highest, slice);
    }
    return PODSIM_MAX(count, 1);
}

bool podsim_mesh_needs_split(const podsim_mesh *mesh) {
    return mesh->shape.healthy.rank &&
           podsim_layout_jax_needs_split(mesh->pod, &mesh->shape.healthy);
}
