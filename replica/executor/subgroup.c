/* Each shard is a chain of additions along an arm. Members that follow each other on one rank form
 * a "run", and a chain needs a message only where it leaves a run. Chains that start in one run and
 * end in one run travel together, and at any member those under way are neighbours in the buffer.
 * So a member adds its part to all of them in one long move, and a ring of n costs O(n) moves, not
 * O(n^2), with every element still added in the plan's order. */
#include "replica/executor/subgroup.h"

typedef struct {
    const podsim_lane_view *lane;
    int32_t level, position; /* The position is the first member's. */
    podsim_subgroup shape;
    podsim_range owners; /* The members whose shards are wanted. */
    /* The range that is cut into shards; or if `is_cut`, a part of the one owner's shard. */
    podsim_range elements;
    bool is_cut;
} subgroup;

/* Members are counted in the arm's direction, and from -size so that no chain wraps round. */
typedef struct {
    subgroup subgroup;
    bool falling;
    podsim_place origin; /* Where element 0 of the finished chains would lie. */
    int32_t *run;        /* By member. */
} arm;

static int32_t position_of(const arm *a, int32_t member) {
    int32_t size = a->subgroup.shape.size, digit = (member + size) % size;
    return a->subgroup.position +
           (a->falling ? size - 1 - digit : digit) * a->subgroup.lane->span[a->subgroup.level];
}

static int rank_of(const arm *a, int32_t member) {
    return a->subgroup.lane->rank_at[position_of(a, member)];
}

static int32_t chain_start(const arm *a, int32_t owner) {
    podsim_subgroup shape = a->subgroup.shape;
    if (!a->falling) return owner - podsim_subgroup_rising_arm(shape, owner);
    return owner - (shape.size - 1 - podsim_subgroup_rising_arm(shape, shape.size - 1 - owner));
}

static podsim_range shards(const arm *a, int32_t first_owner, int32_t end_owner) {
    const subgroup *t = &a->subgroup;
    if (first_owner >= end_owner) return (podsim_range){0, 0};
    if (t->is_cut || t->shape.pattern == PODSIM_PATTERN_EXCHANGE) return t->elements;
    const podsim_level *level = &t->lane->levels[t->level];
    int32_t low = a->falling ? t->shape.size - end_owner : first_owner;
    int32_t high = low + (end_owner - first_owner) - 1;
    return (podsim_range){podsim_plan_shard(t->lane->program->plan, level, t->elements, low).begin,
                          podsim_plan_shard(t->lane->program->plan, level, t->elements, high).end};
}

/* Adds a member's part to some chains. `in` and `out` are where element 0 would lie. */
static void add_member(const arm *a, int64_t round, int32_t member, podsim_range range,
                       podsim_place in, podsim_place out) {
    bool exchange = a->subgroup.shape.pattern == PODSIM_PATTERN_EXCHANGE;
    podsim_move move = {.out = podsim_place_after(out, range.begin),
                        .received = podsim_place_after(in, range.begin),
                        .count = podsim_range_length(range),
                        .is_received_on_wire = !exchange,
                        .is_own_on_wire = exchange};
    podsim_compile_cell_use(a->subgroup.lane, round, a->subgroup.level, position_of(a, member),
                            range.begin, move);
}

/* Takes the chains of the owners [low, high) through the members [first, end) of one run. */
static void pass_through_run(const arm *a, int64_t round, int32_t low, int32_t high, int32_t first,
                             int32_t end, podsim_place in, podsim_place out) {
    if (a->falling && first == low) { /* Its owner adds nothing, so this chain is whole already. */
        podsim_range range = shards(a, low, low + 1);
        podsim_program_move(a->subgroup.lane->program, round,
                            (podsim_move){.out = podsim_place_after(out, range.begin),
                                          .own = podsim_place_after(in, range.begin),
                                          .count = podsim_range_length(range)});
    }
    int32_t started = low;
    while (started < high && chain_start(a, started) < first) started++;
    for (int32_t member = first; member < end; member++) {
        int32_t unfinished = PODSIM_MAX(low, member + a->falling), fresh = started;
        while (started < high && chain_start(a, started) == member) started++;
        add_member(a, round, member, shards(a, unfinished, fresh), member == first ? in : out, out);
        add_member(a, round, member, shards(a, fresh, started), (podsim_place){0}, out);
    }
}

