/* The layouts of a mesh that are worth pricing. Every way to cut the physical axes among the mesh's
 * gets a quick estimate, and the shortlist keeps those that lead. */
#pragma once

#include "topology/search/demand.h"

enum { PODSIM_MAX_SHORTLIST = 12 };

typedef struct {
    podsim_factoring factoring;
    double estimate;
} podsim_candidate_layout;

typedef struct {
    const podsim_pod *pod;
    podsim_mesh_demand demand;
    podsim_factoring factoring;       /* The one being made, */
    int32_t axis;                     /* up to this axis of the mesh, */
    int32_t left[PODSIM_COORDINATES]; /* and what it has left of the physical axes. */
    int64_t estimates;
    /* Best first. The last is scratch. */
    podsim_candidate_layout leaders[PODSIM_MAX_SHORTLIST + 1];
    int32_t leader_count, most_leaders;
} podsim_shortlist;

/* It has no leaders if the layout cannot matter. */
podsim_status podsim_shortlist_draw_up(const podsim_mesh *first, const podsim_search *search,
                                       podsim_shortlist *list, podsim_error *err);
/* The most that a leader seems to take off the step, with or without the flows that it slows. */
double podsim_shortlist_gain_seconds(const podsim_shortlist *list, bool counts_losses);
