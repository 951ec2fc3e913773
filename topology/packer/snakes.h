/* Paths through a ring of equal boxes, each of which starts beside the end of the one before. */
#pragma once

#include "topology/extent.h"

/* Covers a box from one corner to another, turning back at the end of each row and plane. */
typedef struct {
    uint8_t corner; /* Where it starts: a bit for each axis on which that is the far end. */
    uint8_t order;  /* An index of podsim_axis_orders, whose first axis changes fastest. */
} podsim_snake;

/* Boxes of cells laid side by side. */
typedef struct {
    const int32_t *extent;     /* Of one box. */
    const int32_t *pitch;      /* Hops from one cell to the next along each axis. */
    int32_t laps[PODSIM_AXES]; /* The cells after which an axis wraps; 0 if it does not. */
    const int32_t *grid;       /* The boxes along each axis. */
    const int32_t *boxes;      /* [count] Those to pass through, as cells of that grid. */
    int32_t count;
} podsim_chain;

/* Fills snakes[chain->count] so that the jumps between boxes, last to first included, are short. */
void podsim_chain_thread(const podsim_chain *chain, podsim_snake *snakes);

/* Fills cells[volume] with x + X * (y + Y * z) for each cell of a box, in the snake's order. */
void podsim_snake_cells(podsim_snake snake, const int32_t extent[PODSIM_AXES], int32_t *cells);
