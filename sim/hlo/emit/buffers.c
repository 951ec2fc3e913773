/* An array holds HBM from the node that makes it to the last that reads it. */
#include "sim/hlo/emit/parts.h"

typedef struct {
    int32_t last_node;
    bool is_held_elsewhere; /* By the loop round it, or by an input of the module. */
    bool is_taken_over;     /* By an update in place, at its last node. */
} lifetime;

/* A transfer reads its input until it is waited for. */
static void find_last_uses(const podsim_hlo_graph *graph, const podsim_hlo_nodes *nodes,
                           lifetime *lives) {
    const podsim_hlo_task *tasks = graph->tasks.items;
    for (int32_t id = 0; id < graph->tasks.count; id++)
        for (int32_t i = 0; i < tasks[id].read_count; i++) {
            int32_t value = graph->reads.items[tasks[id].first_read + i].value,
                    maker = graph->values.items[value].maker;
            lives[value].last_node = PODSIM_MAX(lives[value].last_node, nodes[id].last);
            if (tasks[id].kind != PODSIM_HLO_TASK_WAIT || maker == PODSIM_HLO_NONE ||
                !podsim_hlo_is_transfer(&tasks[maker]) || tasks[maker].read_count == 0)
                continue;
            lifetime *input = &lives[graph->reads.items[tasks[maker].first_read].value];
            input->last_node = PODSIM_MAX(input->last_node, nodes[id].last);
        }
}

static void find_updates_in_place(const podsim_hlo_graph *graph, const podsim_hlo_nodes *nodes,
                                  lifetime *lives) {
    const podsim_hlo_value *values = graph->values.items;
    for (int64_t id = 0; id < graph->values.count; id++) {
        int32_t old = values[id].reuses;
        lives[id].is_held_elsewhere = values[id].is_state || values[id].is_donated;
        if (old == PODSIM_HLO_NONE || values[id].maker == PODSIM_HLO_NONE) continue;
        lives[id].is_held_elsewhere |= lives[old].is_held_elsewhere;
        lives[old].is_taken_over |=
            lives[old].last_node == nodes[values[id].maker].last && !values[old].is_output;
    }
    /* What becomes a donated output in place was in that input's memory all along. */
    for (int64_t id = graph->values.count - 1; id >= 0; id--)
        if (values[id].reuses != PODSIM_HLO_NONE && lives[id].is_held_elsewhere &&
            lives[values[id].reuses].is_taken_over)
            lives[values[id].reuses].is_held_elsewhere = true;
}

/* An element-wise kernel writes a result over an input of the same size that nothing needs later.
 */
static void find_overwrites(const podsim_hlo_graph *graph, const podsim_hlo_nodes *nodes,
                            lifetime *lives) {
    enum { MOST_INPUTS = 16 };
    for (const podsim_hlo_value *value = graph->values.items;
         value < graph->values.items + graph->values.count; value++) {
        if (value->maker == PODSIM_HLO_NONE || !value->is_stored ||
            value->reuses != PODSIM_HLO_NONE)
            continue;
        const podsim_hlo_task *task = &graph->tasks.items[value->maker];
        if (!task->is_fusible || task->last_product != PODSIM_HLO_NONE || task->gathered_rows > 0)
            continue;
        for (int32_t i = 0; i < PODSIM_MIN(task->read_count, MOST_INPUTS); i++) {
            const podsim_hlo_value *input = podsim_hlo_read_value(graph, task, i);
            lifetime *life = &lives[input->source];
            if (life->is_taken_over || life->last_node != nodes[value->maker].last ||
                input->array.stored_bytes != value->array.stored_bytes)
                continue;
            life->is_taken_over = true;
            break;
        }
    }
}

static podsim_buffer_content content_of(const podsim_hlo_module *module,
                                        const podsim_hlo_value *value) {
    if (!value->is_input) return PODSIM_HOLDS_ACTIVATIONS;
    podsim_hlo_text name = podsim_hlo_field(
        podsim_hlo_get(module, value->instruction, PODSIM_HLO_metadata), "op_name");
    return podsim_hlo_contains(name, "opt_state") ||
                   podsim_hlo_contains(value->instruction->name, "opt_state")
               ? PODSIM_HOLDS_OPTIMIZER
               : PODSIM_HOLDS_VARIABLES;
}

static void hold(podsim_step *step, const podsim_hlo_value *value, podsim_buffer_content content,
                 int32_t first, int32_t last) {
    if (value->array.space == PODSIM_HLO_IN_HBM && value->array.stored_bytes > 0)
        podsim_step_add_buffer(step, (podsim_buffer){value->array.stored_bytes, content,
                                                     PODSIM_ALL_CORES, first, last});
}

/* A transfer that runs a trip early or late has a second buffer, which lasts the whole loop. */
static void hold_rotated(const podsim_hlo_nodes *nodes, podsim_step *step,
                         const podsim_hlo_task *task, const podsim_hlo_value *value) {
    hold(step, value, PODSIM_HOLDS_ACTIVATIONS, nodes[task->loop].first, nodes[task->loop].first);
}

podsim_status podsim_hlo_add_buffers(const podsim_hlo_graph *graph, const podsim_hlo_nodes *nodes,
                                     podsim_step *step, podsim_error *err) {
    lifetime *lives = calloc((size_t)graph->values.count, sizeof *lives);
    if (!lives) return PODSIM_OUT_OF_MEMORY(err);
    find_last_uses(graph, nodes, lives);
    find_updates_in_place(graph, nodes, lives);
    find_overwrites(graph, nodes, lives);
    for (int64_t id = 0; id < graph->values.count; id++) {
        const podsim_hlo_value *value = &graph->values.items[id];
        podsim_buffer_content content = content_of(graph->program->module, value);
        if (value->is_input) hold(step, value, content, PODSIM_NO_NODE, PODSIM_NO_NODE);
        if (value->maker == PODSIM_HLO_NONE || !value->is_stored || lives[id].is_held_elsewhere)
            continue;
        const podsim_hlo_task *maker = &graph->tasks.items[value->maker];
        int32_t first = nodes[value->maker].first, last = PODSIM_MAX(lives[id].last_node, first);
        if (lives[id].is_taken_over && last > first) last--;
        hold(step, value, content, first, value->is_output ? PODSIM_NO_NODE : last);
        if (maker->is_rotated && maker->is_early) hold_rotated(nodes, step, maker, value);
    }
    for (int64_t id = 0; id < graph->tasks.count; id++) {
        const podsim_hlo_task *task = &graph->tasks.items[id];
        for (int32_t i = 0; task->is_rotated && !task->is_early && i < task->read_count; i++)
            hold_rotated(nodes, step, task, podsim_hlo_read_value(graph, task, i));
    }
    free(lives);
    return PODSIM_OK;
}
