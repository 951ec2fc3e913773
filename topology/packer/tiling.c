#include "topology/packer/tiling.h"

#include <math.h>

#include "topology/packer/snakes.h"
#include "topology/tour.h"

/* A box of exactly the wanted volume wins unless it is this much wider than one with cells to
 * spare, since only a full box lets a collective work axis by axis. */
static const double ragged_penalty = 1.25;

/* A tour of a box of cells or tiles, and how many replicas each of its stops gets. */
typedef struct {
    int32_t extent[PODSIM_AXES], count;
    int32_t *stops, *growth, *replicas;
} circuit;

/* The lattice, rotated and reflected. */
typedef struct {
    int32_t extent[PODSIM_AXES];
    int32_t pitch[PODSIM_AXES]; /* Chips from one cell to the next. */
    bool is_ring[PODSIM_AXES];
    int32_t first_cell, steps[PODSIM_AXES];
} view;

struct podsim_lattice {
    const podsim_pod *pod;
    const podsim_blocks *blocks;
    const podsim_orientation *orientation;
    int32_t *starts;    /* [cell + 1] Where each cell's spots begin. */
    podsim_spot *spots; /* By cell. */
    view seen;
    circuit tiles, cells;
    podsim_snake *snakes; /* [stop of `tiles`] */
    int32_t *tile_cells;  /* [stop of `cells`] The lattice's cell there, or -1 past its edge. */
};

/* The cell in which a block starts, or the nearest. */
static int32_t cell_of(const podsim_lattice *lattice, podsim_spot spot) {
    const podsim_orientation *orientation = lattice->orientation;
    const int32_t *at = lattice->pod->sites[podsim_pod_chip_of(lattice->pod, spot.origin)].at;
    int32_t cell = 0;
    for (int axis = PODSIM_AXES - 1; axis >= 0; axis--) {
        int32_t stride = orientation->block.stride[axis],
                footprint = stride * orientation->block.shape[axis];
        int32_t slot = at[axis] / footprint * stride + PODSIM_MIN(at[axis] % footprint, stride - 1);
        cell = cell * orientation->slots[axis] + PODSIM_MIN(slot, orientation->slots[axis] - 1);
    }
    return cell;
}

/* A counting sort. `cells` is scratch, one for each spot. */
static void sort_spots(podsim_lattice *lattice, int32_t cell_count, int32_t *cells) {
    const podsim_blocks *blocks = lattice->blocks;
    for (int32_t i = 0; i < blocks->spot_count; i++) {
        cells[i] = cell_of(lattice, blocks->spots[i]);
        lattice->starts[cells[i]]++;
    }
    for (int32_t cell = 1; cell <= cell_count; cell++)
        lattice->starts[cell] += lattice->starts[cell - 1];
    for (int32_t i = blocks->spot_count - 1; i >= 0; i--)
        lattice->spots[--lattice->starts[cells[i]]] = blocks->spots[i];
}

static circuit allocate_circuit(podsim_arena *arena, int32_t most_stops) {
    return (circuit){.stops = PODSIM_NEW(arena, int32_t, most_stops),
                     .growth = PODSIM_NEW(arena, int32_t, most_stops),
                     .replicas = PODSIM_NEW(arena, int32_t, most_stops)};
}

podsim_lattice *podsim_lattice_create(const podsim_pod *pod, const podsim_blocks *blocks,
                                      podsim_arena *arena) {
    const podsim_orientation *orientation = &blocks->orientations[blocks->main_orientation];
    int32_t cell_count = (int32_t)podsim_extent_volume(orientation->slots);
    podsim_lattice lattice = {.pod = pod,
                              .blocks = blocks,
                              .orientation = orientation,
                              .starts = PODSIM_NEW(arena, int32_t, cell_count + 1),
                              .spots = PODSIM_NEW(arena, podsim_spot, blocks->spot_count),
                              .tiles = allocate_circuit(arena, cell_count),
                              .cells = allocate_circuit(arena, cell_count),
                              .snakes = PODSIM_NEW(arena, podsim_snake, cell_count),
                              .tile_cells = PODSIM_NEW(arena, int32_t, cell_count)};
    int32_t *cells = PODSIM_NEW(arena, int32_t, blocks->spot_count);
    if (arena->failed) return NULL;
    sort_spots(&lattice, cell_count, cells);
    return podsim_arena_copy(arena, &lattice, 1, sizeof lattice);
}

