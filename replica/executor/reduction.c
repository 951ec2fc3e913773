/* Compiles all-reduce and reduce-scatter, level by level across all groups and lanes at once, so
 * that they share their messages. */
#include "replica/executor/lane.h"

/* A node this small on a single rank is made when needed. Storing those would take half or a
 * quarter of all inputs' size, and a trip to memory. */
enum { LARGEST_PASSING_NODE = 4 };

/* The most ranks that one rank tells the result of an exchange at once. */
enum { WIDEST_SPREAD = 32 };

typedef struct {
    podsim_program *program;
    PODSIM_LIST(podsim_lane_view) lanes; /* Of the groups with a core on this rank. */
    int32_t depth;                       /* The greatest. */
    podsim_place passing[PODSIM_MAX_LEVELS + 1], spare[PODSIM_MAX_LEVELS];
    int32_t *run_of[PODSIM_MAX_LEVELS];
    int32_t *first_on_rank, *last_digit_on_rank, *ranks; /* Scratch of spread_cell, by rank. */
} reduction;

static podsim_range lane_range(const podsim_program *program, int32_t lane, podsim_range *block) {
    const podsim_plan *plan = program->plan;
    int32_t blocks = plan->op == PODSIM_REDUCE_SCATTER ? plan->groups.size : 1;
    *block = podsim_plan_lane_range(plan, lane, program->count / blocks);
    return (podsim_range){block->begin * blocks, block->end * blocks};
}

/* Scratch that all lanes share, since each uses it only from one move to the next few. */
static void reserve_scratch(reduction *r) {
    podsim_program *program = r->program;
    int64_t cell[PODSIM_MAX_LEVELS + 1] = {0}, two_arms[PODSIM_MAX_LEVELS] = {0};
    int32_t size[PODSIM_MAX_LEVELS] = {0};
    for (int32_t index = 0; index < program->plan->lane_count; index++) {
        const podsim_lane *lane = &program->plan->lanes[index];
        podsim_range block;
        int64_t longest = podsim_range_length(lane_range(program, index, &block));
        r->depth = PODSIM_MAX(r->depth, lane->level_count);
        for (int32_t level = 0, span = 1; level < lane->level_count; level++) {
            podsim_level team = lane->levels[level];
            if (team.size > 2 && podsim_level_rising_arm(team, 0) < team.size - 1)
                two_arms[level] = PODSIM_MAX(two_arms[level], longest);
            size[level] = PODSIM_MAX(size[level], team.size);
            if (team.pattern != PODSIM_PATTERN_EXCHANGE)
                longest =
                    longest / team.size + podsim_plan_grain(program->plan, longest, team.size);
            span *= team.size;
            if (span <= LARGEST_PASSING_NODE && level + 1 < lane->level_count)
                cell[level + 1] = PODSIM_MAX(cell[level + 1], longest);
        }
    }
    for (int32_t level = 0; level < r->depth; level++) {
        r->passing[level + 1] = podsim_program_work(program, cell[level + 1]);
        r->spare[level] = podsim_program_work(program, two_arms[level]);
        r->run_of[level] = PODSIM_NEW(&program->arena, int32_t, 2 * (int64_t)size[level]);
    }
    int ranks = podsim_comm_size(program->hosting->comm);
    r->first_on_rank = PODSIM_NEW(&program->arena, int32_t, ranks);
    r->last_digit_on_rank = PODSIM_NEW(&program->arena, int32_t, ranks);
    r->ranks = PODSIM_NEW(&program->arena, int32_t, ranks);
}

/* Room for the cells of a node that this rank owns. */
static podsim_place place_node(const podsim_lane_view *lane, int32_t depth, int32_t node) {
    podsim_program *program = lane->program;
    podsim_range hull = {lane->range.end, lane->range.begin};
    int32_t hosted = 0, span = lane->span[depth];
    for (int32_t position = node * span; position < (node + 1) * span; position++) {
        if (lane->rank_at[position] != lane->rank) continue;
        if (depth == lane->depth && program->plan->op == PODSIM_ALL_REDUCE) {
            int32_t core = podsim_program_hosted(program, lane->slot[position]);
            return (podsim_place){PODSIM_IN_RESULT, program->result_of_core[core], 0};
        }
        hosted++;
        podsim_range cell = podsim_lane_cell(lane, depth, position);
        if (cell.begin < cell.end)
            hull =
                (podsim_range){PODSIM_MIN(hull.begin, cell.begin), PODSIM_MAX(hull.end, cell.end)};
    }
    if (hosted == span && span <= LARGEST_PASSING_NODE && depth < lane->depth)
        return (podsim_place){PODSIM_NOWHERE, 0, 0};
    int64_t length = PODSIM_MAX(podsim_range_length(hull), 0);
    return podsim_place_after(podsim_program_work(program, length), -hull.begin);
}

