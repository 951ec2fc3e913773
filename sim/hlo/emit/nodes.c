/* Turns tasks into nodes. In a scheduled module each waits for the one before, and only
 * asynchronous transfers run beside the rest. In any other, each waits for what it reads, and
 * transfers on the same groups take turns. */
#include "sim/hlo/emit/parts.h"

#include <podsim/internal/text.h>

#include "sim/hlo/emit/placement.h"
#include "sim/hlo/source.h"

/* Transfers that can run ahead or behind do not queue with those that are needed now. */
enum { QUEUE_EARLY, QUEUE_LATE, QUEUE_NOW, QUEUES };

typedef struct {
    int32_t next_node; /* After the latest transfer; 0 if there has been none. */
    int32_t loop;
} queue_end;

typedef struct {
    const podsim_hlo_graph *graph;
    podsim_step *step;
    podsim_hlo_placement placement;
    podsim_matmul_precision precision;
    podsim_hlo_nodes *nodes;     /* By task. */
    queue_end (*queues)[QUEUES]; /* Two for the host's link, and then by the step's groups. */
    int32_t previous;            /* In a scheduled module. */
} emitter;

static bool waits_for(const podsim_hlo_task *task, const podsim_hlo_task *maker) {
    if (maker->is_rotated && maker->is_early) return task->is_rotated && task->is_early;
    return !task->is_rotated || task->is_early || maker->follows_transfer;
}

static void order(emitter *e, const podsim_hlo_task *task, int32_t node) {
    const podsim_hlo_task *tasks = e->graph->tasks.items;
    podsim_step_depend(e->step, node, e->previous);
    for (int32_t i = 0, latest = PODSIM_HLO_NONE; i < task->read_count; i++) {
        int32_t maker = podsim_hlo_read_value(e->graph, task, i)->maker;
        if (maker == PODSIM_HLO_NONE || maker == latest || !waits_for(task, &tasks[maker]))
            continue;
        podsim_step_depend(e->step, node, e->nodes[maker].last);
        latest = maker;
    }
}

/* The node that a transfer waits for to get its turn. The links share themselves among the
 * collectives of a scheduled module. */
static int32_t take_turn(emitter *e, const podsim_hlo_task *task, const podsim_step_node *node,
                         int32_t id) {
    bool is_collective = node->kind == PODSIM_STEP_COLLECTIVE;
    if (is_collective && e->graph->program->keeps_order) return PODSIM_NO_NODE;
    int kind = task->is_early ? QUEUE_EARLY : task->is_rotated ? QUEUE_LATE : QUEUE_NOW;
    queue_end *end = &e->queues[is_collective ? 2 + node->groups : node->to_host][kind];
    int32_t before = end->loop == task->loop ? end->next_node - 1 : PODSIM_NO_NODE;
    *end = (queue_end){id + 1, task->loop};
    return before;
}

/* The cores take part in a collective, unless the module says that it runs apart from them. */
static bool stalls(const emitter *e, const podsim_hlo_task *task) {
    const podsim_hlo_program *program = e->graph->program;
    return task->kind == PODSIM_HLO_TASK_COLLECTIVE && task->groups != PODSIM_HLO_ACROSS_SLICES &&
           (!program->keeps_order ||
            podsim_hlo_frontend_field(program->module, task->instruction, "chain_id").at);
}

static int32_t add_transfer(emitter *e, const podsim_hlo_task *task, podsim_step_node node) {
    const podsim_hlo_module *module = e->graph->program->module;
    int32_t id =
        podsim_step_add(e->step, &node, podsim_hlo_source_name(module, task->instruction).text);
    if (id == PODSIM_NO_NODE) return id;
    int32_t before = take_turn(e, task, &node, id), last = id;
    if (stalls(e, task)) {
        const podsim_step_node stall = {
            PODSIM_STEP_STALL, .transfer = id,
            .stalled_part = 1 - e->placement.machine->pod->spec.chip.collective_overlap};
        last = podsim_step_add(e->step, &stall, "");
    }
    for (int32_t own = id; own <= last; own++) {
        order(e, task, own);
        podsim_step_depend(e->step, own, before);
    }
    return id;
}

static int32_t add_host_transfer(emitter *e, const podsim_hlo_task *task, bool to_host) {
    return add_transfer(e, task,
                        (podsim_step_node){PODSIM_STEP_HOST_TRANSFER, .host_bytes = task->bytes,
                                           .to_host = to_host});
}

/* One core's whole buffer. That of an all-gather is its result, and its task has one share. */
static double buffer_bytes(const podsim_hlo_task *task, int32_t members) {
    return task->bytes * (task->op == PODSIM_ALL_GATHER ? members : 1);
}

/* A compiled step also copies weights and changes their layout, which no instruction shows yet. */
static void add_weight_copies(emitter *e, const podsim_hlo_task *task) {
    const podsim_hlo_program *program = e->graph->program;
    int32_t members = program->devices.groups.items[task->groups].size;
    double bytes = buffer_bytes(task, members) * e->placement.machine->pod->spec.chip.weight_passes;
    podsim_hlo_name name = podsim_hlo_source_name(program->module, task->instruction);
    PODSIM_APPEND_TEXT(name.text, ", copies");
    if (bytes > 0)
        order(e, task,
              podsim_step_add(e->step, &(podsim_step_node){.compute.bytes = bytes}, name.text));
}

