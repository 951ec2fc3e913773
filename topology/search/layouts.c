/* The best layout of a mesh. Every way to cut the physical axes among the mesh's gets a quick
 * estimate, and the step is priced in full on those that lead. */
#include <math.h>

#include <podsim/internal/fail.h>

#include "topology/search/demand.h"
#include "topology/search/trial.h"

enum { MOST_TRIALS = 12, MOST_ESTIMATES = 1 << 18 };

/* A layout whose estimate is further behind the best than this ratio is not priced. */
static const double CONTENDER = 1.5;
/* Traffic that compute hides counts this much, since a worse layout would expose it. */
static const double HIDDEN_WEIGHT = 0.2;
/* The estimate takes each flow alone. A step gains about this part of that, since flows that run at
 * the same time share links, and a better layout for one uses more of them. */
static const double REALIZED_GAIN = 0.5;

typedef struct {
    podsim_factoring factoring;
    double estimate;
} candidate;

typedef struct {
    const podsim_pod *pod;
    podsim_mesh_demand demand;
    podsim_factoring factoring;       /* The one being made, */
    int32_t axis;                     /* up to this axis of the mesh, */
    int32_t left[PODSIM_COORDINATES]; /* and what it has left of the physical axes. */
    int64_t estimates;
    candidate leaders[MOST_TRIALS + 1]; /* Best first. The last is scratch. */
    int32_t leader_count, most_leaders;
} shortlist;

static double flow_seconds(const shortlist *list, const podsim_flow *flow,
                           const podsim_factoring *factoring) {
    const podsim_footprint footprint = podsim_footprint_of_axes(factoring, flow->axes);
    return podsim_footprint_seconds(list->pod, &footprint, flow->op, flow->runs, flow->bytes);
}

static double weight_of(const podsim_flow *flow) {
    return fmax(flow->seconds > 0 ? flow->exposed_seconds / flow->seconds : 0, HIDDEN_WEIGHT);
}

static double estimate(shortlist *list, const podsim_factoring *factoring) {
    double total = 0;
    for (int32_t i = 0; i < list->demand.flow_count; i++) {
        const podsim_flow *flow = &list->demand.flows[i];
        total += weight_of(flow) * flow_seconds(list, flow, factoring);
    }
    list->estimates += list->demand.flow_count;
    return total;
}

/* On a healthy pod, equal estimates nearly always mean that one layout is the other turned. */
static void enter(shortlist *list, const candidate *entrant) {
    int32_t at = 0;
    for (; at < list->leader_count &&
           !podsim_is_faster(entrant->estimate, list->leaders[at].estimate);
         at++)
        if (!list->pod->spec.fault_count && !list->pod->spec.twisted &&
            !podsim_is_faster(list->leaders[at].estimate, entrant->estimate))
            return;
    memmove(&list->leaders[at + 1], &list->leaders[at],
            (size_t)(list->leader_count - at) * sizeof *entrant);
    list->leaders[at] = *entrant;
    list->leader_count = PODSIM_MIN(list->leader_count + 1, list->most_leaders);
}

static void swap(int32_t *a, int32_t *b) {
    const int32_t kept = *a;
    *a = *b;
    *b = kept;
}

/* Mesh axes that share a physical axis change places in it for as long as that helps. */
static bool improve_nesting(shortlist *list, candidate *own, int physical) {
    int32_t *nesting = own->factoring.nesting[physical];
    bool has_improved = false;
    for (int32_t i = 0; i < own->factoring.rank; i++)
        for (int32_t j = 0; j < i && own->factoring.factors[nesting[i]][physical] > 1; j++) {
            if (own->factoring.factors[nesting[j]][physical] == 1) continue;
            swap(&nesting[i], &nesting[j]);
            const double swapped = estimate(list, &own->factoring);
            if (podsim_is_faster(swapped, own->estimate)) {
                own->estimate = swapped;
                has_improved = true;
            } else {
                swap(&nesting[i], &nesting[j]);
            }
        }
    return has_improved;
}

static void consider(shortlist *list) {
    candidate own = {list->factoring, estimate(list, &list->factoring)};
    for (bool has_improved = true; has_improved;) {
        has_improved = false;
        for (int physical = 0; physical < PODSIM_AXES; physical++)
            has_improved |= improve_nesting(list, &own, physical);
    }
    enter(list, &own);
}

static podsim_factors_visitor take_factors;

static void factor_axis(shortlist *list) {
    if (list->axis < 0)
        consider(list);
    else if (list->estimates < MOST_ESTIMATES)
        podsim_factors_visit(list->left, list->demand.sizes.along[list->axis], take_factors, list);
}

static void take_factors(const int32_t factors[PODSIM_COORDINATES], void *context) {
    shortlist *list = context;
    memcpy(list->factoring.factors[list->axis--], factors, sizeof list->left);
    for (int physical = 0; physical < PODSIM_COORDINATES; physical++)
        list->left[physical] /= factors[physical];
    factor_axis(list);
    for (int physical = 0; physical < PODSIM_COORDINATES; physical++)
        list->left[physical] *= factors[physical];
    list->axis++;
}