/* Follows the chains of the owners [low, high), a run a round, and compiles this rank's runs. */
static void follow_chains(const arm *a, int64_t round, int32_t low, int32_t high) {
    podsim_program *program = a->subgroup.lane->program;
    podsim_range range = shards(a, low, high);
    int64_t count = podsim_range_length(range);
    int32_t start = chain_start(a, low);
    for (int32_t first = start, end; count > 0 && first < high; first = end, round++) {
        for (end = first + 1; end < high && a->run[end] == a->run[first];) end++;
        if (rank_of(a, first) != a->subgroup.lane->rank) continue;
        podsim_place in = {0}, out = a->origin;
        if (first > start)
            in = podsim_place_after(
                podsim_program_receive(program, round, rank_of(a, first - 1), count), -range.begin);
        if (end < high)
            out = podsim_place_after(podsim_program_send(program, round, rank_of(a, end), count),
                                     -range.begin);
        pass_through_run(a, round, low, high, first, end, in, out);
    }
}

static void number_runs(arm *a) {
    int32_t size = a->subgroup.shape.size;
    a->run = a->subgroup.lane->run_of[a->subgroup.level] + size;
    a->run[-size] = 0;
    for (int32_t member = 1 - size; member < size; member++)
        a->run[member] = a->run[member - 1] + (rank_of(a, member) != rank_of(a, member - 1));
}

/* The owners that have this arm, counted in its direction. */
static podsim_range arm_owners(const arm *a) {
    podsim_range owners = a->subgroup.owners;
    if (!a->falling) return owners;
    owners =
        (podsim_range){a->subgroup.shape.size - owners.end, a->subgroup.shape.size - owners.begin};
    while (owners.begin < owners.end && chain_start(a, (int32_t)owners.begin) == owners.begin)
        owners.begin++;
    return owners;
}

static void reduce_arm(arm *a, int64_t round) {
    podsim_range owners = arm_owners(a);
    if (owners.begin < owners.end) number_runs(a);
    for (int32_t low = (int32_t)owners.begin, high; low < owners.end; low = high) {
        for (high = low + 1; high < owners.end && a->run[high] == a->run[low] &&
                             a->run[chain_start(a, high)] == a->run[chain_start(a, low)];)
            high++;
        follow_chains(a, round, low, high);
    }
}

/* `last` is NULL for a subgroup that lies on this rank alone, which can finish at once. */
static void reduce(const subgroup *t, int64_t round, podsim_place origin, podsim_moves *last) {
    const podsim_lane_view *lane = t->lane;
    arm rising = {*t, false, origin, NULL}, falling = {*t, true, {0}, NULL};
    reduce_arm(&rising, round);

    podsim_range owners = arm_owners(&falling);
    if (owners.begin == owners.end) return;
    podsim_place spare = last ? podsim_program_work(lane->program, podsim_range_length(t->elements))
                              : lane->spare[t->level];
    falling.origin = podsim_place_after(spare, -t->elements.begin);
    reduce_arm(&falling, round);
    for (int32_t owner = (int32_t)owners.end - 1; owner >= owners.begin; owner--) {
        if (rank_of(&falling, owner) != lane->rank) continue;
        podsim_range range = shards(&falling, owner, owner + 1);
        podsim_place sum = podsim_place_after(origin, range.begin);
        podsim_move meeting = {sum, podsim_place_after(falling.origin, range.begin), sum,
                               podsim_range_length(range), .is_received_on_wire = true};
        if (last)
            PODSIM_APPEND(last, meeting);
        else
            podsim_program_move(lane->program, round, meeting);
    }
}

