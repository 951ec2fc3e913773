/* The state of podsim_hlo_graph_build, which the files of this folder share.
 *
 * Room for values, tasks and the rest is made before each instruction is lowered, so the calls that
 * add them cannot fail, and pointers to them last until the next instruction. */
#pragma once

#include <podsim/internal/integer.h>

#include "sim/hlo/lower/graph.h"

/* The values of an instruction's result, or of several operands in turn. */
typedef struct {
    int32_t first, count; /* In the builder's ids. */
} podsim_hlo_values;

typedef struct {
    podsim_hlo_graph *graph;
    const podsim_hlo_program *program;
    const podsim_hlo_module *module;
    podsim_error *err;
    podsim_loops_config loop_settings;
    podsim_custom_calls_config call_settings;
    bool *was_used; /* For each of those loops, and then each of those calls. */

    PODSIM_LIST(int32_t) ids;
    podsim_hlo_values *results; /* By instruction, for the latest run of its computation. */
    podsim_hlo_table chains;    /* The value of each chain of fusions. */
    podsim_hlo_table sends;     /* The value of each channel's latest send. */
    podsim_hlo_table opaques[PODSIM_HLO_GIVEN + 1];

    int32_t loop;   /* The innermost that is open. */
    double runs;    /* Of what is being lowered. */
    int32_t fusion; /* The kernel that takes all work while a fusion is open. */
    bool is_async;  /* Within an async-start. */
} podsim_hlo_builder;

typedef const podsim_hlo_instruction *podsim_hlo_op;

static inline podsim_hlo_value *podsim_hlo_value_at(const podsim_hlo_builder *b,
                                                    podsim_hlo_values values, int32_t index) {
    return &b->graph->values.items[index < values.count ? b->ids.items[values.first + index] : 0];
}

static inline int32_t podsim_hlo_id_of(const podsim_hlo_builder *b, const podsim_hlo_value *value) {
    return (int32_t)(value - b->graph->values.items);
}

static inline podsim_hlo_values podsim_hlo_operand_values(const podsim_hlo_builder *b,
                                                          podsim_hlo_op op, int32_t index) {
    return b->results[b->module->references.items[op->first_operand + index]];
}

/* ---- builder.c ---- */

/* Enough for one instruction that takes and gives this many arrays. */
podsim_status podsim_hlo_make_room(podsim_hlo_builder *b, int64_t arrays);
podsim_hlo_value *podsim_hlo_add_value(podsim_hlo_builder *b, podsim_hlo_op op,
                                       const podsim_hlo_array *array, int32_t maker);
/* Where the result lies among an instruction's arrays. A start's shape also holds its operands. */
podsim_hlo_values podsim_hlo_result_range(const podsim_hlo_module *module, podsim_hlo_op op);
/* A new value for each array of that result, and the empty one for the others. */
podsim_hlo_values podsim_hlo_add_results(podsim_hlo_builder *b, podsim_hlo_op op, int32_t maker);
podsim_hlo_values podsim_hlo_join_operands(podsim_hlo_builder *b, podsim_hlo_op op);
podsim_hlo_values podsim_hlo_copy_ids(podsim_hlo_builder *b, podsim_hlo_values values);
int32_t podsim_hlo_add_task(podsim_hlo_builder *b, podsim_hlo_task_kind kind, podsim_hlo_op op);
/* A task takes this part of a value, or of the source of a view. */
void podsim_hlo_add_read(podsim_hlo_builder *b, int32_t task, const podsim_hlo_value *value,
                         double part);
/* The kernel that a task has been fused into, or else itself. Accepts PODSIM_HLO_NONE. */
int32_t podsim_hlo_fused_task(podsim_hlo_graph *graph, int32_t task);
/* That task for the maker of a value, or of the source of a view. */
int32_t podsim_hlo_maker_of(podsim_hlo_builder *b, const podsim_hlo_value *value);
/* Whether a setting's pattern fits an instruction's name, its name in JAX or its target. */
bool podsim_hlo_matches(const podsim_hlo_builder *b, podsim_hlo_op op, const char *pattern);

/* ---- graph.c ---- */

/* A computation's parameters: some operands of its caller, or without a caller a loop's state. A
 * count of PODSIM_HLO_NONE makes them the module's inputs. */
typedef struct {
    podsim_hlo_op caller;
    int32_t first, count;
    podsim_hlo_values state;
} podsim_hlo_arguments;

podsim_status podsim_hlo_lower_computation(podsim_hlo_builder *b, int32_t computation,
                                           podsim_hlo_arguments given, podsim_hlo_values *out);
/* Refuses an instruction that is given other than the arrays that its shape has. */
podsim_status podsim_hlo_check_count(podsim_hlo_builder *b, podsim_hlo_op op, int32_t found,
                                     int32_t expected);

/* ---- loop.c ---- */

podsim_status podsim_hlo_lower_loop(podsim_hlo_builder *b, podsim_hlo_op op,
                                    podsim_hlo_values *out);

/* ---- fuse.c ---- */

/* For an instruction that the core computes, and that calls nothing. */
podsim_hlo_values podsim_hlo_lower_compute(podsim_hlo_builder *b, podsim_hlo_op op);
/* A copy of the list, in which each view is replaced by an array in memory. */
podsim_hlo_values podsim_hlo_store(podsim_hlo_builder *b, podsim_hlo_values values);
void podsim_hlo_fuse(podsim_hlo_builder *b, int32_t earlier, int32_t later);

/* ---- transfers.c. Each of these sets *out to the instruction's values. ---- */

podsim_status podsim_hlo_lower_collective(podsim_hlo_builder *b, podsim_hlo_op op,
                                          podsim_hlo_values *out);
podsim_status podsim_hlo_lower_message(podsim_hlo_builder *b, podsim_hlo_op op,
                                       podsim_hlo_values *out);
podsim_hlo_values podsim_hlo_lower_host_transfer(podsim_hlo_builder *b, podsim_hlo_op op,
                                                 bool to_host);
podsim_hlo_values podsim_hlo_lower_done(podsim_hlo_builder *b, podsim_hlo_op op);
/* In a scheduled module, holds up all that follows until these values have arrived. */
void podsim_hlo_wait_for(podsim_hlo_builder *b, podsim_hlo_op op, podsim_hlo_values values);

/* ---- opaque.c ---- */

/* For a custom call, or an opcode whose work podsim does not count. */
podsim_status podsim_hlo_lower_opaque(podsim_hlo_builder *b, podsim_hlo_op op,
                                      podsim_hlo_values *out);

/* ---- traffic.c ---- */

/* Once all is lowered: sorts the reads by task, and sums the traffic of each kernel. */
podsim_status podsim_hlo_count_traffic(podsim_hlo_graph *graph, podsim_error *err);
