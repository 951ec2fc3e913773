/* Routes between chips, and the bytes that they put on links.
 *
 * Every route is a shortest one over working links. On a plain pod it goes along x, then y, then z,
 * and half of the bytes go each way where both ways round a ring are equally long. On a twisted pod
 * each chip deals the bytes evenly to all of its links that lead one hop closer. So a route is a
 * set of links, each with a share of the bytes.
 *
 * If a failed link blocks a leg of a plain route, the legs before and after it change places. Where
 * that is blocked too, and on a twisted pod, a search finds the ways that remain.
 *
 * Chips that are passed in must lie in one slice, and have a core or at least not be cut off by
 * faults. */
#pragma once

#include "topology/pod.h"

typedef struct {
    int32_t link;
    double share; /* Of the bytes sent. The shares of a route sum to its hops. */
} podsim_route_step;

typedef struct {
    int32_t hops, step_count;
    const podsim_route_step *steps; /* No link comes twice. Valid until the router's next call. */
} podsim_route;

/* Scratch space for routing on one pod, which it borrows. One thread at a time may use it. */
typedef struct podsim_router podsim_router;

podsim_status podsim_router_create(const podsim_pod *pod, podsim_router **out, podsim_error *err);
void podsim_router_destroy(podsim_router *router); /* Accepts NULL. */

/* Takes time in proportion to the steps, unless a failed link forces a search. */
podsim_route podsim_router_route(podsim_router *router, int32_t from_chip, int32_t to_chip);

/* Adds one transfer to link_bytes[pod->link_count]. Returns its hops. */
int32_t podsim_router_add_flow(podsim_router *router, int32_t from_chip, int32_t to_chip,
                               double bytes, double *link_bytes);

/* The calls below are for traffic in bulk, and take constant time for a long transfer. They keep to
 * the routes above for up to 16 hops, and on a plain slice no wider than 32 for all. Beyond that:
 *
 * - On a twisted pod, a transfer starts along each of its axes in equal parts, and takes each axis
 *   in one run.
 * - A transfer that would need a search keeps its usual route, and takes the shortest way round
 *   each failed link on it. Its hops are those as wired.
 * - All pairs of a twisted pod are spread as above, but a failed link's bytes go to the parallel
 *   links round it, and a set that lacks only a few chips counts as whole. This rule was tuned to
 *   match the search on 8x16x16 and 12x12x24. On 12x24x24, which was held out, it is within 0.2% of
 *   the search for one failed link, and 0.7% for one lost chip. */

enum { PODSIM_LONGEST_EXACT_HOPS = 16 };

/* Adds one transfer to link_bytes, by the time of the next podsim_router_settle. Returns its hops.
 */
int32_t podsim_router_send(podsim_router *router, int32_t from_chip, int32_t to_chip, double bytes,
                           double *link_bytes);
int32_t podsim_router_hops(podsim_router *router, int32_t from_chip, int32_t to_chip);

/* As podsim_router_send for every ordered pair of entries of chips[count], in which a chip may come
 * as often as it has cores. Returns the most hops.
 *
 * On a plain pod it is linear in the links that it loads, plus a pass over the slice for each row
 * with a failed link. On a twisted one it is linear for the whole slice, or for a translate of the
 * set before; any other set takes a pass over those links for each of its chips. */
int32_t podsim_router_add_all_pairs(podsim_router *router, const int32_t *chips, int32_t count,
                                    double bytes, double *link_bytes);

/* Completes the link_bytes of the calls since the last. */
void podsim_router_settle(podsim_router *router);

/* Hops as the pod is wired. Failed links are ignored, so no route is shorter. Constant time. */
int32_t podsim_pod_distance(const podsim_pod *pod, int32_t from_chip, int32_t to_chip);

/* The greatest podsim_pod_distance among chips[count]. */
int32_t podsim_pod_diameter(const podsim_pod *pod, const int32_t *chips, int32_t count);
