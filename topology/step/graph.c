#include "topology/step/graph.h"

#include <math.h>

#include <podsim/internal/dtypes.h>
#include <podsim/internal/fail.h>

#include "topology/collective/groups.h"

static bool has_failed(const podsim_step *step) {
    return step->mistake.status || step->arena.failed || step->vertices.failed ||
           step->edges.failed || step->classes.failed || step->groups.failed ||
           step->buffers.failed || step->names.failed;
}

/* Whether to go on: nothing has failed so far, and the condition holds. */
#define EXPECT(step, condition, ...)                                                               \
    (!has_failed(step) &&                                                                          \
     ((condition) || !PODSIM_FAIL(&(step)->mistake, PODSIM_EINPUT, __VA_ARGS__)))

static bool is_among(int64_t id, int64_t count) {
    return id >= 0 && id < count;
}

static bool is_amount(double value) {
    return isfinite(value) && value >= 0;
}

podsim_status podsim_step_create(const int32_t *cores, int32_t count, podsim_step **out,
                                 podsim_error *err) {
    podsim_arena arena = {0};
    *out = NULL;
    podsim_step *step = PODSIM_NEW(&arena, podsim_step, 1);
    if (!step) return PODSIM_OUT_OF_MEMORY(err);
    *step = (podsim_step){.open_block = PODSIM_NO_NODE, .newest = PODSIM_NO_NODE, .arena = arena};
    podsim_step_add_class(step, cores, count);
    podsim_status status = podsim_step_check(step, err);
    if (status)
        podsim_step_destroy(step);
    else
        *out = step;
    return status;
}

void podsim_step_destroy(podsim_step *step) {
    if (!step) return;
    free(step->vertices.items);
    free(step->edges.items);
    free(step->classes.items);
    free(step->groups.items);
    free(step->buffers.items);
    free(step->names.items);
    podsim_arena_release(step->arena);
}

podsim_status podsim_step_check(const podsim_step *step, podsim_error *err) {
    if (step->mistake.status) {
        *err = step->mistake;
        return step->mistake.status;
    }
    if (has_failed(step)) return PODSIM_OUT_OF_MEMORY(err);
    if (step->open_block == PODSIM_NO_NODE) return PODSIM_OK;
    return PODSIM_FAIL(err, PODSIM_EINPUT, "the block '%.100s' was never closed",
                       podsim_step_node_name(step, step->open_block));
}

int32_t podsim_step_add_class(podsim_step *step, const int32_t *cores, int32_t count) {
    if (!EXPECT(step, count > 0, "a class of %d cores; it needs at least 1", count)) return -1;
    podsim_core_class copy = {podsim_arena_copy(&step->arena, cores, count, sizeof *cores), count};
    PODSIM_APPEND(&step->classes, copy);
    return (int32_t)step->classes.count - 1;
}

int32_t podsim_step_add_groups(podsim_step *step, const podsim_groups *groups, const char *label) {
    if (!EXPECT(step, groups->count > 0 && groups->size > 0, "the groups %.100s hold no core",
                label))
        return -1;
    for (int32_t id = 0; id < step->groups.count; id++)
        if (strcmp(step->groups.items[id].label, label) == 0 &&
            podsim_groups_equal(&step->groups.items[id].groups, groups))
            return id;
    podsim_step_groups copy = {*groups, podsim_arena_text(&step->arena, label)};
    copy.groups.cores = podsim_arena_copy(&step->arena, groups->cores,
                                          podsim_groups_core_count(groups), sizeof *groups->cores);
    PODSIM_APPEND(&step->groups, copy);
    return (int32_t)step->groups.count - 1;
}

static bool has_valid_figures(const podsim_step *step, const podsim_step_node *node) {
    switch (node->kind) {
    case PODSIM_STEP_COMPUTE:
        return is_amount(node->compute.flops) && is_amount(node->compute.bytes) &&
               is_amount(node->compute.seconds) &&
               is_among(node->compute.dtype, PODSIM_COUNT_OF(podsim_dtypes)) &&
               is_among(node->compute.attention.kernel, PODSIM_ATTENTION_DOT_PRODUCT + 1);
    case PODSIM_STEP_COLLECTIVE: return is_among(node->groups, step->groups.count);
    case PODSIM_STEP_COPY: return node->copy_count >= 0;
    case PODSIM_STEP_HOST_TRANSFER: return is_amount(node->host_bytes);
    case PODSIM_STEP_STALL:
        return is_amount(node->stalled_part) && is_among(node->transfer, step->vertices.count) &&
               podsim_step_is_transfer(podsim_step_get_node(step, node->transfer)->kind);
    default: return podsim_step_kind_name(node->kind) != NULL;
    }
}

