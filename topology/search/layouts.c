/* The best layout of a mesh: the step is priced in full on each layout of the shortlist. */
#include <podsim/internal/fail.h>

#include "topology/search/shortlist.h"
#include "topology/search/trial.h"

/* A layout whose estimate is further behind the best than this ratio is not priced. */
static const double MOST_BEHIND = 1.5;
/* The estimate takes each flow alone. A step gains about this part of that, since flows that run at
 * the same time share links, and a better layout for one uses more of them. */
static const double REALIZED_GAIN = 0.5;

typedef struct {
    const podsim_mesh *first;
    const podsim_search *search;
    podsim_mesh *best;
    double seconds;
    const podsim_factoring *factoring; /* Of the best; until there is one, the first leader's. */
} choice;

static podsim_status try_layout(choice *self, const podsim_factoring *factoring,
                                podsim_traversal order, podsim_error *err) {
    const podsim_mesh *first = self->first;
    podsim_status status;
    podsim_mesh *mesh = NULL;
    double seconds;
    int32_t *layout = calloc((size_t)podsim_pod_slice_cores(first->pod) * 2, sizeof *layout);
    if (!layout) return PODSIM_OUT_OF_MEMORY(err);
    podsim_layout_factored(first->pod, factoring, order, layout,
                           layout + podsim_pod_slice_cores(first->pod));
    PODSIM_CHECK(podsim_mesh_create_laid_out(first->pod, &first->shape, layout, &mesh, err));
    PODSIM_CHECK(podsim_search_price(self->search, first->cores, mesh->cores, mesh->core_count,
                                     &seconds, err));
    if (podsim_is_faster(seconds, self->seconds)) {
        podsim_mesh_destroy(self->best);
        *self = (choice){first, self->search, mesh, seconds, factoring};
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

static podsim_status try_candidates(choice *self, const podsim_shortlist *list, podsim_error *err) {
    const double least_gain_seconds = self->search->least_gain * self->seconds;
    /* The estimate is rough, so it gets the benefit of a factor of 2. */
    if (podsim_estimate_suits(list->pod) &&
        2 * podsim_shortlist_gain_seconds(list, false) < least_gain_seconds)
        return PODSIM_OK;
    self->factoring = &list->leaders[0].factoring;
    for (const podsim_candidate_layout *own = list->leaders;
         own < list->leaders + list->leader_count; own++)
        if (own->estimate <= MOST_BEHIND * list->leaders[0].estimate)
            PODSIM_TRY(try_layout(self, &own->factoring, PODSIM_TRAVERSE_IN_RINGS, err));
    if (!has_permutes(&list->demand)) return PODSIM_OK;
    return try_layout(self, self->factoring, PODSIM_TRAVERSE_FOLDED, err);
}

podsim_status podsim_mesh_create_best(const podsim_mesh *first, const podsim_search *search,
                                      podsim_mesh **out, double *seconds, podsim_error *err) {
    const podsim_step_time *time = podsim_schedule_time(search->schedule);
    *out = NULL;
    *seconds = time->seconds;
    podsim_shortlist list;
    PODSIM_TRY(podsim_shortlist_draw_up(first, search, &list, err));
    if (list.leader_count == 0) return PODSIM_OK;

    choice self = {.first = first, .search = search, .seconds = time->seconds};
    const podsim_status status = try_candidates(&self, &list, err);
    if (status) {
        podsim_mesh_destroy(self.best);
        return status;
    }
    *out = self.best;
    *seconds = self.seconds;
    return PODSIM_OK;
}

podsim_status podsim_mesh_estimate_best(const podsim_mesh *first, const podsim_search *search,
                                        double *seconds, podsim_error *err) {
    podsim_shortlist list;
    PODSIM_TRY(podsim_shortlist_draw_up(first, search, &list, err));
    *seconds = podsim_schedule_time(search->schedule)->seconds -
               REALIZED_GAIN * podsim_shortlist_gain_seconds(&list, true);
    return PODSIM_OK;
}
