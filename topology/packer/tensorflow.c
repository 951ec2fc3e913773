/* The placements of TensorFlow's device_assignment: version 2.19 at rank 4 and 1.15 at rank 3.
 * Where TensorFlow crashes or hands out a missing core, this refuses or gives a valid grid. */
#include "topology/packer/packer.h"
#include "topology/spelling.h"

enum { X, Y, Z, CORE };

/* How the two versions differ. Lists of axes start with the one that changes fastest. */
typedef struct {
    int rank;
    int replica_axes[PODSIM_COORDINATES], logical_axes[PODSIM_COORDINATES];
} dialect;

static const dialect version_1 = {3, {CORE, Y, X, Z}, {CORE, Y, X, Z}};
static const dialect version_2 = {4, {CORE, X, Y, Z}, {CORE, Z, Y, X}};

typedef struct {
    const podsim_request *request;
    const dialect *dialect;
    int32_t slots[PODSIM_COORDINATES];
    int32_t *origins; /* [replica] The id of each block's lowest core. */
    int32_t *offsets; /* [logical core] What to add to it. */
} layout;

static void count_up(int32_t digits[PODSIM_COORDINATES], const int32_t bases[PODSIM_COORDINATES],
                     const int axes[PODSIM_COORDINATES]) {
    for (int i = 0; i < PODSIM_COORDINATES && ++digits[axes[i]] == bases[axes[i]]; i++)
        digits[axes[i]] = 0;
}

/* The least number whose power of this degree reaches `value`. */
static int32_t root_above(int32_t value, int degree) {
    if (degree == 1) return value;
    for (int32_t root = 1;; root++) {
        int64_t power = 1;
        for (int i = 0; i < degree; i++) power *= root;
        if (power >= value) return root;
    }
}

/* The slots to use on each axis: as near to a cube as the shorter axes allow. */
static void compact_grid(const layout *plan, int32_t replicas, int32_t grid[PODSIM_COORDINATES]) {
    bool is_sized[PODSIM_COORDINATES] = {false};
    for (int axis = 0; axis < PODSIM_COORDINATES; axis++) grid[axis] = 1;
    for (int degree = plan->dialect->rank; degree > 0; degree--) {
        int next = CORE;
        for (int i = 0; i < plan->dialect->rank; i++) {
            int axis = plan->dialect->replica_axes[i];
            if (!is_sized[axis] && (is_sized[next] || plan->slots[axis] < plan->slots[next]))
                next = axis;
        }
        int32_t root = root_above(replicas, degree);
        grid[next] = PODSIM_MIN(root, plan->slots[next]);
        is_sized[next] = true;
        replicas = (int32_t)podsim_ceil_div(replicas, grid[next]);
    }
}

static void lay_out_grid(const layout *plan, int32_t replicas) {
    const podsim_pod *pod = plan->request->pod;
    const podsim_block *block = &plan->request->block;
    int32_t grid[PODSIM_COORDINATES], at[PODSIM_COORDINATES];
    int32_t slot[PODSIM_COORDINATES] = {0}, logical[PODSIM_COORDINATES] = {0};
    compact_grid(plan, replicas, grid);
    for (int32_t replica = 0; replica < replicas; replica++) {
        for (int axis = 0; axis < PODSIM_COORDINATES; axis++)
            at[axis] = podsim_block_slot_start(block, axis, slot[axis]);
        plan->origins[replica] = podsim_pod_core_id(pod, at);
        count_up(slot, grid, plan->dialect->replica_axes);
    }
    for (int32_t core = 0; core < podsim_block_cores(block); core++) {
        for (int axis = 0; axis < PODSIM_COORDINATES; axis++)
            at[axis] = logical[axis] * block->stride[axis];
        plan->offsets[core] = podsim_pod_core_id(pod, at);
        count_up(logical, block->shape, plan->dialect->logical_axes);
    }
}