static subgroup subgroup_at(const podsim_lane_view *lane, int32_t level, int32_t position) {
    int32_t number = podsim_level_subgroup_of(&lane->levels[level], lane->index[position]);
    subgroup t = {lane, level, position,
                  .shape = podsim_lane_subgroup(lane->source, level, number)};
    t.owners.end = t.shape.size;
    if (t.shape.pattern == PODSIM_PATTERN_EXCHANGE) t.owners.begin = t.shape.size - 1;
    return t;
}

void podsim_compile_subgroup(const podsim_lane_view *lane, int64_t round, int32_t level,
                             int32_t position, podsim_moves *last) {
    int32_t hosted = 0, size = lane->levels[level].size;
    for (int32_t digit = 0; digit < size; digit++)
        hosted += lane->rank_at[position + digit * lane->span[level]] == lane->rank;
    if (!hosted) return;
    subgroup t = subgroup_at(lane, level, position);
    t.elements = podsim_lane_view_cell(lane, level, position);
    if (podsim_range_length(t.elements) == 0) return;
    const podsim_place origin = lane->origin[level + 1][position / lane->span[level + 1]];
    if (hosted == size) last = NULL;
    if (t.shape.start > 0) { /* The owners of a line must not run on from its end to its start. */
        t.owners.end = t.shape.start;
        reduce(&t, round, origin, last);
        t.owners = (podsim_range){t.shape.start, size};
    }
    reduce(&t, round, origin, last);
}

/* A reduce-scatter works on cells in the lane's order, but its input is in member order. */
static void use_scattered_input(const podsim_lane_view *lane, int64_t round, int64_t begin,
                                podsim_move move) {
    int64_t cell_length = podsim_range_length(lane->block);
    for (int64_t left = move.count, at = begin - lane->range.begin; left > 0; left -= move.count) {
        int32_t cell = (int32_t)(at / cell_length), owner = 0;
        for (int32_t level = lane->depth - 1; level >= 0; level--) {
            owner += cell % lane->levels[level].size * lane->span[level];
            cell /= lane->levels[level].size;
        }
        /* A hole's block is padding, so that of the member beside it will do. */
        move.own.offset = lane->member_at[lane->slot[owner]] * lane->block_length +
                          lane->block.begin + at % cell_length;
        move.count = PODSIM_MIN(left, cell_length - at % cell_length);
        podsim_program_move(lane->program, round, move);
        at += move.count;
        move.out.offset += move.count;
        move.received.offset += move.count;
    }
}

void podsim_compile_cell_use(const podsim_lane_view *lane, int64_t round, int32_t depth,
                             int32_t position, int64_t begin, podsim_move move) {
    podsim_program *program = lane->program;
    if (move.count == 0) return;
    if (depth == 0) {
        move.own = (podsim_place){
            PODSIM_IN_INPUT, podsim_hosting_find(program->hosting, lane->slot[position]), begin};
        if (podsim_lane_view_is_hole(lane, position)) move.own.space = PODSIM_IN_HOLE;
        if (program->plan->op == PODSIM_REDUCE_SCATTER)
            use_scattered_input(lane, round, begin, move);
        else
            podsim_program_move(program, round, move);
        return;
    }
    move.is_own_on_wire |= podsim_lane_hands_over(lane->source, depth - 1, lane->index[position]);
    move.own = podsim_place_after(lane->origin[depth][position / lane->span[depth]], begin);
    if (move.own.space == PODSIM_NOWHERE) { /* Make it now, and use it while it is in the cache. */
        int32_t owner = podsim_lane_view_digit(lane, depth - 1, position);
        subgroup t = subgroup_at(lane, depth - 1, position - owner * lane->span[depth - 1]);
        t.owners = (podsim_range){owner, owner + 1};
        t.elements = (podsim_range){begin, begin + move.count};
        t.is_cut = true;
        bool alone = move.received.space == PODSIM_NOWHERE;
        move.own = alone ? move.out : lane->passing[depth];
        reduce(&t, round, podsim_place_after(move.own, -begin), NULL);
        if (alone && !move.is_own_on_wire) return;
    }
    podsim_program_move(program, round, move);
}
