#include "sim/text/json.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#include <podsim/internal/fail.h>

#include "sim/text/units.h"
#include "sim/text/utf8.h"

json_t *podsim_json_number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *podsim_json_count(double count) {
    return fabs(count) < 0x1p63 ? json_integer((json_int_t)count) : podsim_json_number(count);
}

json_t *podsim_json_text(const char *text) {
    static const char replacement[] = "\xef\xbf\xbd";
    if (!text) return json_null();
    char *valid = malloc(strlen(text) * strlen(replacement) + 1), *end = valid;
    if (!valid) return NULL;
    while (*text) {
        podsim_character character = podsim_utf8_decode(text);
        end = character.code < 0 ? stpcpy(end, replacement)
                                 : mempcpy(end, text, (size_t)character.bytes);
        text += character.bytes;
    }
    json_t *string = json_stringn(valid, (size_t)(end - valid));
    free(valid);
    return string;
}

/* Takes both references, and returns the array or NULL. */
static json_t *append(json_t *array, json_t *item) {
    if (json_array_append_new(array, item) == 0) return array;
    json_decref(array);
    return NULL;
}

json_t *podsim_json_integers(const int32_t *values, int64_t count) {
    json_t *array = json_array();
    for (int64_t i = 0; array && i < count; i++) array = append(array, json_integer(values[i]));
    return array;
}

json_t *podsim_json_numbers(const double *values, int64_t count) {
    json_t *array = json_array();
    for (int64_t i = 0; array && i < count; i++)
        array = append(array, podsim_json_number(values[i]));
    return array;
}

void podsim_json_set_numbers(json_t *object, const podsim_named_number *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        json_object_set_new(object, numbers[i].key, podsim_json_number(numbers[i].value));
}

/* Jansson would print 0.1 as 0.10000000000000001, and give each number of an array its own line.
 * So the layout and the numbers are done here, and the rest by Jansson. */
static void print_value(json_t *value, int depth, FILE *out);

static void start_line(int depth, FILE *out) {
    fprintf(out, "\n%*s", 2 * depth, "");
}

static void print_object(json_t *object, int depth, FILE *out) {
    const char *key, *separator = "{";
    json_t *value;
    json_object_foreach(object, key, value) {
        json_t *name = json_string(key);
        fputs(separator, out);
        start_line(depth + 1, out);
        json_dumpf(name, out, JSON_ENCODE_ANY);
        fputs(": ", out);
        print_value(value, depth + 1, out);
        json_decref(name);
        separator = ",";
    }
    start_line(depth, out);
    fputc('}', out);
}

static void print_array(json_t *array, int depth, FILE *out) {
    bool is_tall = json_is_object(json_array_get(array, 0));
    fputc('[', out);
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (i) fputs(is_tall ? "," : ", ", out);
        if (is_tall) start_line(depth + 1, out);
        print_value(json_array_get(array, i), depth + 1, out);
    }
    if (is_tall) start_line(depth, out);
    fputc(']', out);
}

static void print_value(json_t *value, int depth, FILE *out) {
    if (json_object_size(value) > 0) {
        print_object(value, depth, out);
    } else if (json_is_array(value)) {
        print_array(value, depth, out);
    } else if (json_is_real(value)) {
        fputs(podsim_format_exact(json_real_value(value)).text, out);
    } else if (json_is_integer(value)) {
        fprintf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    } else {
        json_dumpf(value, out, JSON_ENCODE_ANY);
    }
}

podsim_status podsim_json_print(json_t *document, FILE *out, podsim_error *err) {
    if (!document) return PODSIM_OUT_OF_MEMORY(err);
    print_value(document, 0, out);
    fputc('\n', out);
    json_decref(document);
    return PODSIM_OK;
}
