#include "topology/device_mesh/shape.h"

#include "topology/chip.h"
#include "topology/factors.h"

static const char AXES[] = "mesh.axes", ACROSS[] = "mesh.across_slices";

/* A list of axes that can be changed. */
typedef struct {
    int32_t count;
    podsim_mesh_axis items[PODSIM_MAX_MESH_RANK];
} axis_list;

podsim_mesh_spelling podsim_spell_mesh(const podsim_mesh_axis *axes, int32_t count) {
    podsim_mesh_spelling spelling = {""};
    for (int32_t i = 0; i < count; i++)
        PODSIM_APPEND_TEXT(spelling.text, "%s%s=%d", i ? "," : "", axes[i].name, axes[i].size);
    return spelling;
}

static podsim_mesh_spelling spell(const axis_list *list) {
    return podsim_spell_mesh(list->items, list->count);
}

int32_t podsim_mesh_axes_find(const podsim_mesh_axis *axes, int32_t count, const char *name) {
    for (int32_t i = 0; i < count; i++)
        if (strcmp(axes[i].name, name) == 0) return i;
    return PODSIM_NO_AXIS;
}

podsim_status podsim_mesh_axes_check(const podsim_mesh_axis *axes, int32_t count,
                                     const char *setting, podsim_error *err) {
    if (count < 1 || count > PODSIM_MAX_MESH_RANK)
        return PODSIM_REFUSE(err, setting, "a mesh has from 1 to %d axes, not %d",
                             PODSIM_MAX_MESH_RANK, count);
    const char *open = NULL;
    for (int32_t i = 0; i < count; i++) {
        const char *name = axes[i].name ? axes[i].name : "";
        if (!*name || strlen(name) > PODSIM_MAX_AXIS_NAME || strpbrk(name, ",= \t\r\n"))
            return PODSIM_REFUSE(err, setting,
                                 "'%.80s' cannot name an axis; use 1 to %d characters, without "
                                 "spaces, commas or '='",
                                 name, PODSIM_MAX_AXIS_NAME);
        if (podsim_mesh_axes_find(axes, i, name) != PODSIM_NO_AXIS)
            return PODSIM_REFUSE(err, setting, "the axis %s comes twice; give it one size", name);
        if (axes[i].size < 1 && axes[i].size != -1)
            return PODSIM_REFUSE(err, setting,
                                 "the axis %s has the size %d; use at least 1, or -1 for whatever "
                                 "is left",
                                 name, axes[i].size);
        if (axes[i].size == -1 && open)
            return PODSIM_REFUSE(err, setting, "%s and %s are both -1; give one of them a size",
                                 open, name);
        if (axes[i].size == -1) open = name;
    }
    return PODSIM_OK;
}

static podsim_status read_list(const podsim_mesh_axis *axes, int32_t count, const char *setting,
                               axis_list *list, podsim_error *err) {
    PODSIM_TRY(podsim_mesh_axes_check(axes, count, setting, err));
    list->count = count;
    memcpy(list->items, axes, (size_t)count * sizeof *axes);
    return PODSIM_OK;
}

/* The axis whose size is -1. */
static int32_t open_axis(const axis_list *list) {
    for (int32_t i = 0; i < list->count; i++)
        if (list->items[i].size == -1) return i;
    return PODSIM_NO_AXIS;
}

static int64_t product_without(const axis_list *list, int32_t axis) {
    int64_t product = 1;
    for (int32_t i = 0; i < list->count; i++)
        if (i != axis) product = podsim_size_mul(product, list->items[i].size);
    return product;
}

/* The outermost axis that could be resized alone to make the product `total`, of those above 1 if
 * there is one. With a -1 that axis is the only candidate. */
static int32_t resizable_axis(const axis_list *list, int32_t total) {
    const int32_t open = open_axis(list);
    int32_t found = PODSIM_NO_AXIS;
    for (int32_t i = 0; i < list->count; i++) {
        if ((open != PODSIM_NO_AXIS && i != open) || total % product_without(list, i)) continue;
        if (list->items[i].size != 1) return i;
        if (found == PODSIM_NO_AXIS) found = i;
    }
    return found;
}

/* Sizes near the list's that cover `total`, of which only `working` are left to use. */
static axis_list nearest_fit(axis_list list, int32_t total, int32_t working) {
    int32_t rest = resizable_axis(&list, total);
    if (rest == PODSIM_NO_AXIS) rest = PODSIM_MAX(open_axis(&list), 0);
    int32_t left = total;
    for (int32_t i = list.count - 1; i >= 0; i--) {
        if (i == rest) continue;
        int32_t *size = &list.items[i].size;
        *size = podsim_nearest_divisor(left, *size);
        if (*size > working) *size = 1;
        left /= *size;
        working /= *size;
    }
    list.items[rest].size = working;
    return list;
}

/* Whether the list covers `total`, or where only `working` are left, about as many as it can. */
static bool fits(const axis_list *list, int32_t total, int32_t working) {
    const int32_t open = open_axis(list);
    const int64_t product = product_without(list, open);
    if (product > working) return false;
    if (open != PODSIM_NO_AXIS) return total % product == 0 || working % product == 0;
    if (working == total) return product == total;
    for (int32_t i = 0; i < list->count; i++)
        if (product + product_without(list, i) > working) return true;
    return false;
}