static void view_lane(reduction *r, int32_t group, int32_t index) {
    podsim_program *program = r->program;
    const podsim_lane *source = &program->plan->lanes[index];
    int32_t size = program->plan->groups.size, nodes = 0;
    podsim_lane_view lane = {.program = program,
                             .depth = source->level_count,
                             .span = {1},
                             .rank = podsim_comm_rank(program->hosting->comm),
                             .member = source->order + (int64_t)group * size,
                             .slot = PODSIM_NEW(&program->arena, int32_t, size),
                             .rank_at = PODSIM_NEW(&program->arena, int32_t, size),
                             .passing = r->passing,
                             .spare = r->spare,
                             .run_of = r->run_of};
    lane.range = lane_range(program, index, &lane.block);
    for (int32_t level = 0; level < lane.depth; level++) {
        lane.levels[level] = source->levels[level];
        lane.span[level + 1] = lane.span[level] * lane.levels[level].size;
        nodes += size / lane.span[level + 1];
    }
    podsim_place *origins = PODSIM_NEW(&program->arena, podsim_place, nodes);
    if (!origins || !lane.slot || !lane.rank_at) return;
    for (int32_t position = 0; position < size; position++) {
        lane.slot[position] = podsim_program_slot(program, group, lane.member[position]);
        lane.rank_at[position] = podsim_hosting_rank(program->hosting, lane.slot[position]);
    }
    for (int32_t depth = 1; depth <= lane.depth; depth++) {
        lane.origin[depth] = origins;
        for (int32_t node = 0; node < size / lane.span[depth]; node++)
            *origins++ = place_node(&lane, depth, node);
    }
    PODSIM_APPEND(&r->lanes, lane);
}

static bool hosts_group(const podsim_program *program, int32_t group) {
    for (int32_t member = 0; member < program->plan->groups.size; member++)
        if (podsim_program_hosted(program, podsim_program_slot(program, group, member)) >= 0)
            return true;
    return false;
}

static void reduce_level(reduction *r, int32_t level) {
    podsim_program *program = r->program;
    int64_t step = program->steps.count;
    podsim_moves last = {0};
    for (int64_t i = 0; i < r->lanes.count; i++) {
        const podsim_lane_view *lane = &r->lanes.items[i];
        if (level >= lane->depth) continue;
        int32_t span = lane->span[level + 1];
        for (int32_t node = 0; node < lane->span[lane->depth] / span; node++) {
            if (lane->origin[level + 1][node].space == PODSIM_NOWHERE) continue;
            for (int32_t team = 0; team < lane->span[level]; team++)
                podsim_lane_reduce_team(lane, step, level, node * span + team, &last);
        }
    }
    step = program->steps.count;
    for (int64_t i = 0; i < last.count; i++) podsim_program_move(program, step, last.items[i]);
    program->arena.failed |= last.failed;
    free(last.items);
}

/* Moves each finished cell to its result, or rounds it there as its copies will be on the wire. */
static void finish_cells(const podsim_lane_view *lane, int64_t step) {
    podsim_program *program = lane->program;
    bool scatter = program->plan->op == PODSIM_REDUCE_SCATTER, travels = false;
    for (int32_t level = 0; level < lane->depth; level++)
        travels |= !scatter && lane->levels[level].pattern != PODSIM_PATTERN_EXCHANGE;
    if (!scatter && !travels) return;
    for (int32_t position = 0; position < lane->span[lane->depth]; position++) {
        int32_t core = podsim_program_hosted(program, lane->slot[position]);
        if (core < 0) continue;
        podsim_range cell = podsim_lane_cell(lane, lane->depth, position);
        podsim_move move = {.out = {PODSIM_IN_RESULT, program->result_of_core[core],
                                    scatter ? lane->block.begin : cell.begin},
                            .count = podsim_range_length(cell),
                            .on_wire = travels ? PODSIM_WIRE_OWN : PODSIM_WIRE_RECEIVED};
        podsim_lane_use_cell(lane, step, lane->depth, position, cell.begin, move);
    }
}

