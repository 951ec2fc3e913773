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
    podsim_spot *spots;     /* [replica] The layout on trial, */
    int32_t *cores, *chips; /* [replica][logical core] and what it covers. */
    double *loads;          /* [link] */
    int32_t group_size;

    cost ceiling; /* No layout may have more load or longer hops than this. */
    cost least;
    int64_t tried_hops;
    podsim_tiling best_tiling; /* Its group size is 0 until one has been kept. */
} contest;

static cost cost_of(contest *trial, const int32_t *cores) {
    const podsim_pod *pod = trial->request->pod;
    int32_t width = trial->blocks.cores_per_block, count = trial->blocks.replicas * width;
    int32_t *chips = trial->chips;
    cost found = {0};
    for (int32_t i = 0; i < count; i++) chips[i] = podsim_pod_chip_of(pod, cores[i]);
    if (trial->group_size < trial->blocks.replicas)
        found.group_diameter =
            podsim_widest_run(trial->router, chips, count, trial->group_size * width);
    for (int32_t i = 0; i < count; i++) {
        int32_t next = i + width < count ? i + width : i + width - count;
        int32_t hops =
            podsim_router_add_flow(trial->router, chips[i], chips[next], 1, trial->loads);
        found.most_hops = PODSIM_MAX(found.most_hops, hops);
        found.all_hops += hops;
    }
    for (int32_t link = 0; link < pod->link_count; link++) {
        if (trial->loads[link] > found.load * pod->links[link].speed)
            found.load = trial->loads[link] / pod->links[link].speed;
        trial->loads[link] = 0;
    }
    return found;
}

static bool is_cheaper(cost a, cost b) {
    if (a.group_diameter != b.group_diameter) return a.group_diameter < b.group_diameter;
    if (a.load != b.load) return a.load < b.load;
    if (a.most_hops != b.most_hops) return a.most_hops < b.most_hops;
    return a.all_hops < b.all_hops;
}

static void keep(contest *trial, const int32_t *cores, cost found) {
    size_t count = (size_t)trial->blocks.replicas * (size_t)trial->blocks.cores_per_block;
    memcpy(trial->best->cores, cores, count * sizeof *cores);
    trial->least = found;
}

/* TensorFlow's layout is valid wherever no core is missing, and now and then it is the best. */
static podsim_status enter_tensorflow(contest *trial, podsim_error *err) {
    podsim_placement placement = *trial->request->placement;
    placement.fill = false;
    placement.replicas = trial->blocks.replicas;
    if (placement.order == PODSIM_ORDER_RING) placement.order = PODSIM_ORDER_AUTO;
    podsim_request request = *trial->request;
    request.placement = &placement;
    int32_t slots[PODSIM_COORDINATES];
    if (podsim_block_slots(&request.block, request.extent, slots) < placement.replicas)
        return PODSIM_OK;

    podsim_assignment baseline = {.pod = request.pod, .rank = request.rank};
    podsim_status status = podsim_pack_tensorflow(&request, &baseline, err);
    if (!status) {
        trial->ceiling = cost_of(trial, baseline.cores);
        keep(trial, baseline.cores, trial->ceiling);
    }
    podsim_arena_release(baseline.arena);
    return status;
}

static void enter_tiling(contest *trial, unsigned axes, int32_t view) {
    podsim_tiling tiling = {trial->group_size, axes, view};
    if (!podsim_lattice_arrange(trial->lattice, tiling, trial->spots)) return;
    podsim_blocks_expand(&trial->blocks, trial->spots, trial->cores);
    cost found = cost_of(trial, trial->cores);
    trial->tried_hops += found.all_hops;
    if (found.load > trial->ceiling.load || found.most_hops > trial->ceiling.most_hops ||
        found.all_hops > trial->ceiling.all_hops)
        return;
    /* A tie goes to the earlier tiling, which is the more compact, but not to TensorFlow. */
    bool is_first = trial->best_tiling.group_size == 0;
    if (is_first ? is_cheaper(trial->least, found) : !is_cheaper(found, trial->least)) return;
    keep(trial, trial->cores, found);
    trial->best_tiling = tiling;
}

