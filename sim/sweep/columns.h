/* The figures of a sweep's rows. Each is a column of the CSV, a key in JSON and a dataset. */
#pragma once

#include <math.h>

#include "sim/sweep/ranking.h"

/* What a ranking must have, for a column to apply. */
enum {
    PODSIM_NEEDS_TRAINING = 1 << 0,
    PODSIM_NEEDS_TOKENS = 1 << 1,
    PODSIM_NEEDS_DAYS = 1 << 2,
    PODSIM_NEEDS_UNIT_COST = 1 << 3,
    PODSIM_NEEDS_MEAN = 1 << 4,
    PODSIM_NEEDS_BUBBLES = 1 << 5
};

typedef struct {
    const char *name, *dataset;
    size_t offset; /* In podsim_sweep_row. */
    const char *unit, *description;
    bool is_count;
    unsigned needs;
    size_t deviation; /* The offset of this figure's standard deviation in a mean; or 0. */
} podsim_sweep_column;

typedef struct {
    const podsim_sweep_column *items[PODSIM_MAX_SWEEP_COLUMNS];
    size_t count;
} podsim_sweep_columns;

/* Those that the ranking has. */
podsim_sweep_columns podsim_ranking_columns(const podsim_ranking *ranking);
/* The name of the column of each podsim_sweep_order. */
podsim_names podsim_sweep_order_names(void);
/* The name of the column that orders the rows. */
const char *podsim_ranking_order(const podsim_ranking *ranking);

/* A mean of counts need not be. */
static inline bool podsim_sweep_is_whole(const podsim_sweep_column *column, double figure) {
    return column->is_count && figure == rint(figure);
}

static inline double *podsim_sweep_figure(podsim_sweep_row *row, size_t offset) {
    return (double *)((char *)row + offset);
}
