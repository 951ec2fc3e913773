#include "replica/api/team.h"

#include <assert.h>

#include "topology/collective/planner.h"

podsim_status podsim_team_agree(podsim_team *team, podsim_status status, const podsim_term *terms,
                                size_t count, podsim_error *err) {
    assert(count <= PODSIM_MAX_TERMS);
    PODSIM_TRY(podsim_comm_agree(&team->comm, status, err));
    /* The maximum of the complements gives the minimum. */
    int64_t extremes[PODSIM_MAX_TERMS][2] = {{0}};
    for (size_t i = 0; i < count; i++) {
        extremes[i][0] = terms[i].value;
        extremes[i][1] = ~terms[i].value;
    }
    podsim_comm_max(&team->comm, *extremes, 2 * PODSIM_MAX_TERMS);
    for (size_t i = 0; i < count; i++)
        if (extremes[i][0] != ~extremes[i][1])
            return PODSIM_FAIL(err, PODSIM_EINPUT,
                               "the ranks disagree about %s; give the same on every rank",
                               terms[i].name);
    return PODSIM_OK;
}

static podsim_status plan_locally(podsim_team *team, int32_t group_size, double bytes,
                                  const podsim_plan **plan, podsim_error *err) {
    const podsim_collective sum = {
        .op = PODSIM_ALL_REDUCE, .bytes = bytes, .algorithm = team->options.algorithm};
    podsim_groups groups;
    PODSIM_TRY(podsim_groups_over_replicas(&team->replicas.assignment, group_size, &groups, err));
    podsim_status status = podsim_planner_plan(team->planner, &groups, &sum, plan, err);
    podsim_groups_release(&groups);
    return status;
}

podsim_status podsim_team_plan(podsim_team *team, int32_t group_size, podsim_payload payload,
                               const podsim_plan **plan, podsim_error *err) {
    podsim_status status = plan_locally(team, group_size, podsim_payload_bytes(payload), plan, err);
    return podsim_comm_agree(&team->comm, status, err);
}

void podsim_team_charge(podsim_team *team, const podsim_plan *plan, podsim_payload payload) {
    double bytes = podsim_payload_bytes(payload);
    team->usage.seconds += podsim_plan_seconds(plan, bytes);
    team->usage.collectives += plan->groups.size > 1;
    podsim_plan_add_link_bytes(plan, bytes, team->link_bytes);
}

podsim_status podsim_team_charge_copies(podsim_team *team, const podsim_tensor *whole,
                                        podsim_error *err) {
    const podsim_assignment *assignment = &team->replicas.assignment;
    int32_t count = 0;
    for (int32_t replica = 0; replica < assignment->replica_count; replica++) {
        team->copies[count] = podsim_tensor_copy(whole, assignment, replica);
        count += podsim_copy_is_needed(team->copies[count]);
    }
    if (count == 0) return PODSIM_OK;
    podsim_cost cost;
    PODSIM_TRY(podsim_planner_price_copies(team->planner, team->copies, count, &cost,
                                           team->link_bytes, err));
    team->usage.seconds += podsim_cost_seconds(cost);
    podsim_tensor_count_copies(whole, assignment, &team->usage.copies);
    return PODSIM_OK;
}

static podsim_status equip(podsim_team *team, const podsim_assignment *assignment,
                           podsim_error *err) {
    podsim_team_options *options = &team->options;
    options->algorithm = podsim_arena_text(&team->arena, options->algorithm);
    options->wire_type = podsim_arena_text(&team->arena, options->wire_type);
    options->sum_type = podsim_arena_text(&team->arena, options->sum_type);
    team->link_bytes = PODSIM_NEW(&team->arena, double, assignment->pod->link_count);
    team->copies = PODSIM_NEW(&team->arena, podsim_copy, assignment->replica_count);
    team->replica_rows = PODSIM_NEW(&team->arena, int64_t, assignment->replica_count);
    team->usage.link_bytes = team->link_bytes;
    if (team->arena.failed) return PODSIM_OUT_OF_MEMORY(err);

    PODSIM_TRY(podsim_payload_parse(PODSIM_FLOAT64, options->wire_type, options->sum_type,
                                    &team->sums, err));
    PODSIM_TRY(podsim_replica_set_init(&team->replicas, &team->comm, assignment, err));
    return podsim_planner_create(assignment->pod, &team->planner, err);
}

/* One plan over all replicas tests the algorithm's name, and its time reflects the pod, the
 * placement and the algorithm together. */
static podsim_status compare_ranks(podsim_team *team, podsim_status status, podsim_error *err) {
    enum { TRIAL_BYTES = 1 << 20 };
    const podsim_plan *plan = NULL;
    if (!status) status = plan_locally(team, 0, TRIAL_BYTES, &plan, err);
    const podsim_term terms[] = {
        {"the number of replicas", team->replicas.hosting.replicas},
        {"the wire type", team->sums.wire_type},
        {"the sum type", team->sums.sum_type},
        {"the pod, the placement or the algorithm",
         podsim_term_of_real(status ? 0 : podsim_plan_seconds(plan, TRIAL_BYTES))},
    };
    return podsim_team_agree(team, status, terms, PODSIM_COUNT_OF(terms), err);
}

podsim_status podsim_team_create(MPI_Comm comm, const podsim_assignment *assignment,
                                 const podsim_team_options *options, podsim_team **out,
                                 podsim_error *err) {
    int started, finished;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    *out = NULL;
    if (!started || finished || comm == MPI_COMM_NULL)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "a team needs a communicator, between MPI_Init and MPI_Finalize");

    podsim_comm own = podsim_comm_wrap(comm);
    podsim_team *team = calloc(1, sizeof *team);
    podsim_status status =
        podsim_comm_agree(&own, team ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err), err);
    if (status || !team) {
        free(team);
        podsim_comm_unwrap(&own);
        return status;
    }
    team->comm = own;
    if (options) team->options = *options;
    status = compare_ranks(team, equip(team, assignment, err), err);
    if (status)
        podsim_team_destroy(team);
    else
        *out = team;
    return status;
}

void podsim_team_destroy(podsim_team *team) {
    if (!team) return;
    podsim_replica_set_release(&team->replicas);
    podsim_planner_destroy(team->planner);
    podsim_comm_unwrap(&team->comm);
    podsim_arena_release(team->arena);
    free(team);
}

int32_t podsim_team_first_replica(const podsim_team *team) {
    return team->replicas.hosting.first;
}

int32_t podsim_team_replica_count(const podsim_team *team) {
    return team->replicas.hosting.count;
}

podsim_team_usage podsim_team_get_usage(const podsim_team *team) {
    return team->usage;
}
