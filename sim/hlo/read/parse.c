#include "sim/hlo/read/parse.h"

#include <podsim/internal/text.h>

#include "sim/hlo/read/scan.h"
#include "sim/hlo/read/table.h"

typedef struct {
    podsim_hlo_scanner s;
    podsim_hlo_module *module;
    podsim_hlo_table computations, instructions; /* By name. The second is of one computation. */
} parser;

#define REFUSE(p, at, ...) PODSIM_HLO_REFUSE((p)->module, at, (p)->s.err, __VA_ARGS__)

static podsim_hlo_key find_key(podsim_hlo_text word) {
#define ROW(name) {#name, sizeof #name - 1},
    static const podsim_hlo_text keys[] = {PODSIM_HLO_ATTRIBUTES(ROW)};
    int key = 0;
    while (key < PODSIM_HLO_KEYS && !podsim_hlo_are_equal(keys[key], word)) key++;
    return (podsim_hlo_key)key;
}

static podsim_status parse_attributes(parser *p, podsim_hlo_instruction *owner) {
    podsim_hlo_scanner *s = &p->s;
    uint64_t seen = (uint64_t)1 << PODSIM_HLO_KEYS;
    owner->first_attribute = (int32_t)p->module->attributes.count;
    while (podsim_hlo_accept(s, ',')) {
        podsim_hlo_text word = podsim_hlo_scan_name(s);
        if (word.length == 0) return PODSIM_HLO_EXPECTED(s, "an attribute");
        PODSIM_TRY(podsim_hlo_expect(s, '='));
        podsim_hlo_attribute attribute = {.key = find_key(word)};
        PODSIM_TRY(podsim_hlo_scan_value(s, &attribute.value));
        if (attribute.key == PODSIM_HLO_replica_groups) { /* A mesh's ids follow a bare comma. */
            podsim_hlo_text ids;
            if (podsim_hlo_accept_text(s, ", device_ids=")) {
                PODSIM_TRY(podsim_hlo_scan_value(s, &ids));
                attribute.value.length = (int32_t)(ids.at + ids.length - attribute.value.at);
            }
        }
        if (!(seen >> attribute.key & 1)) PODSIM_APPEND(&p->module->attributes, attribute);
        seen |= (uint64_t)1 << attribute.key;
    }
    owner->attribute_count = (int32_t)p->module->attributes.count - owner->first_attribute;
    return PODSIM_OK;
}

/* One that podsim has no use for: an operand's, or a computation's. */
static podsim_status skip_shape(parser *p) {
    int64_t arrays = p->module->arrays.count, integers = p->module->integers.count;
    podsim_hlo_shape shape;
    PODSIM_TRY(podsim_hlo_scan_shape(&p->s, p->module, &shape));
    p->module->arrays.count = arrays;
    p->module->integers.count = integers;
    return PODSIM_OK;
}

static podsim_status refer(parser *p, podsim_hlo_scanner *s, const podsim_hlo_table *table,
                           const char *what, int32_t *id) {
    podsim_hlo_text name = podsim_hlo_scan_name(s);
    if (name.length == 0 || !*s->at) return PODSIM_HLO_EXPECTED(s, what);
    *id = podsim_hlo_table_find(table, name);
    if (*id == PODSIM_HLO_NONE)
        return REFUSE(p, name.at,
                      "'%.*s' is not %s that is defined above; is a part of the module missing?",
                      PODSIM_HLO_SHOW(name), what);
    PODSIM_APPEND(&p->module->references, *id);
    return p->module->references.failed ? PODSIM_OUT_OF_MEMORY(s->err) : PODSIM_OK;
}

static bool starts_shape(podsim_hlo_scanner s) {
    char next = podsim_hlo_peek(&s);
    return next == '(' || (next != '%' && podsim_hlo_scan_name(&s).length && *s.at == '[');
}

static podsim_status parse_operands(parser *p, podsim_hlo_instruction *instruction) {
    podsim_hlo_scanner *s = &p->s;
    instruction->first_operand = (int32_t)p->module->references.count;
    PODSIM_TRY(podsim_hlo_expect(s, '('));
    if (instruction->opcode.kind == PODSIM_HLO_CONSTANT ||
        instruction->opcode.kind == PODSIM_HLO_PARAMETER) {
        PODSIM_TRY(podsim_hlo_scan_value(s, &instruction->literal));
    } else if (podsim_hlo_peek(s) != ')') {
        do {
            int32_t id;
            if (starts_shape(*s)) PODSIM_TRY(skip_shape(p));
            PODSIM_TRY(refer(p, s, &p->instructions, "an instruction", &id));
            p->module->instructions.items[id].use_count++;
            p->module->instructions.items[id].last_user = (int32_t)p->module->instructions.count;
            instruction->operand_count++;
        } while (podsim_hlo_accept(s, ','));
    }
    return podsim_hlo_expect(s, ')');
}

