#include "replica/executor/reduction.h"

#include "replica/executor/subgroup.h"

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
    int32_t *member_at;                                  /* [slot] */
    int32_t *first_on_rank, *last_digit_on_rank, *ranks; /* Scratch of spread_cell, by rank. */
} reduction;

/* A reduce-scatter lines up the lane's range of every position's block. */
static void find_ranges(podsim_lane_view *lane, const podsim_part *part, int32_t index) {
    const podsim_program *program = lane->program;
    bool scatters = program->plan->op == PODSIM_REDUCE_SCATTER;
    int32_t blocks = scatters ? part->lanes[index].order.positions : 1;
    lane->block_length = program->count / (scatters ? part->size : 1);
    lane->block = podsim_plan_lane_range(program->plan, part, index, lane->block_length);
    lane->range = (podsim_range){lane->block.begin * blocks, lane->block.end * blocks};
}

/* Scratch that all lanes share, since each uses it only from one move to the next few. */
static void reserve_scratch(reduction *r) {
    podsim_program *program = r->program;
    int64_t cell[PODSIM_MAX_LEVELS + 1] = {0}, two_arms[PODSIM_MAX_LEVELS] = {0};
    int32_t size[PODSIM_MAX_LEVELS] = {0};
    for (int64_t i = 0; i < r->lanes.count; i++) {
        const podsim_lane_view *lane = &r->lanes.items[i];
        int64_t longest = podsim_range_length(lane->range);
        for (int32_t level = 0; level < lane->depth; level++) {
            const podsim_level *own = &lane->levels[level];
            if (own->pattern == PODSIM_PATTERN_HALFWAY || own->pattern == PODSIM_PATTERN_LINE)
                two_arms[level] = PODSIM_MAX(two_arms[level], longest);
            size[level] = PODSIM_MAX(size[level], own->size);
            if (own->pattern != PODSIM_PATTERN_EXCHANGE)
                longest =
                    longest / own->size + podsim_plan_grain(program->plan, longest, own->size);
            if (lane->span[level + 1] <= LARGEST_PASSING_NODE && level + 1 < lane->depth)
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
            int32_t core = podsim_hosting_find(program->hosting, lane->slot[position]);
            return (podsim_place){PODSIM_IN_RESULT, program->result_of_core[core], 0};
        }
        hosted++;
        podsim_range cell = podsim_lane_view_cell(lane, depth, position);
        if (cell.begin < cell.end)
            hull =
                (podsim_range){PODSIM_MIN(hull.begin, cell.begin), PODSIM_MAX(hull.end, cell.end)};
    }
    if (hosted == span && span <= LARGEST_PASSING_NODE && depth < lane->depth)
        return (podsim_place){PODSIM_NOWHERE, 0, 0};
    int64_t length = PODSIM_MAX(podsim_range_length(hull), 0);
    return podsim_place_after(podsim_program_work(program, length), -hull.begin);
}

/* Finds each position's index in the order, and its slot and rank. */
static void locate_positions(podsim_lane_view *lane, int32_t group) {
    const podsim_hosting *hosting = lane->program->hosting;
    const podsim_member_order *order = &lane->source->order;
    int32_t *index = lane->index, direction = lane->source->is_backward ? -1 : 1;
    index[0] = group * order->positions + (lane->source->is_backward ? order->positions - 1 : 0);
    for (int32_t level = 0; level < lane->depth; level++)
        for (int32_t p = lane->span[level]; p < lane->span[level + 1]; p++)
            index[p] = index[p - lane->span[level]] + direction * lane->levels[level].stride;
    int32_t beside = 0;
    while (podsim_lane_view_is_hole(lane, beside)) beside++;
    for (int32_t p = 0; p < order->positions; p++) {
        if (!podsim_lane_view_is_hole(lane, p)) beside = p;
        lane->slot[p] = hosting->slot_of_core[order->cores[index[beside]]];
        lane->rank_at[p] = podsim_hosting_rank(hosting, lane->slot[p]);
    }
}

/* `group` counts within the part. */
static void view_lane(reduction *r, const podsim_part *part, int32_t group, int32_t index) {
    podsim_program *program = r->program;
    const podsim_lane *source = &part->lanes[index];
    int32_t positions = source->order.positions, nodes = 0;
    podsim_lane_view lane = {.program = program,
                             .source = source,
                             .depth = source->level_count,
                             .span = {1},
                             .rank = podsim_comm_rank(program->hosting->comm),
                             .index = PODSIM_NEW(&program->arena, int32_t, positions),
                             .slot = PODSIM_NEW(&program->arena, int32_t, positions),
                             .rank_at = PODSIM_NEW(&program->arena, int32_t, positions),
                             .passing = r->passing,
                             .spare = r->spare,
                             .run_of = r->run_of,
                             .member_at = r->member_at};
    find_ranges(&lane, part, index);
    for (int32_t level = 0; level < lane.depth; level++) {
        lane.levels[level] = source->levels[level];
        lane.span[level + 1] = lane.span[level] * lane.levels[level].size;
        nodes += positions / lane.span[level + 1];
    }
    podsim_place *origins = PODSIM_NEW(&program->arena, podsim_place, nodes);
    if (program->arena.failed) return;
    locate_positions(&lane, group);
    for (int32_t depth = 1; depth <= lane.depth; depth++) {
        lane.origin[depth] = origins;
        for (int32_t node = 0; node < positions / lane.span[depth]; node++)
            *origins++ = place_node(&lane, depth, node);
    }
    program->has_holes |= source->order.hole_count > 0;
    r->depth = PODSIM_MAX(r->depth, lane.depth);
    PODSIM_APPEND(&r->lanes, lane);
}

