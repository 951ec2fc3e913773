/* A closed tour of a box, in steps of one. */
#pragma once

#include <podsim/pod.h>

/* Fills cells[volume] with x + X * (y + Y * z) for each cell of the box, in the tour's order.
 *
 * If two sides are above 1, every step is to a neighbour, the last to the first included; but with
 * an odd volume, for which no such tour exists, one step is a diagonal. A mere line goes out on its
 * even cells and back on its odd ones, or straight along if `line_wraps`.
 *
 * Unless NULL, growth[volume] gets every index of cells[] in an order such that the first n, taken
 * in the tour's order, are a tour of that quality too. */
void podsim_tour(const int32_t extent[PODSIM_AXES], bool line_wraps, int32_t *cells,
                 int32_t *growth);
