/* Searching for the placement on which a step is fastest. Every call is local, and gives the same
 * answer every time.
 *
 * Build and schedule the step on a first placement. A search prices it on others, with each core
 * replaced by the one that has the same position there. Then build the step anew on the winner.
 * The larger the pod, the fewer placements a search prices. */
#pragma once

#include <podsim/mesh.h>
#include <podsim/step.h>

PODSIM_BEGIN_DECLS

typedef struct {
    /* What podsim_schedule_create was given for the first placement, and what it made. */
    podsim_planner *planner;
    const podsim_step *step;
    const char *algorithm;
    const podsim_schedule *schedule;
    /* If above 0, a search gives up as soon as it seems unable to save this part of the time,
     * and tries only the first few of a mesh's layouts. */
    double least_gain;
} podsim_search;

/* *out is NULL if no placement is faster than the first, and *seconds is the step's time
 * on the faster of the two. */

/* Searches the ways to cut the torus among the axes of a mesh that podsim_mesh_create made, with
 * each axis folded into a ring of neighbours. */
PODSIM_API podsim_status podsim_mesh_create_best(const podsim_mesh *first,
                                                 const podsim_search *search, podsim_mesh **out,
                                                 double *seconds, podsim_error *err);
/* Only the time, roughly: from the shapes of the groups, without pricing any layout. */
PODSIM_API podsim_status podsim_mesh_estimate_best(const podsim_mesh *first,
                                                   const podsim_search *search, double *seconds,
                                                   podsim_error *err);
/* Searches the layouts of the "locality" packer and TensorFlow's, for as many replicas as `first`
 * has. `placement` is the request that they answer; its packer and its count play no part. */
PODSIM_API podsim_status podsim_assignment_create_best(const podsim_assignment *first,
                                                       const podsim_placement *placement,
                                                       const podsim_search *search,
                                                       podsim_assignment **out, double *seconds,
                                                       podsim_error *err);

PODSIM_END_DECLS
