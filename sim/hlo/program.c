#include "sim/hlo/program.h"

#include <podsim/internal/integer.h>

#include "sim/hlo/read/advice.h"
#include "sim/text/affix.h"

enum { MOST_WINDOW_SIDES = 1 << 24 };

/* Traces that the passes of a compiler leave. */
typedef struct {
    const podsim_hlo_instruction *annotation; /* One that the partitioner would have removed. */
    const podsim_hlo_instruction *sharded;
    bool is_device_aware, has_fusions, has_cpu_marks, has_gpu_marks;
    bool has_bfloat16, works_in_bfloat16, works_in_float32; /* Products and collectives work. */
} traces;

static bool starts_with(podsim_hlo_text text, const char *start) {
    return text.at && podsim_starts_with(text.at, start);
}

static void note_custom_call(const podsim_hlo_module *module,
                             const podsim_hlo_instruction *instruction, traces *t) {
    podsim_hlo_text target = podsim_hlo_target(module, instruction);
    if (!t->annotation && (podsim_hlo_is(target, "Sharding") || starts_with(target, "xla.sdy.") ||
                           starts_with(target, "SPMDFullToShard")))
        t->annotation = instruction;
    t->has_gpu_marks |= starts_with(target, "__cu");
}

static void note(const podsim_hlo_module *module, const podsim_hlo_instruction *instruction,
                 traces *t) {
    podsim_hlo_kind kind = instruction->opcode.kind;
    const podsim_hlo_array *array = podsim_hlo_arrays(module, instruction);
    int bits = instruction->shape.array_count && array->is_floating ? array->bits : 0;
    t->has_bfloat16 |= bits == 16;
    if (podsim_hlo_is_product(instruction) || kind == PODSIM_HLO_COLLECTIVE) {
        t->works_in_bfloat16 |= bits == 16;
        t->works_in_float32 |= bits == 32;
    }
    t->is_device_aware |=
        kind == PODSIM_HLO_COLLECTIVE || podsim_hlo_is(instruction->word, "partition-id");
    if (kind == PODSIM_HLO_CUSTOM_CALL) note_custom_call(module, instruction, t);
    if (kind == PODSIM_HLO_PARAMETER && !t->sharded &&
        (podsim_hlo_contains(podsim_hlo_get(module, instruction, PODSIM_HLO_sharding),
                             "devices=") ||
         podsim_hlo_frontend_field(module, instruction, "xla.sdy.sharding").at))
        t->sharded = instruction;
    if (kind != PODSIM_HLO_FUSION) return;
    podsim_hlo_text config = podsim_hlo_get(module, instruction, PODSIM_HLO_backend_config);
    t->has_fusions = true;
    t->has_gpu_marks |= podsim_hlo_contains(config, "operation_queue_id");
    t->has_cpu_marks |= podsim_hlo_contains(config, "outer_dimension_partitions") ||
                        starts_with(instruction->name, "wrapped_") ||
                        podsim_hlo_contains(instruction->name, "_fusion");
}

static podsim_status find_origin(podsim_hlo_program *program, podsim_error *err) {
    const podsim_hlo_module *module = program->module;
    traces t = {0};
    for (int64_t i = 0; i < module->instructions.count; i++)
        note(module, &module->instructions.items[i], &t);
    bool is_scheduled =
        podsim_hlo_is(podsim_hlo_get(module, &module->header, PODSIM_HLO_is_scheduled), "true");
    bool was_partitioned =
        is_scheduled || t.is_device_aware || t.has_fusions || program->devices.partitions == 1 ||
        podsim_hlo_contains(module->computations.items[module->entry].name, "_spmd");
    const podsim_hlo_instruction *sign = t.annotation      ? t.annotation
                                         : was_partitioned ? NULL
                                                           : t.sharded;
    if (sign)
        return PODSIM_HLO_REFUSE(
            module, sign->name.at, err,
            "the module is not partitioned: it has the whole arrays and their "
            "shardings, and not the program of one device; " PODSIM_HLO_RECIPE);
    bool is_widened = t.has_bfloat16 && t.works_in_float32 && !t.works_in_bfloat16;
    program->keeps_order = is_scheduled || (t.has_fusions && module->has_tiles);
    if (is_scheduled && t.has_fusions && !module->has_tiles && !t.has_gpu_marks &&
        (t.has_cpu_marks || is_widened))
        program->origin = PODSIM_HLO_COMPILED_FOR_CPU;
    else if (program->keeps_order)
        program->origin = PODSIM_HLO_COMPILED;
    return PODSIM_OK;
}

