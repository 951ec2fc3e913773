#include "sim/sweep/fold.h"

/* As a ratio. It is far below the error of a prediction. */
static const double tie = 1.001;

/* The point that has the axis's first value, and is otherwise the same. */
static int64_t first_along(const podsim_sweep_grid *grid, int64_t point, int32_t axis) {
    if (axis < 0) return point;
    return point -
           podsim_sweep_grid_index_along(grid, point, axis) * podsim_sweep_grid_stride(grid, axis);
}

/* The HBM that a point lacks room for; infinite if it has no step at all. */
static double hbm_needed(const podsim_sweep_candidate *candidate) {
    double bytes = podsim_memory_total(candidate->point->outcome.totals.memory);
    return bytes > 0 ? bytes : INFINITY;
}

int64_t podsim_candidates_fold(const podsim_sweep_grid *grid, podsim_sweep_candidate *candidates,
                               int64_t count, podsim_arena *arena) {
    int32_t mesh_axis = podsim_sweep_grid_find_axis(grid, "mesh.axes"),
            remat_axis = podsim_sweep_grid_find_axis(grid, "workload.transformer.remat");
    /* Each is by the first point of its kind. */
    bool *has_mesh = PODSIM_NEW(arena, bool, grid->point_count);
    podsim_sweep_candidate **last_kept =
        PODSIM_NEW(arena, podsim_sweep_candidate *, grid->point_count);
    if (!has_mesh || !last_kept) return count;

    int64_t kept = 0;
    for (const podsim_sweep_candidate *own = candidates; own < candidates + count; own++) {
        const podsim_outcome *outcome = &own->point->outcome;
        int64_t mesh = first_along(grid, own->point->index, remat_axis);
        podsim_sweep_candidate **last = &last_kept[first_along(grid, mesh, mesh_axis)];
        if (!outcome->is_feasible && *last) {
            if (!(*last)->point->outcome.is_feasible && hbm_needed(own) < hbm_needed(*last))
                **last = *own;
            continue;
        }
        if (has_mesh[mesh]) continue;
        has_mesh[mesh] = true;
        if (*last && own->cost <= (*last)->cost * tie) {
            (*last)->tie_count++;
            continue;
        }
        if (remat_axis >= 0 && *outcome->remat)
            own->row.settings[remat_axis] = podsim_arena_text(arena, outcome->remat);
        candidates[kept] = *own;
        *last = &candidates[kept++];
    }
    return kept;
}
