/* Recorded answers, one JSON value a line. */
#pragma once

#include <jansson.h>

/* The values as a new array. The test fails unless the file has `count` of them. */
json_t *test_json_lines(const char *path, size_t count);
