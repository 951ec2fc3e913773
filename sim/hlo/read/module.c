#include "sim/hlo/read/module.h"

#include <ctype.h>
#include <math.h>

void podsim_hlo_destroy(podsim_hlo_module *module) {
    if (!module) return;
    free(module->path);
    free(module->text);
    free(module->computations.items);
    free(module->instructions.items);
    free(module->attributes.items);
    free(module->arrays.items);
    free(module->integers.items);
    free(module->references.items);
    free(module->files.items);
    free(module->locations.items);
    free(module->frames.items);
    free(module);
}

void podsim_hlo_cite(const podsim_hlo_module *module, const char *at, podsim_error *err) {
    int line = 1;
    for (const char *c = module->text; (c = memchr(c, '\n', (size_t)(at - c))); c++) line++;
    podsim_error_prefix(err, "%s:%d: ", module->path, line);
}

podsim_hlo_text podsim_hlo_get(const podsim_hlo_module *module,
                               const podsim_hlo_instruction *instruction, podsim_hlo_key key) {
    for (int32_t i = 0; i < instruction->attribute_count; i++) {
        const podsim_hlo_attribute *one =
            &module->attributes.items[instruction->first_attribute + i];
        if (one->key == key) return one->value;
    }
    return (podsim_hlo_text){0};
}

static bool is_word_byte(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

static podsim_hlo_text braced(const char *at, const char *end) {
    const char *stop = at + 1;
    for (int32_t depth = 1; stop < end && depth > 0; stop++)
        depth += (*stop == '{') - (*stop == '}');
    return (podsim_hlo_text){at, (int32_t)(stop - at)};
}

static podsim_hlo_text value_at(const char *at, const char *end) {
    while (at < end && (*at == ' ' || *at == '\\')) at++;
    if (at < end && *at == '{') return braced(at, end);
    bool is_quoted = at < end && *at == '"';
    const char *stop = at += is_quoted;
    while (stop < end && (is_quoted ? *stop != '"' : !strchr(" ,}\r\n", *stop))) stop++;
    while (stop > at && stop[-1] == '\\') stop--;
    return (podsim_hlo_text){at, (int32_t)(stop - at)};
}

podsim_hlo_text podsim_hlo_field(podsim_hlo_text attribute, const char *key) {
    if (!attribute.at) return attribute;
    const char *end = attribute.at + attribute.length;
    size_t length = strlen(key);
    for (const char *at = attribute.at; (at = memmem(at, (size_t)(end - at), key, length));) {
        bool starts_word = at == attribute.at || !is_word_byte(at[-1]);
        for (at += length; at < end && strchr("\\\" ", *at);) at++;
        if (starts_word && at < end && (*at == '=' || *at == ':')) return value_at(at + 1, end);
    }
    return (podsim_hlo_text){0};
}

podsim_hlo_text podsim_hlo_frontend_field(const podsim_hlo_module *module,
                                          const podsim_hlo_instruction *instruction,
                                          const char *key) {
    return podsim_hlo_field(podsim_hlo_get(module, instruction, PODSIM_HLO_frontend_attributes),
                            key);
}

bool podsim_hlo_number(podsim_hlo_text text, double *value) {
    char digits[40], *end;
    if (!text.at || text.length == 0 || text.length >= (int32_t)sizeof digits) return false;
    memcpy(digits, text.at, (size_t)text.length);
    digits[text.length] = '\0';
    *value = strtod(digits, &end);
    return *end == '\0' && fabs(*value) < 1e30;
}

bool podsim_hlo_is(podsim_hlo_text text, const char *word) {
    return text.at && podsim_hlo_are_equal(text, (podsim_hlo_text){word, (int32_t)strlen(word)});
}

bool podsim_hlo_contains(podsim_hlo_text text, const char *word) {
    return text.at && memmem(text.at, (size_t)text.length, word, strlen(word));
}

podsim_hlo_text podsim_hlo_target(const podsim_hlo_module *module,
                                  const podsim_hlo_instruction *instruction) {
    podsim_hlo_text quoted = podsim_hlo_get(module, instruction, PODSIM_HLO_custom_call_target);
    return quoted.at ? value_at(quoted.at, quoted.at + quoted.length) : quoted;
}

int32_t podsim_hlo_index(const podsim_hlo_module *module,
                         const podsim_hlo_instruction *instruction) {
    podsim_hlo_text text = instruction->opcode.kind == PODSIM_HLO_PARAMETER
                               ? instruction->literal
                               : podsim_hlo_get(module, instruction, PODSIM_HLO_index);
    char *end = NULL;
    long index = text.at ? strtol(text.at, &end, 10) : PODSIM_HLO_NONE;
    return end != text.at && index >= 0 && index < INT32_MAX ? (int32_t)index : PODSIM_HLO_NONE;
}
