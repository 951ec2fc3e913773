#include "topology/packer/blocks.h"

#include "topology/tour.h"

typedef struct {
    const podsim_request *request;
    podsim_blocks *blocks;
    bool *is_taken;  /* [core] Missing, or in a block. */
    int32_t at_most; /* The blocks that the pod's cores would make. */
} search;

static void list_offsets(const podsim_pod *pod, podsim_orientation *orientation, int32_t *tour) {
    const int32_t *shape = orientation->block.shape, *stride = orientation->block.stride;
    podsim_tour(shape, podsim_pod_box_has_ring(pod, shape, stride), tour, NULL);
    for (int32_t i = 0; i < podsim_block_cores(&orientation->block); i++)
        orientation->offsets[i] = podsim_pod_box_offset(pod, shape, stride, tour, i);
}

static void list_orientations(const podsim_request *request, podsim_blocks *blocks) {
    for (int i = 0; i < PODSIM_AXIS_ORDERS; i++) {
        podsim_orientation orientation = {.block = request->block};
        for (int axis = 0; axis < PODSIM_AXES; axis++) {
            orientation.block.shape[axis] = request->block.shape[podsim_axis_orders[i][axis]];
            orientation.block.stride[axis] = request->block.stride[podsim_axis_orders[i][axis]];
        }
        bool is_new =
            podsim_block_slots(&orientation.block, request->extent, orientation.slots) > 0;
        for (int32_t known = 0; is_new && known < blocks->orientation_count; known++)
            is_new = memcmp(&blocks->orientations[known].block, &orientation.block,
                            sizeof orientation.block) != 0;
        if (is_new) blocks->orientations[blocks->orientation_count++] = orientation;
    }
}

/* Takes the block at `origin` and returns -1; or returns a core that is in its way. */
static int32_t take(search *room, int32_t orientation, int32_t origin) {
    podsim_blocks *blocks = room->blocks;
    const int32_t *offsets = blocks->orientations[orientation].offsets;
    for (int32_t i = 0; i < blocks->cores_per_block; i++)
        if (room->is_taken[origin + offsets[i]]) return origin + offsets[i];
    for (int32_t i = 0; i < blocks->cores_per_block; i++)
        room->is_taken[origin + offsets[i]] = true;
    blocks->spots[blocks->spot_count++] = (podsim_spot){origin, orientation};
    return -1;
}

static void take_slots(search *room, int32_t orientation) {
    const podsim_block *block = &room->blocks->orientations[orientation].block;
    const int32_t *slots = room->blocks->orientations[orientation].slots;
    for (int32_t z = 0; z < slots[2]; z++)
        for (int32_t y = 0; y < slots[1]; y++)
            for (int32_t x = 0; x < slots[0]; x++)
                for (int32_t core = 0; core < slots[PODSIM_CORE_AXIS]; core++) {
                    int32_t at[PODSIM_COORDINATES] = {x, y, z, core};
                    for (int axis = 0; axis < PODSIM_COORDINATES; axis++)
                        at[axis] = podsim_block_slot_start(block, axis, at[axis]);
                    take(room, orientation, podsim_pod_core_id(room->request->pod, at));
                }
}

/* Whether the block at `origin` lies inside the slice, and clear of `obstacle` unless that is -1.
 */
static bool may_fit(const podsim_request *request, const podsim_block *block, int32_t origin,
                    int32_t obstacle) {
    int32_t low[PODSIM_COORDINATES], at[PODSIM_COORDINATES];
    podsim_pod_core_coordinates(request->pod, origin, low);
    podsim_pod_core_coordinates(request->pod, PODSIM_MAX(obstacle, 0), at);
    bool is_clear = obstacle < 0;
    for (int axis = 0; axis < PODSIM_COORDINATES; axis++) {
        int32_t reach = (block->shape[axis] - 1) * block->stride[axis],
                apart = at[axis] - low[axis];
        if (low[axis] + reach >= request->extent[axis]) return false;
        is_clear |= apart < 0 || apart > reach || apart % block->stride[axis];
    }
    return is_clear;
}

