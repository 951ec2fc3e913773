/* Keeps each replica's block whole and each group compact, and orders replicas along a closed ring.
 * It routes a ring through each of several layouts, and keeps the one that loads links least. */
#include <math.h>

#include "topology/packer/tiling.h"
#include "topology/packing.h"

/* After routing this many hops, which takes some tens of milliseconds, it tries no more layouts. */
enum { MOST_TRIED_HOPS = 1 << 21 };

/* The axes along which a tile may extend: all, then each two, then each one. */
static const unsigned axis_sets[] = {PODSIM_ALL_AXES, 3, 5, 6, 1, 2, 4};
enum { AXIS_SETS = PODSIM_COUNT_OF(axis_sets) };

/* Of a ring through each logical core of the replicas, all at once. Earlier fields count more. */
typedef struct {
    int32_t group_diameter; /* 0 without groups. */
    double load;            /* Transfers on the busiest link, over its speed. */
    int32_t most_hops;
    int64_t all_hops;
} cost;

typedef struct {
    const podsim_request *request;
    podsim_assignment *best;
    podsim_blocks blocks;
    podsim_lattice *lattice;
    podsim_router *router;
    podsim_spot *spots;     /* [replica] The layout in hand, */
    int32_t *cores, *chips; /* [replica][logical core] and what it covers. */
    double *loads;          /* [link] */
    int32_t group_size;

    cost ceiling; /* No layout may have more load or longer hops than this. */
    cost least;
    int64_t tried_hops;
    bool has_tiling; /* One has been kept. */
} choice;

static cost cost_of(choice *self, const int32_t *cores) {
    const podsim_pod *pod = self->request->pod;
    int32_t width = self->blocks.cores_per_block, count = self->blocks.replicas * width;
    int32_t *chips = self->chips;
    cost found = {0};
    for (int32_t i = 0; i < count; i++) chips[i] = podsim_pod_chip_of(pod, cores[i]);
    if (self->group_size < self->blocks.replicas)
        found.group_diameter = podsim_widest_run(pod, chips, count, self->group_size * width);
    for (int32_t i = 0; i < count; i++) {
        int32_t next = i + width < count ? i + width : i + width - count;
        int32_t hops = podsim_router_add_flow(self->router, chips[i], chips[next], 1, self->loads);
        found.most_hops = PODSIM_MAX(found.most_hops, hops);
        found.all_hops += hops;
    }
    for (int32_t link = 0; link < pod->link_count; link++) {
        if (self->loads[link] > found.load * pod->links[link].speed)
            found.load = self->loads[link] / pod->links[link].speed;
        self->loads[link] = 0;
    }
    return found;
}

static bool is_cheaper(cost a, cost b) {
    if (a.group_diameter != b.group_diameter) return a.group_diameter < b.group_diameter;
    if (a.load != b.load) return a.load < b.load;
    if (a.most_hops != b.most_hops) return a.most_hops < b.most_hops;
    return a.all_hops < b.all_hops;
}

static void keep(choice *self, const int32_t *cores, cost found) {
    size_t count = (size_t)self->blocks.replicas * (size_t)self->blocks.cores_per_block;
    memcpy(self->best->cores, cores, count * sizeof *cores);
    self->least = found;
}

/* TensorFlow's layout is valid wherever no core is missing, and now and then it is the best. */
static podsim_status try_tensorflow(choice *self, podsim_error *err) {
    podsim_placement placement = *self->request->placement;
    placement.fill = false;
    placement.replicas = self->blocks.replicas;
    if (placement.order == PODSIM_ORDER_RING) placement.order = PODSIM_ORDER_AUTO;
    podsim_request request = *self->request;
    request.placement = &placement;
    int32_t slots[PODSIM_COORDINATES];
    if (podsim_block_slots(&request.block, request.extent, slots) < placement.replicas)
        return PODSIM_OK;

    podsim_assignment baseline = {.pod = request.pod, .rank = request.rank};
    podsim_status status = podsim_pack_tensorflow(&request, &baseline, err);
    if (!status) {
        self->ceiling = cost_of(self, baseline.cores);
        keep(self, baseline.cores, self->ceiling);
    }
    podsim_arena_release(baseline.arena);
    return status;
}

/* From 1, each set of axes; then all axes in each further view. */
static int32_t tiling_count(int32_t views) {
    return AXIS_SETS - 1 + views;
}