/* What a layout seems to take off the step. A flow can save only what it exposes. */
static double likely_gain_seconds(const shortlist *list, const podsim_factoring *factoring,
                                  bool counts_losses) {
    double gain = 0;
    for (int32_t i = 0; i < list->demand.flow_count; i++) {
        const podsim_flow *flow = &list->demand.flows[i];
        const double now = flow->first.is_box && flow->op != PODSIM_PERMUTE
                               ? podsim_footprint_seconds(list->pod, &flow->first, flow->op,
                                                          flow->runs, flow->bytes)
                               : flow->seconds;
        const double scale = now > flow->seconds ? flow->seconds / now : 1;
        const double saved = scale * (now - flow_seconds(list, flow, factoring));
        gain += saved > 0 ? fmin(saved, flow->exposed_seconds)
                          : counts_losses * saved * weight_of(flow);
    }
    return gain;
}

static double most_gain_seconds(const shortlist *list, bool counts_losses) {
    double most = 0;
    for (int32_t i = 0; i < list->leader_count; i++)
        most = fmax(most, likely_gain_seconds(list, &list->leaders[i].factoring, counts_losses));
    return most;
}

/* It has no leaders if the layout cannot matter. */
static podsim_status draw_up(const podsim_mesh *first, const podsim_search *search, shortlist *list,
                             podsim_error *err) {
    const podsim_step_time *time = podsim_schedule_time(search->schedule);
    const int32_t priced_cores = search->least_gain > 0 ? 1 << 10 : 1 << 16;
    *list =
        (shortlist){.pod = first->pod,
                    .most_leaders = podsim_search_trials(first->pod, priced_cores, MOST_TRIALS)};
    if (first->shape.healthy.rank != first->sizes.rank ||
        time->seconds - time->compute_seconds < search->least_gain * time->seconds)
        return PODSIM_OK;
    PODSIM_TRY(podsim_mesh_demand_find(first, search, &list->demand, err));
    list->factoring = podsim_factoring_start(list->demand.sizes.rank);
    list->axis = list->demand.sizes.rank - 1;
    podsim_slice_core_extent(&first->pod->spec, list->left);
    if (list->demand.flow_count) factor_axis(list);
    return PODSIM_OK;
}

podsim_status podsim_mesh_estimate_best(const podsim_mesh *first, const podsim_search *search,
                                        double *seconds, podsim_error *err) {
    shortlist list;
    PODSIM_TRY(draw_up(first, search, &list, err));
    *seconds = podsim_schedule_time(search->schedule)->seconds -
               REALIZED_GAIN * most_gain_seconds(&list, true);
    return PODSIM_OK;
}

typedef struct {
    const podsim_mesh *first;
    const podsim_search *search;
    podsim_mesh *best;
    double seconds;
    const podsim_factoring *factoring; /* Of the best; until there is one, the first leader's. */
} contest;

static podsim_status try_layout(contest *trial, const podsim_factoring *factoring,
                                podsim_axis_order order, podsim_error *err) {
    const podsim_mesh *first = trial->first;
    podsim_status status;
    podsim_mesh *mesh = NULL;
    double seconds;
    int32_t *layout = calloc((size_t)podsim_pod_slice_cores(first->pod) * 2, sizeof *layout);
    if (!layout) return PODSIM_OUT_OF_MEMORY(err);
    podsim_layout_factored(first->pod, factoring, order, layout,
                           layout + podsim_pod_slice_cores(first->pod));
    PODSIM_CHECK(podsim_mesh_create_laid_out(first->pod, &first->shape, layout, &mesh, err));
    PODSIM_CHECK(podsim_search_price(trial->search, first->cores, mesh->cores, mesh->core_count,
                                     &seconds, err));
    if (podsim_is_faster(seconds, trial->seconds)) {
        podsim_mesh_destroy(trial->best);
        *trial = (contest){first, trial->search, mesh, seconds, factoring};
        mesh = NULL;
    }
done:
    podsim_mesh_destroy(mesh);
    free(layout);
    return status;
}

static bool has_permutes(const podsim_mesh_demand *demand) {
    for (int32_t i = 0; i < demand->flow_count; i++)
        if (demand->flows[i].op == PODSIM_PERMUTE) return true;
    return false;
}

static podsim_status hold_contest(contest *trial, const shortlist *list, podsim_error *err) {
    const double least_gain_seconds = trial->search->least_gain * trial->seconds;
    /* The estimate is rough, and blind to faults and twists. */
    const bool is_plain = !list->pod->spec.fault_count && !list->pod->spec.twisted;
    if (is_plain && 2 * most_gain_seconds(list, false) < least_gain_seconds) return PODSIM_OK;
    trial->factoring = &list->leaders[0].factoring;
    for (const candidate *own = list->leaders; own < list->leaders + list->leader_count; own++)
        if (own->estimate <= CONTENDER * list->leaders[0].estimate)
            PODSIM_TRY(try_layout(trial, &own->factoring, PODSIM_ORDER_IN_RINGS, err));
    if (!has_permutes(&list->demand)) return PODSIM_OK;
    return try_layout(trial, trial->factoring, PODSIM_ORDER_FOLDED, err);
}

podsim_status podsim_mesh_create_best(const podsim_mesh *first, const podsim_search *search,
                                      podsim_mesh **out, double *seconds, podsim_error *err) {
    const podsim_step_time *time = podsim_schedule_time(search->schedule);
    *out = NULL;
    *seconds = time->seconds;
    shortlist list;
    PODSIM_TRY(draw_up(first, search, &list, err));
    if (list.leader_count == 0) return PODSIM_OK;

    contest trial = {.first = first, .search = search, .seconds = time->seconds};
    const podsim_status status = hold_contest(&trial, &list, err);
    if (status) {
        podsim_mesh_destroy(trial.best);
        return status;
    }
    *out = trial.best;
    *seconds = trial.seconds;
    return PODSIM_OK;
}