static view view_at(const podsim_lattice *lattice, int32_t index) {
    const int32_t *slots = lattice->orientation->slots,
                  steps[] = {1, slots[0], slots[0] * slots[1]};
    view seen = {0};
    for (int32_t axis = 0; axis < PODSIM_AXES; axis++) {
        int32_t own = (axis + index) % PODSIM_AXES, pitch = lattice->orientation->block.shape[own];
        bool is_reflected = index / PODSIM_ROTATIONS >> axis & 1;
        seen.extent[axis] = slots[own];
        seen.pitch[axis] = pitch;
        seen.is_ring[axis] = podsim_pod_is_ring(lattice->pod, own, slots[own] * pitch);
        seen.steps[axis] = is_reflected ? -steps[own] : steps[own];
        if (is_reflected) seen.first_cell += (slots[own] - 1) * steps[own];
    }
    return seen;
}

/* What is asked of a box, in cells or tiles. */
typedef struct {
    int32_t limit[PODSIM_AXES]; /* Its greatest extent. */
    int32_t pitch[PODSIM_AXES]; /* Chips along each of its units. */
    int32_t volume;             /* At least. */
    /* If not 0: copies of it, laid side by side within the limit, must hold this many groups, with
     * `unit_spots` in each unit. */
    int32_t groups, group_size, unit_spots;
} box_request;

static bool holds_groups(const box_request *request, const int32_t box[PODSIM_AXES]) {
    if (request->groups == 0) return true;
    int64_t groups = podsim_extent_volume(box) * request->unit_spots / request->group_size;
    for (int axis = 0; axis < PODSIM_AXES; axis++) groups *= request->limit[axis] / box[axis];
    return groups >= request->groups;
}

/* Finds the box of least diameter, and of those the smallest. */
static bool choose_box(const box_request *request, int32_t best[PODSIM_AXES]) {
    double least = INFINITY;
    for (int32_t z = 1; z <= PODSIM_MIN(request->limit[2], request->volume); z++)
        for (int32_t y = 1; y <= request->limit[1] && (y - 1) * z < request->volume; y++) {
            int32_t box[] = {(int32_t)podsim_ceil_div(request->volume, (int64_t)y * z), y, z};
            if (box[0] > request->limit[0] || !holds_groups(request, box)) continue;
            double width =
                box[0] * request->pitch[0] + y * request->pitch[1] + z * request->pitch[2];
            int64_t volume = podsim_extent_volume(box);
            if (volume > request->volume) width *= ragged_penalty;
            if (width > least || (width == least && volume >= podsim_extent_volume(best))) continue;
            least = width;
            memcpy(best, box, sizeof box);
        }
    return isfinite(least);
}

/* Tours a box whose units are `unit` cells long. */
static void plan_circuit(const view *seen, const int32_t extent[PODSIM_AXES],
                         const int32_t unit[PODSIM_AXES], circuit *tour) {
    bool wraps = false;
    for (int axis = 0; axis < PODSIM_AXES; axis++) {
        tour->extent[axis] = extent[axis];
        wraps |= seen->is_ring[axis] && extent[axis] > 1 &&
                 extent[axis] * unit[axis] == seen->extent[axis];
    }
    tour->count = (int32_t)podsim_extent_volume(extent);
    podsim_tour(extent, wraps, tour->stops, tour->growth);
}

/* Reduces the stops' capacities to `wanted` in all, keeping the stops that were added to the tour
 * first. False if their total is smaller. */
static bool limit_replicas(circuit *tour, int32_t wanted) {
    for (int32_t i = 0; i < tour->count; i++) {
        int32_t *replicas = &tour->replicas[tour->growth[i]];
        *replicas = PODSIM_MIN(*replicas, wanted);
        wanted -= *replicas;
    }
    return wanted == 0;
}

/* Points the tour of cells at one tile, with each stop taking all its spots. Returns their sum. */
static int32_t enter_tile(podsim_lattice *lattice, int32_t tile) {
    const view *seen = &lattice->seen;
    circuit *cells = &lattice->cells;
    int32_t corner[PODSIM_AXES], total = 0;
    podsim_extent_split(lattice->tiles.extent, tile, corner);
    for (int32_t i = 0; i < cells->count; i++) {
        int32_t at[PODSIM_AXES], cell = seen->first_cell;
        bool is_inside = true;
        podsim_extent_split(cells->extent, cells->stops[i], at);
        for (int axis = 0; axis < PODSIM_AXES; axis++) {
            at[axis] += corner[axis] * cells->extent[axis];
            is_inside &= at[axis] < seen->extent[axis];
            cell += at[axis] * seen->steps[axis];
        }
        lattice->tile_cells[i] = is_inside ? cell : -1;
        cells->replicas[i] = is_inside ? lattice->starts[cell + 1] - lattice->starts[cell] : 0;
        total += cells->replicas[i];
    }
    return total;
}

/* Leaves in the tour of tiles only those that get replicas. */
static void drop_empty_tiles(circuit *tiles) {
    int32_t kept = 0;
    for (int32_t i = 0; i < tiles->count; i++) {
        if (tiles->replicas[i] == 0) continue;
        tiles->stops[kept] = tiles->stops[i];
        tiles->replicas[kept++] = tiles->replicas[i];
    }
    tiles->count = kept;
}

