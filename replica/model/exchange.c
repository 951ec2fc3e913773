/* How the cores of a replica pass activations, and their gradients, among themselves. The
 * collectives always carry the most rows that a replica gets, as a compiled program's would. */
#include "replica/model/glue.h"

enum { TASK_GATHER = 0, TASK_SCATTER = 3 };

typedef struct {
    podsim_executor *gather, *scatter;
    char *blocks; /* [hosted][logical core]: each core's gradient, cut up for the reduce-scatter. */
    size_t block_bytes;
} state;

static podsim_split split_of(const podsim_view *view) {
    const podsim_stage *stage = view->stage;
    return podsim_layout_split(stage->frame, stage->input.is_split ? stage->input : stage->output,
                               view->rows);
}

static void slice(const podsim_view *view) {
    podsim_split_take(split_of(view), view->logical_core, view->x, view->y);
}

static void slice_gradient(const podsim_view *view) {
    podsim_split split = split_of(view);
    memset(view->dx, 0, (size_t)(split.rows * split.columns) * split.element_bytes);
    podsim_split_put(split, view->logical_core, view->dy, view->dx);
}

const podsim_stage_kind podsim_slice_stage = {
    .gives = PODSIM_SPLIT,
    .tasks = {{"forward", PODSIM_PASS_FORWARD, NULL, slice, NULL},
              {"input gradient", PODSIM_PASS_INPUT_GRADIENT, NULL, slice_gradient, NULL}},
};

static podsim_status start(podsim_station *station, const podsim_plan *const *plans,
                           podsim_arena *arena, podsim_error *err) {
    const podsim_stage *stage = station->stage;
    const podsim_model_frame *frame = stage->frame;
    state *own = station->state = PODSIM_NEW(arena, state, 1);
    if (!own) return PODSIM_OUT_OF_MEMORY(err);
    int64_t block = frame->rows * stage->input.count;
    own->block_bytes = (size_t)block * podsim_dtype_bytes(frame->carrier);
    podsim_payload payload = {PODSIM_REDUCE_SUM, frame->carrier, stage->compute_type,
                              podsim_dtype_carrier(stage->compute_type),
                              block * frame->cores_per_replica};
    PODSIM_TRY(
        podsim_executor_create(station->hosting, plans[TASK_GATHER], payload, &own->gather, err));
    if (!plans[TASK_SCATTER]) return PODSIM_OK;
    own->blocks = podsim_arena_alloc(
        arena, (int64_t)station->hosting->count * frame->cores_per_replica, own->block_bytes);
    if (!own->blocks) return PODSIM_OUT_OF_MEMORY(err);
    return podsim_executor_create(station->hosting, plans[TASK_SCATTER], payload, &own->scatter,
                                  err);
}

static void stop(podsim_station *station) {
    state *own = station->state;
    if (!own) return;
    podsim_executor_destroy(own->gather);
    podsim_executor_destroy(own->scatter);
}

static podsim_demand gather_demand(const podsim_stage *stage) {
    podsim_demand demand = podsim_stage_streams(stage, stage->frame->cores_per_replica, 0);
    demand.is_collective = true;
    demand.op = PODSIM_ALL_GATHER;
    return demand;
}

static void gather(const podsim_station *station, bool batch_statistics) {
    (void)batch_statistics;
    const state *own = station->state;
    podsim_executor_run(own->gather, station->x.first, station->x.stride_bytes);
}

static void join_blocks(const podsim_view *view) {
    if (!view->leads) return;
    const state *own = view->state;
    const char *block = podsim_executor_result(own->gather, view->core);
    podsim_split split = split_of(view);
    for (int32_t core = 0; core < view->stage->frame->cores_per_replica; core++)
        podsim_split_put(split, core, block + (size_t)core * own->block_bytes, view->y);
}

static void cut_blocks(const podsim_view *view) {
    const state *own = view->state;
    int32_t cores = view->stage->frame->cores_per_replica;
    char *block = own->blocks + (size_t)view->core * (size_t)cores * own->block_bytes;
    podsim_split split = split_of(view);
    for (int32_t core = 0; core < cores; core++)
        podsim_split_take(split, core, view->dy, block + (size_t)core * own->block_bytes);
}

static podsim_demand scatter_demand(const podsim_stage *stage) {
    podsim_demand demand = gather_demand(stage);
    demand.op = PODSIM_REDUCE_SCATTER;
    return demand;
}

static void scatter(const podsim_station *station, bool batch_statistics) {
    (void)batch_statistics;
    const state *own = station->state;
    podsim_executor_run(own->scatter, own->blocks,
                        (size_t)station->hosting->cores_per_replica * own->block_bytes);
}

static void keep_block(const podsim_view *view) {
    const state *own = view->state;
    memcpy(view->dx, podsim_executor_result(own->scatter, view->core), own->block_bytes);
    podsim_view_round_input_gradient(view);
}

const podsim_stage_kind podsim_gather_stage = {
    .gives = PODSIM_WHOLE,
    .shares_output = true,
    .tasks = {[TASK_GATHER] = {"activations", PODSIM_PASS_FORWARD, gather_demand, NULL, gather},
              {"join", PODSIM_PASS_FORWARD, NULL, join_blocks, NULL},
              {"cut", PODSIM_PASS_INPUT_GRADIENT, NULL, cut_blocks, NULL},
              [TASK_SCATTER] = {"gradients", PODSIM_PASS_INPUT_GRADIENT, scatter_demand, NULL,
                                scatter},
              {"keep", PODSIM_PASS_INPUT_GRADIENT, NULL, keep_block, NULL}},
    .start = start,
    .stop = stop,
};

static void take_own_share(const podsim_view *view) {
    podsim_split_take(split_of(view), view->logical_core, view->dy, view->dx);
}

const podsim_stage_kind podsim_gather_logits_stage = {
    .gives = PODSIM_WHOLE,
    .shares_output = true,
    .tasks = {[TASK_GATHER] = {"activations", PODSIM_PASS_FORWARD, gather_demand, NULL, gather},
              {"join", PODSIM_PASS_FORWARD, NULL, join_blocks, NULL},
              {"take", PODSIM_PASS_INPUT_GRADIENT, NULL, take_own_share, NULL}},
    .start = start,
    .stop = stop,
};