static bool starts_chain(const podsim_hlo_module *module,
                         const podsim_hlo_instruction *collective) {
    const podsim_hlo_instruction *user = &module->instructions.items[collective->last_user];
    return podsim_hlo_is(podsim_hlo_target(module, user), "AsyncCollectiveStart");
}

/* The collective that counts is the one at a chain's start; or if it has none, its first. */
static podsim_status find_chains(podsim_hlo_program *program, podsim_error *err) {
    const podsim_hlo_module *module = program->module;
    podsim_status status = PODSIM_OK;
    podsim_hlo_table counted = {0};
    for (int pass = 0; pass < 2; pass++)
        for (int32_t i = 0; i < module->instructions.count; i++) {
            const podsim_hlo_instruction *instruction = &module->instructions.items[i];
            if (instruction->opcode.kind != PODSIM_HLO_COLLECTIVE) continue;
            podsim_hlo_text chain = podsim_hlo_frontend_field(module, instruction, "chain_id");
            if (!chain.at || starts_chain(module, instruction) != (pass == 0)) continue;
            int32_t *first = podsim_hlo_table_enter(&counted, chain);
            PODSIM_CHECK(first ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err));
            program->continues_chain[i] = pass == 1 && *first != PODSIM_HLO_NONE;
            *first = i;
        }
done:
    free(counted.slots);
    return status;
}

static void add_callee(podsim_hlo_size *size, podsim_hlo_size callee, double runs) {
    size->flops += callee.flops * runs;
    size->instructions += callee.instructions;
    size->arrays += callee.arrays;
    size->depth = PODSIM_MAX(size->depth, callee.depth + 1);
}

static void add_callees(podsim_hlo_program *program, int32_t id, podsim_hlo_size *size) {
    const podsim_hlo_module *module = program->module;
    const podsim_hlo_instruction *caller = &module->instructions.items[id];
    podsim_hlo_size callee = program->sizes[podsim_hlo_callee(module, caller, 0)];
    double runs = 1;
    if (caller->opcode.kind == PODSIM_HLO_WHILE) {
        int64_t trips = podsim_hlo_trip_count(module, caller);
        if (trips != PODSIM_HLO_UNKNOWN_TRIPS) runs = (double)trips;
        /* The condition is expanded twice: before the loop, and in it. */
        add_callee(size, program->sizes[podsim_hlo_callee(module, caller, 1)], 1);
        add_callee(size, program->sizes[podsim_hlo_callee(module, caller, 1)], runs);
    } else if (caller->opcode.kind == PODSIM_HLO_CONDITIONAL) {
        program->details[id] = 0;
        for (int32_t i = 1; i < caller->callee_count; i++) {
            podsim_hlo_size branch = program->sizes[podsim_hlo_callee(module, caller, i)];
            if (branch.flops < callee.flops ||
                (branch.flops == callee.flops && branch.instructions <= callee.instructions))
                continue;
            callee = branch;
            program->details[id] = i;
        }
    }
    add_callee(size, callee, runs);
}