static podsim_step_node own_copy(podsim_step *step, podsim_step_node node) {
    node.repeat = PODSIM_MAX(node.repeat, 1);
    if (node.kind == PODSIM_STEP_COPY)
        node.copies =
            podsim_arena_copy(&step->arena, node.copies, node.copy_count, sizeof *node.copies);
    if (node.kind != PODSIM_STEP_COLLECTIVE) return node;
    node.collective.algorithm = podsim_arena_text(&step->arena, node.collective.algorithm);
    if (node.collective.targets)
        node.collective.targets =
            podsim_arena_copy(&step->arena, node.collective.targets,
                              step->groups.items[node.groups].groups.size, sizeof(int32_t));
    return node;
}

static int32_t add(podsim_step *step, const podsim_step_node *node, const char *name) {
    int32_t id = (int32_t)step->vertices.count, block = step->open_block;
    int32_t depth = block == PODSIM_NO_NODE ? 0 : step->vertices.items[block].depth + 1;
    if (!EXPECT(step, id < PODSIM_MAX_STEP_NODES, "the step has more than the limit of %d nodes",
                PODSIM_MAX_STEP_NODES) ||
        !EXPECT(step, depth <= PODSIM_MAX_BLOCK_DEPTH,
                "'%.100s' lies within more than the limit of %d blocks", name,
                PODSIM_MAX_BLOCK_DEPTH) ||
        !EXPECT(step,
                node->repeat >= 0 && is_among(node->core_class, step->classes.count) &&
                    has_valid_figures(step, node),
                "'%.100s' has a figure that is negative or not finite, or a kind, a type, a class "
                "or groups that the step does not have",
                name))
        return PODSIM_NO_NODE;

    podsim_step_vertex vertex = {.node = own_copy(step, *node),
                                 .name_offset = step->names.count,
                                 .block = block,
                                 .depth = depth,
                                 .previous = step->newest,
                                 .end = id + 1};
    for (size_t i = 0, length = strlen(name); i <= length; i++)
        PODSIM_APPEND(&step->names, name[i]);
    PODSIM_APPEND(&step->vertices, vertex);
    step->newest = id;
    return has_failed(step) ? PODSIM_NO_NODE : id;
}

int32_t podsim_step_add(podsim_step *step, const podsim_step_node *node, const char *name) {
    if (!EXPECT(step, node->kind != PODSIM_STEP_BLOCK,
                "'%.100s' is a block; add it with podsim_step_open_block", name))
        return PODSIM_NO_NODE;
    return add(step, node, name);
}

int32_t podsim_step_add_join(podsim_step *step) {
    return add(step, &(podsim_step_node){.kind = PODSIM_STEP_JOIN}, "");
}

void podsim_step_depend(podsim_step *step, int32_t node, int32_t earlier) {
    if (earlier == PODSIM_NO_NODE ||
        !EXPECT(step, is_among(node, step->vertices.count) && is_among(earlier, node),
                "node %d cannot wait for node %d; a node waits only for earlier ones", node,
                earlier))
        return;
    const podsim_step_vertex *vertices = step->vertices.items;
    podsim_step_edge edge = {earlier, node, 0};
    while (vertices[edge.earlier].block != vertices[edge.later].block) {
        if (vertices[edge.earlier].depth > vertices[edge.later].depth)
            edge.earlier = vertices[edge.earlier].block;
        else
            edge.later = vertices[edge.later].block;
    }
    if (EXPECT(step, edge.earlier != edge.later,
               "'%.100s' cannot wait for the block '%.100s', which holds it",
               podsim_step_node_name(step, node), podsim_step_node_name(step, earlier)))
        PODSIM_APPEND(&step->edges, edge);
}

