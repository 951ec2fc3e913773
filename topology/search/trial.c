#include "topology/search/trial.h"

#include <podsim/internal/fail.h>

#include "topology/collective/groups.h"
#include "topology/step/graph.h"

typedef struct {
    int32_t *successors; /* [core] The core that takes over its work. */
    podsim_arena arena;
} move;

static int32_t *move_cores(move *to, const int32_t *cores, int32_t count) {
    int32_t *moved = PODSIM_NEW(&to->arena, int32_t, count);
    for (int32_t i = 0; moved && i < count; i++)
        moved[i] = cores[i] == PODSIM_NO_CORE ? PODSIM_NO_CORE : to->successors[cores[i]];
    return moved;
}

static void move_copies(move *to, podsim_step_node *node) {
    podsim_copy *moved = PODSIM_NEW(&to->arena, podsim_copy, node->copy_count);
    for (int64_t i = 0; moved && i < node->copy_count; i++) {
        moved[i] = node->copies[i];
        moved[i].to_core = to->successors[moved[i].to_core];
        if (!node->has_fixed_sources) moved[i].from_core = to->successors[moved[i].from_core];
    }
    node->copies = moved;
}

#define DUPLICATE(list, arena)                                                                     \
    ((list).items = podsim_arena_copy(arena, (list).items, (list).count, sizeof *(list).items))

/* Replaces the parts of a shallow copy that name cores by moved ones in the arena. */
static void move_step(move *to, podsim_step *step) {
    if (!DUPLICATE(step->classes, &to->arena) || !DUPLICATE(step->groups, &to->arena) ||
        !DUPLICATE(step->vertices, &to->arena))
        return;
    for (int64_t i = 0; i < step->classes.count; i++) {
        podsim_core_class *members = &step->classes.items[i];
        members->cores = move_cores(to, members->cores, members->count);
    }
    for (int64_t i = 0; i < step->groups.count; i++) {
        podsim_groups *groups = &step->groups.items[i].groups;
        groups->cores = move_cores(to, groups->cores, podsim_groups_core_count(groups));
    }
    for (int64_t i = 0; i < step->vertices.count; i++)
        if (step->vertices.items[i].node.kind == PODSIM_STEP_COPY)
            move_copies(to, &step->vertices.items[i].node);
}

podsim_status podsim_search_price(const podsim_search *search, const int32_t *from,
                                  const int32_t *to, int32_t count, double *seconds,
                                  podsim_error *err) {
    const int32_t cores = podsim_planner_pod(search->planner)->core_count;
    move change = {0};
    change.successors = PODSIM_NEW(&change.arena, int32_t, cores);
    if (!change.successors) return PODSIM_OUT_OF_MEMORY(err);
    for (int32_t core = 0; core < cores; core++) change.successors[core] = core;
    for (int32_t i = 0; i < count; i++) change.successors[from[i]] = to[i];

    podsim_step moved = *search->step;
    move_step(&change, &moved);
    podsim_schedule *schedule = NULL;
    const podsim_status status =
        change.arena.failed
            ? PODSIM_OUT_OF_MEMORY(err)
            : podsim_schedule_create(search->planner, &moved, search->algorithm, &schedule, err);
    if (!status) *seconds = podsim_schedule_time(schedule)->seconds;
    podsim_schedule_destroy(schedule);
    podsim_arena_release(change.arena);
    return status;
}