/* Returns the node that ends it. On one slice, what would leave it is priced as far as the host. */
static int32_t add_collective(emitter *e, const podsim_hlo_task *task) {
    const podsim_hlo_step_groups *groups =
        podsim_hlo_place_groups(&e->placement, task->groups, task->op == PODSIM_PERMUTE);
    if (!groups && task->groups == PODSIM_HLO_ACROSS_SLICES)
        return add_host_transfer(e, task, true);
    int32_t first = podsim_step_node_count(e->step), last = PODSIM_NO_NODE;
    for (; groups; groups = groups->next) {
        const podsim_collective collective = {task->op, buffer_bytes(task, groups->size),
                                              .shift = 1, .targets = groups->targets};
        last = add_transfer(e, task,
                            (podsim_step_node){PODSIM_STEP_COLLECTIVE, .collective = collective,
                                               .groups = groups->id});
    }
    if (last == first) return last;
    int32_t join = podsim_step_add_join(e->step);
    order(e, task, join);
    for (int32_t id = first; id <= last; id++) podsim_step_depend(e->step, join, id);
    return join;
}

static void emit_range(emitter *e, int32_t first, int32_t end);

static void emit_loop(emitter *e, int32_t id) {
    const podsim_hlo_task *task = &e->graph->tasks.items[id];
    int32_t block = podsim_step_open_block(
        e->step, task->trips, false,
        podsim_hlo_source_name(e->graph->program->module, task->instruction).text);
    order(e, task, block);
    e->previous = PODSIM_NO_NODE;
    emit_range(e, id + 1, task->end);
    podsim_step_close_block(e->step);
    int32_t last = podsim_step_node_count(e->step) - 1;
    e->nodes[task->end] = (podsim_hlo_nodes){last, last};
    e->nodes[id] = (podsim_hlo_nodes){block, block};
}

static bool does_work(const podsim_hlo_task *task) {
    return task->has_traffic || task->has_given_bytes || task->flops > 0 ||
           task->last_product != PODSIM_HLO_NONE;
}

static void emit_task(emitter *e, int32_t id) {
    const podsim_hlo_task *task = &e->graph->tasks.items[id];
    podsim_hlo_nodes *nodes = &e->nodes[id];
    nodes->first = podsim_step_node_count(e->step);
    if (task->kind == PODSIM_HLO_TASK_LOOP) {
        emit_loop(e, id);
    } else if (task->kind == PODSIM_HLO_TASK_COLLECTIVE) {
        nodes->last = add_collective(e, task);
        if (task->moves_weights && task->groups >= 0) add_weight_copies(e, task);
    } else if (task->kind == PODSIM_HLO_TASK_HOST_TRANSFER) {
        nodes->last = add_host_transfer(e, task, task->to_host);
    } else {
        if (task->kind == PODSIM_HLO_TASK_KERNEL && does_work(task))
            *nodes = podsim_hlo_add_kernel(e->graph, task, e->precision, e->step);
        else
            nodes->last = podsim_step_add_join(e->step);
        order(e, task, nodes->first);
    }
    if (e->graph->program->keeps_order && !(task->is_async && podsim_hlo_is_transfer(task)))
        e->previous = nodes->last;
}

/* What runs a trip early goes first, since a core computes the lowest of its ready nodes. */
static void emit_range(emitter *e, int32_t first, int32_t end) {
    const podsim_hlo_task *tasks = e->graph->tasks.items;
    for (int hoisted = 1; hoisted >= 0; hoisted--)
        for (int32_t id = first; id < end; id++) {
            if (podsim_hlo_is_unfused(e->graph, id) && tasks[id].is_hoisted == hoisted)
                emit_task(e, id);
            if (tasks[id].kind == PODSIM_HLO_TASK_LOOP) id = tasks[id].end;
        }
}

static int64_t most_step_groups(const podsim_hlo_program *program) {
    int64_t count = 1;
    for (int64_t i = 0; i < program->devices.groups.count; i++) {
        const podsim_hlo_groups *groups = &program->devices.groups.items[i];
        count += PODSIM_MIN(groups->lists.sizes.count, groups->size);
    }
    return count;
}

podsim_status podsim_hlo_add_nodes(const podsim_hlo_graph *graph, const podsim_machine *machine,
                                   podsim_matmul_precision precision, podsim_step *step,
                                   podsim_error *err) {
    podsim_status status;
    emitter e = {graph, step, .precision = precision, .previous = PODSIM_NO_NODE};
    podsim_arena *arena = &e.placement.arena;
    PODSIM_CHECK(podsim_hlo_place(graph->program, machine, step, &e.placement, err));
    e.nodes = PODSIM_NEW(arena, podsim_hlo_nodes, graph->tasks.count);
    e.queues = podsim_arena_alloc(arena, 2 + most_step_groups(graph->program), sizeof *e.queues);
    if (!arena->failed) emit_range(&e, 0, (int32_t)graph->tasks.count);
    PODSIM_CHECK(arena->failed ? PODSIM_OUT_OF_MEMORY(err) : podsim_step_check(step, err));
    PODSIM_CHECK(podsim_hlo_add_buffers(graph, e.nodes, step, err));
done:
    podsim_arena_release(*arena);
    return status;
}