/* A lone tile keeps its closed tour. Several must each be crossed from one side to another. */
static void cross_tiles(podsim_lattice *lattice) {
    const view *seen = &lattice->seen;
    podsim_chain chain = {.extent = lattice->cells.extent,
                          .pitch = seen->pitch,
                          .grid = lattice->tiles.extent,
                          .boxes = lattice->tiles.stops,
                          .count = lattice->tiles.count};
    for (int axis = 0; axis < PODSIM_AXES; axis++)
        chain.laps[axis] = seen->is_ring[axis] ? seen->extent[axis] : 0;
    podsim_chain_thread(&chain, lattice->snakes);
    for (int32_t i = 0; i < lattice->cells.count; i++) lattice->cells.growth[i] = i;
}

/* Tours this box of tiles. False if they hold too few whole groups. */
static bool fill_tiles(podsim_lattice *lattice, const int32_t extent[PODSIM_AXES],
                       int32_t group_size, podsim_spot *spots) {
    circuit *tiles = &lattice->tiles, *cells = &lattice->cells;
    plan_circuit(&lattice->seen, extent, cells->extent, tiles);
    for (int32_t i = 0; i < tiles->count; i++)
        tiles->replicas[i] = enter_tile(lattice, tiles->stops[i]) / group_size * group_size;
    if (!limit_replicas(tiles, lattice->blocks->replicas)) return false;
    drop_empty_tiles(tiles);
    bool is_crossed = tiles->count > 1 && cells->count > 1;
    if (is_crossed) cross_tiles(lattice);
    for (int32_t i = 0; i < tiles->count; i++) {
        if (is_crossed) podsim_snake_cells(lattice->snakes[i], cells->extent, cells->stops);
        enter_tile(lattice, tiles->stops[i]);
        limit_replicas(cells, tiles->replicas[i]);
        for (int32_t stop = 0; stop < cells->count; stop++)
            for (int32_t taken = 0; taken < cells->replicas[stop]; taken++)
                *spots++ = lattice->spots[lattice->starts[lattice->tile_cells[stop]] + taken];
    }
    return true;
}

/* Tries the fewest tiles that a healthy pod would need, then all, those cut by an edge included. */
static bool try_tile(podsim_lattice *lattice, const int32_t tile[PODSIM_AXES], int32_t group_size,
                     podsim_spot *spots) {
    const view *seen = &lattice->seen;
    plan_circuit(seen, tile, (int32_t[]){1, 1, 1}, &lattice->cells);
    int32_t tile_spots = lattice->cells.count * lattice->orientation->slots[PODSIM_CORE_AXIS];
    int32_t groups_in_tile = PODSIM_MAX(tile_spots / group_size, 1);
    box_request request = {
        .volume = (int32_t)podsim_ceil_div(lattice->blocks->replicas / group_size, groups_in_tile)};
    int32_t few[] = {1, 1, 1}, all[PODSIM_AXES];
    for (int axis = 0; axis < PODSIM_AXES; axis++) {
        request.limit[axis] = seen->extent[axis] / tile[axis];
        request.pitch[axis] = seen->pitch[axis] * tile[axis];
    }
    podsim_extent_cover(seen->extent, tile, all);
    return (choose_box(&request, few) && fill_tiles(lattice, few, group_size, spots)) ||
           fill_tiles(lattice, all, group_size, spots);
}

/* Tiles grow until they hold enough groups, which is needed around missing chips and on a full pod.
 */
static bool try_tiles(podsim_lattice *lattice, podsim_tiling tiling, podsim_spot *spots) {
    const view *seen = &lattice->seen;
    box_request request = {.group_size = tiling.group_size,
                           .unit_spots = lattice->orientation->slots[PODSIM_CORE_AXIS]};
    if (tiling.group_size < lattice->blocks->replicas)
        request.groups = lattice->blocks->replicas / tiling.group_size;
    for (int axis = 0; axis < PODSIM_AXES; axis++) {
        request.limit[axis] = tiling.axes >> axis & 1 ? seen->extent[axis] : 1;
        request.pitch[axis] = seen->pitch[axis];
    }
    int32_t tile[] = {1, 1, 1};
    request.volume = (int32_t)podsim_ceil_div(tiling.group_size, request.unit_spots);
    for (; request.volume < podsim_extent_volume(request.limit);
         request.volume += request.volume / 8 + 1)
        if (choose_box(&request, tile) && try_tile(lattice, tile, tiling.group_size, spots))
            return true;
    return try_tile(lattice, request.limit, tiling.group_size, spots);
}

bool podsim_lattice_arrange(podsim_lattice *lattice, podsim_tiling tiling, podsim_spot *spots) {
    lattice->seen = view_at(lattice, tiling.view);
    return try_tiles(lattice, tiling, spots);
}
