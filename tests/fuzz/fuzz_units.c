/* The input is one text, read as every kind of quantity, as a shape and as a slice's name. */
#include "tests/fuzz/fuzz.h"

#include <math.h>
#include <string.h>

#include "sim/text/terminal.h"
#include "sim/text/units.h"
#include "tests/fuzz/pods.h"
#include "topology/spelling.h"

static void try_unit(const char *text, podsim_unit unit) {
    podsim_error err;
    double value, again;
    int64_t whole;
    bool is_whole = podsim_parse_integer(text, unit, &whole, &err) == PODSIM_OK;
    if (podsim_parse_quantity(text, unit, &value, &err)) {
        fuzz_require(!is_whole);
        return;
    }
    fuzz_require(!is_whole || fabs((double)whole - value) <= fabs(value) * 0x1p-52);
    fuzz_require(!podsim_parse_quantity(podsim_format_exact(value).text, unit, &again, &err));
    fuzz_require(again == value);
    fuzz_require(podsim_format_quantity(value, unit).text[0]);
}

static void try_shape(const char *text) {
    podsim_error err;
    int32_t values[4], again[4], count, again_count;
    if (podsim_parse_integers(text, values, 4, &count, &err)) return;
    podsim_spelling printed = podsim_spell_integers(values, count, "x");
    fuzz_require(!podsim_parse_integers(printed.text, again, 4, &again_count, &err));
    fuzz_require(count == again_count && !memcmp(values, again, (size_t)count * sizeof *values));
}

static void try_slice(const char *text) {
    podsim_error err;
    podsim_pod_spec spec;
    if (podsim_pod_spec_from_slice(text, NULL, &spec, &err)) return;
    podsim_pod *pod = fuzz_create_pod(&spec);
    fuzz_require(!pod || podsim_pod_chip_count(pod) >= 1);
    podsim_pod_destroy(pod);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size);
    fuzz_require(text);
    for (podsim_unit unit = PODSIM_UNIT_NONE; unit <= PODSIM_UNIT_COUNT; unit++)
        try_unit(text, unit);
    try_shape(text);
    try_slice(text);
    fuzz_require((size_t)podsim_terminal_text_width(text) <= 4 * size);
    free(text);
    return 0;
}
