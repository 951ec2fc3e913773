#include "sim/sweep/columns.h"

#define FIGURE(field) #field, offsetof(podsim_sweep_row, field)

enum { TRAINING_COLUMNS = 2 }; /* They come last. */

static const podsim_sweep_column columns[] = {
    {FIGURE(step_seconds), false, "s", "Simulated time of one step"},
    {FIGURE(compute_seconds), false, "s", "Compute on a core at full speed"},
    {FIGURE(communication_seconds), false, "s", "Communication that compute does not hide"},
    {FIGURE(waiting_seconds), false, "s", "Waiting for the slowest core"},
    {FIGURE(examples_per_second), false, "1/s", "The global batch over the step time"},
    {FIGURE(examples_per_chip_second), false, "1/s", "The same for each chip of the slice"},
    {FIGURE(chips), true, NULL, "In the slice, used or not"},
    {FIGURE(replicas), true, NULL, "Replicas of the model"},
    {FIGURE(global_batch), true, NULL, "Examples in one step"},
    {FIGURE(hbm_bytes), false, "B", "The HBM that one core needs"},
    {FIGURE(loss), false, NULL, "On the evaluation data, after training"},
    {FIGURE(accuracy), false, NULL, "On the evaluation data, after training"},
};

const podsim_sweep_column *podsim_ranking_columns(const podsim_ranking *ranking, size_t *count) {
    *count = PODSIM_COUNT_OF(columns) - (ranking->is_trained ? 0 : TRAINING_COLUMNS);
    return columns;
}

const char *podsim_ranking_order(const podsim_ranking *ranking) {
    return ranking->by_rate ? "examples_per_second" : "step_seconds";
}
