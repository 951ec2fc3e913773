/* A priority queue of ids: the least key comes first, and of equal keys the least id. */
#pragma once

#include <math.h>

#include <podsim/internal/list.h>

typedef struct {
    double key;
    int32_t id;
} podsim_queue_item;

/* A binary heap. Starts zeroed; release it with free(queue.items). */
typedef PODSIM_LIST(podsim_queue_item) podsim_queue;

static inline bool podsim_queue_precedes(podsim_queue_item a, podsim_queue_item b) {
    return a.key != b.key ? a.key < b.key : a.id < b.id;
}

/* An empty queue gives an item that follows all others. */
static inline podsim_queue_item podsim_queue_first(const podsim_queue *queue) {
    return queue->count ? queue->items[0] : (podsim_queue_item){INFINITY, INT32_MAX};
}

static inline void podsim_queue_push(podsim_queue *queue, double key, int32_t id) {
    const podsim_queue_item item = {key, id};
    int64_t at = queue->count;
    PODSIM_APPEND(queue, item);
    if (queue->count == at) return;
    for (; at > 0 && podsim_queue_precedes(item, queue->items[(at - 1) / 2]); at = (at - 1) / 2)
        queue->items[at] = queue->items[(at - 1) / 2];
    queue->items[at] = item;
}

/* The queue must not be empty. */
static inline int32_t podsim_queue_pop(podsim_queue *queue) {
    podsim_queue_item *items = queue->items;
    const podsim_queue_item first = items[0], last = items[--queue->count];
    int64_t at = 0;
    for (int64_t child = 1; child < queue->count; at = child, child = 2 * at + 1) {
        child += child + 1 < queue->count && podsim_queue_precedes(items[child + 1], items[child]);
        if (!podsim_queue_precedes(items[child], last)) break;
        items[at] = items[child];
    }
    items[at] = last;
    return first.id;
}
