#include "sim/hlo/emit/placement.h"

#include <podsim/internal/text.h>

#include "topology/collective/permute.h"
#include "topology/spelling.h"

static podsim_status refuse_count(const podsim_hlo_program *program, const podsim_machine *machine,
                                  int32_t positions, podsim_error *err) {
    const podsim_pod *pod = machine->pod;
    const podsim_chip *chip = &pod->spec.chip;
    int32_t devices = podsim_hlo_device_count(program), slices = podsim_pod_slice_count(pod);
    int32_t per_slice = program->crosses_slices ? devices : devices / slices;
    char name[80], other[120] = "";
    podsim_pod_spec spec;
    snprintf(name, sizeof name, "%s-%d", chip->name, per_slice / chip->cores * chip->tensor_cores);
    if (per_slice % chip->cores == 0 && per_slice != podsim_pod_slice_cores(pod) &&
        !podsim_pod_spec_from_slice(name, NULL, &spec, err))
        PODSIM_APPEND_TEXT(other, "use pod.slice=%s, or ", name);
    return PODSIM_HLO_REFUSE(
        program->module, program->module->header.name.at, err,
        "the module is for %d device%s, but the mesh on %s has %d; %scompile it "
        "for %d, with XLA_FLAGS=--xla_force_host_platform_device_count=%d",
        devices, podsim_plural(devices), podsim_machine_slice_name(machine).text, positions, other,
        positions, positions);
}

/* Lists the mesh's positions slice by slice. False if the slices have unequal numbers of them. */
static bool sort_by_slice(podsim_hlo_placement *p, int32_t *sorted) {
    int32_t count, slices = podsim_pod_slice_count(p->machine->pod);
    const int32_t *cores = podsim_mesh_cores(p->machine->mesh, &count);
    int32_t *filled = PODSIM_NEW(&p->arena, int32_t, slices);
    for (int32_t position = 0; filled && position < count; position++) {
        int32_t slice = podsim_pod_core_slice(p->machine->pod, cores[position]);
        if (filled[slice] == count / slices) return false;
        sorted[slice * (count / slices) + filled[slice]++] = position;
    }
    return filled != NULL;
}

podsim_status podsim_hlo_place(const podsim_hlo_program *program, const podsim_machine *machine,
                               podsim_step *step, podsim_hlo_placement *out, podsim_error *err) {
    int32_t count, devices = podsim_hlo_device_count(program);
    podsim_mesh_cores(machine->mesh, &count);
    *out = (podsim_hlo_placement){program, machine, step, .copies = 1};
    out->positions = PODSIM_NEW(&out->arena, int32_t, count);
    out->made =
        PODSIM_NEW(&out->arena, podsim_hlo_step_groups *, program->devices.groups.count + 1);
    if (out->arena.failed) return PODSIM_OUT_OF_MEMORY(err);
    for (int32_t i = 0; i < count; i++) out->positions[i] = i;
    if (count == devices) return PODSIM_OK;
    out->copies = podsim_pod_slice_count(machine->pod);
    if (program->crosses_slices && count == (int64_t)devices * out->copies &&
        sort_by_slice(out, out->positions))
        return PODSIM_OK;
    return refuse_count(program, machine, count, err);
}

/* Names the mesh axes along which the members of groups lie apart. */
static podsim_machine_text name_axes(const podsim_mesh *mesh, const int32_t *positions,
                                     int32_t count, int32_t size, bool are_pairs) {
    int32_t rank, stride;
    const podsim_mesh_axis *axes = podsim_mesh_axes(mesh, &rank);
    podsim_mesh_cores(mesh, &stride);
    podsim_mesh_selection over = {0};
    for (int32_t axis = 0; axis < rank; axis++) {
        int32_t length = axes[axis].size, i = 0;
        stride /= length;
        while (i < count * size &&
               positions[i] / stride % length == positions[i - i % size] / stride % length)
            i++;
        if (i < count * size) over.axes[over.count++] = axis;
    }
    return podsim_mesh_describe_axes(mesh, &over, are_pairs ? 0 : size);
}

