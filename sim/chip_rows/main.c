/* podsim-chip-rows OUTPUT FILE... turns chip files into initializers of podsim_chip as podsim is
 * built, so that the library needs no YAML parser. The compiler checks the keys and their types. */
#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include <yaml.h>

#include "sim/text/units.h"

static const char *text_of(const yaml_node_t *node) {
    return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

/* No spelling is a quantity of two kinds, so the key need not say which it takes. */
static bool write_quantity(FILE *out, const char *text) {
    for (int unit = PODSIM_UNIT_NONE; unit <= PODSIM_UNIT_FLOPS_PER_SECOND; unit++) {
        double value;
        if (podsim_parse_quantity(text, (podsim_unit)unit, &value, &(podsim_error){0})) continue;
        fprintf(out, "%.17g", value);
        return true;
    }
    return false;
}

static bool write_scalar(FILE *out, const char *key, const char *text) {
    if (!text || strpbrk(text, "\"\\\n")) return false;
    if (strcmp(key, "wrap_rule") == 0) {
        fputs("PODSIM_WRAP_", out);
        for (; *text; text++) fputc(toupper((unsigned char)*text), out);
    } else if (strcmp(text, "true") == 0 || strcmp(text, "false") == 0) {
        fputs(text, out);
    } else if (!write_quantity(out, text)) {
        fprintf(out, "\"%s\"", text);
    }
    return true;
}

static bool write_value(FILE *out, yaml_document_t *document, const char *key,
                        const yaml_node_t *value) {
    if (value->type != YAML_SEQUENCE_NODE) return write_scalar(out, key, text_of(value));
    fputc('{', out);
    for (const yaml_node_item_t *item = value->data.sequence.items.start;
         item < value->data.sequence.items.top; item++) {
        if (!write_scalar(out, key, text_of(yaml_document_get_node(document, *item)))) return false;
        fputs(", ", out);
    }
    fputc('}', out);
    return true;
}

/* The #line directives make the compiler's errors point into the chip file. */
static bool write_row(FILE *out, const char *path, yaml_document_t *document) {
    const yaml_node_t *root = yaml_document_get_root_node(document);
    if (!root || root->type != YAML_MAPPING_NODE) return false;
    fputs("{\n", out);
    for (const yaml_node_pair_t *pair = root->data.mapping.pairs.start;
         pair < root->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = yaml_document_get_node(document, pair->key);
        if (!text_of(key)) return false;
        fprintf(out, "#line %zu \"%s\"\n.%s = ", key->start_mark.line + 1, path, text_of(key));
        if (!write_value(out, document, text_of(key),
                         yaml_document_get_node(document, pair->value)))
            return false;
        fputs(",\n", out);
    }
    fputs("},\n", out);
    return true;
}

static bool convert(FILE *out, const char *path) {
    FILE *in = fopen(path, "re");
    if (!in) {
        perror(path);
        return false;
    }
    yaml_parser_t parser;
    yaml_document_t document;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_file(&parser, in);
    bool converted = false;
    if (yaml_parser_load(&parser, &document)) {
        converted = write_row(out, path, &document);
        if (!converted) fprintf(stderr, "%s: expected keys with plain values or lists\n", path);
        yaml_document_delete(&document);
    } else {
        fprintf(stderr, "%s:%zu: %s\n", path, parser.problem_mark.line + 1, parser.problem);
    }
    yaml_parser_delete(&parser);
    fclose(in);
    return converted;
}

int main(int argc, char **argv) {
    FILE *out = argc > 2 ? fopen(argv[1], "we") : NULL;
    if (!out) {
        fputs("usage: podsim-chip-rows OUTPUT FILE...\n", stderr);
        return 2;
    }
    bool converted = true;
    for (int i = 2; i < argc && converted; i++) converted = convert(out, argv[i]);
    if (fclose(out) == 0 && converted) return 0;
    remove(argv[1]);
    return 1;
}
