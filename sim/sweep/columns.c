#include "sim/sweep/columns.h"

#define FIGURE(field, symbol, text)                                                                \
    .name = #field, .dataset = "/sweep/" #field, .offset = offsetof(podsim_sweep_row, field),      \
    .unit = (symbol), .description = (text)
#define DEVIATION_IN(field) .deviation = offsetof(podsim_sweep_row, field)
#define DEVIATION(field, symbol)                                                                   \
    FIGURE(field, symbol, "Sample standard deviation over the points of the mean")

static const podsim_sweep_column columns[] = {
    {FIGURE(step_seconds, "s", "Simulated time of one step"), DEVIATION_IN(step_seconds_std)},
    {FIGURE(compute_seconds, "s", "Compute on a core at full speed")},
    {FIGURE(communication_seconds, "s", "Communication that compute does not hide")},
    {FIGURE(waiting_seconds, "s", "Waiting for the slowest core")},
    {FIGURE(bubble_seconds, "s", "Idle in a pipeline"), .needs = PODSIM_NEEDS_BUBBLES},
    {FIGURE(examples_per_second, "1/s", "The global batch over the step time")},
    {FIGURE(examples_per_chip_second, "1/s", "The same for each chip of the slice")},
    {FIGURE(chips, NULL, "In the slice, used or not"), .is_count = true},
    {FIGURE(replicas, NULL, "Replicas of the model"), .is_count = true},
    {FIGURE(global_batch, NULL, "Examples in one step"), .is_count = true},
    {FIGURE(hbm_bytes, "B", "The HBM that one core needs")},
    {FIGURE(tokens_per_second, "1/s", "The tokens of a batch over the step time"),
     .needs = PODSIM_NEEDS_TOKENS},
    {FIGURE(mfu, NULL, "Model FLOPs over what the chips could do in bfloat16"),
     .needs = PODSIM_NEEDS_TOKENS},
    {FIGURE(microbatches, NULL, "The pieces in which a batch is run"), .is_count = true,
     .needs = PODSIM_NEEDS_TOKENS},
    {FIGURE(days, "d", "The time to train on workload.total_tokens"), .needs = PODSIM_NEEDS_DAYS},
    {FIGURE(cost, NULL, "Of that time on all the chips, at chip.price"),
     .needs = PODSIM_NEEDS_DAYS},
    {FIGURE(unit_cost, NULL, "Of a million tokens, or else examples or steps, at chip.price"),
     .needs = PODSIM_NEEDS_UNIT_COST},
    {FIGURE(loss, NULL, "After training, on the data that evaluated_on names"),
     .needs = PODSIM_NEEDS_TRAINING, DEVIATION_IN(loss_std)},
    {FIGURE(accuracy, NULL, "After training, on the data that evaluated_on names"),
     .needs = PODSIM_NEEDS_TRAINING, DEVIATION_IN(accuracy_std)},
    {FIGURE(points, NULL, "The points whose mean the row is"), .is_count = true,
     .needs = PODSIM_NEEDS_MEAN},
    {DEVIATION(step_seconds_std, "s"), .needs = PODSIM_NEEDS_MEAN},
    {DEVIATION(loss_std, NULL), .needs = PODSIM_NEEDS_MEAN | PODSIM_NEEDS_TRAINING},
    {DEVIATION(accuracy_std, NULL), .needs = PODSIM_NEEDS_MEAN | PODSIM_NEEDS_TRAINING},
};
_Static_assert(PODSIM_COUNT_OF(columns) <= PODSIM_MAX_SWEEP_COLUMNS, "room for every column");

podsim_sweep_columns podsim_ranking_columns(const podsim_ranking *ranking) {
    unsigned has = (ranking->is_trained ? PODSIM_NEEDS_TRAINING : 0) |
                   (ranking->has_tokens ? PODSIM_NEEDS_TOKENS : 0) |
                   (ranking->has_bubbles ? PODSIM_NEEDS_BUBBLES : 0) |
                   (ranking->has_days ? PODSIM_NEEDS_DAYS : 0) |
                   (ranking->order == PODSIM_ORDER_UNIT_COST ? PODSIM_NEEDS_UNIT_COST : 0) |
                   (ranking->mean_over ? PODSIM_NEEDS_MEAN : 0);
    podsim_sweep_columns present = {.count = 0};
    for (size_t i = 0; i < PODSIM_COUNT_OF(columns); i++)
        if (!(columns[i].needs & ~has)) present.items[present.count++] = &columns[i];
    return present;
}

podsim_names podsim_ranking_optional_datasets(const char *room[PODSIM_MAX_SWEEP_COLUMNS]) {
    static const char *const texts[] = {"/sweep/settings/", "/sweep/infeasible/settings/",
                                        "/sweep/mean_over", "/sweep/result"};
    _Static_assert(PODSIM_COUNT_OF(texts) + PODSIM_COUNT_OF(columns) <= PODSIM_MAX_SWEEP_COLUMNS,
                   "room for every name");
    size_t count = PODSIM_COUNT_OF(texts);
    memcpy(room, texts, sizeof texts);
    for (size_t i = 0; i < PODSIM_COUNT_OF(columns); i++)
        if (columns[i].needs) room[count++] = columns[i].dataset;
    return (podsim_names){room, count, sizeof *room};
}

podsim_names podsim_sweep_order_names(void) {
    static const char *const names[] = {"step_seconds", "examples_per_second", "tokens_per_second",
                                        "cost", "unit_cost"};
    return PODSIM_NAMES(names);
}

const char *podsim_ranking_order(const podsim_ranking *ranking) {
    return podsim_names_at(podsim_sweep_order_names(), ranking->order);
}
