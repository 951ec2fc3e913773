/* What a step holds, for the project's own use. */
#pragma once

#include <podsim/internal/arena.h>
#include <podsim/internal/list.h>
#include <podsim/step.h>

/* A node, and its place among the blocks. */
typedef struct {
    podsim_step_node node;
    int64_t name_offset;
    int32_t block;    /* The innermost one round it; PODSIM_NO_NODE at the top. */
    int32_t depth;    /* How many blocks lie round it. */
    int32_t previous; /* The node before it in its block; or PODSIM_NO_NODE. */
    int32_t end;      /* The id after its own, and after those of all the nodes that it holds. */
    bool follows_all; /* It waits for every earlier node of its block. */
} podsim_step_vertex;

/* Both ends lie in one block. */
typedef struct {
    int32_t earlier, later;
    int32_t lag; /* The iterations by which the earlier run precedes the later. */
} podsim_step_edge;

typedef struct {
    const int32_t *cores;
    int32_t count;
} podsim_core_class;

typedef struct {
    podsim_groups groups;
    const char *label;
} podsim_step_groups;

struct podsim_step {
    PODSIM_LIST(podsim_step_vertex) vertices;
    PODSIM_LIST(podsim_step_edge) edges;
    PODSIM_LIST(podsim_core_class) classes;
    PODSIM_LIST(podsim_step_groups) groups;
    PODSIM_LIST(podsim_buffer) buffers;
    PODSIM_LIST(char) names;
    int32_t open_block; /* The innermost; or PODSIM_NO_NODE. */
    int32_t newest;     /* The last node of that block; or PODSIM_NO_NODE. */
    podsim_error mistake;
    podsim_arena arena; /* Holds the step, and what its nodes point to. */
};

/* The ids of the nodes that a block holds at any depth; for PODSIM_NO_NODE, of all nodes. The next
 * node of the same block starts at a node's `end`. */
static inline podsim_range podsim_step_inside(const podsim_step *step, int32_t block) {
    return (podsim_range){block + 1, block == PODSIM_NO_NODE ? step->vertices.count
                                                             : step->vertices.items[block].end};
}

static inline bool podsim_class_includes(int32_t core_class, int32_t other) {
    return core_class == PODSIM_ALL_CORES || core_class == other;
}

static inline bool podsim_step_is_transfer(podsim_step_kind kind) {
    return kind == PODSIM_STEP_COLLECTIVE || kind == PODSIM_STEP_COPY ||
           kind == PODSIM_STEP_HOST_TRANSFER;
}

/* Such as "compute" or "host transfer"; NULL for a value that is no kind. */
const char *podsim_step_kind_name(podsim_step_kind kind);
