/* Replicas on several slices. They are dealt as evenly as the slices' room allows, and numbered
 * slice by slice. */
#include "topology/packer/packer.h"
#include "topology/spelling.h"

/* The latest packing of one slice, which serves the next too if that is asked for the same. */
typedef struct {
    const podsim_packer *packer;
    const podsim_request *request;
    podsim_placement placement;
    podsim_assignment placed;
} slice_packing;

static podsim_status pack(slice_packing *last, int32_t slice, podsim_placement placement,
                          podsim_error *err) {
    podsim_request request = *last->request;
    request.pod = request.pod->slices[slice];
    request.placement = &last->placement;
    if (request.pod == last->placed.pod && placement.group_size == last->placement.group_size &&
        (placement.fill || placement.replicas == last->placed.replica_count))
        return PODSIM_OK;
    podsim_arena_release(last->placed.arena);
    last->placed = (podsim_assignment){.pod = request.pod, .rank = request.rank};
    last->placement = placement;
    podsim_status status = last->packer->place(&request, &last->placed, err);
    if (status && request.pod->spec.fault_count) podsim_error_prefix(err, "in slice %d, ", slice);
    return status;
}

/* Fills room[slice] with the most replicas that fit. */
static podsim_status find_room(slice_packing *last, int32_t *room, podsim_error *err) {
    podsim_placement full = *last->request->placement;
    full.fill = true;
    full.group_size = 0;
    for (int32_t slice = 0; slice < last->request->pod->spec.slices; slice++) {
        PODSIM_TRY(pack(last, slice, full, err));
        room[slice] = last->placed.replica_count;
    }
    return PODSIM_OK;
}

/* The replicas in all, if no slice takes more than `most`. */
static int32_t total_up_to(const int32_t *room, int32_t slices, int32_t most) {
    int32_t total = 0;
    for (int32_t slice = 0; slice < slices; slice++) total += PODSIM_MIN(room[slice], most);
    return total;
}

/* Cuts each slice's room down to its share. Earlier slices take the remainder. */
static void deal(int32_t replicas, int32_t *room, int32_t slices) {
    int32_t level = replicas / slices;
    while (total_up_to(room, slices, level) < replicas &&
           total_up_to(room, slices, level + 1) <= replicas)
        level++;
    int32_t left = replicas - total_up_to(room, slices, level);
    for (int32_t slice = 0; slice < slices; slice++)
        if (room[slice] > level) room[slice] = level + (left-- > 0);
}

static podsim_status place(slice_packing *last, int32_t *counts, podsim_assignment *assignment,
                           podsim_error *err) {
    const podsim_pod *pod = last->request->pod;
    const podsim_placement *asked = last->request->placement;
    PODSIM_TRY(find_room(last, counts, err));
    int32_t room = total_up_to(counts, pod->spec.slices, INT32_MAX);
    int32_t replicas = asked->fill ? room : asked->replicas, width = last->placed.cores_per_replica;
    if (replicas < 0 || replicas > room)
        return PODSIM_REFUSE(err, "assignment.replicas",
                             "the %d slices hold 0 to %d replicas of %d core%s, not %d",
                             pod->spec.slices, room, width, podsim_plural(width), replicas);
    deal(replicas, counts, pod->spec.slices);
    PODSIM_TRY(podsim_assignment_reserve(assignment, replicas, width, err));

    for (int32_t slice = 0, first = 0; first < replicas; first += counts[slice++]) {
        podsim_placement own = *asked;
        own.fill = false;
        own.replicas = counts[slice];
        /* A packer can keep groups compact only where the slice holds whole ones. */
        if (own.group_size && (first % own.group_size || own.replicas % own.group_size))
            own.group_size = 0;
        PODSIM_TRY(pack(last, slice, own, err));
        for (int32_t i = 0; i < own.replicas * width; i++)
            assignment->cores[first * width + i] =
                slice * podsim_pod_slice_cores(pod) + last->placed.cores[i];
    }
    return PODSIM_OK;
}

podsim_status podsim_pack_slices(const podsim_packer *packer, const podsim_request *request,
                                 podsim_assignment *assignment, podsim_error *err) {
    int32_t *counts = calloc((size_t)request->pod->spec.slices, sizeof *counts);
    if (!counts) return PODSIM_OUT_OF_MEMORY(err);
    slice_packing last = {.packer = packer, .request = request};
    podsim_status status = place(&last, counts, assignment, err);
    podsim_arena_release(last.placed.arena);
    free(counts);
    return status;
}