/* First fit, at any origin. Remembering the last obstacle spares most checks of a large block. */
static void take_anywhere(search *room, int32_t orientation) {
    const podsim_block *block = &room->blocks->orientations[orientation].block;
    int32_t cores = room->request->pod->core_count, obstacle = -1;
    for (int32_t origin = 0; origin < cores && room->blocks->spot_count < room->at_most; origin++)
        if (!room->is_taken[origin] && may_fit(room->request, block, origin, obstacle))
            obstacle = take(room, orientation, origin);
}

/* From the most regular to the least. Each is tried with every orientation of the block as the main
 * one. */
typedef enum { IN_SLOTS, IN_SLOTS_THEN_ANYWHERE, ANYWHERE, METHODS } method;

static void pack(search *room, int32_t attempt) {
    const podsim_pod *pod = room->request->pod;
    podsim_blocks *blocks = room->blocks;
    method how = (method)(attempt / blocks->orientation_count);
    blocks->main_orientation = attempt % blocks->orientation_count;
    blocks->spot_count = 0;
    for (int32_t core = 0; core < pod->core_count; core++)
        room->is_taken[core] = !podsim_pod_has_core(pod, core);
    if (how != ANYWHERE) take_slots(room, blocks->main_orientation);
    for (int32_t i = 0; how != IN_SLOTS && i < blocks->orientation_count; i++)
        take_anywhere(room, (blocks->main_orientation + i) % blocks->orientation_count);
}

/* Keeps the first packing that has `wanted` blocks, or else the first that has the most. */
static void pack_best(search *room, int32_t wanted) {
    int32_t best = 0, most = -1;
    for (int32_t attempt = 0; attempt < METHODS * room->blocks->orientation_count; attempt++) {
        pack(room, attempt);
        if (room->blocks->spot_count >= wanted) return;
        if (room->blocks->spot_count <= most) continue;
        best = attempt;
        most = room->blocks->spot_count;
    }
    pack(room, best);
}

podsim_status podsim_blocks_find(const podsim_request *request, podsim_arena *arena,
                                 podsim_blocks *blocks, podsim_error *err) {
    const podsim_pod *pod = request->pod;
    *blocks = (podsim_blocks){0};
    list_orientations(request, blocks);
    if (blocks->orientation_count == 0) return podsim_request_refuse_block(request, err);

    int32_t cores = blocks->cores_per_block = podsim_block_cores(&request->block);
    search room = {request, blocks, PODSIM_NEW(arena, bool, pod->core_count),
                   (pod->core_count - pod->missing_core_count) / cores};
    int32_t *tour = PODSIM_NEW(arena, int32_t, cores);
    blocks->spots = PODSIM_NEW(arena, podsim_spot, room.at_most);
    for (int32_t i = 0; i < blocks->orientation_count; i++)
        blocks->orientations[i].offsets = PODSIM_NEW(arena, int32_t, cores);
    if (arena->failed) return PODSIM_OUT_OF_MEMORY(err);
    for (int32_t i = 0; i < blocks->orientation_count; i++)
        list_offsets(pod, &blocks->orientations[i], tour);

    const podsim_placement *placement = request->placement;
    pack_best(&room,
              placement->fill ? room.at_most : PODSIM_MIN(placement->replicas, room.at_most));
    return podsim_request_count(request, blocks->spot_count, &blocks->replicas, err);
}

void podsim_blocks_expand(const podsim_blocks *blocks, const podsim_spot *spots, int32_t *cores) {
    for (int32_t replica = 0; replica < blocks->replicas; replica++)
        for (int32_t i = 0; i < blocks->cores_per_block; i++)
            *cores++ =
                spots[replica].origin + blocks->orientations[spots[replica].orientation].offsets[i];
}