static void close_open_axis(axis_list *list, int32_t total) {
    const int32_t open = open_axis(list);
    if (open != PODSIM_NO_AXIS)
        list->items[open].size = (int32_t)(total / product_without(list, open));
}

/* "needs 32", or with a -1, "needs a multiple of 6". */
static podsim_spelling spell_need(const axis_list *list) {
    podsim_spelling need = {""};
    const int32_t open = open_axis(list);
    const int64_t product = product_without(list, open);
    PODSIM_APPEND_TEXT(need.text, "needs %s%s%d", open == PODSIM_NO_AXIS ? "" : "a multiple of ",
                       product > INT32_MAX ? "over " : "", (int32_t)PODSIM_MIN(product, INT32_MAX));
    return need;
}

static podsim_status refuse_axes(const podsim_pod *pod, const axis_list *axes, int32_t working,
                                 podsim_error *err) {
    const int32_t cores = podsim_pod_slice_cores(pod);
    const axis_list fit = nearest_fit(*axes, cores, working);
    char held[48] = "";
    if (working < cores) PODSIM_APPEND_TEXT(held, "%d working, of ", working);
    return PODSIM_REFUSE(
        err, AXES, "the mesh %s %s cores, but %s%s has %s%d; %s would fit", spell(axes).text,
        spell_need(axes).text, podsim_pod_slice_count(pod) > 1 ? "it covers one slice, and " : "",
        podsim_slice_name(&pod->spec.chip, pod->spec.extent).text, held, cores, spell(&fit).text);
}

static podsim_status read_across(const podsim_pod *pod, const podsim_mesh_spec *spec,
                                 axis_list *across, podsim_error *err) {
    const int32_t slices = podsim_pod_slice_count(pod);
    if (spec->across_count == 0) {
        *across = (axis_list){slices > 1, {{"data", slices}}};
        return PODSIM_OK;
    }
    PODSIM_TRY(read_list(spec->across_slices, spec->across_count, ACROSS, across, err));
    if (!fits(across, slices, slices)) {
        const axis_list fit = nearest_fit(*across, slices, slices);
        return PODSIM_REFUSE(err, ACROSS, "%s %s slices, but the pod has %d; %s would fit",
                             spell(across).text, spell_need(across).text, slices, spell(&fit).text);
    }
    close_open_axis(across, slices);
    return PODSIM_OK;
}

/* Puts the axes that only `across` has in front of the others, with one index in each slice. */
static podsim_status add_outer_axes(axis_list *axes, const axis_list *across, podsim_error *err) {
    for (int32_t i = across->count - 1; i >= 0; i--) {
        if (podsim_mesh_axes_find(axes->items, axes->count, across->items[i].name) !=
            PODSIM_NO_AXIS)
            continue;
        if (axes->count == PODSIM_MAX_MESH_RANK)
            return PODSIM_REFUSE(err, AXES, "with %s across slices, the mesh has more than %d axes",
                                 across->items[i].name, PODSIM_MAX_MESH_RANK);
        memmove(axes->items + 1, axes->items, (size_t)axes->count++ * sizeof *axes->items);
        axes->items[0] = (podsim_mesh_axis){across->items[i].name, 1};
    }
    return PODSIM_OK;
}

podsim_status podsim_mesh_shape_resolve(const podsim_pod *pod, const podsim_mesh_spec *spec,
                                        podsim_mesh_shape *shape, podsim_error *err) {
    const int32_t cores = podsim_pod_slice_cores(pod), working = podsim_pod_working_cores(pod);
    axis_list axes, across;
    PODSIM_TRY(read_list(spec->axes, spec->axis_count, AXES, &axes, err));
    PODSIM_TRY(read_across(pod, spec, &across, err));
    if (!fits(&axes, cores, working)) return refuse_axes(pod, &axes, working, err);
    PODSIM_TRY(add_outer_axes(&axes, &across, err));
    const int32_t short_axis = resizable_axis(&axes, cores);
    close_open_axis(&axes, working);

    *shape = (podsim_mesh_shape){.within.rank = axes.count, .across.rank = axes.count};
    for (int32_t axis = 0; axis < axes.count; axis++) {
        const int32_t outer =
            podsim_mesh_axes_find(across.items, across.count, axes.items[axis].name);
        PODSIM_APPEND_TEXT(shape->names[axis], "%s", axes.items[axis].name);
        shape->within.along[axis] = axes.items[axis].size;
        shape->across.along[axis] = outer == PODSIM_NO_AXIS ? 1 : across.items[outer].size;
    }
    /* If no healthy mesh differs in one axis alone, the positions are taken from one long axis. */
    shape->healthy = (podsim_mesh_sizes){1, {cores}};
    if (short_axis == PODSIM_NO_AXIS) return PODSIM_OK;
    shape->healthy = shape->within;
    shape->healthy.along[short_axis] = (int32_t)(cores / product_without(&axes, short_axis));
    shape->short_axis = short_axis;
    return PODSIM_OK;
}