/* Views the lanes of a part's groups that have a core on this rank. */
static void view_part(reduction *r, const podsim_part *part) {
    for (int32_t group = 0; group < part->lanes[0].order.group_count; group++) {
        bool is_hosted = false;
        for (int32_t member = 0; member < part->size; member++) {
            int32_t slot = podsim_program_slot(r->program, part->groups[group], member);
            r->member_at[slot] = member;
            is_hosted |= podsim_hosting_find(r->program->hosting, slot) >= 0;
        }
        for (int32_t lane = 0; is_hosted && lane < part->lane_count; lane++)
            view_lane(r, part, group, lane);
    }
}

static void reduce_level(reduction *r, int32_t level) {
    podsim_program *program = r->program;
    int64_t round = program->rounds.count;
    podsim_moves last = {0};
    for (int64_t i = 0; i < r->lanes.count; i++) {
        const podsim_lane_view *lane = &r->lanes.items[i];
        if (level >= lane->depth) continue;
        int32_t span = lane->span[level + 1];
        for (int32_t node = 0; node < lane->span[lane->depth] / span; node++) {
            if (lane->origin[level + 1][node].space == PODSIM_NOWHERE) continue;
            for (int32_t subgroup = 0; subgroup < lane->span[level]; subgroup++)
                podsim_compile_subgroup(lane, round, level, node * span + subgroup, &last);
        }
    }
    round = program->rounds.count;
    for (int64_t i = 0; i < last.count; i++) podsim_program_move(program, round, last.items[i]);
    program->arena.failed |= last.failed;
    free(last.items);
}

/* Moves each finished cell to its result, or rounds it there as its copies will be on the wire. */
static void finish_cells(const podsim_lane_view *lane, int64_t round) {
    podsim_program *program = lane->program;
    bool scatter = program->plan->op == PODSIM_REDUCE_SCATTER, travels = false;
    for (int32_t level = 0; level < lane->depth; level++)
        travels |= !scatter && lane->levels[level].pattern != PODSIM_PATTERN_EXCHANGE;
    if (!scatter && !travels) return;
    for (int32_t position = 0; position < lane->span[lane->depth]; position++) {
        int32_t core = podsim_hosting_find(program->hosting, lane->slot[position]);
        if (core < 0 || (scatter && podsim_lane_view_is_hole(lane, position))) continue;
        podsim_range cell = podsim_lane_view_cell(lane, lane->depth, position);
        podsim_move move = {.out = {PODSIM_IN_RESULT, program->result_of_core[core],
                                    scatter ? lane->block.begin : cell.begin},
                            .count = podsim_range_length(cell),
                            .is_own_on_wire = travels};
        podsim_compile_cell_use(lane, round, lane->depth, position, cell.begin, move);
    }
}

/* Completes the cell of position `subgroup` at depth `level` on each rank that hosts a position
 * with that cell. A rank lacks the shards of the digits that it does not host, and asks for each
 * from the subgroup of its first such position. */
static void spread_cell(reduction *r, const podsim_lane_view *lane, int64_t round, int32_t level,
                        int32_t subgroup) {
    int32_t stride = lane->span[level], size = lane->span[lane->depth], rank_count = 0;
    for (int32_t position = subgroup; position < size; position += stride) {
        int32_t rank = lane->rank_at[position];
        if (r->first_on_rank[rank]) continue;
        r->first_on_rank[rank] = position + 1;
        r->last_digit_on_rank[rank] = -1;
        r->ranks[rank_count++] = rank;
    }
    for (int32_t digit = 0; rank_count > 1 && digit < lane->levels[level].size; digit++) {
        int32_t owner = subgroup + digit * stride;
        for (int32_t position = owner; position < size; position += lane->span[level + 1])
            r->last_digit_on_rank[lane->rank_at[position]] = digit;
        podsim_range shard = podsim_lane_view_cell(lane, level + 1, owner);
        podsim_place place = podsim_place_after(lane->origin[lane->depth][0], shard.begin);
        for (int32_t i = 0; i < rank_count; i++) {
            int32_t rank = r->ranks[i], asker = r->first_on_rank[rank] - 1;
            if (r->last_digit_on_rank[rank] == digit) continue;
            int32_t giver = asker + (digit - podsim_lane_view_digit(lane, level, asker)) * stride;
            podsim_program_copy(lane->program, round, lane->rank_at[giver], place, rank,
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
    int64_t round = r->program->rounds.count;
    for (int64_t i = 0; i < r->lanes.count; i++) {
        const podsim_lane_view *lane = &r->lanes.items[i];
        for (int32_t subgroup = 0; level < lane->depth && subgroup < lane->span[level]; subgroup++)
            spread_cell(r, lane, round, level, subgroup);
    }
}

void podsim_compile_reduction(podsim_program *program) {
    const podsim_plan *plan = program->plan;
    const podsim_hosting *hosting = program->hosting;
    reduction r = {.program = program,
                   .member_at =
                       PODSIM_NEW(&program->arena, int32_t,
                                  (int64_t)hosting->replicas * hosting->cores_per_replica)};
    for (int32_t i = 0; r.member_at && i < plan->part_count; i++) view_part(&r, &plan->parts[i]);
    reserve_scratch(&r);
    program->arena.failed |= r.lanes.failed;
    if (!program->arena.failed) {
        for (int32_t level = 0; level < r.depth; level++) reduce_level(&r, level);
        int64_t round = program->rounds.count;
        for (int64_t i = 0; i < r.lanes.count; i++) {
            finish_cells(&r.lanes.items[i], round);
            join_exchanges(&r.lanes.items[i]);
        }
        for (int32_t level = r.depth - 1; plan->op == PODSIM_ALL_REDUCE && level >= 0; level--)
            spread_level(&r, level);
    }
    free(r.lanes.items);
}