/* No layout beats steps of one hop on links that carry one chip's share of a block. */
static bool is_settled(const contest *trial) {
    if (trial->tried_hops > MOST_TRIED_HOPS) return true;
    return trial->best_tiling.group_size && trial->least.most_hops <= 1 &&
           trial->least.load <= trial->request->block.shape[PODSIM_CORE_AXIS];
}

/* A step along a block's long side shares its links among more transfers, so a ring that keeps to
 * fewer axes can be faster. Seen from another side, tiles may join up better, and a ring may miss a
 * fault. */
static podsim_status hold_contest(contest *trial, podsim_error *err) {
    const podsim_pod *pod = trial->request->pod;
    bool has_groups = trial->group_size < trial->blocks.replicas;
    bool has_faults = pod->missing_core_count || pod->failed_link_count || pod->has_slow_links;
    if (!has_groups && pod->missing_core_count == 0) PODSIM_TRY(enter_tensorflow(trial, err));

    size_t set_count = has_groups ? 1 : AXIS_SETS;
    for (size_t i = 0; i < set_count && !is_settled(trial); i++)
        enter_tiling(trial, axis_sets[i], 0);
    int32_t views = has_groups ? PODSIM_ROTATIONS : 1;
    if (has_faults) views = PODSIM_VIEWS;
    for (int32_t view = 1; view < views && !is_settled(trial); view++)
        enter_tiling(trial, PODSIM_ALL_AXES, view);
    return PODSIM_OK;
}

/* From 1, each set of axes; then all axes in each further view. */
int32_t podsim_locality_tiling_count(const podsim_pod *pod) {
    return AXIS_SETS - 1 + (pod->spec.fault_count ? PODSIM_VIEWS : PODSIM_ROTATIONS);
}

static podsim_status take_tiling(contest *trial, int32_t number, podsim_error *err) {
    const podsim_tiling tiling = {trial->group_size,
                                  axis_sets[number <= AXIS_SETS ? number - 1 : 0],
                                  PODSIM_MAX(number - AXIS_SETS, 0)};
    if (!podsim_lattice_arrange(trial->lattice, tiling, trial->spots))
        return PODSIM_FAIL(err, PODSIM_EINPUT, "tiling %d has no room for the replicas", number);
    podsim_blocks_expand(&trial->blocks, trial->spots, trial->best->cores);
    return PODSIM_OK;
}

static podsim_status choose_group_size(contest *trial, podsim_error *err) {
    int32_t size = trial->request->placement->group_size, replicas = trial->blocks.replicas;
    trial->group_size = size > 1 ? size : replicas;
    return podsim_group_size_check(size, replicas, err);
}

podsim_status podsim_pack_locality(const podsim_request *request, podsim_assignment *assignment,
                                   podsim_error *err) {
    const cost endless = {INT32_MAX, INFINITY, INT32_MAX, INT64_MAX};
    contest trial = {request, assignment, .ceiling = endless, .least = endless};
    podsim_arena scratch = {0};
    podsim_status status;
    PODSIM_CHECK(podsim_blocks_find(request, &scratch, &trial.blocks, err));
    int32_t replicas = trial.blocks.replicas, width = trial.blocks.cores_per_block;
    PODSIM_CHECK(podsim_assignment_reserve(assignment, replicas, width, err));
    if (replicas == 0) goto done;
    PODSIM_CHECK(choose_group_size(&trial, err));
    PODSIM_CHECK(podsim_router_create(request->pod, &trial.router, err));
    trial.lattice = podsim_lattice_create(request->pod, &trial.blocks, &scratch);
    trial.spots = PODSIM_NEW(&scratch, podsim_spot, replicas);
    trial.cores = PODSIM_NEW(&scratch, int32_t, (int64_t)replicas * width);
    trial.chips = PODSIM_NEW(&scratch, int32_t, (int64_t)replicas * width);
    trial.loads = PODSIM_NEW(&scratch, double, request->pod->link_count);
    PODSIM_REQUIRE(!scratch.failed, err, PODSIM_ENOMEM, "out of memory");
    status =
        request->tiling ? take_tiling(&trial, request->tiling, err) : hold_contest(&trial, err);
done:
    podsim_router_destroy(trial.router);
    podsim_arena_release(scratch);
    return status;
}