/* Completes the cell of position `team` at depth `level` on each rank that hosts a position with
 * that cell. A rank lacks the shards of the digits that it does not host, and asks for each from
 * the team of its first such position. */
static void spread_cell(reduction *r, const podsim_lane_view *lane, int64_t step, int32_t level,
                        int32_t team) {
    int32_t stride = lane->span[level], size = lane->span[lane->depth], rank_count = 0;
    for (int32_t position = team; position < size; position += stride) {
        int32_t rank = lane->rank_at[position];
        if (r->first_on_rank[rank]) continue;
        r->first_on_rank[rank] = position + 1;
        r->last_digit_on_rank[rank] = -1;
        r->ranks[rank_count++] = rank;
    }
    for (int32_t digit = 0; rank_count > 1 && digit < lane->levels[level].size; digit++) {
        int32_t owner = team + digit * stride;
        for (int32_t position = owner; position < size; position += lane->span[level + 1])
            r->last_digit_on_rank[lane->rank_at[position]] = digit;
        podsim_range shard = podsim_lane_cell(lane, level + 1, owner);
        podsim_place place = podsim_place_after(lane->origin[lane->depth][0], shard.begin);
        for (int32_t i = 0; i < rank_count; i++) {
            int32_t rank = r->ranks[i], asker = r->first_on_rank[rank] - 1;
            if (r->last_digit_on_rank[rank] == digit) continue;
            int32_t giver = asker + (digit - podsim_lane_digit(lane, level, asker)) * stride;
            podsim_program_copy(lane->program, step, lane->rank_at[giver], place, rank,
                                (podsim_move){.out = place, .count = podsim_range_length(shard)});
        }
    }
    for (int32_t i = 0; i < rank_count; i++) r->first_on_rank[r->ranks[i]] = 0;
}

/* Once reduced, exchanges in a row have left the value where one large exchange would. Spreading it
 * as from that one takes fewer rounds, each of which is slow when ranks take turns on a core. */
static void join_exchanges(podsim_lane_view *lane) {
    int32_t depth = 0;
    for (int32_t level = 0; level < lane->depth; level++) {
        podsim_level next = lane->levels[level];
        if (depth > 0 && next.pattern == PODSIM_PATTERN_EXCHANGE &&
            lane->levels[depth - 1].pattern == PODSIM_PATTERN_EXCHANGE &&
            lane->levels[depth - 1].size * next.size <= WIDEST_SPREAD)
            next.size *= lane->levels[--depth].size;
        lane->levels[depth] = next;
        lane->span[depth + 1] = lane->span[depth] * next.size;
        depth++;
    }
    lane->origin[depth] = lane->origin[lane->depth];
    lane->depth = depth;
}

static void spread_level(reduction *r, int32_t level) {
    int64_t step = r->program->steps.count;
    for (int64_t i = 0; i < r->lanes.count; i++) {
        const podsim_lane_view *lane = &r->lanes.items[i];
        for (int32_t team = 0; level < lane->depth && team < lane->span[level]; team++)
            spread_cell(r, lane, step, level, team);
    }
}

void podsim_program_compile_reduction(podsim_program *program) {
    const podsim_plan *plan = program->plan;
    reduction r = {.program = program};
    reserve_scratch(&r);
    for (int32_t group = 0; group < plan->groups.count; group++) {
        if (!hosts_group(program, group)) continue;
        for (int32_t lane = 0; lane < plan->lane_count; lane++) view_lane(&r, group, lane);
    }
    program->arena.failed |= r.lanes.failed;
    if (!program->arena.failed) {
        for (int32_t level = 0; level < r.depth; level++) reduce_level(&r, level);
        int64_t step = program->steps.count;
        for (int64_t i = 0; i < r.lanes.count; i++) {
            finish_cells(&r.lanes.items[i], step);
            join_exchanges(&r.lanes.items[i]);
        }
        for (int32_t level = r.depth - 1; plan->op == PODSIM_ALL_REDUCE && level >= 0; level--)
            spread_level(&r, level);
    }
    free(r.lanes.items);
}
