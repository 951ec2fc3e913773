#include "topology/packer/snakes.h"

#include <stdlib.h>

enum { CORNERS = 1 << PODSIM_AXES };

typedef struct {
    int32_t at[PODSIM_AXES];
} point;

static point snake_point(podsim_snake snake, const int32_t extent[PODSIM_AXES], int32_t index) {
    point cell;
    for (int i = 0; i < PODSIM_AXES; i++) {
        int axis = podsim_axis_orders[snake.order][i];
        int32_t along = index % extent[axis];
        index /= extent[axis];
        bool is_backward = index % 2 != (snake.corner >> axis & 1);
        cell.at[axis] = is_backward ? extent[axis] - 1 - along : along;
    }
    return cell;
}

void podsim_snake_cells(podsim_snake snake, const int32_t extent[PODSIM_AXES], int32_t *cells) {
    for (int32_t i = 0; i < podsim_extent_volume(extent); i++)
        cells[i] = podsim_extent_cell(extent, snake_point(snake, extent, i).at);
}

static point origin_of(const podsim_chain *chain, int32_t index) {
    point origin;
    podsim_extent_split(chain->grid, chain->boxes[index], origin.at);
    for (int axis = 0; axis < PODSIM_AXES; axis++) origin.at[axis] *= chain->extent[axis];
    return origin;
}

static int32_t hops_along(const podsim_chain *chain, int axis, int32_t from, int32_t to) {
    int32_t apart = abs(to - from), lap = chain->laps[axis];
    return chain->pitch[axis] * (lap ? PODSIM_MIN(apart, abs(lap - apart)) : apart);
}

/* Hops to a corner of the box at `origin`. Unless `is_fixed`, *corner becomes the nearest one. */
static int32_t hops_to_box(const podsim_chain *chain, point from, point origin, bool is_fixed,
                           uint8_t *corner) {
    int32_t hops = 0;
    for (int axis = 0; axis < PODSIM_AXES; axis++) {
        int32_t near = hops_along(chain, axis, from.at[axis], origin.at[axis]);
        int32_t far =
            hops_along(chain, axis, from.at[axis], origin.at[axis] + chain->extent[axis] - 1);
        if (!is_fixed && far < near) *corner |= (uint8_t)(1U << axis);
        hops += *corner >> axis & 1 ? far : near;
    }
    return hops;
}

/* Gives one box the order that ends nearest to the next box, and that box its corner, unless it is
 * the first. Returns the hops between them. */
static int32_t thread_box(const podsim_chain *chain, int32_t index, podsim_snake *snakes) {
    int32_t next = (index + 1) % chain->count, least = INT32_MAX;
    int32_t last = (int32_t)podsim_extent_volume(chain->extent) - 1;
    point origin = origin_of(chain, index), target = origin_of(chain, next);
    for (podsim_snake tried = {snakes[index].corner, 0};
         tried.order < PODSIM_AXIS_ORDERS && least > 1; tried.order++) {
        point end = snake_point(tried, chain->extent, last);
        for (int axis = 0; axis < PODSIM_AXES; axis++) end.at[axis] += origin.at[axis];
        uint8_t corner = next ? 0 : snakes[0].corner;
        int32_t hops = hops_to_box(chain, end, target, next == 0, &corner);
        if (hops >= least) continue;
        least = hops;
        snakes[index].order = tried.order;
        snakes[next].corner = corner;
    }
    return least;
}

/* Returns the longest jump. */
static int32_t thread_from(const podsim_chain *chain, int corner, podsim_snake *snakes) {
    int32_t longest = 0;
    snakes[0].corner = (uint8_t)corner;
    for (int32_t i = 0; i < chain->count; i++) {
        int32_t hops = thread_box(chain, i, snakes);
        longest = PODSIM_MAX(longest, hops);
    }
    return longest;
}

void podsim_chain_thread(const podsim_chain *chain, podsim_snake *snakes) {
    int32_t least = INT32_MAX;
    int best = 0, flat_axes = 0;
    for (int axis = 0; axis < PODSIM_AXES; axis++) flat_axes |= (chain->extent[axis] == 1) << axis;
    for (int corner = 0; corner < CORNERS; corner++) {
        if (corner & flat_axes) continue;
        int32_t longest = thread_from(chain, corner, snakes);
        if (longest <= 1) return;
        if (longest >= least) continue;
        least = longest;
        best = corner;
    }
    thread_from(chain, best, snakes);
}
