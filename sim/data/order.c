#include "sim/data/order.h"

#include "kernels/random.h"
#include "sim/data/streams.h"

/* The inside-out Fisher-Yates shuffle, which needs no initialized array. */
static void deal_epoch(podsim_data_order *order, int64_t epoch) {
    podsim_random random = {order->seed, PODSIM_STREAM_SHUFFLE + (uint64_t)epoch};
    for (int64_t i = 0; i < order->examples; i++) {
        int64_t place = order->shuffle ? podsim_random_below(random, (uint64_t)i, i + 1) : i;
        order->indices[i] = order->indices[place];
        order->indices[place] = i;
    }
    order->epoch = epoch;
}

podsim_status podsim_data_order_init(podsim_data_order *order, int64_t examples, bool shuffle,
                                     uint64_t seed, podsim_error *err) {
    *order = (podsim_data_order){examples, shuffle, seed, -1,
                                 calloc((size_t)examples, sizeof *order->indices)};
    return order->indices ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err);
}

void podsim_data_order_release(podsim_data_order *order) {
    free(order->indices);
    order->indices = NULL;
}

podsim_examples podsim_data_order_batch(podsim_data_order *order, int64_t position, int64_t batch) {
    int64_t epoch = order->shuffle ? position / order->examples : 0;
    int64_t first = position % order->examples;
    if (epoch != order->epoch) deal_epoch(order, epoch);
    return (podsim_examples){order->indices + first, PODSIM_MIN(batch, order->examples - first), 0,
                             position / order->examples};
}