/* `positions` is [count][size], and is overwritten. */
static podsim_hlo_step_groups *add(podsim_hlo_placement *p, int32_t *positions, int32_t count,
                                   int32_t size, bool are_pairs) {
    int32_t total;
    const int32_t *cores = podsim_mesh_cores(p->machine->mesh, &total);
    podsim_hlo_step_groups *out = PODSIM_NEW(&p->arena, podsim_hlo_step_groups, 1);
    int32_t *targets = are_pairs ? PODSIM_NEW(&p->arena, int32_t, total) : NULL;
    if (!out || (are_pairs && !targets)) return NULL;
    podsim_machine_text over = name_axes(p->machine->mesh, positions, count, size, are_pairs);
    podsim_groups groups = {count, size, positions};
    if (are_pairs) {
        podsim_error no_memory; /* The pairs were checked when the module was read. */
        if (podsim_targets_from_pairs(positions, count, total, targets, &no_memory)) return NULL;
        groups = (podsim_groups){1, total, memcpy(positions, cores, (size_t)total * sizeof *cores)};
    } else {
        for (int32_t i = 0; i < count * size; i++) positions[i] = cores[positions[i]];
    }
    *out = (podsim_hlo_step_groups){podsim_step_add_groups(p->step, &groups, over.text), size,
                                    .targets = targets};
    return out;
}

/* Each slice sends to the next. */
static podsim_hlo_step_groups *across_slices(podsim_hlo_placement *p, int32_t *positions,
                                             int32_t total) {
    int32_t slices = podsim_pod_slice_count(p->machine->pod), *sorted = positions + total;
    if (slices == 1 || !sort_by_slice(p, sorted)) return NULL;
    for (int32_t i = 0; i < total; i++)
        positions[i] = sorted[i % slices * (total / slices) + i / slices];
    return add(p, positions, total / slices, slices, false);
}

static podsim_hlo_step_groups *within_module(podsim_hlo_placement *p,
                                             const podsim_hlo_groups *groups, bool are_pairs,
                                             int32_t *positions) {
    const podsim_hlo_id_lists *lists = &groups->lists;
    int32_t devices = podsim_hlo_device_count(p->program);
    podsim_hlo_step_groups *first = NULL;
    for (int32_t size = groups->size, smaller = 1; size > 1; size = smaller, smaller = 1) {
        int32_t filled = 0;
        for (int64_t i = 0, at = 0; i < lists->sizes.count; at += lists->sizes.items[i++]) {
            int32_t own = lists->sizes.items[i];
            if (own < size) smaller = PODSIM_MAX(smaller, own);
            for (int32_t copy = 0; own == size && copy < p->copies; copy++)
                for (int32_t member = 0; member < size; member++)
                    positions[filled++] =
                        p->positions[copy * devices + lists->ids.items[at + member]];
        }
        podsim_hlo_step_groups *added = add(p, positions, filled / size, size, are_pairs);
        if (!added) return NULL;
        added->next = first;
        first = added;
    }
    return first;
}

const podsim_hlo_step_groups *podsim_hlo_place_groups(podsim_hlo_placement *p, int32_t groups,
                                                      bool are_pairs) {
    const podsim_hlo_devices *devices = &p->program->devices;
    podsim_hlo_step_groups **made = &p->made[groups < 0 ? devices->groups.count : groups];
    if (*made || (groups >= 0 && devices->groups.items[groups].size == 1)) return *made;
    int32_t total = podsim_hlo_device_count(p->program) * p->copies;
    int32_t *positions = calloc(2 * (size_t)total, sizeof *positions);
    p->arena.failed |= !positions;
    if (positions)
        *made = groups < 0 ? across_slices(p, positions, total)
                           : within_module(p, &devices->groups.items[groups], are_pairs, positions);
    free(positions);
    return *made;
}
