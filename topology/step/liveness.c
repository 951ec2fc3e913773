/* The peak of a step's live buffers. */
#include <podsim/internal/fail.h>

#include "topology/step/graph.h"

/* A buffer comes into being before a node, or is freed before it. */
typedef struct {
    int32_t node;
    bool allocates;
    const podsim_buffer *buffer;
} change;

static int in_order(const void *left, const void *right) {
    const change *a = left, *b = right;
    if (a->node != b->node) return a->node < b->node ? -1 : 1;
    if (a->allocates != b->allocates) return a->allocates ? 1 : -1;
    return a->buffer < b->buffer ? -1 : a->buffer > b->buffer;
}

static podsim_memory_use peak_of_class(const change *changes, int64_t count, int32_t core_class) {
    podsim_memory_use live = {0}, peak = {0};
    for (int64_t i = 0; i < count; i++) {
        const podsim_buffer *buffer = changes[i].buffer;
        if (!podsim_class_includes(buffer->core_class, core_class)) continue;
        double *bytes = &live.bytes[buffer->content];
        *bytes =
            changes[i].allocates ? *bytes + buffer->bytes : PODSIM_MAX(*bytes - buffer->bytes, 0);
        if (podsim_memory_total(live) > podsim_memory_total(peak)) peak = live;
    }
    return peak;
}

podsim_status podsim_step_peak_memory(const podsim_step *step, podsim_memory_use *peak,
                                      podsim_error *err) {
    *peak = (podsim_memory_use){0};
    PODSIM_TRY(podsim_step_check(step, err));
    change *changes = calloc(2 * (size_t)step->buffers.count + 1, sizeof *changes);
    if (!changes) return PODSIM_OUT_OF_MEMORY(err);
    int64_t count = 0;
    for (int64_t i = 0; i < step->buffers.count; i++) {
        const podsim_buffer *buffer = &step->buffers.items[i];
        int32_t first = PODSIM_MAX(buffer->first_node, 0);
        int32_t end = (int32_t)podsim_step_inside(step, buffer->last_node).end;
        changes[count++] = (change){first, true, buffer};
        changes[count++] = (change){PODSIM_MAX(end, first + 1), false, buffer};
    }
    qsort(changes, (size_t)count, sizeof *changes, in_order);
    for (int32_t core_class = 0; core_class < step->classes.count; core_class++) {
        podsim_memory_use use = peak_of_class(changes, count, core_class);
        if (podsim_memory_total(use) > podsim_memory_total(*peak)) *peak = use;
    }
    free(changes);
    return PODSIM_OK;
}