/* False if the tiling of this number has no room for the replicas. */
static bool lay_out_tiling(choice *self, int32_t number, int32_t *cores) {
    const podsim_tiling tiling = {self->group_size, axis_sets[number <= AXIS_SETS ? number - 1 : 0],
                                  PODSIM_MAX(number - AXIS_SETS, 0)};
    if (!podsim_lattice_arrange(self->lattice, tiling, self->spots)) return false;
    podsim_blocks_expand(&self->blocks, self->spots, cores);
    return true;
}

static void try_tiling(choice *self, int32_t number) {
    if (!lay_out_tiling(self, number, self->cores)) return;
    cost found = cost_of(self, self->cores);
    self->tried_hops += found.all_hops;
    if (found.load > self->ceiling.load || found.most_hops > self->ceiling.most_hops ||
        found.all_hops > self->ceiling.all_hops)
        return;
    /* A tie goes to the earlier tiling, which is the more compact, but not to TensorFlow. */
    if (self->has_tiling ? !is_cheaper(found, self->least) : is_cheaper(self->least, found)) return;
    keep(self, self->cores, found);
    self->has_tiling = true;
}

/* No layout beats steps of one hop on links that carry one chip's share of a block. */
static bool is_settled(const choice *self) {
    if (self->tried_hops > MOST_TRIED_HOPS) return true;
    return self->has_tiling && self->least.most_hops <= 1 &&
           self->least.load <= self->request->block.shape[PODSIM_CORE_AXIS];
}

/* A step along a block's long side shares its links among more transfers, so a ring that keeps to
 * fewer axes can be faster. Seen from another side, tiles may join up better, and a ring may miss a
 * fault. */
static podsim_status try_candidates(choice *self, podsim_error *err) {
    const podsim_pod *pod = self->request->pod;
    bool has_groups = self->group_size < self->blocks.replicas;
    bool has_faults = pod->missing_core_count || pod->failed_link_count || pod->has_slow_links;
    if (!has_groups && pod->missing_core_count == 0) PODSIM_TRY(try_tensorflow(self, err));

    const int32_t views = has_faults ? PODSIM_VIEWS : has_groups ? PODSIM_ROTATIONS : 1;
    for (int32_t number = 1; number <= tiling_count(views) && !is_settled(self); number++) {
        const bool has_all_axes = number == 1 || number > AXIS_SETS;
        if (has_all_axes || !has_groups) try_tiling(self, number);
    }
    return PODSIM_OK;
}

int32_t podsim_locality_tiling_count(const podsim_pod *pod) {
    return tiling_count(pod->spec.fault_count ? PODSIM_VIEWS : PODSIM_ROTATIONS);
}

static podsim_status take_tiling(choice *self, int32_t number, podsim_error *err) {
    if (lay_out_tiling(self, number, self->best->cores)) return PODSIM_OK;
    return PODSIM_FAIL(err, PODSIM_EINPUT, "tiling %d has no room for the replicas", number);
}

static podsim_status choose_group_size(choice *self, podsim_error *err) {
    int32_t size = self->request->placement->group_size, replicas = self->blocks.replicas;
    self->group_size = size > 1 ? size : replicas;
    return podsim_group_size_check(size, replicas, err);
}

podsim_status podsim_pack_locality(const podsim_request *request, podsim_assignment *assignment,
                                   podsim_error *err) {
    const cost endless = {INT32_MAX, INFINITY, INT32_MAX, INT64_MAX};
    choice self = {request, assignment, .ceiling = endless, .least = endless};
    podsim_arena scratch = {0};
    podsim_status status;
    PODSIM_CHECK(podsim_blocks_find(request, &scratch, &self.blocks, err));
    int32_t replicas = self.blocks.replicas, width = self.blocks.cores_per_block;
    PODSIM_CHECK(podsim_assignment_reserve(assignment, replicas, width, err));
    if (replicas == 0) goto done;
    PODSIM_CHECK(choose_group_size(&self, err));
    PODSIM_CHECK(podsim_router_create(request->pod, &self.router, err));
    self.lattice = podsim_lattice_create(request->pod, &self.blocks, &scratch);
    self.spots = PODSIM_NEW(&scratch, podsim_spot, replicas);
    self.cores = PODSIM_NEW(&scratch, int32_t, (int64_t)replicas * width);
    self.chips = PODSIM_NEW(&scratch, int32_t, (int64_t)replicas * width);
    self.loads = PODSIM_NEW(&scratch, double, request->pod->link_count);
    PODSIM_CHECK(scratch.failed ? PODSIM_OUT_OF_MEMORY(err) : PODSIM_OK);
    status =
        request->tiling ? take_tiling(&self, request->tiling, err) : try_candidates(&self, err);
done:
    podsim_router_destroy(self.router);
    podsim_arena_release(scratch);
    return status;
}
