#include "tests/support/json_lines.h"

#include <stdio.h>

#include "tests/support/check.h"

json_t *test_json_lines(const char *path, size_t count) {
    FILE *file = fopen(path, "re");
    if (!file) stop_test("cannot open %s", path);
    json_t *values = json_array();
    for (json_t *next; (next = json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL));)
        json_array_append_new(values, next);
    fclose(file);
    assert_int_equal(json_array_size(values), count);
    return values;
}
