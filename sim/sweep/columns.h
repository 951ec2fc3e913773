/* The figures of a sweep's rows. Each is a column of the CSV, a key in JSON and a dataset. */
#pragma once

#include "sim/sweep/ranking.h"

typedef struct {
    const char *name;
    size_t offset; /* In podsim_sweep_row. */
    bool is_count;
    const char *unit, *description;
} podsim_sweep_column;

/* Those that the ranking has. */
const podsim_sweep_column *podsim_ranking_columns(const podsim_ranking *ranking, size_t *count);
/* The name of the column that orders the rows. */
const char *podsim_ranking_order(const podsim_ranking *ranking);

static inline double *podsim_sweep_figure(podsim_sweep_row *row,
                                          const podsim_sweep_column *column) {
    return (double *)((char *)row + column->offset);
}
