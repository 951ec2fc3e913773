/* The best packing of replicas: the step is priced on each of the locality packer's tilings. */
#include <podsim/internal/fail.h>

#include "topology/packer/packer.h"
#include "topology/search/trial.h"
#include "topology/step/graph.h"

enum { MOST_TRIALS = 24, PRICED_CORES = 1 << 14 };

typedef struct {
    const podsim_assignment *first;
    const podsim_search *search;
    podsim_assignment *tried[MOST_TRIALS];
    int32_t tried_count, best; /* The best is -1 while that is the first. */
    double seconds;
} contest;

static bool are_equal(const podsim_assignment *a, const podsim_assignment *b) {
    const size_t count = (size_t)a->replica_count * (size_t)a->cores_per_replica;
    return memcmp(a->cores, b->cores, count * sizeof *a->cores) == 0;
}

static bool is_new(const contest *trial, const podsim_assignment *entrant) {
    for (int32_t i = 0; i < trial->tried_count; i++)
        if (are_equal(entrant, trial->tried[i])) return false;
    return !are_equal(entrant, trial->first);
}

/* A packer that refuses the request just has no entry. */
static podsim_status enter(contest *trial, const podsim_placement *placement, int32_t tiling,
                           podsim_error *err) {
    const podsim_assignment *first = trial->first;
    podsim_assignment *entrant;
    const podsim_status status =
        podsim_assignment_create_tiled(first->pod, placement, tiling, &entrant, err);
    if (status) return status == PODSIM_EINPUT ? PODSIM_OK : status;
    if (entrant->cores_per_replica != first->cores_per_replica || !is_new(trial, entrant)) {
        podsim_assignment_destroy(entrant);
        return PODSIM_OK;
    }
    trial->tried[trial->tried_count++] = entrant;
    double seconds;
    PODSIM_TRY(podsim_search_price(trial->search, first->cores, entrant->cores,
                                   first->replica_count * first->cores_per_replica, &seconds, err));
    if (!podsim_is_faster(seconds, trial->seconds)) return PODSIM_OK;
    trial->seconds = seconds;
    trial->best = trial->tried_count - 1;
    return PODSIM_OK;
}

/* Where the replicas fill the pod, every packer gives a collective over all of them, or within
 * each, the same cores. Their order matters only to a permute, a copy or a named algorithm. */
static bool may_matter(const podsim_assignment *first, const podsim_search *search) {
    const podsim_pod *pod = first->pod;
    const int32_t width = first->cores_per_replica;
    if (first->replica_count * width < pod->core_count - pod->missing_core_count ||
        (width > 1 && (pod->missing_core_count || strcmp(first->packer, "tensorflow") != 0)) ||
        (search->algorithm && strcmp(search->algorithm, "auto") != 0))
        return true;
    const podsim_step *step = search->step;
    for (int64_t id = 0; id < step->vertices.count; id++) {
        const podsim_step_node *node = &step->vertices.items[id].node;
        if (node->kind == PODSIM_STEP_COPY) return true;
        if (node->kind != PODSIM_STEP_COLLECTIVE) continue;
        const podsim_groups *groups = &step->groups.items[node->groups].groups;
        const bool is_within_replicas =
            groups->size == width &&
            memcmp(groups->cores, first->cores, (size_t)width * sizeof(int32_t)) == 0;
        const char *named = node->collective.algorithm;
        if (node->collective.op == PODSIM_PERMUTE || (named && strcmp(named, "auto") != 0) ||
            (groups->size > 1 && groups->size < first->replica_count && !is_within_replicas))
            return true;
    }
    return false;
}

static podsim_status hold_contest(contest *trial, podsim_placement placement, podsim_error *err) {
    placement.fill = false;
    placement.replicas = trial->first->replica_count;
    placement.packer = "locality";
    const int32_t most = podsim_search_trials(trial->first->pod, PRICED_CORES, MOST_TRIALS);
    const bool has_own = strcmp(trial->first->packer, placement.packer) == 0;
    if (!has_own) PODSIM_TRY(enter(trial, &placement, 0, err));
    podsim_placement plain = placement;
    plain.packer = "tensorflow";
    PODSIM_TRY(enter(trial, &plain, 0, err));
    const int32_t tilings = podsim_locality_tiling_count(trial->first->pod);
    for (int32_t tiling = 1; tiling <= PODSIM_MIN(tilings, most - 2); tiling++)
        PODSIM_TRY(enter(trial, &placement, tiling, err));
    return PODSIM_OK;
}

podsim_status podsim_assignment_create_best(const podsim_assignment *first,
                                            const podsim_placement *placement,
                                            const podsim_search *search, podsim_assignment **out,
                                            double *seconds, podsim_error *err) {
    const podsim_step_time *time = podsim_schedule_time(search->schedule);
    *out = NULL;
    *seconds = time->seconds;
    if (search->least_gain > 0 &&
        (time->seconds - time->compute_seconds < search->least_gain * time->seconds ||
         !may_matter(first, search)))
        return PODSIM_OK;

    contest trial = {.first = first, .search = search, .best = -1, .seconds = time->seconds};
    const podsim_status status = hold_contest(&trial, *placement, err);
    if (!status && trial.best >= 0) {
        *out = trial.tried[trial.best];
        (*out)->packer = "locality";
        *seconds = trial.seconds;
    }
    for (int32_t i = 0; i < trial.tried_count; i++)
        if (trial.tried[i] != *out) podsim_assignment_destroy(trial.tried[i]);
    return status;
}