void podsim_step_depend_lagged(podsim_step *step, int32_t node, int32_t other, int32_t lag) {
    const podsim_step_vertex *vertices = step->vertices.items;
    if (!EXPECT(
            step,
            is_among(node, step->vertices.count) && is_among(other, step->vertices.count) &&
                vertices[node].block == vertices[other].block && lag != 0,
            "node %d cannot wait for node %d with a lag of %d; they must share a block, and the "
            "lag not be 0",
            node, other, lag))
        return;
    const int32_t block = vertices[node].block;
    if (EXPECT(step, lag > 0 || (block != PODSIM_NO_NODE && vertices[block].node.is_pipelined),
               "node %d can wait for a later iteration only in a pipelined block", node))
        PODSIM_APPEND(&step->edges, (podsim_step_edge){other, node, lag});
}

int32_t podsim_step_depend_on_all(podsim_step *step, int32_t node) {
    if (!EXPECT(step, is_among(node, step->vertices.count), "the step has no node %d", node))
        return PODSIM_NO_NODE;
    podsim_step_vertex *vertices = step->vertices.items;
    for (int32_t earlier = vertices[node].previous; earlier != PODSIM_NO_NODE;
         earlier = vertices[earlier].follows_all ? PODSIM_NO_NODE : vertices[earlier].previous)
        PODSIM_APPEND(&step->edges, (podsim_step_edge){earlier, node, 0});
    vertices[node].follows_all = true;
    return node;
}

int32_t podsim_step_open_block(podsim_step *step, int64_t iterations, bool is_pipelined,
                               const char *name) {
    const podsim_step_node block = {
        .kind = PODSIM_STEP_BLOCK, .repeat = iterations, .is_pipelined = is_pipelined};
    if (!EXPECT(step, iterations > 0, "the block '%.100s' needs at least 1 iteration", name))
        return PODSIM_NO_NODE;
    step->open_block = add(step, &block, name);
    step->newest = PODSIM_NO_NODE;
    return step->open_block;
}

void podsim_step_close_block(podsim_step *step) {
    if (!EXPECT(step, step->open_block != PODSIM_NO_NODE, "there is no open block to close"))
        return;
    podsim_step_vertex *block = &step->vertices.items[step->open_block];
    block->end = (int32_t)step->vertices.count;
    step->newest = step->open_block;
    step->open_block = block->block;
}

void podsim_step_add_buffer(podsim_step *step, podsim_buffer buffer) {
    int64_t nodes = step->vertices.count;
    if (EXPECT(step,
               is_amount(buffer.bytes) && is_among(buffer.content, PODSIM_BUFFER_CONTENTS) &&
                   is_among(buffer.core_class, step->classes.count) &&
                   is_among((int64_t)buffer.first_node + 1, nodes + 1) &&
                   is_among((int64_t)buffer.last_node + 1, nodes + 1),
               "the buffer of %g bytes from node %d through node %d has a size that is negative "
               "or not finite, or a content, a class or a node that the step does not have",
               buffer.bytes, buffer.first_node, buffer.last_node))
        PODSIM_APPEND(&step->buffers, buffer);
}

int32_t podsim_step_node_count(const podsim_step *step) {
    return (int32_t)step->vertices.count;
}

const podsim_step_node *podsim_step_get_node(const podsim_step *step, int32_t node) {
    return &step->vertices.items[node].node;
}

const char *podsim_step_node_name(const podsim_step *step, int32_t node) {
    return step->names.items + step->vertices.items[node].name_offset;
}

const char *podsim_step_kind_name(podsim_step_kind kind) {
    static const char *const names[] = {
        [PODSIM_STEP_COMPUTE] = "compute", [PODSIM_STEP_COLLECTIVE] = "collective",
        [PODSIM_STEP_COPY] = "copy",       [PODSIM_STEP_HOST_TRANSFER] = "host transfer",
        [PODSIM_STEP_JOIN] = "join",       [PODSIM_STEP_STALL] = "stall",
        [PODSIM_STEP_BLOCK] = "block"};
    return is_among(kind, PODSIM_COUNT_OF(names)) ? names[kind] : NULL;
}