/* The attribute names one computation, or several in braces. */
static podsim_status add_callees(parser *p, podsim_hlo_instruction *caller, podsim_hlo_key key) {
    podsim_hlo_scanner s = p->s;
    s.at = podsim_hlo_get(p->module, caller, key).at;
    if (!s.at) return PODSIM_OK;
    bool is_list = key == PODSIM_HLO_branch_computations && podsim_hlo_accept(&s, '{');
    do {
        int32_t id;
        PODSIM_TRY(refer(p, &s, &p->computations, "a computation", &id));
        caller->callee_count++;
    } while (is_list && podsim_hlo_accept(&s, ','));
    return PODSIM_OK;
}

/* Any other to_apply is a function of scalars. */
static podsim_status find_callees(parser *p, podsim_hlo_instruction *caller) {
    int32_t needed = 1;
    caller->first_callee = (int32_t)p->module->references.count;
    switch (caller->opcode.kind) {
    case PODSIM_HLO_FUSION:
    case PODSIM_HLO_CALL:
        PODSIM_TRY(add_callees(p, caller, PODSIM_HLO_calls));
        PODSIM_TRY(add_callees(p, caller, PODSIM_HLO_to_apply));
        break;
    case PODSIM_HLO_WHILE:
        needed = 2;
        PODSIM_TRY(add_callees(p, caller, PODSIM_HLO_body));
        PODSIM_TRY(add_callees(p, caller, PODSIM_HLO_condition));
        break;
    case PODSIM_HLO_CONDITIONAL:
        needed = caller->operand_count - 1;
        PODSIM_TRY(add_callees(p, caller, PODSIM_HLO_branch_computations));
        PODSIM_TRY(add_callees(p, caller, PODSIM_HLO_true_computation));
        PODSIM_TRY(add_callees(p, caller, PODSIM_HLO_false_computation));
        break;
    default: return PODSIM_OK;
    }
    if (caller->callee_count == needed) return PODSIM_OK;
    return REFUSE(p, caller->name.at, "this %.*s should name %d computations, and names %d",
                  PODSIM_HLO_SHOW(caller->word), needed, caller->callee_count);
}

static podsim_status check_operands(parser *p, const podsim_hlo_instruction *instruction) {
    podsim_hlo_kind kind = instruction->opcode.kind;
    if (instruction->operand_count < instruction->opcode.least_operands)
        return REFUSE(p, instruction->name.at, "%.*s needs %d operands, and has %d",
                      PODSIM_HLO_SHOW(instruction->word), instruction->opcode.least_operands,
                      instruction->operand_count);
    if (kind != PODSIM_HLO_GET_ELEMENT && kind != PODSIM_HLO_PARAMETER) return PODSIM_OK;
    int32_t index = podsim_hlo_index(p->module, instruction);
    if (index >= 0 && (kind == PODSIM_HLO_PARAMETER ||
                       index < podsim_hlo_operand(p->module, instruction, 0)->shape.element_count))
        return PODSIM_OK;
    return REFUSE(p, instruction->name.at, "the index of '%.*s' is missing or out of range",
                  PODSIM_HLO_SHOW(instruction->name));
}

static podsim_status define(parser *p, podsim_hlo_table *table, podsim_hlo_text name, int64_t id) {
    int32_t *slot = podsim_hlo_table_enter(table, name);
    if (!slot) return PODSIM_OUT_OF_MEMORY(p->s.err);
    if (*slot != PODSIM_HLO_NONE)
        return REFUSE(p, name.at, "'%.*s' is defined twice", PODSIM_HLO_SHOW(name));
    *slot = (int32_t)id;
    return PODSIM_OK;
}

static podsim_status parse_instruction(parser *p, podsim_hlo_computation *computation) {
    podsim_hlo_scanner *s = &p->s;
    podsim_hlo_module *module = p->module;
    podsim_hlo_instruction instruction = {0};
    if (podsim_hlo_accept_text(s, "ROOT ")) computation->root = (int32_t)module->instructions.count;
    instruction.name = podsim_hlo_scan_name(s);
    if (instruction.name.length == 0) return PODSIM_HLO_EXPECTED(s, "an instruction or '}'");
    if (module->instructions.count == PODSIM_HLO_MAX_INSTRUCTIONS)
        return REFUSE(p, s->at, "more than %d instructions, which is podsim's limit",
                      PODSIM_HLO_MAX_INSTRUCTIONS);
    PODSIM_TRY(podsim_hlo_expect(s, '='));
    PODSIM_TRY(podsim_hlo_scan_shape(s, module, &instruction.shape));
    instruction.word = podsim_hlo_scan_name(s);
    if (instruction.word.length == 0) return PODSIM_HLO_EXPECTED(s, "an opcode");
    instruction.opcode =
        podsim_hlo_opcode_find(instruction.word.at, (size_t)instruction.word.length);
    PODSIM_TRY(parse_operands(p, &instruction));
    PODSIM_TRY(parse_attributes(p, &instruction));
    if (!podsim_hlo_peek(s)) return PODSIM_HLO_EXPECTED(s, "'}'");
    PODSIM_TRY(check_operands(p, &instruction));
    PODSIM_TRY(find_callees(p, &instruction));
    PODSIM_TRY(define(p, &p->instructions, instruction.name, module->instructions.count));
    PODSIM_APPEND(&module->instructions, instruction);
    return module->instructions.failed || module->attributes.failed ? PODSIM_OUT_OF_MEMORY(s->err)
                                                                    : PODSIM_OK;
}

