#include "sim/sweep/columns.h"

#define FIGURE(field, symbol, text)                                                                \
    .name = #field, .offset = offsetof(podsim_sweep_row, field), .unit = (symbol),                 \
    .description = (text)
#define DEVIATION_IN(field) .deviation = offsetof(podsim_sweep_row, field)
#define DEVIATION(field, symbol)                                                                   \
    FIGURE(field, symbol, "Sample standard deviation over the points of the mean"),                \
        .part = PODSIM_COLUMN_OF_MEAN

static const podsim_sweep_column columns[] = {
    {FIGURE(step_seconds, "s", "Simulated time of one step"), DEVIATION_IN(step_seconds_std)},
    {FIGURE(compute_seconds, "s", "Compute on a core at full speed")},
    {FIGURE(communication_seconds, "s", "Communication that compute does not hide")},
    {FIGURE(waiting_seconds, "s", "Waiting for the slowest core")},
    {FIGURE(examples_per_second, "1/s", "The global batch over the step time")},
    {FIGURE(examples_per_chip_second, "1/s", "The same for each chip of the slice")},
    {FIGURE(chips, NULL, "In the slice, used or not"), .is_count = true},
    {FIGURE(replicas, NULL, "Replicas of the model"), .is_count = true},
    {FIGURE(global_batch, NULL, "Examples in one step"), .is_count = true},
    {FIGURE(hbm_bytes, "B", "The HBM that one core needs")},
    {FIGURE(loss, NULL, "After training, on the data that evaluated_on names"),
     .needs_training = true, DEVIATION_IN(loss_std)},
    {FIGURE(accuracy, NULL, "After training, on the data that evaluated_on names"),
     .needs_training = true, DEVIATION_IN(accuracy_std)},
    {FIGURE(points, NULL, "The points whose mean the row is"), .is_count = true,
     .part = PODSIM_COLUMN_OF_MEAN},
    {DEVIATION(step_seconds_std, "s")},
    {DEVIATION(loss_std, NULL), .needs_training = true},
    {DEVIATION(accuracy_std, NULL), .needs_training = true},
};
_Static_assert(PODSIM_COUNT_OF(columns) <= PODSIM_MAX_SWEEP_COLUMNS, "room for every column");

podsim_sweep_columns podsim_ranking_columns(const podsim_ranking *ranking) {
    podsim_sweep_columns present = {.count = 0};
    for (const podsim_sweep_column *c = columns; c < columns + PODSIM_COUNT_OF(columns); c++)
        if ((ranking->is_trained || !c->needs_training) &&
            (ranking->mean_over || c->part != PODSIM_COLUMN_OF_MEAN))
            present.items[present.count++] = c;
    return present;
}

const char *podsim_ranking_order(const podsim_ranking *ranking) {
    return ranking->by_rate ? "examples_per_second" : "step_seconds";
}
