/* The box is folded into a plane: u is its first long axis, and v snakes through the other two.
 * The tour is a comb, whose back is the column u = 0 and whose teeth are pairs of rows:
 *
 *     v = 4   o - o   o - o      An odd last row is visited in twos from the row before it.
 *             |   |   |   |
 *     v = 3   o   o - o   o      It grows two cells at a time, each pair turning one step into
 *             |           |      three: first the ladder of columns 0 and 1, then tooth after
 *     v = 2   o   o - o - o      tooth, then the last row.
 *             |   |
 *     v = 1   o   o - o - o
 *             |           |
 *     v = 0   o - o - o - o
 */
#include "topology/tour.h"

typedef struct {
    int32_t width, height; /* Of the plane. */
    int32_t fold;          /* The rows after which v turns back. */
    int32_t *cells, *growth;
    int32_t count;
} comb;

static void record(comb *tour, int32_t cell, int32_t age) {
    if (tour->growth) tour->growth[age] = tour->count;
    tour->cells[tour->count++] = cell;
}

static int32_t age_of(const comb *tour, int32_t u, int32_t v) {
    if (u < 2) return 2 * v + u;
    if (v == tour->height - 1 && v % 2 == 0) return v * tour->width + u;
    return 2 * tour->height + (v - v % 2) * (tour->width - 2) + 2 * (u - 2) + v % 2;
}

static void visit(comb *tour, int32_t u, int32_t v) {
    int32_t layer = v / tour->fold, along = v % tour->fold;
    int32_t row = layer * tour->fold + (layer % 2 ? tour->fold - 1 - along : along);
    record(tour, u + tour->width * row, age_of(tour, u, v));
}

/* Out along row v and back along the next. */
static void visit_tooth(comb *tour, int32_t v) {
    bool takes_last_row = v + 3 == tour->height;
    for (int32_t u = 1; u < tour->width; u++) visit(tour, u, v);
    for (int32_t u = tour->width - 1; u > 0; u--) {
        visit(tour, u, v + 1);
        if (!takes_last_row) continue;
        if (u % 2 || u == tour->width - 1) visit(tour, u, v + 2);
        if (u % 2 && u > 1) visit(tour, u - 1, v + 2);
    }
}

static void visit_line(comb *tour, bool wraps) {
    int32_t length = tour->width;
    for (int32_t u = 0; u < length; u += wraps ? 1 : 2) record(tour, u, u);
    for (int32_t u = length - 1 - length % 2; !wraps && u > 0; u -= 2) record(tour, u, u);
}

void podsim_tour(const int32_t extent[PODSIM_AXES], bool line_wraps, int32_t *cells,
                 int32_t *growth) {
    int32_t sides[PODSIM_AXES] = {1, 1, 1}, count = 0;
    for (int axis = 0; axis < PODSIM_AXES; axis++)
        if (extent[axis] > 1) sides[count++] = extent[axis];
    comb tour = {.width = sides[0], .height = sides[1] * sides[2], .fold = sides[1]};
    tour.cells = cells;
    tour.growth = growth;
    if (count < 2) {
        visit_line(&tour, line_wraps);
        return;
    }
    visit(&tour, 0, 0);
    for (int32_t v = 0; v + 1 < tour.height; v += 2) visit_tooth(&tour, v);
    for (int32_t v = tour.height - 1; v > 0; v--) visit(&tour, 0, v);
}