static podsim_status skip_signature(parser *p) {
    podsim_hlo_scanner *s = &p->s;
    if (!podsim_hlo_accept(s, '(')) return PODSIM_OK;
    PODSIM_TRY(podsim_hlo_skip_arguments(s));
    return podsim_hlo_accept_text(s, "->") ? skip_shape(p) : PODSIM_HLO_EXPECTED(s, "'->'");
}

static podsim_status parse_computation(parser *p, podsim_hlo_text name) {
    podsim_hlo_module *module = p->module;
    podsim_hlo_computation computation = {name, .first = (int32_t)module->instructions.count,
                                          .root = PODSIM_HLO_NONE};
    free(p->instructions.slots);
    p->instructions = (podsim_hlo_table){0};
    PODSIM_TRY(skip_signature(p));
    PODSIM_TRY(podsim_hlo_expect(&p->s, '{'));
    do PODSIM_TRY(parse_instruction(p, &computation));
    while (!podsim_hlo_accept(&p->s, '}'));
    computation.count = (int32_t)module->instructions.count - computation.first;
    if (computation.root == PODSIM_HLO_NONE)
        computation.root = computation.first + computation.count - 1;
    module->instructions.items[computation.root].use_count++;
    PODSIM_TRY(parse_attributes(p, &(podsim_hlo_instruction){0}));
    PODSIM_TRY(define(p, &p->computations, name, module->computations.count));
    PODSIM_APPEND(&module->computations, computation);
    return module->computations.failed ? PODSIM_OUT_OF_MEMORY(p->s.err) : PODSIM_OK;
}

static int32_t small_field(podsim_hlo_text row, const char *key) {
    double value;
    return podsim_hlo_number(podsim_hlo_field(row, key), &value) && value > 0 && value < INT32_MAX
               ? (int32_t)value
               : 0;
}

/* The rows of a table of source locations, which count from 1. */
static podsim_status parse_table(parser *p, podsim_hlo_text title) {
    podsim_hlo_scanner *s = &p->s;
    podsim_hlo_module *module = p->module;
    while (podsim_hlo_peek(s) >= '0' && *s->at <= '9') {
        int64_t number;
        podsim_hlo_text row;
        PODSIM_TRY(podsim_hlo_scan_integer(s, 0, INT32_MAX, &number));
        PODSIM_TRY(podsim_hlo_scan_value(s, &row));
        if (podsim_hlo_is(title, "FileNames") && row.length >= 2)
            PODSIM_APPEND(&module->files, (podsim_hlo_text){row.at + 1, row.length - 2});
        else if (podsim_hlo_is(title, "FileLocations"))
            PODSIM_APPEND(
                &module->locations,
                (podsim_hlo_location){small_field(row, "file_name_id"), small_field(row, "line")});
        else if (podsim_hlo_is(title, "StackFrames"))
            PODSIM_APPEND(&module->frames, small_field(row, "file_location_id"));
    }
    return PODSIM_OK;
}

static podsim_status parse_module(parser *p) {
    podsim_hlo_scanner *s = &p->s;
    podsim_hlo_module *module = p->module;
    module->entry = PODSIM_HLO_NONE;
    module->header.name = podsim_hlo_scan_name(s);
    PODSIM_TRY(parse_attributes(p, &module->header));
    while (podsim_hlo_peek(s)) {
        if (podsim_hlo_accept_text(s, "HloModule "))
            return REFUSE(p, s->at, "a second module starts here; give one module to a file");
        bool is_entry = podsim_hlo_accept_text(s, "ENTRY ");
        if (is_entry && module->entry != PODSIM_HLO_NONE)
            return REFUSE(p, s->at, "a second ENTRY computation; a module has one");
        if (is_entry) module->entry = (int32_t)module->computations.count;
        podsim_hlo_text name = podsim_hlo_scan_name(s);
        if (name.length == 0) return PODSIM_HLO_EXPECTED(s, "a computation");
        bool is_table = module->computations.count == 0 && !is_entry && podsim_hlo_peek(s) != '(' &&
                        *s->at != '{';
        PODSIM_TRY(is_table ? parse_table(p, name) : parse_computation(p, name));
    }
    if (module->entry != PODSIM_HLO_NONE) return PODSIM_OK;
    return PODSIM_HLO_EXPECTED(s, "the ENTRY computation");
}

podsim_status podsim_hlo_parse(podsim_hlo_module *module, const char *start, podsim_error *err) {
    parser p = {.s = {module, start, err}, .module = module};
    podsim_status status = parse_module(&p);
    if (status == PODSIM_EINPUT && module->entry == PODSIM_HLO_NONE && !*p.s.at &&
        !strstr(err->message, "ENTRY"))
        podsim_text_append(err->message, sizeof err->message, " (it has no ENTRY computation)");
    free(p.computations.slots);
    free(p.instructions.slots);
    return status;
}