/* A box of points, each of which stands for the sum of its coordinates times `steps`. */
typedef struct {
    const int32_t *sizes;
    int32_t steps[PODSIM_AXES];
} box;

/* Point `index` of the comb that covers a plane but for its origin: back and forth along u, row by
 * row, then home along u = 0. */
static int32_t comb_point(const box *space, int u, int v, int32_t index) {
    int32_t tooth = space->sizes[u] - 1, teeth = tooth * space->sizes[v];
    if (index >= teeth) return (space->sizes[v] - 1 - (index - teeth)) * space->steps[v];
    int32_t row = index / tooth, along = index % tooth;
    return (row % 2 ? tooth - along : 1 + along) * space->steps[u] + row * space->steps[v];
}

static int32_t scan_point(const box *space, int32_t index) {
    int32_t point = 0;
    for (int axis = 0; axis < PODSIM_AXES; index /= space->sizes[axis++])
        point += index % space->sizes[axis] * space->steps[axis];
    return point;
}

/* A comb on each level, forwards and backwards in turn, then home along z. */
static int32_t solid_point(const box *space, int32_t index) {
    int32_t comb = space->sizes[X] * space->sizes[Y] - 1, z = index / comb, along = index % comb;
    int32_t depth = space->sizes[Z];
    if (z >= depth) return (depth - 1 - (index - depth * comb)) * space->steps[Z];
    return comb_point(space, X, Y, z % 2 ? comb - 1 - along : along) + z * space->steps[Z];
}

static int32_t tour_point(const dialect *rules, const box *space, int32_t index) {
    const int32_t *sizes = space->sizes;
    if (index == 0) return 0;
    if (rules == &version_1)
        return sizes[X] % 2 || sizes[Y] == 1 ? scan_point(space, index)
                                             : comb_point(space, Y, X, index - 1);
    int long_axes[PODSIM_AXES], count = 0;
    for (int axis = 0; axis < PODSIM_AXES; axis++) {
        if (sizes[axis] == 1) continue;
        if (sizes[axis] % 2) return scan_point(space, index);
        long_axes[count++] = axis;
    }
    if (count < 2) return scan_point(space, index);
    return count == 2 ? comb_point(space, long_axes[0], long_axes[1], index - 1)
                      : solid_point(space, index - 1);
}

static void lay_out_ring(const layout *plan, int32_t replicas) {
    const podsim_request *request = plan->request;
    const int32_t *shape = request->block.shape;
    box blocks = {.sizes = plan->slots}, chips = {.sizes = shape};
    for (int32_t axis = 0, step = request->extent[CORE]; axis < PODSIM_AXES; axis++) {
        chips.steps[axis] = step;
        blocks.steps[axis] = step * shape[axis];
        step *= request->extent[axis];
    }
    for (int32_t replica = 0; replica < replicas; replica++)
        plan->origins[replica] = tour_point(plan->dialect, &blocks, replica);
    for (int32_t core = 0; core < podsim_block_cores(&request->block); core++)
        plan->offsets[core] =
            tour_point(plan->dialect, &chips, core / shape[CORE]) + core % shape[CORE];
}

/* Version 1 takes a chip to be two cores. */
static bool is_ring_eligible(const layout *plan, bool is_full) {
    const podsim_request *request = plan->request;
    int32_t chip_cores = plan->dialect == &version_1 ? 2 : request->extent[CORE];
    return is_full && !podsim_block_is_strided(&request->block) &&
           request->block.shape[CORE] == chip_cores && plan->slots[CORE] == 1;
}

