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
} choice;

static bool are_equal(const podsim_assignment *a, const podsim_assignment *b) {
    const size_t count = (size_t)a->replica_count * (size_t)a->cores_per_replica;
    return memcmp(a->cores, b->cores, count * sizeof *a->cores) == 0;
}

static bool is_new(const choice *self, const podsim_assignment *candidate) {
    for (int32_t i = 0; i < self->tried_count; i++)
        if (are_equal(candidate, self->tried[i])) return false;
    return !are_equal(candidate, self->first);
}

/* A packer that refuses the request just has no entry. */
static podsim_status enter(choice *self, const podsim_placement *placement, int32_t tiling,
                           podsim_error *err) {
    const podsim_assignment *first = self->first;
    podsim_assignment *candidate;
    const podsim_status status =
        podsim_assignment_create_tiled(first->pod, placement, tiling, &candidate, err);
    if (status) return status == PODSIM_EINPUT ? PODSIM_OK : status;
    if (candidate->cores_per_replica != first->cores_per_replica || !is_new(self, candidate)) {
        podsim_assignment_destroy(candidate);
        return PODSIM_OK;
    }
    self->tried[self->tried_count++] = candidate;
    double seconds;
    PODSIM_TRY(podsim_search_price(self->search, first->cores, candidate->cores,
                                   first->replica_count * first->cores_per_replica, &seconds, err));
    if (!podsim_is_faster(seconds, self->seconds)) return PODSIM_OK;
    self->seconds = seconds;
    self->best = self->tried_count - 1;
    return PODSIM_OK;
}

static bool names_an_algorithm(const char *name) {
    return name && strcmp(name, "auto") != 0;
}

/* Where the replicas fill the pod, every packer gives a collective over all of them, or within
 * each, the same cores. Their order matters only to a permute, a copy or a named algorithm. */
static bool may_matter(const podsim_assignment *first, const podsim_search *search) {
    const podsim_pod *pod = first->pod;
    const int32_t width = first->cores_per_replica;
    if (first->replica_count * width < pod->core_count - pod->missing_core_count ||
        (width > 1 && (pod->missing_core_count || strcmp(first->packer, "tensorflow") != 0)) ||
        names_an_algorithm(search->algorithm))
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
        if (node->collective.op == PODSIM_PERMUTE ||
            names_an_algorithm(node->collective.algorithm) ||
            (groups->size > 1 && groups->size < first->replica_count && !is_within_replicas))
            return true;
    }
    return false;
}

static podsim_status try_candidates(choice *self, podsim_placement placement, podsim_error *err) {
    placement.fill = false;
    placement.replicas = self->first->replica_count;
    placement.packer = "locality";
    const int32_t most = podsim_search_trials(self->first->pod, PRICED_CORES, MOST_TRIALS);
    const bool has_own = strcmp(self->first->packer, placement.packer) == 0;
    if (!has_own) PODSIM_TRY(enter(self, &placement, 0, err));
    podsim_placement plain = placement;
    plain.packer = "tensorflow";
    PODSIM_TRY(enter(self, &plain, 0, err));
    const int32_t tilings = podsim_locality_tiling_count(self->first->pod);
    for (int32_t tiling = 1; tiling <= PODSIM_MIN(tilings, most - 2); tiling++)
        PODSIM_TRY(enter(self, &placement, tiling, err));
    return PODSIM_OK;
}

podsim_status podsim_assignment_create_best(const podsim_assignment *first,
                                            const podsim_placement *placement,
                                            const podsim_search *search, podsim_assignment **out,
                                            double *seconds, podsim_error *err) {
    const podsim_step_time *time = podsim_schedule_time(search->schedule);
    *out = NULL;
    *seconds = time->seconds;
    if (search->least_gain > 0 && (podsim_search_is_futile(search) || !may_matter(first, search)))
        return PODSIM_OK;

    choice self = {.first = first, .search = search, .best = -1, .seconds = time->seconds};
    const podsim_status status = try_candidates(&self, *placement, err);
    if (!status && self.best >= 0) {
        *out = self.tried[self.best];
        (*out)->packer = "locality";
        *seconds = self.seconds;
    }
    for (int32_t i = 0; i < self.tried_count; i++)
        if (self.tried[i] != *out) podsim_assignment_destroy(self.tried[i]);
    return status;
}