static podsim_status measure(podsim_hlo_program *program, int32_t computation, int64_t *side_budget,
                             podsim_error *err) {
    const podsim_hlo_module *module = program->module;
    const podsim_hlo_computation *c = &module->computations.items[computation];
    podsim_hlo_size *size = &program->sizes[computation];
    for (int32_t id = c->first; id < c->first + c->count; id++) {
        const podsim_hlo_instruction *instruction = &module->instructions.items[id];
        podsim_hlo_kind kind = instruction->opcode.kind;
        size->instructions++;
        size->arrays += instruction->shape.array_count;
        for (int32_t i = 0; kind != PODSIM_HLO_GET_ELEMENT && i < instruction->operand_count; i++)
            size->arrays += podsim_hlo_operand(module, instruction, i)->shape.array_count / 2.0;
        if (instruction->callee_count) add_callees(program, id, size);
        if (kind == PODSIM_HLO_SEND)
            program->crosses_slices |=
                podsim_hlo_frontend_field(module, instruction, PODSIM_HLO_TRANSFER_TYPE).at != NULL;
        if (!podsim_hlo_is_product(instruction)) continue;
        podsim_hlo_product product;
        PODSIM_TRY(podsim_hlo_product_find(module, instruction, side_budget, &product, err));
        size->flops += product.flops;
        program->details[id] = (int32_t)program->products.count;
        PODSIM_APPEND(&program->products, product);
    }
    if (size->depth > PODSIM_HLO_MAX_DEPTH)
        return PODSIM_HLO_REFUSE(module, c->name.at, err,
                                 "calls and loops nest more than %d deep, which is podsim's limit",
                                 PODSIM_HLO_MAX_DEPTH);
    if (size->instructions > PODSIM_HLO_MAX_INSTRUCTIONS || size->arrays > PODSIM_HLO_MAX_ARRAYS)
        return PODSIM_HLO_REFUSE(
            module, c->name.at, err,
            "with its calls expanded, '%.*s' has more than %d instructions or %d "
            "arrays, which are podsim's limits",
            PODSIM_HLO_SHOW(c->name), PODSIM_HLO_MAX_INSTRUCTIONS, PODSIM_HLO_MAX_ARRAYS);
    if (!(size->flops < 1e30))
        return PODSIM_HLO_REFUSE(module, c->name.at, err,
                                 "'%.*s' takes more than 1e30 FLOPs, which is podsim's limit",
                                 PODSIM_HLO_SHOW(c->name));
    return program->products.failed ? PODSIM_OUT_OF_MEMORY(err) : PODSIM_OK;
}

static podsim_status survey(podsim_hlo_program *program, podsim_error *err) {
    const podsim_hlo_module *module = program->module;
    size_t count = (size_t)module->instructions.count;
    program->details = malloc(count * sizeof *program->details);
    program->continues_chain = calloc(count, sizeof *program->continues_chain);
    program->sizes = calloc((size_t)module->computations.count, sizeof *program->sizes);
    if (!program->details || !program->continues_chain || !program->sizes)
        return PODSIM_OUT_OF_MEMORY(err);
    for (size_t i = 0; i < count; i++) program->details[i] = PODSIM_HLO_NONE;
    PODSIM_TRY(podsim_hlo_devices_find(module, &program->devices, program->details, err));
    PODSIM_TRY(find_origin(program, err));
    int64_t side_budget = MOST_WINDOW_SIDES;
    for (int32_t i = 0; i < module->computations.count; i++)
        PODSIM_TRY(measure(program, i, &side_budget, err));
    return find_chains(program, err);
}

podsim_status podsim_hlo_program_create(podsim_hlo_module *module, podsim_hlo_program **out,
                                        podsim_error *err) {
    podsim_hlo_program *program = *out = calloc(1, sizeof *program);
    if (!program) {
        podsim_hlo_destroy(module);
        return PODSIM_OUT_OF_MEMORY(err);
    }
    program->module = module;
    podsim_status status = survey(program, err);
    if (status) {
        podsim_hlo_program_destroy(program);
        *out = NULL;
    }
    return status;
}

void podsim_hlo_program_destroy(podsim_hlo_program *program) {
    if (!program) return;
    podsim_hlo_destroy(program->module);
    podsim_hlo_devices_release(&program->devices);
    free(program->details);
    free(program->products.items);
    free(program->sizes);
    free(program->continues_chain);
    free(program);
}