static podsim_status fill_blocks(const layout *plan, podsim_assignment *assignment,
                                 podsim_error *err) {
    const podsim_pod *pod = assignment->pod;
    int32_t *core = assignment->cores;
    for (int32_t replica = 0; replica < assignment->replica_count; replica++)
        for (int32_t logical = 0; logical < assignment->cores_per_replica; logical++, core++) {
            *core = plan->origins[replica] + plan->offsets[logical];
            if (podsim_pod_has_core(pod, *core)) continue;
            int32_t at[PODSIM_COORDINATES];
            podsim_assignment_coordinates(assignment, replica, logical, at);
            return PODSIM_REFUSE(
                err, "assignment.packer",
                "TensorFlow's rank-3 rules ignore missing cores, and would give "
                "the missing core %s to replica %d; use assignment.packer=locality",
                podsim_spell_coordinates(at, assignment->rank).text, replica);
        }
    return PODSIM_OK;
}

static podsim_status place_blocks(layout *plan, bool is_full, podsim_assignment *assignment,
                                  podsim_error *err) {
    podsim_device_order order =
        plan->dialect == &version_1 ? PODSIM_ORDER_AUTO : plan->request->placement->order;
    bool is_ring = order != PODSIM_ORDER_MESH && is_ring_eligible(plan, is_full);
    if (order == PODSIM_ORDER_RING && !is_ring)
        return PODSIM_REFUSE(
            err, "assignment.order",
            "ring order needs replicas of whole chips, strides of 1, and as many "
            "replicas as fit; use assignment.order=auto, or assignment.packer=locality");
    int32_t replicas = assignment->replica_count;
    if (replicas == 0) return PODSIM_OK;
    plan->origins = malloc((size_t)(replicas + assignment->cores_per_replica) * sizeof(int32_t));
    if (!plan->origins) return PODSIM_OUT_OF_MEMORY(err);
    plan->offsets = plan->origins + replicas;
    (is_ring ? lay_out_ring : lay_out_grid)(plan, replicas);
    podsim_status status = fill_blocks(plan, assignment, err);
    free(plan->origins);
    return status;
}

/* Deals out the cores that are present in the order of the topology's list, or else of their ids.
 * The block's shape is lost. */
static podsim_status place_list(const podsim_request *request, podsim_assignment *assignment,
                                podsim_error *err) {
    const podsim_pod *pod = request->pod;
    if (assignment->replica_count == 0)
        return PODSIM_REFUSE(err, "assignment.replicas",
                             "with cores missing, the number of replicas must be at least 1");
    if (podsim_block_is_strided(&request->block))
        return PODSIM_REFUSE(err, "assignment.computation_stride",
                             "TensorFlow's packer takes no stride once a core is missing; use "
                             "assignment.packer=locality");
    const int32_t *listed = pod->spec.topology.device_coordinates;
    int32_t wanted = assignment->replica_count * assignment->cores_per_replica;
    for (int32_t i = 0, dealt = 0; dealt < wanted; i++) {
        int32_t core =
            listed ? podsim_pod_core_at(pod, &listed[(ptrdiff_t)i * PODSIM_COORDINATES]) : i;
        if (podsim_pod_has_core(pod, core)) assignment->cores[dealt++] = core;
    }
    return PODSIM_OK;
}

podsim_status podsim_pack_tensorflow(const podsim_request *request, podsim_assignment *assignment,
                                     podsim_error *err) {
    const podsim_pod *pod = request->pod;
    layout plan = {.request = request, .dialect = request->rank == 3 ? &version_1 : &version_2};
    int64_t capacity = podsim_block_slots(&request->block, request->extent, plan.slots);
    if (capacity == 0) return podsim_request_refuse_block(request, err);

    int32_t cores = podsim_block_cores(&request->block);
    bool is_list = pod->missing_core_count && plan.dialect == &version_2;
    if (is_list)
        capacity = PODSIM_MIN(capacity, (pod->core_count - pod->missing_core_count) / cores);
    int32_t replicas;
    PODSIM_TRY(podsim_request_count(request, capacity, &replicas, err));
    PODSIM_TRY(podsim_assignment_reserve(assignment, replicas, cores, err));
    return is_list ? place_list(request, assignment, err)
                   : place_blocks(&plan, replicas == capacity, assignment, err);
}
