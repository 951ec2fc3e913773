#include "topology/search/shortlist.h"

#include <math.h>

#include <podsim/internal/fail.h>

#include "topology/extent.h"
#include "topology/search/trial.h"

enum { MOST_ESTIMATES = 1 << 18 }; /* Of one flow each. They take about 10 ms in all. */

/* Traffic that compute hides counts this much, since a worse layout would expose it. */
static const double HIDDEN_WEIGHT = 0.2;

static double flow_seconds(const podsim_shortlist *list, const podsim_flow *flow,
                           const podsim_factoring *factoring) {
    const podsim_footprint footprint = podsim_footprint_of_axes(factoring, flow->axes);
    return podsim_footprint_seconds(list->pod, &footprint, flow->op, flow->runs, flow->bytes);
}

static double weight_of(const podsim_flow *flow) {
    return fmax(flow->seconds > 0 ? flow->exposed_seconds / flow->seconds : 0, HIDDEN_WEIGHT);
}

static double estimate(podsim_shortlist *list, const podsim_factoring *factoring) {
    double total = 0;
    for (int32_t i = 0; i < list->demand.flow_count; i++) {
        const podsim_flow *flow = &list->demand.flows[i];
        total += weight_of(flow) * flow_seconds(list, flow, factoring);
    }
    list->estimates += list->demand.flow_count;
    return total;
}

/* Whether each flow's groups lie along each axis p of one layout as along order[p] of the other. */
static bool lie_alike(const podsim_shortlist *list, const podsim_factoring *one,
                      const podsim_factoring *other, const int order[PODSIM_AXES]) {
    for (int32_t i = 0; i < list->demand.flow_count; i++) {
        const podsim_footprint a = podsim_footprint_of_axes(one, list->demand.flows[i].axes);
        const podsim_footprint b = podsim_footprint_of_axes(other, list->demand.flows[i].axes);
        for (int p = 0; p < PODSIM_AXES; p++) {
            const int q = order[p];
            if (a.members[p] != b.members[q] || a.spans[p] != b.spans[q] ||
                podsim_pod_is_ring(list->pod, p, a.spans[p]) !=
                    podsim_pod_is_ring(list->pod, q, b.spans[q]))
                return false;
        }
    }
    return true;
}

/* A layout that is another one turned takes as long, unless the pod has faults or a twist. */
static bool is_turned(const podsim_shortlist *list, const podsim_candidate_layout *one,
                      const podsim_candidate_layout *other) {
    if (podsim_is_faster(one->estimate, other->estimate) || !podsim_estimate_suits(list->pod))
        return false;
    for (int turn = 0; turn < PODSIM_AXIS_ORDERS; turn++)
        if (lie_alike(list, &one->factoring, &other->factoring, podsim_axis_orders[turn]))
            return true;
    return false;
}

static void enter(podsim_shortlist *list, const podsim_candidate_layout *candidate) {
    int32_t at = 0;
    for (; at < list->leader_count &&
           !podsim_is_faster(candidate->estimate, list->leaders[at].estimate);
         at++)
        if (is_turned(list, &list->leaders[at], candidate)) return;
    memmove(&list->leaders[at + 1], &list->leaders[at],
            (size_t)(list->leader_count - at) * sizeof *candidate);
    list->leaders[at] = *candidate;
    list->leader_count = PODSIM_MIN(list->leader_count + 1, list->most_leaders);
}

static void swap(int32_t *a, int32_t *b) {
    const int32_t kept = *a;
    *a = *b;
    *b = kept;
}

/* Mesh axes that share a physical axis change places in it for as long as that helps. */
static bool improve_nesting(podsim_shortlist *list, podsim_candidate_layout *own, int physical) {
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

/* An axis may gain only if it is innermost in all physical axes, which no single exchange finds. */
static void try_innermost(podsim_shortlist *list, podsim_candidate_layout *own, int32_t axis) {
    podsim_candidate_layout moved = *own;
    for (int physical = 0; physical < PODSIM_AXES; physical++) {
        int32_t *nesting = moved.factoring.nesting[physical];
        for (int32_t i = 0; i + 1 < moved.factoring.rank; i++)
            if (nesting[i] == axis) swap(&nesting[i], &nesting[i + 1]);
    }
    moved.estimate = estimate(list, &moved.factoring);
    if (podsim_is_faster(moved.estimate, own->estimate)) *own = moved;
}

static void consider(podsim_shortlist *list) {
    podsim_candidate_layout own = {list->factoring, estimate(list, &list->factoring)};
    for (int32_t axis = 0; axis < own.factoring.rank; axis++)
        if (list->demand.sizes.along[axis] > 1) try_innermost(list, &own, axis);
    for (bool has_improved = true; has_improved;) {
        has_improved = false;
        for (int physical = 0; physical < PODSIM_AXES; physical++)
            has_improved |= improve_nesting(list, &own, physical);
    }
    enter(list, &own);
}

static podsim_factors_visitor take_factors;

static void factor_axis(podsim_shortlist *list) {
    if (list->axis < 0)
        consider(list);
    else if (list->estimates < MOST_ESTIMATES)
        podsim_factors_visit(list->left, list->demand.sizes.along[list->axis], take_factors, list);
}

static void take_factors(const int32_t factors[PODSIM_COORDINATES], void *context) {
    podsim_shortlist *list = context;
    memcpy(list->factoring.factors[list->axis--], factors, sizeof list->left);
    for (int physical = 0; physical < PODSIM_COORDINATES; physical++)
        list->left[physical] /= factors[physical];
    factor_axis(list);
    for (int physical = 0; physical < PODSIM_COORDINATES; physical++)
        list->left[physical] *= factors[physical];
    list->axis++;
}

/* What a layout seems to take off the step. A flow can save only what it exposes. */
static double likely_gain_seconds(const podsim_shortlist *list, const podsim_factoring *factoring,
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

double podsim_shortlist_gain_seconds(const podsim_shortlist *list, bool counts_losses) {
    double most = 0;
    for (int32_t i = 0; i < list->leader_count; i++)
        most = fmax(most, likely_gain_seconds(list, &list->leaders[i].factoring, counts_losses));
    return most;
}

podsim_status podsim_shortlist_draw_up(const podsim_mesh *first, const podsim_search *search,
                                       podsim_shortlist *list, podsim_error *err) {
    const int32_t priced_cores = search->least_gain > 0 ? 1 << 10 : 1 << 16;
    *list = (podsim_shortlist){
        .pod = first->pod,
        .most_leaders = podsim_search_trials(first->pod, priced_cores, PODSIM_MAX_SHORTLIST)};
    if (first->shape.healthy.rank != first->sizes.rank || podsim_search_is_futile(search))
        return PODSIM_OK;
    PODSIM_TRY(podsim_mesh_demand_find(first, search, &list->demand, err));
    list->factoring = podsim_factoring_start(list->demand.sizes.rank);
    list->axis = list->demand.sizes.rank - 1;
    podsim_slice_core_extent(&first->pod->spec, list->left);
    if (list->demand.flow_count) factor_axis(list);
    return PODSIM_OK;
}
